//! Requests that make no run.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use reqwest::Method;
use serde_json::json;

use super::server::{Server, TOKEN, send};
use super::{RUNS, answer, request, triaging};
use crate::support::Machine;

#[tokio::test]
async fn bad_input_is_refused_with_the_field_at_fault() {
    let (model, machine) = triaging([answer()], "");
    let server = Server::start(&machine).await;
    let fields = [
        (json!({"mode": "investigate"}), "mode: must be `recorded-triage`"),
        (json!({"provider": "other"}), "are: local"),
        (json!({"model": "other"}), "are: local/big"),
        (json!({"model": "other", "dryRun": true}), "are: local/big"),
        (
            json!({"routingPolicy": "other"}),
            "routingPolicy: unknown variant `other`, expected one of",
        ),
        (json!({"timeoutMs": 0}), "timeoutMs"),
        (json!({"timeoutMs": 120_001}), "timeoutMs"),
        (json!({"timeoutMs": "5"}), "timeoutMs"),
        (json!({"maxCostUsd": -1}), "maxCostUsd"),
        (json!({"dryRun": "no"}), "dryRun"),
        (json!({"issueUrl": null}), "issueUrl"),
        (json!({"issueUrl": "https://example.test/acme/cart/issues/7"}), "issueUrl"),
        (json!({"recordedContext": null}), "recordedContext"),
        (
            json!({"recordedContext": {"comments": [{"body": 3}]}}),
            "recordedContext.comments[0].body",
        ),
        (json!({"githubExport": {"message": "Not Found"}}), "githubExport"),
    ];
    let bodies = fields.map(|(changes, says)| (request(changes).to_string(), says));
    let broken = [("{\"mode\": ", "line 1"), ("[]", "JSON object"), ("{}", "mode"), ("", "JSON")];
    for (body, says) in bodies.into_iter().chain(broken.map(|(body, says)| (body.into(), says))) {
        let answer = send(server.request(Method::POST, RUNS).body(body)).await;
        let error = &answer.json["error"];
        assert_eq!((answer.status, &error["code"]), (400, &json!("invalid_request")), "{says}");
        assert!(error["message"].as_str().unwrap().contains(says), "{says}: {error}");
    }
    let huge =
        server.triage(&request(json!({"recordedContext": {"body": "x".repeat(11_000_000)}}))).await;
    assert_eq!((huge.status, &huge.json["error"]["code"]), (413, &json!("too_large")));
    assert!(server.runs("").await.is_empty() && model.requests().is_empty());
}

#[tokio::test]
async fn only_the_health_check_answers_without_the_token() {
    let machine = Machine::new();
    let server = Server::start(&machine).await;
    let paths = [
        RUNS,
        "/api/issue-agent/runs/1",
        "/metrics",
        "/openapi.json",
        "/",
        "/runs",
        "/runs/1/files/a",
        "/spend",
    ];
    let writes = [RUNS, "/api/issue-agent/runs/1/cancel", "/runs/1/cancel"];
    let all = paths
        .map(|path| (Method::GET, path))
        .into_iter()
        .chain(writes.map(|path| (Method::POST, path)));
    for (method, path) in all {
        let anonymous = || server.anonymous(method.clone(), path);
        for request in
            [anonymous(), anonymous().bearer_auth(&TOKEN[1..]), anonymous().bearer_auth("")]
        {
            assert_eq!(send(request).await.status, 401, "{path}");
        }
    }
    assert_eq!(send(server.anonymous(Method::GET, "/healthz")).await.json, json!({"ok": true}));
}

#[tokio::test]
async fn a_token_is_made_kept_and_never_shown() {
    let machine = Machine::new();
    let start =
        async || Server::spawn(Server::command(&machine).env("REPROBOT_API_TOKEN", "")).await;
    let first = start().await;
    let token = machine.read("data/api-token");
    assert_eq!(
        machine.path("data/api-token").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    for server in [first, start().await] {
        let listed = send(server.anonymous(Method::GET, RUNS).bearer_auth(token.trim())).await;
        assert_eq!((listed.status, &listed.json["enabled"]), (200, &json!(false)));
        assert!(!server.log().contains(token.trim()));
    }
}

#[tokio::test]
async fn a_full_server_says_when_to_come_back() {
    let slow = answer().after(Duration::from_hours(1));
    let (_model, machine) = triaging([slow], "[server]\nruns_in_flight = 1");
    let server = Server::start(&machine).await;
    let held = send(server.post(&request(json!({}))).header("prefer", "respond-async")).await;
    let refused = server.triage(&request(json!({}))).await;
    assert_eq!((held.status, refused.status), (202, 429));
    assert_eq!(refused.headers["retry-after"], "1");
    assert_eq!(server.runs("").await.len(), 1);
}
