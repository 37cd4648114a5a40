//! Prices, and the limits on money, tokens and time.

use std::time::Duration;

use reprobot_models::{Config, Router, SessionOptions};
use reprobot_record::run::{Accounting, ErrorCode, Routing};
use reprobot_record::stage::Role;
use reprobot_record::triage::Triage;

use super::*;

fn with_usage(usage: Value) -> Reply {
    let mut reply = submits();
    reply.body["usage"] = usage;
    reply
}

#[test]
fn a_price_comes_from_the_config_then_the_reply_then_the_snapshot() {
    let counts = json!({"prompt_tokens": 1_000, "completion_tokens": 100});
    let billed = json!({"prompt_tokens": 1_000, "completion_tokens": 100, "cost": 0.5});
    let config = "[providers.ollama]\nbase_url = 'URL'\n[providers.openai]\nbase_url = 'URL'\n\
                  [models.'ollama/priced']\ninput_usd_per_mtok = 2\noutput_usd_per_mtok = 10";
    let cases = [
        ("ollama/priced", &billed, json!(0.003)),
        ("openai/gpt-4o", &billed, json!(0.5)),
        ("openai/gpt-4o", &counts, json!(0.0035)),
        ("ollama/unpriced", &counts, Value::Null),
        ("ollama/priced", &Value::Null, Value::Null),
    ];
    for (name, usage, cost) in cases {
        let machine = machine(&model([with_usage(usage.clone())]), config);
        let mut command = triage_command(&machine, &["--model", name]);
        let record = Ran::of(command.env("OPENAI_API_KEY", "none")).exits(0).json();
        assert_eq!(record["accounting"]["costUsd"], cost, "{name} {usage}");
        assert_eq!(record["accounting"]["inputTokens"], usage["prompt_tokens"]);
    }
}

#[test]
fn a_call_that_could_pass_a_limit_is_not_made() {
    for limit in ["run_usd = 0.001", "run_tokens = 500", "day_usd = 0.001"] {
        let model = model([submits()]);
        let machine = Machine::with_model(&model, &format!("[limits]\n{limit}"));
        let record = triage(&machine, &[]).exits(1).says(limit.split(' ').next().unwrap()).json();
        assert_eq!(
            [&record["state"], &record["error"]["code"]],
            ["budget_stopped", "budget_exceeded"]
        );
        assert!(model.requests().is_empty());
    }
}

#[test]
fn the_reply_is_capped_at_what_is_left() {
    for limit in ["run_usd = 0.02", "day_usd = 0.02"] {
        let model = model([submits()]);
        triage(&Machine::with_model(&model, &format!("[limits]\n{limit}")), &[]).exits(0);
        let cap = model.requests()[0].body["max_tokens"].as_f64().unwrap();
        assert!(cap * 15e-6 < 0.02, "{cap}");
    }
}

#[test]
fn what_was_spent_counts_against_the_next_try() {
    let mut invalid = Reply::tool("submit_triage", json!({}));
    invalid.body["usage"] = json!({"prompt_tokens": 1_000, "completion_tokens": 4_000});
    let model = model([invalid]);
    let record =
        triage(&Machine::with_model(&model, "[limits]\nrun_usd = 0.07"), &[]).exits(1).json();
    assert_eq!(record["state"], "budget_stopped");
    assert_eq!(record["accounting"]["costUsd"], 0.063);
}

