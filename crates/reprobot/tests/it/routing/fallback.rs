//! Policies, retries, fallback and cooldown, as `routing.attempts` shows them.

use std::time::{Duration, Instant};

use super::*;
use crate::investigate::scene;

const THREE_MODELS: &str = "
[providers.mock]
api = 'openai'
base_url = 'URL'
[models]
'mock/plain' = { quality = 5 }
'mock/cheap' = { input_usd_per_mtok = 1, output_usd_per_mtok = 2 }
'mock/best' = { input_usd_per_mtok = 5, output_usd_per_mtok = 25, quality = 9 }
[routing]
triage = ['mock/plain', 'mock/best', 'mock/cheap']
";

#[test]
fn a_policy_picks_the_target() {
    let model = model([submits()]);
    let machine = machine(&model, THREE_MODELS);
    for policy in ["priority", "balanced", "cheap", "quality"] {
        let record = triage(&machine, &["--policy", policy]).exits(0).json();
        assert_eq!(record["result"]["execution"]["routingPolicy"], policy);
    }
    assert_eq!(models_called(&model), ["plain", "plain", "cheap", "best"]);
}

#[test]
fn fast_measures_each_model_and_then_leaves_the_slow_one() {
    let slow = submits().after(Duration::from_millis(1_500));
    let model = model([slow, submits()]);
    let flags = ["--policy", "fast", "--jobs", "1", "--model", "plain,best"];
    triage_many(&machine(&model, THREE_MODELS), 3, &flags);
    assert_eq!(models_called(&model), ["plain", "best", "best"]);
}

#[test]
fn fast_leaves_a_model_that_outlasted_a_run() {
    let model = model([submits().after(Duration::from_secs(60)), submits()]);
    let machine = machine(&model, &format!("{THREE_MODELS}[limits]\nrun_minutes = 0.04"));
    let runs = triage_many(&machine, 2, &["--policy", "fast", "--jobs", "1"]);
    assert_eq!([attempts(&runs[0]), attempts(&runs[1])], [["plain timeout"], ["best succeeded"]]);
}

#[test]
fn reliable_leaves_a_model_that_stumbled() {
    let model = model([refuses(500, json!({})), submits()]);
    triage_many(&machine(&model, THREE_MODELS), 2, &["--policy", "reliable", "--jobs", "1"]);
    assert_eq!(models_called(&model), ["plain", "plain", "best"]);
}

#[test]
fn a_passing_fault_is_retried_after_the_wait_that_was_asked_for() {
    let model = model([Reply::raw(429, json!({})).header("retry-after", "1"), submits()]);
    let started = Instant::now();
    let record = triage(&machine(&model, THREE_MODELS), &[]).exits(0).json();
    assert!(started.elapsed() >= Duration::from_secs(1));
    assert_eq!(attempts(&record), ["plain rate_limited", "plain succeeded"]);
    assert_eq!(record["routing"]["attempts"][0]["status"], 429);
}

#[test]
fn a_model_that_keeps_failing_is_left_and_cools_down() {
    let overloaded = refuses(529, json!({}));
    let model = model([overloaded.clone(), overloaded.clone(), overloaded, submits()]);
    let runs = triage_many(&machine(&model, THREE_MODELS), 2, &["--jobs", "1"]);
    let failed = "plain provider_error";
    assert_eq!(attempts(&runs[0]), [failed, failed, failed, "best succeeded"]);
    assert_eq!(attempts(&runs[1]), ["plain cooling_down", "best succeeded"]);
    assert_eq!(runs[1]["routing"]["resolved"], json!({"provider": "mock", "model": "best"}));
}

#[test]
fn a_lasting_fault_goes_straight_to_the_next_model() {
    let faults = [
        (refuses(429, json!({"code": "insufficient_quota"})), "quota_exhausted"),
        (refuses(401, json!({})), "bad_credentials"),
        (refuses(404, json!({})), "unknown_model"),
        (refuses(400, json!({"code": "context_length_exceeded"})), "context_overflow"),
        (refuses(200, json!({"code": 402})), "quota_exhausted"),
        (
            Reply::raw(200, json!({"choices": [{"message": {}, "error": {"code": 402}}]})),
            "quota_exhausted",
        ),
        (refuses(500, json!({})).header("x-should-retry", "false"), "provider_error"),
        (Reply::raw(429, json!({})).header("retry-after", "900"), "rate_limited"),
        (Reply::raw(307, json!({})).header("location", "/elsewhere"), "provider_error"),
    ];
    for (fault, code) in faults {
        let model = model([fault, submits()]);
        let record = triage(&machine(&model, THREE_MODELS), &[]).exits(0).json();
        assert_eq!(attempts(&record), [&format!("plain {code}"), "best succeeded"]);
    }
}

#[test]
fn a_lone_model_is_still_tried_while_it_cools() {
    let model = model([refuses(401, json!({})), submits()]);
    let runs = triage_many(&Machine::with_model(&model, ""), 2, &["--jobs", "1"]);
    assert_eq!(
        [attempts(&runs[0]), attempts(&runs[1])],
        [["big bad_credentials"], ["big succeeded"]]
    );
}

#[test]
fn a_silent_provider_is_given_up_after_its_own_timeout() {
    let model = model([submits().after(Duration::from_secs(60)), submits()]);
    let config = THREE_MODELS.replace("[models]", "timeout_seconds = 2\n[models]");
    let record = triage(&machine(&model, &config), &[]).exits(0).json();
    assert_eq!(attempts(&record), ["plain timeout", "best succeeded"]);
}

#[test]
fn a_providers_error_is_recorded_without_its_payload_or_the_key() {
    let key = "key-3f9a1c7e5b2d";
    let model =
        model([refuses(401, json!({"message": format!("Bad key {key}"), "trace": "internals"}))]);
    let machine = machine(&model, "[providers.openai]\nbase_url = 'URL'");
    let mut command = triage_command(&machine, &["--model", "openai/gpt-5.5"]);
    let record = Ran::of(command.env("OPENAI_API_KEY", key)).exits(1).json();
    let message = "openai/gpt-5.5: HTTP 401: Bad key [REDACTED]";
    assert_eq!(record["error"], json!({"code": "bad_credentials", "message": message}));
    assert!(!record.to_string().contains(key) && !record.to_string().contains("internals"));
}

#[test]
fn an_answer_that_is_no_models_reply_is_a_provider_error() {
    let model = model([Reply::raw(200, json!({"hello": "world"}))]);
    let ran =
        triage(&Machine::with_model(&model, ""), &[]).exits(1).says("check `api` and `base_url`");
    assert_eq!(ran.json()["error"]["code"], "provider_error");
}

#[test]
fn overload_at_the_start_of_a_late_stage_does_not_lose_the_run() {
    let scene = scene::Scene::new();
    let busy = vec![refuses(529, json!({"type": "overloaded_error"})); 5];
    scene.model.on("verify", busy.into_iter().chain([scene::verdict(json!({}))]));
    assert_eq!(scene.investigate(&[])["outcome"], "fixed");
}

#[test]
fn a_busy_model_is_waited_for_once_its_fallback_proves_useless() {
    let (invalid, busy) = (Reply::tool("submit_triage", json!({})), || refuses(529, json!({})));
    let model =
        model([invalid, busy(), busy(), busy(), refuses(401, json!({})), busy(), submits()]);
    triage(&machine(&model, THREE_MODELS), &["--model", "plain,best"]).exits(0);
    assert_eq!(models_called(&model)[3..], ["plain", "best", "plain", "plain"]);
}
