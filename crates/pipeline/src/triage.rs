//! Recorded triage: one model call on a report, with no checkout.

use reprobot_models::Session;
use reprobot_record::cut::head;
use reprobot_record::render::text::one_line;
use reprobot_record::report::Report;
use reprobot_record::run::RunError;
use reprobot_record::stage::Role;
use reprobot_record::triage::{Triage, TriageExecution, TriageResult};

const INSTRUCTIONS: &str = include_str!("../prompts/triage.md");
/// Room for the instructions, the tool and two more tries.
const OVERHEAD_BYTES: usize = 6_000;
/// More text than this costs more without changing the decision.
const MAX_REPORT_BYTES: usize = 60_000;
const MAX_TRACKER_BYTES: usize = 9_000;

/// The report, as the model will read it.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub text: String,
    /// Whether something was left out to fit the model.
    pub shortened: bool,
}

/// What is known of the issue tracker that a report is in.
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    pub labels: Vec<String>,
    /// Earlier issues that read like the report.
    pub similar: Vec<Report>,
}

impl Tracker {
    /// In about `room` bytes, half for the labels and half for the issues.
    fn for_model(&self, room: usize) -> String {
        let mut parts = Vec::new();
        if !self.labels.is_empty() {
            let labels: Vec<_> =
                self.labels.iter().map(|it| format!("{:?}", one_line(it))).collect();
            parts.push(format!("The repository's labels: {}", head(&labels.join(", "), room / 2)));
        }
        for issue in &self.similar {
            let (text, _) = issue.for_model(room / 2 / self.similar.len());
            let number = issue.number.unwrap_or_default();
            parts.push(format!("For comparison only, the earlier issue #{number}. {text}"));
        }
        parts.into_iter().map(|part| format!("\n\n{part}")).collect()
    }
}

/// Fits the report, and then its tracker, to the smallest model that the session may call.
pub fn prompt(report: &Report, tracker: &Tracker, session: &Session) -> Prompt {
    let room = session.prompt_room(Role::Triage);
    let room = room.saturating_sub(OVERHEAD_BYTES).max(room / 4);
    let tracker = tracker.for_model((room / 3).min(MAX_TRACKER_BYTES));
    let room = room.saturating_sub(tracker.len()).min(MAX_REPORT_BYTES);
    let (text, shortened) = report.for_model(room);
    Prompt { text: text + &tracker, shortened }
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
