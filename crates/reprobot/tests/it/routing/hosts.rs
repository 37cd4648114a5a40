//! The clouds, gateways and local servers that stand between reprobot and a model.

use super::*;

const KEY: &str = "key-3f9a1c7e5b2d";

/// The examples of `docs/models.md`, as they are written, with the mock in place of each host.
#[test]
fn each_documented_cloud_gets_the_address_and_the_key_that_its_sdk_sends() {
    let docs = include_str!("../../../../../docs/models.md");
    let example = docs.split("```toml\n").find(|block| block.starts_with("[providers.azure]"));
    let example = example.unwrap().split("```").next().unwrap();
    let bearer = format!("Bearer {KEY}");
    let cases = [
        ("azure/my-deployment", "/openai/v1/responses", "authorization", &*bearer),
        ("bedrock/anthropic.claude-sonnet-5-5", "/anthropic/v1/messages", "authorization", &bearer),
        ("bedrock-openai/openai.gpt-5.6-sol", "/openai/v1/responses", "authorization", &bearer),
        (
            "vertex/gemini-3.8-flash",
            "/v1/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
            "x-goog-api-key",
            KEY,
        ),
        (
            "vertex-claude/claude-sonnet-5-5",
            "/v1/projects/PROJECT/locations/global/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict",
            "authorization",
            &bearer,
        ),
    ];
    for (name, path, header, value) in cases {
        let model = model([submits()]);
        let on_loopback = |line: &str| match line.split_once("https://") {
            Some((start, address)) => {
                let origin = model.url().trim_end_matches("/v1");
                format!("{start}{origin}/{}\n", address.split_once('/').unwrap().1)
            }
            None => format!("{line}\n"),
        };
        let machine = Machine::new();
        machine.write("operator.toml", example.lines().map(on_loopback).collect::<String>());
        let keys = example.lines().filter_map(|it| it.strip_prefix("api_key_env = "));
        let mut command = triage_command(&machine, &["--model", name]);
        Ran::of(command.envs(keys.map(|name| (name.trim_matches('"'), KEY)))).exits(0);

        let Request { path: sent_to, headers, body, .. } = &model.requests()[0];
        assert_eq!((sent_to.as_str(), headers[header].to_str().unwrap()), (path, value));
        assert_eq!(format!("{headers:?}").matches(KEY).count(), 1, "{name}");
        let is_vertex = name.starts_with("vertex");
        assert_eq!(body["model"].as_str(), name.split('/').nth(1).filter(|_| !is_vertex));
        assert_eq!(body["anthropic_version"].is_string(), name.starts_with("vertex-claude"));
    }
}

#[test]
fn a_provider_gets_its_headers_and_those_that_are_secret_stay_out_of_the_record() {
    let model = model([refuses(401, json!({"message": format!("Who is {KEY}?")}))]);
    let headers = "workspace_id = 'wrkspc_1'\nheaders = { X-Team = 'web' }\n\
                   headers_env = { x-gateway = 'GATEWAY' }";
    let machine = speaking("anthropic", &model, headers);
    let mut command = triage_command(&machine, &["--model", "mock/big"]);
    Ran::of(command.env("GATEWAY", format!("Bearer {KEY}"))).exits(1).says("Who is [REDACTED]?");
    let sent = &model.requests()[0].headers;
    assert_eq!([&sent["anthropic-workspace-id"], &sent["x-team"]], ["wrkspc_1", "web"]);
    assert_eq!(sent["x-gateway"], format!("Bearer {KEY}"));
}

#[test]
fn anthropics_workspace_comes_from_the_environment_and_is_asked_for_when_missing() {
    let refusal = refuses(400, json!({"message": "anthropic-workspace-id is required"}));
    let model = model([refusal, submits()]);
    let machine = machine(&model, "[providers.anthropic]\nbase_url = 'URL'");
    let mut command = triage_command(&machine, &["--model", "anthropic/big"]);
    Ran::of(command.env("ANTHROPIC_API_KEY", KEY))
        .exits(1)
        .says("set the provider's `workspace_id`");
    Ran::of(command.env("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")).exits(0);
    assert_eq!(model.requests()[1].headers["anthropic-workspace-id"], "wrkspc_1");
}

#[test]
fn behind_a_gateway_a_model_that_needs_responses_gets_it() {
    let cases = [
        ("gpt-6-sol", "", "/v1/responses"),
        ("gpt-5.5", "reasoning_effort = 'low'", "/v1/responses"),
        ("gpt-5.5", "", "/v1/chat/completions"),
        ("llama", "", "/v1/chat/completions"),
    ];
    for (name, table, path) in cases {
        let model = model([submits()]);
        let config =
            format!("[providers.openai]\nbase_url = 'URL'\n[models.'openai/{name}']\n{table}");
        let machine = machine(&model, &config);
        Ran::of(triage_command(&machine, &["--model", name]).env("OPENAI_API_KEY", KEY)).exits(0);
        assert_eq!(model.requests()[0].path, path, "{name}");
    }
}

#[test]
fn a_proxy_carries_a_call_unless_the_model_is_on_this_machine() {
    let (local, proxy) = (model([submits()]), model([submits()]));
    let far = "[providers.far]\napi = 'openai'\nbase_url = 'http://models.invalid/v1'";
    let machine = speaking("openai", &local, far);
    for name in ["mock/near", "far/away"] {
        let mut command = triage_command(&machine, &["--model", name]);
        Ran::of(command.env("HTTP_PROXY", proxy.url().trim_end_matches("/v1"))).exits(0);
    }
    assert_eq!([models_called(&local), models_called(&proxy)], [["near"], ["away"]]);
}

/// An Ollama that has yet to load the model, and then gives it this context.
fn ollama(context_tokens: u64) -> (Model, Machine) {
    let model = model([submits()]);
    let loaded = |models| Reply::raw(200, json!({"models": models}));
    let other = json!({"name": "other:latest", "context_length": 1 << 20});
    let ours = json!({"name": "small:latest", "context_length": context_tokens});
    model.on("/api/ps", [loaded(json!([other])), loaded(json!([other, ours]))]);
    model.on("/api/generate", [Reply::raw(200, json!({"done_reason": "load"}))]);
    let config = "[providers.ollama]\nbase_url = 'URL'\n[routing]\ninvestigate = ['ollama/small']\n\
                  [models.'ollama/small']\ncontext_tokens = 100_000";
    let machine = machine(&model, config);
    (model, machine)
}

#[test]
fn a_prompt_is_cut_to_the_context_that_ollama_really_gives() {
    let (model, machine) = ollama(8_192);
    machine.write("long.md", format!("{REPORT}{}", "Seen again.\n".repeat(5_000)));
    let record = machine.run(&["triage", "--json", "long.md"]).exits(0).json();
    assert_eq!(record["input"]["shortened"], true);
    assert!(model.heard("triage").len() < 12_500);
    assert_eq!(model.requests()[0].body["max_tokens"], 2_048);
}

#[test]
fn a_request_that_ollama_would_cut_in_silence_is_not_sent() {
    let (model, machine) = ollama(1_024);
    let record = triage(&machine, &[]).exits(1).says("OLLAMA_CONTEXT_LENGTH").json();
    assert_eq!(attempts(&record), ["small context_overflow"]);
    assert!(model.requests().is_empty());
}
