//! The labels.

use reprobot_record::findings::Outcome;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// The one label that people set. It asks for an investigation.
pub const TRIGGER: &str = "bot:repro";

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Reproducing,
    AwaitingReporter,
    NeedsInfo,
    Verified,
    Reproduced,
    NotReproduced,
    Skipped,
    Failed,
    ByDesign,
}

impl State {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn label(self) -> &'static str {
        match self {
            Self::Reproducing => "triage/reproducing",
            Self::AwaitingReporter => "triage/awaiting-reporter",
            Self::NeedsInfo => "triage/needs-info",
            Self::Verified => "triage/verified",
            Self::Reproduced => "triage/reproduced",
            Self::NotReproduced => "triage/not-reproduced",
            Self::Skipped => "triage/skipped",
            Self::Failed => "triage/failed",
            Self::ByDesign => "triage/by-design",
        }
    }
}

impl From<Outcome> for State {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Skipped => Self::Skipped,
            Outcome::NotReproduced => Self::NotReproduced,
            Outcome::ByDesign => Self::ByDesign,
            Outcome::Reproduced => Self::Reproduced,
            Outcome::Fixed => Self::AwaitingReporter,
            Outcome::Failed => Self::Failed,
        }
    }
}
