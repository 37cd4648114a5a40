//! Recorded triage: one model call on a report, with no checkout.

use reprobot_models::Session;
use reprobot_record::report::Report;
use reprobot_record::run::RunError;
use reprobot_record::stage::Role;
use reprobot_record::triage::{Triage, TriageExecution, TriageResult};

const INSTRUCTIONS: &str = include_str!("../prompts/triage.md");
/// Room for the instructions, the tool and two more tries.
const OVERHEAD_BYTES: usize = 6_000;
/// More text than this costs more without changing the decision.
const MAX_REPORT_BYTES: usize = 60_000;

/// The report, as the model will read it.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub text: String,
    /// Whether something was left out to fit the model.
    pub shortened: bool,
}

/// Fits the report to the smallest model that the session may call.
pub fn prompt(report: &Report, session: &Session) -> Prompt {
    let room = session.prompt_room(Role::Triage);
    let room = room.saturating_sub(OVERHEAD_BYTES).max(room / 4);
    let (text, shortened) = report.for_model(room.min(MAX_REPORT_BYTES));
    Prompt { text, shortened }
}

pub async fn run(session: &Session, prompt: &Prompt) -> Result<TriageResult, RunError> {
    let triage: Triage = reprobot_agent::ask(session, INSTRUCTIONS, &prompt.text).await?;
    let execution = TriageExecution {
        target: session.routing().resolved.expect("a model has answered"),
        routing_policy: session.policy(),
        accounting: session.accounting(),
    };
    Ok(TriageResult { triage, execution })
}
