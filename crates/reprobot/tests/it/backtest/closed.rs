//! Cases from closed issues, against a server with canned answers in GitHub's shapes.

use axum::http::Uri;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::{FRACTIONS, issue, library, marks, real_fix};
use crate::projects::script::LIBRARY;
use crate::support::Ran;

#[tokio::main(flavor = "current_thread")]
async fn serve(listener: std::net::TcpListener, answers: Value) {
    let answer = async move |uri: Uri| {
        Json(answers[uri.path().trim_start_matches("/repos/acme/spans")].clone())
    };
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::TcpListener::from_std(listener).unwrap();
    axum::serve(listener, Router::new().fallback(answer)).await.unwrap();
}

#[test]
fn a_rebased_pull_request_is_one_fix_and_an_issue_closed_by_hand_is_no_case() {
    let model = LIBRARY.model();
    let (machine, repo) = library(&model, "");
    real_fix(&repo, FRACTIONS, &[]);
    let last = repo.commit("Add a note", &[("NEWS", "Fractions work again.")]);

    let (ours, now) = ("https://api.example.test/repos/acme/spans", "2025-02-01T10:00:00Z");
    let closed = json!({"event": "closed", "created_at": now, "commit_id": null});
    let pull = json!({"number": 9, "repository_url": ours, "pull_request": {"merged_at": now}});
    let bug = |number| json!({"number": number, "title": "Crash", "body": issue(), "repository_url": ours, "comments": 2});
    let commit = |id: &str| json!({"sha": id, "message": "Add a note", "author": {"date": now}});
    let answers = json!({
        "/issues": [pull, bug(8), bug(7)],
        "/issues/8/timeline": [closed],
        "/issues/7/timeline": [{"event": "cross-referenced", "source": {"issue": pull}}, closed],
        "/pulls/9": {"merge_commit_sha": last, "head": {"sha": "abc"}, "commits": 2},
        format!("/git/commits/{last}"): commit(&last),
        "/git/commits/abc": commit("abc"),
    });
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let api = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || serve(listener, answers));

    let mut command = machine.reprobot(&["backtest", "--closed", "5", "--repo", "repo", "--json"]);
    command.env("GITHUB_API_URL", api).env("GITHUB_REPOSITORY", "acme/spans");
    let scores = Ran::of(&mut command).exits(0).json();
    let [case] = &scores["cases"].as_array().unwrap()[..] else { panic!("{scores:#}") };
    assert_eq!(case["name"], "#7");
    assert_eq!(marks(case), ["fixed", "pass", "pass"]);
}
