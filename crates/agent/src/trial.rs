//! A short conversation that shows whether a model can be worked with.

use reprobot_models::{Session, Transcript};
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Stage;

use crate::tools::ToolSpec;

const SYSTEM: &str = "This is a test of your connection. Be brief.";
const REQUESTS: [&str; 2] = [
    "Run `echo ok` with the bash tool. Once you have its result, reply with one word.",
    "Call the bash tool now, with the command `echo ok`.",
];

/// Has the model call one of `tools`, and sends its reply back with a result. That second request
/// is the one that a provider refuses if signed reasoning or a call's id is lost. No tool is run.
pub async fn try_model(session: &Session, tools: Vec<ToolSpec>) -> Result<(), RunError> {
    let tools = tools.into_iter().map(|spec| spec.0).collect();
    let mut transcript = Transcript::new(SYSTEM.into(), tools);
    for request in REQUESTS {
        transcript.say(request);
        let calls = session.call(Stage::Classify, &mut transcript, None).await?.calls;
        if !calls.is_empty() {
            transcript.answer(vec!["ok".into(); calls.len()]);
            return session.call(Stage::Classify, &mut transcript, None).await.map(drop);
        }
    }
    Err(RunError::new(ErrorCode::InvalidOutput, "it called no tool, though asked twice"))
}
