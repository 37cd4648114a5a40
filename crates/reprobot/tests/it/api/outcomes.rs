//! Each way that an accepted run can end: the answer, and the record after a restart.

use std::time::Duration;

use serde_json::{Value, json};

use super::server::Server;
use super::{answer, request, triaging, verdict};
use crate::support::{Machine, Model, Reply};

/// Posts one request, checks what every record must hold, and returns the record.
async fn ends(machine: &Machine, changes: Value, status: u16, state: &str) -> Value {
    let answer = Server::start(machine).await.triage(&request(changes)).await;
    assert_eq!(answer.status, status, "{}", answer.text);
    let run = answer.json;
    assert_eq!(Server::start(machine).await.stored(&run).await, run);

    let states: Vec<_> =
        run["transitions"].as_array().unwrap().iter().map(|it| &it["state"]).collect();
    assert_eq!(states, ["accepted", "running", state]);
    assert_eq!((&run["state"], &run["mode"]), (&json!(state), &json!("recorded-triage")));
    assert_eq!((&run["repository"], &run["issueNumber"]), (&json!("acme/cart"), &json!(7)));
    assert_eq!(run["input"]["promptSha256"].as_str().unwrap().len(), 64);
    assert!(run["accounting"]["runtimeMs"].is_u64());
    run
}

fn failure(status: u16, code: &str) -> Reply {
    Reply::raw(status, json!({"error": {"message": "it went wrong", "code": code}}))
}

#[tokio::test]
async fn a_success_has_a_structured_result_and_its_accounting() {
    let (model, machine) = triaging([answer()], "");
    let run = ends(&machine, json!({}), 200, "succeeded").await;

    for (field, value) in verdict().as_object().unwrap() {
        assert_eq!(&run["result"][field], value);
    }
    assert_eq!(run["result"]["execution"]["model"], "big");
    assert_eq!(run["routing"]["resolved"], json!({"provider": "local", "model": "big"}));
    assert_eq!(run["accounting"]["totalTokens"], 110);
    assert!((run["accounting"]["costUsd"].as_f64().unwrap() - 0.00045).abs() < 1e-9);
    assert_eq!(run["input"]["context"], request(json!({}))["recordedContext"]);
    assert!(run["input"]["prompt"].as_str().unwrap().contains("a cent short"));
    assert!(run["modelOutput"].as_str().unwrap().contains("rounded twice"));
    assert!(model.heard("triage").contains("Me too"));
}

#[tokio::test]
async fn a_failing_provider_is_retried_and_then_fails_the_run() {
    let (model, machine) = triaging([failure(500, "oops").header("retry-after", "0")], "");
    let run = ends(&machine, json!({}), 502, "failed").await;
    assert_eq!((&run["error"]["code"], &run["result"]), (&json!("provider_error"), &Value::Null));
    assert_eq!(run["routing"]["attempts"].as_array().unwrap().len(), model.requests().len());
    assert!(model.requests().len() > 1);
}

#[tokio::test]
async fn a_model_that_the_provider_does_not_know_fails_at_once() {
    let (model, machine) = triaging([failure(404, "model_not_found")], "");
    let run = ends(&machine, json!({}), 502, "failed").await;
    assert_eq!((&run["error"]["code"], model.requests().len()), (&json!("unknown_model"), 1));
}

#[tokio::test]
async fn prose_gets_a_chance_of_repair_and_then_its_own_code() {
    let (model, machine) = triaging([Reply::text("Looks like a bug."), answer()], "");
    ends(&machine, json!({}), 200, "succeeded").await;

    model.on("triage", [Reply::text("Looks like a bug.")]);
    let run = ends(&machine, json!({}), 502, "failed").await;
    assert_eq!(run["error"]["code"], "invalid_output");
    assert_eq!(run["modelOutput"], "Looks like a bug.");
    assert_eq!(run["accounting"]["totalTokens"], 330);
}

#[tokio::test]
async fn a_slow_provider_times_out() {
    let (_model, machine) = triaging([answer().after(Duration::from_hours(1))], "");
    let run = ends(&machine, json!({"timeoutMs": 300}), 504, "timed_out").await;
    assert_eq!(
        (&run["error"]["code"], &run["accounting"]["totalTokens"]),
        (&json!("timeout"), &Value::Null)
    );
}

#[tokio::test]
async fn a_budget_stops_the_run_before_the_call_and_cannot_be_raised() {
    for (config, max_cost_usd) in [("", 0.000_001), ("[limits]\nrun_usd = 0.000001", 100.0)] {
        let (model, machine) = triaging([answer()], config);
        let run = ends(&machine, json!({"maxCostUsd": max_cost_usd}), 402, "budget_stopped").await;
        assert_eq!((&run["error"]["code"], model.requests().len()), (&json!("budget_exceeded"), 0));
    }
}

#[tokio::test]
async fn a_run_is_dry_unless_it_says_otherwise_and_then_needs_no_model() {
    let (model, machine) = triaging([answer()], "");
    let run = ends(&machine, json!({"dryRun": null}), 200, "succeeded").await;
    assert_eq!((&run["dryRun"], &run["result"]), (&json!(true), &Value::Null));
    assert_eq!((&run["routing"]["resolved"]["model"], model.requests().len()), (&json!("big"), 0));

    let run = ends(&Machine::new(), json!({"dryRun": true}), 200, "succeeded").await;
    assert_eq!(run["routing"]["resolved"], Value::Null);
}

#[tokio::test]
async fn the_policy_and_the_named_model_choose_what_the_provider_sees() {
    let model = Model::start();
    model.on("triage", [answer()]);
    let more = "triage = ['local/big', 'local/small', 'local/best']\n\
        [models.'local/small']\ninput_usd_per_mtok = 0.1\noutput_usd_per_mtok = 0.1\nquality = 1\n\
        [models.'local/best']\ninput_usd_per_mtok = 9.0\noutput_usd_per_mtok = 40.0\nquality = 9";
    let machine = Machine::with_model(&model, more);
    let server = Server::start(&machine).await;
    for (changes, chosen) in [
        (json!({}), "big"),
        (json!({"routingPolicy": "cheap"}), "small"),
        (json!({"routingPolicy": "quality"}), "best"),
        (json!({"routingPolicy": "cheap", "provider": "local", "model": "best"}), "best"),
    ] {
        let run = server.triage(&request(changes.clone())).await.json;
        assert_eq!(model.requests().last().unwrap().body["model"], chosen);
        assert_eq!(run["routing"]["resolved"]["model"], chosen);
        assert_eq!(run["routing"]["requested"]["routingPolicy"], changes["routingPolicy"]);
    }
}

#[tokio::test]
async fn an_export_gives_the_address_and_a_long_thread_is_shortened() {
    let (model, machine) = triaging([answer()], "");
    let comment =
        |n| json!({"user": {"login": "sam"}, "body": format!("note {n}. {}", "word ".repeat(200))});
    let export = json!({
        "issue": {"title": "Totals", "body": null, "html_url": "https://github.com/acme/cart/issues/7"},
        "comments": (0..1000).map(comment).collect::<Vec<_>>(),
    });
    let changes = json!({"issueUrl": null, "recordedContext": null, "githubExport": export});
    let run = ends(&machine, changes, 200, "succeeded").await;
    assert_eq!(run["input"]["shortened"], true);
    assert!(model.heard("triage").contains("note 999."));
}
