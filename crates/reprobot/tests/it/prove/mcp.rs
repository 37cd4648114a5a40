//! `reprobot mcp`, called by the official Python SDK.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{BUGGY, Scene};
use crate::support::Ran;

const CLIENT: &str = include_str!("mcp_client.py");

#[test]
fn an_agent_can_call_each_tool_follow_its_progress_and_cancel_it() {
    let scene = Scene::new();
    let culprit =
        scene.repo.commit("Break it", &[("shares.py", &format!("{BUGGY}LIMIT = None\n"))]);
    scene.repo.commit("Go on", &[("NEWS.md", "More.")]);
    scene.fix();
    let command = r#"python3 -Bc 'import shares; getattr(shares, "LIMIT", 0) + 1'"#;
    let calls = json!([
        {"name": "prove", "arguments": {}},
        {"name": "bisect", "arguments": {"run": command, "symptom": "TypeError"}},
        {"name": "replay", "arguments": {"id": "LAST", "rev": "HEAD~2"}},
        {"name": "show_run", "arguments": {"id": "LAST"}},
        {"name": "prove", "arguments": {"head": "v9"}},
        {"name": "prove", "arguments": {"run": "sleep 600"}, "cancelAt": "Running the command"},
        {"name": "list_runs", "arguments": {}},
    ]);

    let tools = PathBuf::from(std::env::var_os("TOOLS").expect("run the tests with scripts/test"));
    let mut client = scene.beside_reprobot(tools.join("mcp-2.3.0/bin/python"));
    client.args(["-c", CLIENT, env!("CARGO_BIN_EXE_reprobot"), &calls.to_string()]);
    let said = Ran::of(client.current_dir(&scene.repo.path)).exits(0).json();
    assert_eq!(said["tools"], json!(["prove", "replay", "bisect", "list_runs", "show_run"]));
    let [proof, search, replay, shown, refusal, _, listed] =
        &said["answers"].as_array().unwrap()[..]
    else {
        panic!("{said:#}")
    };
    let text = |answer: &Value| answer["text"].as_str().unwrap().to_owned();

    assert_eq!(proof["data"]["result"]["outcome"], "proven", "{proof:#}");
    assert!(text(proof).starts_with("Proven: 1 test fails"));
    assert!(proof["progress"].as_array().unwrap().contains(&json!("Running the check `test`")));
    assert_eq!(search["data"]["result"]["history"]["brokenBy"], *culprit, "{search:#}");
    assert_eq!(replay["data"]["bug"], "gone");
    assert_eq!(shown["data"], search["data"]);
    assert!(refusal["isError"] == true && text(refusal).contains("has no revision `v9`"));
    assert_eq!(listed["data"]["runs"][0]["result"], "cancelled", "{listed:#}");
}
