//! A whole investigation in each wire format, judged by the vendor's own SDK.

use super::*;
use crate::investigate::scene::{NEW_TEST, Scene, reproduction, write};

const CHECKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/routing/vendors/check.py");
const CUT: &str = "half a comm";

/// Every kind of message: several calls in a turn, a picture, prose, a cut reply and a repair turn.
fn eventful_scene() -> Scene {
    let scene = Scene::new();
    let picture = Reply::bash(r"printf '\x89PNG\r\n\x1a\n' > /tmp/shot.png")
        .and(Reply::tool("read", json!({"path": "/tmp/shot.png"})));
    let mut cut = Reply::bash(CUT);
    cut.body["choices"][0]["finish_reason"] = json!("length");
    let test = write("tests/test_add.py", NEW_TEST);
    let replies = [picture, Reply::text("Très étrange."), cut, test, reproduction(json!({}))];
    scene.model.on("reproduce", replies);
    scene
}

fn investigate_and_check(api: &str, name: &str) {
    let scene = eventful_scene();
    let config = format!(
        "[providers.mock]\napi = '{api}'\nbase_url = '{}'\n\
         [models.'mock/{name}']\nreasoning_effort = 'max'",
        scene.model.url()
    );
    scene.machine.write("operator.toml", config);
    assert_eq!(scene.investigate(&["--model", name])["outcome"], "fixed");

    let requests = scene.model.requests();
    let reproducing: Vec<_> = requests.iter().filter(|it| it.stage == "reproduce").collect();
    assert!(reproducing[1].body.to_string().contains("iVBORw0KGgo"), "the picture was sent");
    let repair = reproducing[3].body.to_string();
    assert!(repair.contains("json_schema") || repair.contains("responseJsonSchema"));
    let exchanges = requests.iter().map(|it| {
        let is_cut = it.reply.to_string().contains(CUT);
        json!({"request": it.body, "whole": it.reply, "stream": it.stream, "isCut": is_cut})
    });
    let file = scene.machine.write("exchanges.json", Value::from_iter(exchanges).to_string());
    let python = std::env::var("TOOLS").expect("run with scripts/test") + "/vendor-sdks/bin/python";
    Ran::of(Command::new(python).env_clear().args([CHECKER, api]).arg(file))
        .exits(0)
        .says(&format!("{} exchanges agree", requests.len()));
}

#[test]
fn openais_sdk_agrees_on_chat_completions() {
    investigate_and_check("openai", "gpt-5.2");
}

#[test]
fn openais_sdk_agrees_on_responses() {
    investigate_and_check("openai-responses", "gpt-6-sol");
}

#[test]
fn anthropics_sdk_agrees() {
    investigate_and_check("anthropic", "claude-sonnet-5-5");
}

#[test]
fn googles_sdk_agrees() {
    investigate_and_check("gemini", "gemini-3.8-flash");
}
