//! The model's tools, as the model sees them.

use serde_json::json;

use super::scene::*;
use crate::support::Reply;

#[test]
fn a_command_gives_both_streams_in_order_and_how_it_ended() {
    let [mixed, timed_out, invalid] = Scene::new().results([
        Reply::bash(
            "echo a; echo b > /dev/stderr; printf '\\033[31mc\\033[0m\\377\\n'; cat; exit 3",
        ),
        Reply::tool("bash", json!({"command": "echo so far; sleep 60", "timeoutSeconds": 1})),
        Reply::tool("bash", json!({"script": "ls"})),
    ]);
    assert_eq!(mixed, "a\nb\nc\u{fffd}\n[exit 3]");
    assert_eq!(timed_out, "so far\n[timed out after 1 s, and was killed]");
    assert!(invalid.contains("missing field `command`"), "{invalid}");
}

#[test]
fn background_processes_outlive_their_command() {
    let ticker = "until [ -e /tmp/go ]; do sleep 0.05; done; echo went; touch /tmp/done; sleep 60";
    let [background, detached, later] = Scene::new().results([
        Reply::tool("bash", json!({"command": ticker, "background": true})),
        Reply::bash("sleep 600 & echo detached"),
        Reply::bash("touch /tmp/go; until grep -hx went /tmp/output/*; do sleep 0.05; done; pgrep -fc '^sleep 600'"),
    ]);
    assert!(
        background.contains("still running") && background.contains("/tmp/output/"),
        "{background}"
    );
    assert_eq!([detached, later], ["detached", "went\n1"]);
}

#[test]
fn long_output_is_cut_and_the_rest_can_be_reached() {
    let [long, middle] = Scene::new()
        .results([Reply::bash("seq 200000"), Reply::bash("grep -Hx 100000 /tmp/output/*")]);
    assert!(
        long.starts_with("1\n2\n") && long.ends_with("\n200000") && long.len() < 7000,
        "{long}"
    );
    let (log, _) = middle.split_once(':').unwrap();
    assert!(long.contains(&format!("It is in {log}, after line")), "{long}");
}

#[test]
fn files_can_be_read_searched_and_edited() {
    let results = Scene::new().results([
        Reply::tool("read", json!({"path": "calc.py", "offset": 2, "limit": 1})),
        Reply::tool("search", json!({"pattern": "return a [-*]", "path": "*.py"})),
        Reply::tool("search", json!({"pattern": "--nothing"})),
        Reply::tool("edit", json!({"path": "calc.py", "old": "return", "new": "yield"})),
        Reply::tool("edit", json!({"path": "calc.py", "old": "a - b", "new": "a + b"})),
        Reply::bash("git diff --stat | tail -1; mkfifo pipe"),
        Reply::tool("read", json!({"path": "pipe"})),
    ]);
    let expected = [
        "2\t    return a - b\n[6 lines in all; go on with offset 3]\n",
        "calc.py\n2:    return a - b\n6:    return a * 2",
        "No match.",
        "`old` occurs 2 times. Include more of the text around it.",
        "Saved.",
        " 1 file changed, 1 insertion(+), 1 deletion(-)",
        "pipe is not a file.\n",
    ];
    assert_eq!(results, expected);
}

#[test]
fn each_command_and_model_call_is_stored() {
    let scene = Scene::new();
    let run_id = scene.investigate(&[]).0["runId"].as_str().unwrap().to_owned();
    let events =
        scene.machine.run(&["runs", "show", &run_id, "--events", "--json"]).exits(0).stdout;
    assert_eq!(events.matches("\"model-call\"").count(), scene.model.requests().len());
    assert!(events.contains(COMMAND) && events.contains(SYMPTOM));
}
