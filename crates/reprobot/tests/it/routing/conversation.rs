//! The agent's loop, with a toolbox that needs no sandbox.

use std::time::Duration;

use reprobot_agent::{Conversation, Image, ToolOutput, ToolSpec, Toolbox, parse_args};
use reprobot_models::{Router, SessionOptions};
use reprobot_record::claims::{Diagnosis, Reproduction};
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Role;

use super::*;

/// Prints the command, `times` over.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Bash {
    command: String,
    times: Option<usize>,
}

#[derive(Default)]
struct Echo {
    ran: Vec<String>,
}

impl Toolbox for Echo {
    fn specs(&self) -> Vec<ToolSpec> {
        vec![ToolSpec::of::<Bash>("bash")]
    }

    async fn call(&mut self, _name: &str, args: Value) -> Result<ToolOutput, RunError> {
        let Bash { command, times } = match parse_args(args) {
            Ok(args) => args,
            Err(fault) => return Ok(fault.into()),
        };
        if command == "hang" {
            std::future::pending::<()>().await;
        }
        self.ran.push(command.clone());
        let image =
            (command == "look").then(|| Image { media_type: "image/png", bytes: b"PNG".into() });
        Ok(ToolOutput { text: command.repeat(times.unwrap_or(1)), image })
    }
}

/// `more` goes on from the table of the model, which speaks `api`.
fn conversation(model: &Model, api: &str, more: &str) -> Conversation<Echo> {
    let config = format!(
        "[providers.mock]\napi = '{api}'\nbase_url = '{}'\n[models.'mock/claude-new']\n{more}",
        model.url()
    );
    let router =
        Router::new(toml::from_str(&config).unwrap(), |_| None, Some("claude-new")).unwrap();
    let session = router.session(SessionOptions::new("run", Role::Investigate)).unwrap();
    let submit_specs = [ToolSpec::submit::<Reproduction>(), ToolSpec::submit::<Diagnosis>()];
    Conversation::new(session, "system", Echo::default(), submit_specs)
}

fn start(replies: impl IntoIterator<Item = Reply>, more: &str) -> (Model, Conversation<Echo>) {
    let model = Model::start();
    model.on("reproduce", replies);
    let conversation = conversation(&model, "openai", more);
    (model, conversation)
}

async fn reproduce(conversation: &mut Conversation<Echo>) -> Result<Reproduction, ErrorCode> {
    let claim = conversation.begin("Reproduce it.").valid_submission().await;
    claim.map_err(|error| error.code)
}

fn claim() -> Value {
    json!({"outcome": "not-reproduced", "notes": "Nothing."})
}

fn claims() -> Reply {
    Reply::tool("submit_reproduction", claim())
}

fn calls(calls: &[(&str, Value)]) -> Reply {
    let mut reply = claims();
    let call = |(id, (name, args)): (usize, &(&str, Value))| json!({"id": id.to_string(), "type": "function", "function": {"name": name, "arguments": args.to_string()}});
    reply.body["choices"][0]["message"]["tool_calls"] =
        calls.iter().enumerate().map(call).collect();
    reply
}

/// A distinct call with 3 kB of output. No usage is reported, so sizes are estimated.
fn floods(turn: usize) -> Reply {
    let mut reply = Reply::tool("bash", json!({"command": format!("{turn:03}"), "times": 1_000}));
    reply.body["usage"] = Value::Null;
    reply
}

/// How many requests did not begin with the whole of the one before.
fn cache_misses(bodies: impl IntoIterator<Item = Value>) -> usize {
    let texts: Vec<_> =
        bodies.into_iter().map(|body| format!("{}{}", body["tools"], body["messages"])).collect();
    texts.windows(2).filter(|pair| !pair[1].starts_with(pair[0].trim_end_matches(']'))).count()
}

fn bodies(model: &Model) -> Vec<Value> {
    model.requests().into_iter().map(|request| request.body).collect()
}

