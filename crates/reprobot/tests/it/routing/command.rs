//! `reprobot triage` itself: its inputs, its output, and a model that answers badly.

use std::process::Stdio;
use std::time::Duration;

use super::*;

#[test]
fn one_report_is_shown_with_its_actions_and_is_recorded() {
    let machine = Machine::with_model(&model([submits()]), "");
    let report = std::fs::File::open(machine.write("bug.md", REPORT)).unwrap();
    let ran =
        Ran::of(machine.reprobot(&["triage", "-"]).stdin(report)).exits(0).says("1 reproduce; ");
    insta::assert_snapshot!(ran.stdout, @r"
    REPORT  DECISION        KIND           SEVERITY  TITLE
    -       reproduce       bug            high      Crash on empty input
            Empty input crashes the parser.
            - label: parser
    ");
    let stored = machine.run(&["runs", "list", "--json"]).exits(0).json();
    assert_eq!(stored[0]["result"]["summary"], verdict()["summary"]);
}

#[test]
fn a_bad_entry_or_a_failed_run_does_not_stop_the_rest() {
    let model = model([refuses(400, json!({"message": "No\u{1b}[2J."})), submits()]);
    let machine = Machine::with_model(&model, "");
    let issues = json!([{"number": 7, "title": "One\u{1b}[31m", "body": ""}, 42, {"number": 9, "title": "Three", "body": ""}]);
    machine.write("issues.json", issues.to_string());
    let ran = machine.run(&["triage", "--jobs", "1", "issues.json", "missing.md"]).exits(2);
    let ran = ran
        .says("issues.json, entry 2: ")
        .says("cannot read missing.md")
        .says("1 failed, 1 reproduce, 2 unreadable");
    insta::assert_snapshot!(ran.stdout, @r"
    REPORT  DECISION        KIND           SEVERITY  TITLE
    #7      failed          -              -         One
            local/big: HTTP 400: No.
    #9      reproduce       bug            high      Three
            Empty input crashes the parser.
    ");
}

#[test]
fn a_long_path_keeps_to_its_column() {
    let machine = Machine::with_model(&model([submits()]), "");
    let path = "a/folder/that/is/far/down/in/the/tree/bug.md";
    machine.write(path, REPORT);
    machine.run(&["triage", path]).exits(0).says("\n…/is/far/down/in/the/tree/bug.md  reproduce");
}

#[test]
fn records_come_in_the_order_of_the_export() {
    let model = model([submits().after(Duration::from_millis(300)), submits()]);
    let runs = triage_many(&Machine::with_model(&model, ""), 20, &[]);
    assert!(runs.iter().map(|run| run["issueNumber"].as_u64().unwrap()).eq(1..=20));
}

#[test]
fn a_long_thread_is_shortened_to_fit_the_model() {
    let model = model([submits()]);
    let machine = machine(
        &model,
        "[providers.ollama]\nbase_url = 'URL'\n[models.'ollama/small']\ncontext_tokens = 8000",
    );
    let comments =
        (0..1_000).map(|n| json!({"author": "ann", "body": format!("Seen again, time {n}.")}));
    let issue = json!({"title": "Crash", "body": REPORT, "comments": Value::from_iter(comments)});
    machine.write("long.json", issue.to_string());
    let record =
        machine.run(&["triage", "--json", "--model", "small", "long.json"]).exits(0).json();
    assert_eq!(record["input"]["shortened"], true);
    let heard = model.heard("triage");
    assert!(heard.len() < 12_000 && heard.contains("TypeError") && heard.contains("time 999."));
}

#[test]
fn prose_gets_a_nudge_and_then_a_repair_turn() {
    let prose = Reply::text("It looks like a bug.");
    let model = model([prose.clone(), prose, Reply::text(&verdict().to_string())]);
    let record = triage(&Machine::with_model(&model, ""), &[]).exits(0).json();
    assert_eq!(record["result"]["severity"], "high");
    let formats: Vec<_> =
        model.requests().iter().map(|it| it.body["response_format"]["type"].clone()).collect();
    assert_eq!(formats, [Value::Null, Value::Null, json!("json_schema")]);
}

#[test]
fn a_server_that_refuses_the_schema_is_asked_in_words_alone() {
    let prose = Reply::text("It looks like a bug.");
    let model = model([prose.clone(), prose, refuses(400, json!({})), submits()]);
    triage(&Machine::with_model(&model, ""), &[]).exits(0);
    assert_eq!(model.requests()[3].body.get("response_format"), None);
}

#[test]
fn a_model_that_never_answers_in_shape_fails_after_three_calls() {
    let mut garbled = submits();
    garbled.body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] =
        json!("{\"decision\": ");
    let wrong_shape = Reply::tool("submit_triage", json!({"decision": "maybe"}));
    for reply in [Reply::text("No."), Reply::text(""), wrong_shape, Reply::bash("ls"), garbled] {
        let record = triage(&Machine::with_model(&model([reply]), ""), &[]).exits(1).json();
        assert_eq!([&record["state"], &record["error"]["code"]], ["failed", "invalid_output"]);
        assert_eq!(record["accounting"]["totalTokens"], 330);
    }
}

#[test]
fn an_interrupt_ends_the_runs_in_flight_and_starts_no_more() {
    let model = model([submits().after(Duration::from_secs(60))]);
    let machine = Machine::with_model(&model, "");
    let mut command = triage_command(&machine, &["bug.md", "--jobs", "1"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while model.requests().is_empty() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(20));
    }
    Command::new("bash").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(1).says("1 not started");
    assert_eq!(ran.json()["error"]["code"], "cancelled");
}
