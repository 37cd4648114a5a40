//! What must never be returned, logged or stored.

use reqwest::header::{CONTENT_TYPE, COOKIE, SET_COOKIE};
use reqwest::redirect::Policy;
use reqwest::{Client, Method};
use serde_json::json;

use super::server::{Server, TOKEN, send};
use super::{RUNS, answer, database_bytes, request, triaging, verdict};
use crate::support::Reply;

#[tokio::test]
async fn planted_secrets_reach_no_answer_log_or_file() {
    // Put together here, so that no scanner takes this file for a leak.
    let recognizable = ["ghp", "R4nd0mT0k3nQ7vLx9Zb2Kc8Wd5Ye1Uf6Hg3J"].join("_");
    let secrets = [&*recognizable, TOKEN, "rita@example.test", "hunter2pass"];
    let planted =
        format!("{recognizable} {TOKEN} rita@example.test https://rita:hunter2pass@example.test/x");

    let mut echo = verdict();
    (echo["summary"], echo["actions"][0]["detail"]) = (json!(planted), json!(planted));
    let error = Reply::raw(400, json!({"error": {"message": planted}}));
    let (model, machine) =
        triaging([Reply::tool("submit_triage", echo), error, Reply::text(&planted)], "");
    let server = Server::start(&machine).await;

    let url = format!("https://rita:hunter2pass@github.com/acme/{recognizable}/issues/7?t={TOKEN}");
    let thread = json!({"title": planted, "body": planted, "comments": [{"author": planted, "body": planted}]});
    let everywhere = json!({"issueUrl": url, "recordedContext": thread});
    let export = json!({"issueUrl": url, "recordedContext": null, "githubExport": thread});
    let mut answers = Vec::new();
    for (n, changes) in [everywhere.clone(), export, everywhere].into_iter().enumerate() {
        let post =
            server.post(&request(changes)).header("idempotency-key", format!("{n} {planted}"));
        answers.push(send(post).await);
    }
    assert!(answers.iter().map(|answer| answer.status).eq([200, 502, 502]));
    for field in
        ["mode", "issueUrl", "provider", "model", "routingPolicy", "timeoutMs", "githubExport"]
    {
        answers.push(server.triage(&request(json!({field: planted}))).await);
    }
    let page = format!("/runs/{}", answers[0].json["runId"].as_str().unwrap());
    for path in [RUNS, &format!("{RUNS}?state={recognizable}"), "/metrics", "/runs", &page] {
        answers.push(server.get(path).await);
    }

    let stored = database_bytes(&machine);
    assert!(stored.contains("recorded-triage"));
    for text in answers.iter().map(|answer| &answer.text).chain([&stored, &server.log()]) {
        for secret in secrets {
            assert!(!text.contains(secret), "{secret} leaked into: {text:.3000}");
        }
    }
    assert!(!model.heard("triage").contains(TOKEN));
}

#[tokio::test]
async fn fingerprint_retention_keeps_no_text_of_the_report() {
    let (_model, machine) = triaging([answer()], "[retention]\nprompts = 'fingerprint'");
    let server = Server::start(&machine).await;
    let mut digests = Vec::new();
    for changes in [json!({}), json!({}), json!({"recordedContext": {"title": "Another"}})] {
        let run = server.triage(&request(changes)).await.json;
        assert_eq!((&run["state"], &run["input"]["prompt"]), (&json!("succeeded"), &json!(null)));
        digests.push(run["input"]["promptSha256"].clone());
    }
    assert!(digests[0] == digests[1] && digests[0] != digests[2]);
    let stored = database_bytes(&machine);
    assert!(stored.contains("rounded twice"));
    assert!(!["Totals are off", "a cent short", "Me too"].iter().any(|text| stored.contains(text)));
}

#[tokio::test]
async fn signing_out_ends_that_sign_in_alone_on_every_server() {
    let (_model, machine) = triaging([answer()], "");
    let (server, other) = (Server::start(&machine).await, Server::start(&machine).await);
    let client =
        Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build().unwrap();
    let post = |path: &str| client.post(format!("{}{path}", server.url));
    let sign_in = async || {
        let form = post("/sign-in").header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let answer = send(form.body(format!("token={TOKEN}"))).await;
        answer.headers[SET_COOKIE].to_str().unwrap().split(';').next().unwrap().to_owned()
    };
    let status = async |cookie: &str| {
        send(other.anonymous(Method::GET, "/runs").header(COOKIE, cookie)).await.status
    };

    let (leaving, staying) = (sign_in().await, sign_in().await);
    assert_eq!(status(&leaving).await, 200);
    assert_eq!(send(post("/sign-out").header(COOKIE, &leaving)).await.status, 303);
    assert_eq!((status(&leaving).await, status(&staying).await), (401, 200));
}
