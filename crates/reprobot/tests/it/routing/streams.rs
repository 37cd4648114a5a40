//! Replies that are slow, broken off, garbled or too large.

use std::time::Duration;

use super::*;

fn text_chunk(text: &str) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}))
}

const END: &str = "data: {\"choices\": [{\"finish_reason\": \"stop\"}]}\n\n";

#[test]
fn a_reply_that_keeps_coming_outlasts_the_timeout_and_shows_as_progress() {
    let answer =
        json!({"kind": "question", "area": "api", "requiresBrowser": false, "summary": "Où?"});
    let stream = text_chunk(&answer.to_string()) + ": still thinking\n\n" + END;
    // Pieces end inside lines and characters. Together they take six seconds.
    let pause = Duration::from_secs(6) / stream.len() as u32;
    let scene = crate::investigate::scene::Scene::new();
    scene.model.on("classify", [Reply::stream(stream.bytes().map(|byte| vec![byte]), pause)]);
    let config = scene.machine.read("operator.toml");
    scene.machine.write("operator.toml", config.replacen("\n", "\ntimeout_seconds = 5\n", 1));
    let record = scene.investigate(&[]);
    assert_eq!(record["classification"]["summary"], "Où?");
    assert_eq!(attempts(&record.0), ["big succeeded"]);
    let id = record.0["runId"].as_str().unwrap();
    scene.machine.run(&["runs", "show", id, "--events"]).says("the model is answering: ");
}

#[test]
fn a_stream_that_goes_wrong_is_tried_again_and_nothing_of_it_is_used() {
    let start = text_chunk(&verdict().to_string());
    let cases = [
        ("openai", start.clone(), "the stream ended before the reply did"),
        ("openai", format!("{start}data: {{\"choi\n\n{END}"), "is not JSON"),
        (
            "openai",
            format!("{start}data: {{\"error\": {{\"code\": 502, \"message\": \"Gone\"}}}}\n\n"),
            "Gone",
        ),
        (
            "anthropic",
            r#"data: {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}"#
                .into(),
            "HTTP 529: Busy",
        ),
        (
            "anthropic",
            r#"data: {"type": "message_start", "message": {"content": []}}"#.into(),
            "ended before",
        ),
        (
            "openai-responses",
            r#"data: {"type": "response.output_item.done", "item": {"type": "message"}}"#.into(),
            "ended before",
        ),
        (
            "gemini",
            r#"data: {"candidates": [{"content": {"parts": [{"text": "So"}]}}]}"#.into(),
            "ended before",
        ),
    ];
    for (api, stream, why) in cases {
        let model = model([Reply::stream([stream], Duration::ZERO), submits()]);
        let ran = triage(&speaking(api, &model, ""), &["--model", "mock/big"]).exits(0).says(why);
        assert_eq!(attempts(&ran.json()), ["big provider_error", "big succeeded"], "{api} {why}");
    }
}

#[test]
fn a_reply_past_the_size_limit_is_refused_without_a_retry() {
    let mebibyte = "x".repeat(1 << 20);
    let cases = [
        (Reply::raw(200, json!({"padding": mebibyte.repeat(9)})), "limit of 8 MiB"),
        (Reply::stream(vec![mebibyte.clone(); 9], Duration::ZERO), "limit of 8 MiB"),
        (Reply::stream(vec![format!("data: {mebibyte}\n"); 9], Duration::ZERO), "limit of 8 MiB"),
        (Reply::stream(vec![format!(": {mebibyte}\n\n"); 65], Duration::ZERO), "limit of 64 MiB"),
    ];
    for (reply, why) in cases {
        let record =
            triage(&Machine::with_model(&model([reply]), ""), &[]).exits(1).says(why).json();
        assert_eq!(attempts(&record), ["big provider_error"]);
    }
}

#[test]
fn a_provider_can_be_told_not_to_stream() {
    for api in ["openai", "openai-responses", "anthropic", "gemini"] {
        let model = model([submits()]);
        triage(&speaking(api, &model, "stream = false"), &["--model", "mock/big"]).exits(0);
        assert_eq!(model.requests()[0].stream, "", "{api}");
    }
}

#[test]
fn a_modern_model_has_room_for_long_thinking() {
    let cases = [("claude-sonnet-5-5", 128_000), ("claude-sonnet-9", 50_000), ("other", 16_000)];
    for (name, tokens) in cases {
        let model = model([Reply::tool("submit_triage", json!({})), submits()]);
        triage(&speaking("anthropic", &model, ""), &["--model", &format!("mock/{name}")]).exits(0);
        assert_eq!(model.requests()[1].body["max_tokens"], tokens);
    }
}