#[test]
fn concurrent_runs_cannot_overshoot_the_day() {
    let dear = with_usage(json!({"prompt_tokens": 1_000, "completion_tokens": 4_000}));
    let model = model([dear.after(Duration::from_millis(200))]);
    let machine = Machine::with_model(&model, "[limits]\nday_usd = 0.22");
    let runs = triage_many(&machine, 40, &["--jobs", "40"]);
    let in_state = |state: &str| runs.iter().filter(|run| run["state"] == state).count();
    assert_eq!((in_state("succeeded"), in_state("budget_stopped")), (3, 37));
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn a_refused_call_costs_the_day_nothing() {
    let model = model([refuses(400, json!({}))]);
    let runs =
        triage_many(&Machine::with_model(&model, "[limits]\nday_usd = 0.2"), 6, &["-j", "1"]);
    assert_eq!(runs[5]["error"]["code"], "provider_error");
}

#[test]
fn a_run_ends_at_its_time_limit() {
    let model = model([submits().after(Duration::from_secs(60))]);
    let record =
        triage(&Machine::with_model(&model, "[limits]\nrun_minutes = 0.01"), &[]).exits(1).json();
    assert_eq!([&record["state"], &record["error"]["code"]], ["timed_out", "timeout"]);
}

#[test]
fn a_configured_price_keeps_the_snapshots_surcharge_on_a_cache_write() {
    let details = json!({"cache_write_tokens": 1_000});
    let usage =
        json!({"prompt_tokens": 1_000, "completion_tokens": 0, "prompt_tokens_details": details});
    let config = "[providers.openai]\napi = 'openai'\nbase_url = 'URL'\n\
                  [models.'openai/gpt-5.6']\ninput_usd_per_mtok = 4\noutput_usd_per_mtok = 10";
    let machine = machine(&model([with_usage(usage)]), config);
    let mut command = triage_command(&machine, &["--model", "gpt-5.6"]);
    let record = Ran::of(command.env("OPENAI_API_KEY", "none")).exits(0).json();
    assert_eq!(record["accounting"]["costUsd"], 0.005);
}

#[test]
fn prose_and_bad_shapes_share_a_triages_three_tries() {
    let invalid = Reply::tool("submit_triage", json!({}));
    let model = model([Reply::text("Hmm."), invalid, Reply::text("Hmm."), submits()]);
    let record = triage(&Machine::with_model(&model, ""), &[]).exits(1).json();
    assert_eq!(record["error"]["code"], "invalid_output");
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_keeps_its_clock() {
    let router = Router::new(Config::default(), |_| None, Some("ollama/big")).unwrap();
    let session = router.session(SessionOptions::new("run", Role::Investigate)).unwrap();
    let earlier = Accounting { runtime_ms: 45 * 60_000, ..Accounting::default() };
    session.resume(Routing::default(), earlier);
    assert_eq!(session.accounting(), earlier);
    assert_eq!(session.deadline() - tokio::time::Instant::now(), Duration::from_mins(15));
}

#[test]
fn an_unpriced_model_is_held_to_the_dollar_limit_unless_it_is_local_and_has_no_key() {
    let mut dear = Reply::tool("submit_triage", json!({}));
    dear.body["usage"] = json!({"prompt_tokens": 250_000, "completion_tokens": 10});
    let cases = [
        ("api_key_env = 'KEY'", "budget_stopped"),
        ("headers_env = { x-key = 'KEY' }", "budget_stopped"),
        ("", "succeeded"),
    ];
    for (key, state) in cases {
        let machine = speaking("openai", &model([dear.clone(), submits()]), key);
        let mut command = triage_command(&machine, &["--model", "mock/new"]);
        let record = Ran::of(command.env("KEY", "none")).json();
        assert_eq!(
            [&record["state"], &record["accounting"]["costUsd"]],
            [&json!(state), &Value::Null]
        );
    }
}

#[tokio::test]
async fn a_resumed_run_counts_what_an_unpriced_model_has_spent() {
    let model = model([submits()]);
    let config = format!("[providers.openai]\nbase_url = '{}'", model.url());
    let key = |name: &str| (name == "OPENAI_API_KEY").then(|| "none".into());
    let router = Router::new(toml::from_str(&config).unwrap(), key, Some("openai/new")).unwrap();
    let session = router.session(SessionOptions::new("run", Role::Triage)).unwrap();
    let routing = Routing { resolved: session.first_choice(Role::Triage), ..Routing::default() };
    session.resume(routing, Accounting { input_tokens: Some(500_000), ..Accounting::default() });
    let error = reprobot_agent::ask::<Triage>(&session, "", "").await.unwrap_err();
    assert_eq!((error.code, model.requests().len()), (ErrorCode::BudgetExceeded, 0));
}

#[test]
fn a_request_of_one_token_for_each_byte_stays_within_the_limit() {
    let model = model([submits()]);
    let machine = Machine::with_model(&model, "[limits]\nrun_usd = 0.1");
    machine.write("digits.md", format!("{REPORT}{}", "1 2 3 4 5\n".repeat(1_500)));
    machine.run(&["triage", "digits.md"]).exits(0);
    let body = &model.requests()[0].body;
    let bytes = model.heard("triage").len() + body["tools"].to_string().len();
    let (input, output) = (bytes as f64, body["max_tokens"].as_f64().unwrap());
    assert!(input > 15_000.0 && input * 3e-6 + output * 15e-6 <= 0.1, "{input} {output}");
}

#[test]
fn a_triage_that_was_charged_past_its_limit_does_not_pass_for_a_success() {
    let model = model([with_usage(json!({"prompt_tokens": 100_000, "completion_tokens": 0}))]);
    let machine = Machine::with_model(&model, "[limits]\nrun_usd = 0.1");
    let record = triage(&machine, &[]).exits(1).says("the provider charged more").json();
    assert_eq!(
        [&record["state"], &record["accounting"]["costUsd"]],
        [&json!("budget_stopped"), &json!(0.3)]
    );
}

#[test]
fn a_broken_stream_does_not_cost_a_run_the_whole_of_a_long_replys_reservation() {
    let broken = || Reply::stream([": thinking\n\n"], Duration::ZERO);
    let invalid = Reply::tool("submit_triage", json!({}));
    let model = model([invalid, broken(), broken(), submits()]);
    let table =
        "[models.'mock/claude-sonnet-5-5']\ninput_usd_per_mtok = 2\noutput_usd_per_mtok = 10";
    triage(&speaking("anthropic", &model, table), &["--model", "claude-sonnet-5-5"]).exits(0);
    assert_eq!(model.requests()[3].body["max_tokens"], 128_000);
}

#[test]
fn a_day_that_cannot_hold_a_long_reply_still_holds_an_ordinary_one() {
    let invalid = Reply::tool("submit_triage", json!({}));
    let spender = with_usage(json!({"prompt_tokens": 0, "completion_tokens": 9_700_000}));
    let model = model([spender, invalid, submits()]);
    let table = "[models.'mock/claude-sonnet-5-5']\ninput_usd_per_mtok = 0\noutput_usd_per_mtok = 10\n\
                 [limits]\nrun_usd = 100\nday_usd = 97.5";
    let flags = ["--model", "claude-sonnet-5-5", "--jobs", "1"];
    let runs = triage_many(&speaking("openai", &model, table), 2, &flags);
    assert_eq!(runs[1]["state"], "succeeded");
    assert_eq!(model.requests()[2].body["max_tokens"], 16_000);
}