#[tokio::test]
async fn each_request_extends_the_last_across_rejections_and_stages() {
    let (model, mut conversation) = start([Reply::bash("ls"), Reply::text("Hmm."), claims()], "");
    let diagnosis = json!({"rootCause": "", "confidence": "low", "fixApproach": "mechanical", "proposedFix": ""});
    model.on("diagnose", [claims(), Reply::text(&format!("So {{x}}:\n```json\n{diagnosis}\n```"))]);
    // Spawning shows that the futures are Send.
    let tries = tokio::spawn(async move {
        let mut stage = conversation.begin::<Reproduction>("Reproduce it.");
        let mut tries = 0;
        while stage.next_submission().await.unwrap().is_some() {
            tries += 1;
            stage.reject(format!("Evidence {tries}."));
        }
        conversation.begin::<Diagnosis>("Diagnose it.").valid_submission().await.unwrap();
        tries
    });
    assert_eq!(tries.await.unwrap(), 3, "identical submissions get all their tries");
    assert_eq!(cache_misses(bodies(&model)), 0);
    let heard = model.heard("diagnose");
    assert!(heard.contains("Evidence 3.\nTries left: 0.\nDiagnose it."), "{heard}");
    assert!(
        heard.ends_with("not a tool of the diagnose stage. Use one of: bash, submit_diagnosis.")
    );
}

#[tokio::test]
async fn every_call_of_a_reply_is_answered_in_order_and_images_follow() {
    let several = calls(&[
        ("bash", json!({"command": "look", "times": null})),
        ("fly", json!({})),
        ("bash", json!({"command": 1})),
    ]);
    let (model, mut conversation) = start([several, claims()], "");
    reproduce(&mut conversation).await.unwrap();
    let messages = &model.requests()[1].body["messages"];
    assert_eq!(messages[3]["content"], "look");
    assert!(messages[4]["content"].as_str().unwrap().starts_with("`fly` is not a tool"));
    assert!(messages[5]["content"].as_str().unwrap().starts_with("Invalid arguments: command"));
    assert_eq!(messages[5]["tool_call_id"], "call_1bb");
    assert_eq!(messages[6]["content"][0]["image_url"]["url"], "data:image/png;base64,UE5H");
}

#[tokio::test]
async fn a_model_without_sight_is_sent_no_image() {
    let (model, mut conversation) = start([Reply::bash("look"), claims()], "images = false");
    reproduce(&mut conversation).await.unwrap();
    assert!(model.heard("reproduce").ends_with("look\n[You cannot see images.]"));
}

#[tokio::test]
async fn a_refused_image_does_not_end_the_run() {
    let refusal = refuses(400, json!({"message": "image dimensions exceed max allowed size"}));
    let (model, mut conversation) = start([Reply::bash("look"), refusal.clone(), claims()], "");
    reproduce(&mut conversation).await.unwrap();
    assert!(model.heard("reproduce").ends_with("Go on without it.]"));

    let (_model, mut conversation) = start([Reply::bash("look"), refusal], "");
    assert_eq!(reproduce(&mut conversation).await, Err(ErrorCode::ProviderError));
}

#[tokio::test]
async fn a_reply_that_was_cut_off_is_not_run() {
    let mut cut = Reply::bash("half a comm");
    cut.body["choices"][0]["finish_reason"] = json!("length");
    let (model, mut conversation) = start([cut, claims()], "");
    reproduce(&mut conversation).await.unwrap();
    assert!(conversation.toolbox().ran.is_empty());
    assert_eq!(model.requests()[1].body["messages"][3]["role"], "tool");
}

#[tokio::test]
async fn a_model_that_repeats_itself_is_warned_and_then_stopped() {
    let (model, mut conversation) = start([Reply::bash("ls")], "");
    assert_eq!(reproduce(&mut conversation).await, Err(ErrorCode::ModelStuck));
    assert!(model.heard("reproduce").contains("You are repeating yourself."));
    assert_eq!(model.requests().len(), 6);
}

#[tokio::test]
async fn a_full_context_is_pruned_in_rare_large_steps() {
    let (model, mut conversation) =
        start((0..60).map(floods).chain([claims()]), "context_tokens = 50_000");
    reproduce(&mut conversation).await.unwrap();
    assert!(bodies(&model).iter().all(|body| body.to_string().len() < 100_000));
    assert!((2..=4).contains(&cache_misses(bodies(&model))));
    let heard = model.heard("reproduce");
    assert!(
        heard.contains("Reproduce it.") && heard.contains("058058") && !heard.contains("000000")
    );
}

