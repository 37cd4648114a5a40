//! Reading the record: the API's lists, `reprobot runs`, metrics and the OpenAPI document.

use std::time::Duration;

use jiff::Timestamp;
use reprobot_record::run::{Mode, RunRecord, State};
use reprobot_store::{Location, Store};
use serde_json::{Value, json};

use super::server::Server;
use super::{RUNS, answer, request, triaging};
use crate::support::Machine;

/// Issues 1 to 4 of `acme/cart` succeed. Issue 5 of `acme/shop` is stopped by its budget.
async fn five_runs() -> (Machine, Server) {
    let (_model, machine) = triaging([answer()], "");
    let server = Server::start(&machine).await;
    for number in 1..=5 {
        let (name, budget) = if number < 5 { ("cart", 1.0) } else { ("shop", 0.0) };
        let changes = json!({
            "issueUrl": format!("https://github.com/acme/{name}/issues/{number}"),
            "recordedContext": {"title": "Totals \u{1b}]0;title\u{7}are off"},
            "maxCostUsd": budget,
        });
        server.triage(&request(changes)).await;
    }
    (machine, server)
}

fn numbers(runs: &[Value]) -> Vec<u64> {
    runs.iter().map(|run| run["issueNumber"].as_u64().unwrap()).collect()
}

#[tokio::test]
async fn the_api_filters_pages_and_counts() {
    let (_machine, server) = five_runs().await;
    let first = server.get(&format!("{RUNS}?limit=3")).await.json;
    assert_eq!((&first["ok"], &first["enabled"]), (&json!(true), &json!(true)));
    assert_eq!(first["supportedModes"], json!(["recorded-triage"]));
    let cursor = format!("cursor={}", first["nextCursor"].as_str().unwrap());
    assert_eq!(server.get(&format!("{RUNS}?{cursor}")).await.json["nextCursor"], Value::Null);

    let cases: [(&str, &[u64]); 7] = [
        ("limit=3", &[5, 4, 3]),
        (&cursor, &[2, 1]),
        ("repository=acme/cart&issueNumber=2", &[2]),
        ("state=budget_stopped", &[5]),
        ("mode=investigate", &[]),
        ("since=2999-01-01T00:00:00Z", &[]),
        ("since=2001-01-01T00:00:00Z&repository=ACME/shop", &[5]),
    ];
    for (query, expected) in cases {
        assert_eq!(numbers(&server.runs(query).await), expected, "{query}");
    }
    for (field, value) in
        [("limit", "0"), ("state", "x"), ("since", "x"), ("cursor", "x"), ("stat", "x")]
    {
        let answer = server.get(&format!("{RUNS}?{field}={value}")).await;
        assert!(answer.status == 400 && answer.text.contains(field), "{answer:?}");
    }
    assert_eq!(server.get(&format!("{RUNS}/unknown")).await.status, 404);

    let metrics = server.get("/metrics").await.text;
    let series = "reprobot_runs_total{mode=\"recorded-triage\",state=\"succeeded\"} 4\n";
    assert!(
        metrics.contains(series) && metrics.contains("reprobot_today_usd 0.0018\n"),
        "{metrics}"
    );
}

#[tokio::test]
async fn the_command_line_reads_the_same_record() {
    let (machine, server) = five_runs().await;
    let runs = server.runs("").await;
    assert_eq!(
        machine.run(&["runs", "list", "--json", "--since", "7d"]).exits(0).json(),
        json!(runs)
    );
    let narrow = ["runs", "list", "--json", "--repository", "acme/cart", "--limit", "2"];
    assert_eq!(numbers(machine.run(&narrow).json().as_array().unwrap()), [4, 3]);

    let id = runs[1]["runId"].as_str().unwrap();
    assert_eq!(machine.run(&["runs", "show", id, "--json"]).exits(0).json(), runs[1]);
    let table =
        machine.run(&["runs", "list"]).exits(0).says(id).says("acme/shop#5").says("budget_stopped");
    let shown =
        machine.run(&["runs", "show", id]).exits(0).says("reproduce (bug, high)").says("$0.0004");
    assert!(!(table.stdout + &shown.stdout).contains(['\u{1b}', '\u{7}']));

    machine.run(&["runs", "show", "unknown"]).exits(2).says("there is no run");
    machine.run(&["runs", "list", "--state", "done"]).exits(2).says("`timed_out`");
    machine.run(&["runs", "cancel", id]).exits(2).says("already ended");
    Machine::new().run(&["runs", "list"]).exits(0).says("No runs");
    assert_eq!(Machine::new().run(&["runs", "list", "--json"]).json(), json!([]));
}

#[tokio::test]
async fn runs_past_their_retention_are_forgotten() {
    let (_model, machine) = triaging([answer()], "[retention]\ndays = 2");
    let store = Store::open(&Location::Folder(machine.path("data"))).await.unwrap();
    for days in [1, 3] {
        let at = Timestamp::now() - Duration::from_hours(24 * days);
        let mut record = RunRecord::accepted(days.to_string(), Mode::RecordedTriage, at);
        record.issue_number = Some(days);
        record.enter(State::Succeeded, at);
        store.save(&record).await.unwrap();
    }
    assert_eq!(numbers(&Server::start(&machine).await.runs("").await), [1]);
}

#[tokio::test]
async fn the_openapi_document_refers_only_to_schemas_that_it_holds() {
    let machine = Machine::new();
    let answer = Server::start(&machine).await.get("/openapi.json").await;
    let references: Vec<_> = answer.text.split("\"$ref\":\"#").skip(1).collect();
    assert!(references.len() > 20);
    for reference in references {
        let pointer = reference.split('"').next().unwrap();
        assert!(answer.json.pointer(pointer).is_some(), "{pointer}");
    }
}
