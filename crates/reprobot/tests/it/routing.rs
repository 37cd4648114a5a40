//! The router and the agent's loop, against a mocked provider.

mod budgets;
mod command;
mod config;
mod conversation;
mod dialects;
mod fallback;
mod hosts;
mod streams;
mod trial;
mod vendors;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Machine, Model, Ran, Reply, Request};

const REPORT: &str = "# Crash on empty input\n\n`parse('')` throws a TypeError.\n";

fn verdict() -> Value {
    json!({
        "decision": "reproduce", "summary": "Empty input crashes the parser.", "kind": "bug",
        "severity": "high", "actions": [{"type": "label", "detail": "parser"}],
    })
}

fn submits() -> Reply {
    Reply::tool("submit_triage", verdict())
}

/// A failure that asks for no wait, so that tests are quick.
fn refuses(status: u16, error: Value) -> Reply {
    Reply::raw(status, json!({"error": error})).header("retry-after", "0")
}

fn model(replies: impl IntoIterator<Item = Reply>) -> Model {
    let model = Model::start();
    model.on("triage", replies);
    model
}

/// A machine with this config, in which `URL` stands for the address of `model`.
fn machine(model: &Model, config: &str) -> Machine {
    let machine = Machine::new();
    machine.write("operator.toml", config.replace("URL", model.url()));
    machine
}

/// A machine whose provider, `mock`, speaks `api`.
fn speaking(api: &str, model: &Model, more: &str) -> Machine {
    machine(model, &format!("[providers.mock]\napi = '{api}'\nbase_url = 'URL'\n{more}"))
}

fn triage_command(machine: &Machine, flags: &[&str]) -> Command {
    machine.write("bug.md", REPORT);
    machine.reprobot(&[&["triage", "--json", "bug.md"], flags].concat())
}

fn triage(machine: &Machine, flags: &[&str]) -> Ran {
    Ran::of(&mut triage_command(machine, flags))
}

/// Triages an export of `count` issues.
fn triage_many(machine: &Machine, count: u64, flags: &[&str]) -> Vec<Value> {
    let issues =
        (1..=count).map(|number| json!({"number": number, "title": "Crash", "body": REPORT}));
    machine.write("issues.json", Value::from_iter(issues).to_string());
    records(&machine.run(&[&["triage", "--json", "issues.json"], flags].concat()))
}

fn records(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each attempt as its model and its error code, or else its outcome.
fn attempts(record: &Value) -> Vec<String> {
    let describe = |attempt: &Value| {
        let what = attempt["error"]["code"].as_str().or(attempt["outcome"].as_str());
        format!("{} {}", attempt["model"].as_str().unwrap(), what.unwrap())
    };
    record["routing"]["attempts"].as_array().unwrap().iter().map(describe).collect()
}

fn models_called(model: &Model) -> Vec<String> {
    model.requests().iter().map(|request| request.body["model"].as_str().unwrap().into()).collect()
}
