//! Files that a report links to. GitHub is a server on loopback.

use std::os::unix::fs::symlink;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::fake::{Fake, serve};
use super::scene::Scene;
use crate::service::deployment::classified;
use crate::support::{Ran, Reply};

const PNG: &[u8] = b"\x89PNG of a wrong total";

/// The model looks at what it was given, and then gives up.
fn looks(scene: &Scene) {
    let gives_up = json!({"outcome": "skipped", "notes": "Only looked."});
    let look = Reply::bash("cd /tmp/attachments && tail -n +1 *.log; ls");
    scene.model.on("classify", [classified("bug")]);
    scene.model.on("reproduce", [look, Reply::tool("submit_reproduction", gives_up)]);
}

#[test]
fn attachments_come_from_github_alone_and_those_that_cannot_be_read_are_named() {
    let (scene, _fake) = Scene::new();
    let stranger = Fake::start();
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0kLmNoPqRsTuVwXyZ");
    let asked = Arc::new(Mutex::new(Vec::new()));
    let (log, away, seen) =
        (format!("boom at line 9\n{token}\n"), stranger.url.clone(), asked.clone());
    let github = serve(Router::new().fallback(async move |uri: Uri, headers: HeaderMap| {
        seen.lock().unwrap().push((uri.path().to_owned(), headers.contains_key("authorization")));
        match uri.path().rsplit('/').next().unwrap() {
            "0f1e" => Redirect::temporary("/storage/picture").into_response(),
            "picture" => PNG.into_response(),
            "crash.log" => log.into_response(),
            "huge.zip" => vec![0; 25_000_001].into_response(),
            "away.txt" => Redirect::temporary(&away).into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }));
    let files = format!("{github}/user-attachments/files/1");
    let body = format!(
        "<img width=\"80\" src=\"{github}/user-attachments/assets/0f1e\" />\n\n[crash.log]({files}/crash.log), \
         {files}/huge.zip [a]({files}/away.txt) [b]({files}/gone.txt) [c]({github}/acme/cart/pull/3) \
         [d]({}/user-attachments/files/1/x.log) [e](cart.py)",
        stranger.url
    );
    scene.host.edit(1, &body);
    scene.say("sam", &(1..=6).map(|n| format!("{files}/{n}/crash.log ")).collect::<String>());
    looks(&scene);

    let trigger = scene.trigger();
    scene.plan(&trigger);
    Ran::of(
        scene.work(&trigger).env("GITHUB_SERVER_URL", &github).env("GITHUB_TOKEN", "token-of-job"),
    )
    .exits(0);
    scene.job("publish", &trigger);

    let heard = scene.model.heard("reproduce");
    assert!(
        heard.contains("boom at line 9") && heard.contains("1-0f1e.png") && !heard.contains(&token)
    );
    assert!(heard.contains("data:image/png;base64,iVBORyBvZiBh"), "{heard}");
    let comment = scene.has_said(1, "Attachments that were not read");
    for why in ["25 MB for each", "redirects away", "404 Not Found", "only 10 attachments"] {
        assert!(comment.contains(why) && heard.contains(why), "{why} in {comment}");
    }
    assert!(stranger.world().requests.is_empty());
    assert!(asked.lock().unwrap().iter().all(|(path, signed)| !signed && !path.contains("pull")));
}

#[test]
fn a_local_report_brings_the_files_of_its_own_folder() {
    let (scene, _fake) = Scene::new();
    let machine = &scene.machine;
    machine.write("report/logs/my crash.log", "boom at line 9");
    machine.write("report/.hidden.log", "private words");
    let outside = machine.write("outside.log", "private words");
    symlink(&outside, machine.path("report/link.log")).unwrap();
    let links = [
        "logs/my%20crash.log",
        "../outside.log",
        outside.to_str().unwrap(),
        "link.log",
        ".hidden.log",
        "gone.png",
        "#top",
    ];
    machine.write("report/issue.md", links.map(|link| format!("[a]({link})\n")).concat());
    looks(&scene);

    let record = machine
        .run(&["investigate", "report/issue.md", "--repo", "checkout", "--json"])
        .exits(0)
        .json();
    let heard = scene.model.heard("reproduce");
    assert!(heard.contains("boom at line 9") && !heard.contains("private words"), "{heard}");
    let unread = record["result"]["unreadAttachments"].as_array().unwrap();
    assert_eq!(
        unread.iter().map(|it| it["link"].as_str().unwrap()).collect::<Vec<_>>(),
        links[1..6]
    );
}
