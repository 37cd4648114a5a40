//! What a job holds. A payload is stored, so it has no raw text and must survive an upgrade.

use reprobot_github::{Event, Plan, Work};
use reprobot_store::{NewJob, Queue};
use serde::{Deserialize, Serialize};

/// An event, and the step that is next for it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Payload {
    pub repository: String,
    pub event: Event,
    pub step: Step,
    /// The run that the plan starts. It is named early, so that its announcement can link to it.
    pub run_id: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Decide,
    Apply(Plan),
    Investigate { run_id: String, issue: u64, work: Box<Work> },
    Publish { run_id: String },
}

impl Payload {
    pub fn then(&self, step: Step) -> Self {
        Self { step, ..self.clone() }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a payload is plain data")
    }

    pub fn lane(&self) -> String {
        format!("{}#{}", self.repository, self.event.issue().unwrap_or(0))
    }

    pub fn job(&self, id: &str) -> NewJob {
        let queue = match self.step {
            Step::Investigate { .. } => Queue::Runs,
            _ => Queue::Events,
        };
        NewJob { id: id.into(), queue, lane: self.lane(), payload: self.to_json(), run: None }
    }
}

/// The issue that `lane` is for, if that issue is in `repository`.
pub fn issue_in(lane: &str, repository: &str) -> Option<u64> {
    lane.strip_prefix(repository)?.strip_prefix('#')?.parse().ok()
}