#[tokio::test]
async fn a_reported_overflow_is_pruned_until_nothing_is_left_to_prune() {
    let overflow = refuses(400, json!({"code": "context_length_exceeded"}));
    let (model, mut conversation) = start([floods(1), floods(2), overflow.clone(), claims()], "");
    reproduce(&mut conversation).await.unwrap();
    assert!(
        !model.heard("reproduce").contains("001001") && model.heard("reproduce").contains("002002")
    );

    let (_model, mut conversation) = start([floods(1), floods(2), overflow], "");
    assert_eq!(reproduce(&mut conversation).await, Err(ErrorCode::ContextOverflow));
}

#[tokio::test]
async fn claude_gets_cache_breakpoints_and_loses_its_signatures_to_pruning() {
    let reply = |name: &str, input: Value| {
        let call = json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input});
        Reply::raw(
            200,
            json!({"content": [{"type": "thinking", "thinking": "", "signature": "signed"}, call]}),
        )
    };
    let flood = |command| reply("bash", json!({"command": command, "times": 3_000}));
    let overflow = refuses(400, json!({"message": "prompt is too long"}));
    let model = Model::start();
    model
        .on("reproduce", [flood("a"), flood("b"), overflow, reply("submit_reproduction", claim())]);
    reproduce(&mut conversation(&model, "anthropic", "")).await.unwrap();

    let breakpoint = r#","cache_control":{"type":"ephemeral"}"#;
    let sent: Vec<_> = bodies(&model).iter().map(Value::to_string).collect();
    let counts = |text| sent.iter().map(|body| body.matches(text).count()).collect::<Vec<_>>();
    assert_eq!(counts(breakpoint), [2, 3, 3, 3]);
    assert_eq!(counts("signed"), [0, 1, 2, 0]);
    let unmarked =
        sent[..3].iter().map(|body| serde_json::from_str(&body.replace(breakpoint, "")).unwrap());
    assert_eq!(cache_misses(unmarked), 0);
}

#[tokio::test]
async fn a_limit_leaves_a_last_turn_and_is_never_a_finding() {
    let limits = [
        "input_usd_per_mtok = 10\noutput_usd_per_mtok = 10\n[limits]\nrun_usd = 0.3",
        "[limits]\nrun_tokens = 30_000",
    ];
    for limit in limits {
        let (model, mut conversation) = start((0..20).map(floods), limit);
        assert_eq!(reproduce(&mut conversation).await, Err(ErrorCode::BudgetExceeded));
        assert!(model.heard("reproduce").ends_with("No other tool will run."));
        let turns = model.requests().len();
        assert!(turns > 2 && conversation.toolbox().ran.len() == turns - 1);
        assert_eq!(cache_misses(bodies(&model)), 0);

        let (_model, mut conversation) = start((1..turns).map(floods).chain([claims()]), limit);
        let mut stage = conversation.begin::<Reproduction>("Reproduce it.");
        assert!(stage.next_submission().await.unwrap().is_some());
        assert_eq!(stage.fail_if_cut_short().unwrap_err().code, ErrorCode::BudgetExceeded);
        stage.reject("Disproved.");
        assert_eq!(stage.next_submission().await.unwrap_err().code, ErrorCode::BudgetExceeded);
    }
}

#[tokio::test(start_paused = true)]
async fn the_clock_leaves_a_last_turn_too() {
    let (model, mut conversation) = start([claims()], "[limits]\nrun_minutes = 60");
    tokio::time::advance(Duration::from_secs(58 * 60)).await;
    tokio::time::resume();
    let mut stage = conversation.begin::<Reproduction>("Reproduce it.");
    assert!(stage.next_submission().await.unwrap().is_some());
    assert!(model.heard("reproduce").contains("last turn"));
    assert_eq!(stage.fail_if_cut_short().unwrap_err().code, ErrorCode::Timeout);
}

#[tokio::test]
async fn a_tool_cannot_outlast_the_run() {
    let (_model, mut conversation) = start([Reply::bash("hang")], "[limits]\nrun_minutes = 0.01");
    assert_eq!(reproduce(&mut conversation).await, Err(ErrorCode::Timeout));
}
