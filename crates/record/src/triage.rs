//! The answer of a recorded triage. The model reads the doc comments of [`Triage`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::claims::Kind;
use crate::redact::Redacted;
use crate::run::{Accounting, Policy, Target};
use crate::stage::{Stage, Submission};

/// Say what a maintainer should do with this report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Triage {
    pub decision: Decision,
    /// One or two sentences: what is reported, and why this decision.
    pub summary: Redacted,
    pub kind: Kind,
    pub severity: Severity,
    pub actions: Vec<Action>,
}

impl Submission for Triage {
    const STAGE: Stage = Stage::Triage;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Decision {
    Reproduce,
    NeedsInfo,
    Answer,
    Enhancement,
    Duplicate,
    Close,
    Escalate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    #[serde(rename = "type")]
    pub kind: ActionKind,
    pub detail: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ActionKind {
    Label,
    Ask,
    Comment,
    Reproduce,
    Escalate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TriageResult {
    #[serde(flatten)]
    pub triage: Triage,
    pub execution: TriageExecution,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TriageExecution {
    #[serde(flatten)]
    pub target: Target,
    pub routing_policy: Policy,
    #[serde(flatten)]
    pub accounting: Accounting,
}
