//! The HTTP API, through the real binary, with only the provider mocked.

mod durability;
mod listing;
mod outcomes;
mod refusals;
mod secrets;
pub mod server;

use serde_json::{Value, json};

use crate::support::{Machine, Model, Reply};

pub const RUNS: &str = "/api/issue-agent/runs";

pub fn verdict() -> Value {
    json!({
        "decision": "reproduce", "summary": "Totals are rounded twice.", "kind": "bug",
        "severity": "high", "actions": [{"type": "label", "detail": "bug"}],
    })
}

pub fn answer() -> Reply {
    Reply::tool("submit_triage", verdict())
}

/// A machine whose model gives `replies`. `config` is appended to the operator's file.
pub fn triaging(replies: impl IntoIterator<Item = Reply>, config: &str) -> (Model, Machine) {
    let model = Model::start();
    model.on("triage", replies);
    let machine = Machine::with_model(&model, config);
    (model, machine)
}

/// A valid request for a real run, with `changes` made to it.
pub fn request(changes: Value) -> Value {
    let mut request = json!({
        "mode": "recorded-triage",
        "issueUrl": "https://github.com/acme/cart/issues/7",
        "recordedContext": {
            "title": "Totals are off",
            "body": "Add two items and the total is a cent short.",
            "comments": [{"author": "sam", "body": "Me too", "isBot": false}],
        },
        "dryRun": false,
    });
    for (field, value) in changes.as_object().unwrap() {
        request[field] = value.clone();
    }
    request
}

pub fn database_bytes(machine: &Machine) -> String {
    let files =
        ["data/runs.sqlite", "data/runs.sqlite-wal"].map(|file| std::fs::read(machine.path(file)));
    String::from_utf8_lossy(&files.into_iter().flatten().flatten().collect::<Vec<_>>()).into_owned()
}
