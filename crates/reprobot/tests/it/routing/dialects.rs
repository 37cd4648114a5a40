//! Each API's address, key, request and usage.

use super::*;

const KEY: &str = "key-3f9a1c7e5b2d";

fn anthropic(content: Value) -> Reply {
    let usage = json!({"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10});
    Reply::raw(200, json!({"content": content, "stop_reason": "tool_use", "usage": usage}))
}

fn anthropic_call(args: Value) -> Value {
    json!({"type": "tool_use", "id": "toolu_1", "name": "submit_triage", "input": args})
}

/// Runs a triage whose first reply is an invalid submission, so that the second request shows
/// what is sent back.
fn two_turns(api: &str, name: &str, reply: impl Fn(Value) -> Reply) -> Model {
    let model = model([reply(json!({})), reply(verdict())]);
    let config =
        format!("[providers.mock]\napi = '{api}'\nbase_url = 'URL/'\napi_key_env = 'MOCK_KEY'");
    let machine = machine(&model, &config);
    let mut command = triage_command(&machine, &["--model", &format!("mock/{name}")]);
    let record = Ran::of(command.env("MOCK_KEY", format!("{KEY}\n"))).exits(0).json();
    assert_eq!(record["result"]["decision"], "reproduce");
    let counts = ["inputTokens", "outputTokens", "cachedInputTokens", "costUsd"];
    assert_eq!(
        counts.map(|name| record["accounting"][name].as_u64()),
        [Some(200), Some(20), Some(120), None]
    );
    let sent = model.requests()[1].body.to_string();
    assert!(sent.contains("missing field `decision`") && !sent.contains("temperature"), "{sent}");
    model
}

#[test]
fn chat_completions() {
    let model = two_turns("openai", "mistral-medium", |args| {
        let mut reply = Reply::tool("submit_triage", args);
        reply.body["usage"]["prompt_tokens_details"] = json!({"cached_tokens": 60});
        reply.body["choices"][0]["message"]["reasoning_content"] = json!(" Hmm. ");
        reply.body["choices"][0]["message"]["tool_calls"][0]["extra_content"] =
            json!({"a": "signed"});
        reply
    });
    let request = &model.requests()[1];
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(request.body["model"], "mistral-medium");
    assert_eq!(request.body.get("reasoning_effort"), None);
    assert_eq!(request.body["messages"][2]["reasoning_content"], " Hmm. ");
    assert_eq!(request.body["messages"][2]["tool_calls"][0]["extra_content"]["a"], "signed");
    assert_eq!(request.body["messages"][3]["tool_call_id"], "call_1");
}

#[test]
fn responses() {
    let model = two_turns("openai-responses", "gpt-5.1-codex-max", |args| {
        let output = json!([
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"},
            {"type": "function_call", "call_id": "call_9", "name": "submit_triage", "arguments": args.to_string()},
        ]);
        let usage = json!({"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 60}});
        Reply::raw(
            200,
            json!({"id": "r", "status": "completed", "model": "m", "output": output, "usage": usage}),
        )
    });
    let request = &model.requests()[1];
    assert_eq!(request.path, "/v1/responses");
    assert_eq!(request.body["model"], "gpt-5.1-codex-max");
    assert_eq!(request.body["store"], false);
    assert_eq!(request.body["include"], json!(["reasoning.encrypted_content"]));
    assert_eq!(request.body["tools"][0]["strict"], false);
    assert_eq!(request.body["input"][2]["encrypted_content"], "sealed");
    assert_eq!(request.body["input"][4]["call_id"], "call_9");
}

#[test]
fn messages() {
    let content = |args| {
        json!([
            {"type": "thinking", "thinking": " Hmm. ", "signature": "signed"},
            {"type": "redacted_thinking", "data": "sealed"},
            anthropic_call(args),
        ])
    };
    let model = two_turns("anthropic", "big", |args| anthropic(content(args)));
    let request = &model.requests()[1];
    assert_eq!(request.path, "/v1/messages");
    assert_eq!(request.headers["x-api-key"], KEY);
    assert_eq!(request.headers["anthropic-version"], "2023-06-01");
    assert_eq!(request.body["messages"][1]["content"], content(json!({})));
    assert_eq!(request.body["messages"][2]["content"][0]["tool_use_id"], "toolu_1");
}

#[test]
fn generate_content() {
    let parts = |args| json!([{"functionCall": {"name": "submit_triage", "args": args}, "thoughtSignature": "signed"}]);
    let model = two_turns("gemini", "big", |args| {
        let usage = json!({"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 4, "thoughtsTokenCount": 6});
        let candidate = json!({"content": {"parts": parts(args)}, "finishReason": "STOP"});
        Reply::raw(200, json!({"candidates": [candidate], "usageMetadata": usage}))
    });
    let request = &model.requests()[1];
    assert_eq!(request.path, "/v1/models/big:streamGenerateContent?alt=sse");
    assert_eq!(request.headers["x-goog-api-key"], KEY);
    assert_eq!(request.body["contents"][1]["parts"], parts(json!({})));
    assert_eq!(
        request.body["contents"][2]["parts"][0]["functionResponse"]["name"],
        "submit_triage"
    );
}

#[test]
fn cloudflares_gateway_gets_its_own_token_and_no_providers_key() {
    let kimi = "workers-ai/@cf/moonshotai/kimi-k2.7-code";
    let claude = anthropic(json!([anthropic_call(verdict())]));
    let routes = [
        ("claude-sonnet-5-5", "anthropic/v1/messages", "claude-sonnet-5-5", claude),
        ("openai/gpt-5.5", "openai/chat/completions", "gpt-5.5", submits()),
        ("openai/gpt-5.6", "openai/responses", "gpt-5.6", submits()),
        (kimi, "compat/chat/completions", kimi, submits()),
    ];
    for (name, path, sent_name, reply) in routes {
        let model = model([reply]);
        let machine = machine(&model, "[providers.cloudflare-ai-gateway]\nbase_url = 'URL'");
        let mut command =
            triage_command(&machine, &["--model", &format!("cloudflare-ai-gateway/{name}")]);
        command.envs([("CLOUDFLARE_ACCOUNT_ID", "acct"), ("CLOUDFLARE_GATEWAY_ID", "gate")]);
        command.envs([
            ("CLOUDFLARE_API_KEY", KEY),
            ("ANTHROPIC_API_KEY", "a"),
            ("OPENAI_API_KEY", "o"),
        ]);
        let record = Ran::of(&mut command).exits(0).json();
        assert!(
            record["accounting"]["costUsd"].as_f64().unwrap() > 0.0,
            "priced from the snapshot"
        );
        let request = &model.requests()[0];
        assert_eq!(request.path, format!("/v1/acct/gate/{path}"));
        assert_eq!(request.body["model"], sent_name);
        assert_eq!(request.headers["cf-aig-authorization"], format!("Bearer {KEY}"));
        assert!(
            !request.headers.contains_key("authorization")
                && !request.headers.contains_key("x-api-key")
        );
    }
}

#[test]
fn a_provider_with_no_key_is_sent_none_from_the_environment() {
    let model = model([submits()]);
    let machine = Machine::with_model(&model, "");
    Ran::of(triage_command(&machine, &[]).env("OPENAI_API_KEY", KEY)).exits(0);
    assert!(!format!("{:?}", model.requests()).contains(KEY));
}

#[test]
fn a_fallback_is_not_sent_another_models_signed_reasoning() {
    let thinking = json!({"type": "thinking", "thinking": "Hmm.", "signature": "signed"});
    let model = model([
        anthropic(json!([thinking, anthropic_call(json!({}))])),
        refuses(401, json!({})),
        anthropic(json!([anthropic_call(verdict())])),
    ]);
    triage(&speaking("anthropic", &model, ""), &["--model", "mock/one,mock/two"]).exits(0);
    let messages = &model.requests()[2].body["messages"];
    assert!(!messages.to_string().contains("signed"));
    assert_eq!(
        messages[1]["content"][0]["id"].as_str().unwrap(),
        messages[2]["content"][0]["tool_use_id"]
    );
}

fn gemini(candidate: Value) -> Reply {
    Reply::raw(200, json!({"candidates": [candidate]}))
}

fn gemini_call(args: Value) -> Reply {
    gemini(
        json!({"content": {"parts": [{"functionCall": {"name": "submit_triage", "args": args}}]}}),
    )
}

#[test]
fn gemini_is_told_that_another_models_call_has_no_signature() {
    let model = model([gemini_call(json!({})), refuses(401, json!({})), gemini_call(verdict())]);
    triage(&speaking("gemini", &model, ""), &["--model", "mock/one,mock/gemini-flash-latest"])
        .exits(0);
    let call = &model.requests()[2].body["contents"][1]["parts"][0];
    assert_eq!(call["thoughtSignature"], "skip_thought_signature_validator");
}

#[test]
fn a_refusal_is_paid_for_and_not_used_or_argued_with() {
    let mut claude = anthropic(json!([anthropic_call(verdict())]));
    claude.body["stop_reason"] = json!("refusal");
    claude.body["stop_details"] = json!({"category": "cyber", "explanation": "Too risky."});
    let mut chat = submits();
    chat.body["choices"][0]["finish_reason"] = json!("content_filter");
    let responses = json!({
        "id": "r", "status": "incomplete", "model": "m", "output": [],
        "incomplete_details": {"reason": "content_filter"},
    });
    let cases = [
        ("anthropic", claude, "cyber: Too risky.", json!(200)),
        ("openai", chat, "content_filter", json!(200)),
        ("openai-responses", Reply::raw(200, responses), "content_filter", Value::Null),
        ("gemini", gemini(json!({"finishReason": "SAFETY"})), "SAFETY", Value::Null),
    ];
    for (api, refusal, why, input_tokens) in cases {
        let machine = speaking(api, &model([refusal]), "");
        let record = triage(&machine, &["--model", "mock/one,mock/two"])
            .exits(1)
            .says(&format!("declined to answer: {why}"))
            .json();
        assert_eq!(attempts(&record), ["one provider_error", "two provider_error"], "{api}");
        assert_eq!(record["accounting"]["inputTokens"], input_tokens, "{api}");
    }
}

#[test]
fn thinking_is_asked_for_as_each_model_takes_it() {
    let sent = |api, reply, name: &str, setting: &str| {
        let model = model([reply]);
        let machine = speaking(api, &model, &format!("[models.'mock/{name}']\n{setting}"));
        triage(&machine, &["--model", name]).exits(0);
        model.requests().remove(0).body
    };
    let claude = |name, setting| {
        sent("anthropic", anthropic(json!([anthropic_call(verdict())])), name, setting)
    };
    let body = claude("claude-haiku-4-5", "reasoning_effort = 'high'");
    assert_eq!([&body["thinking"]["budget_tokens"], &body["max_tokens"]], [2_048, 4_096]);
    let body = claude("claude-sonnet-5-5", "reasoning_effort = 'high'");
    assert_eq!(body["thinking"], json!({"type": "adaptive"}));
    assert_eq!(body["output_config"]["effort"], "high");
    for name in ["claude-sonnet-5-5", "qwen3-max"] {
        let body = claude(name, "");
        assert_eq!((body["model"].as_str(), body.get("thinking")), (Some(name), None));
    }
    let body =
        sent("gemini", gemini_call(verdict()), "gemini-2.5-flash", "reasoning_effort = 'none'");
    assert_eq!(body["generationConfig"]["thinkingConfig"]["thinkingBudget"], 0);
    let body = sent("gemini", submits(), "gemini-4-neon", "reasoning_effort = 'none'");
    assert_eq!(body["generationConfig"]["thinkingConfig"], json!({"thinkingLevel": "LOW"}));
    let body = claude("claude-sonnet-5-5", "reasoning_effort = 'none'");
    assert_eq!([&body["thinking"]["type"], &body["output_config"]["effort"]], ["adaptive", "low"]);
    let body = sent("openai-responses", submits(), "gpt-5.6", "reasoning_effort = 'max'");
    assert_eq!(body["reasoning"]["effort"], "xhigh");
}
