//! The record of a run, of any kind. It is stored and shipped in bundles, so it only ever grows.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::change::ChangeProof;
use crate::findings::{Findings, Outcome, Reason};
use crate::redact::Redacted;
use crate::stage::Stage;
use crate::triage::TriageResult;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunRecord {
    pub format_version: u32,
    pub run_id: String,
    pub mode: Mode,
    pub state: State,
    pub transitions: Vec<Transition>,
    pub dry_run: bool,
    pub issue_url: Option<Redacted>,
    pub repository: Option<Redacted>,
    pub issue_number: Option<u64>,
    pub input: Input,
    pub routing: Routing,
    pub model_output: Option<Redacted>,
    pub accounting: Accounting,
    pub error: Option<RunError>,
    pub result: Option<RunResult>,
}

impl RunRecord {
    pub fn accepted(run_id: String, mode: Mode, at: Timestamp) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            run_id,
            mode,
            state: State::Accepted,
            transitions: vec![Transition { state: State::Accepted, at }],
            dry_run: false,
            issue_url: None,
            repository: None,
            issue_number: None,
            input: Input::default(),
            routing: Routing::default(),
            model_output: None,
            accounting: Accounting::default(),
            error: None,
            result: None,
        }
    }

    /// Moves to `state`. A terminal state is final.
    pub fn enter(&mut self, state: State, at: Timestamp) {
        if !self.state.is_terminal() {
            self.state = state;
            self.transitions.push(Transition { state, at });
        }
    }

    pub fn end(&mut self, ending: Result<(), RunError>, at: Timestamp) {
        match ending {
            Ok(()) => self.enter(State::Succeeded, at),
            Err(error) => self.fail(error, at),
        }
    }

    /// Ends the run with `error`, keeping what it had found.
    pub fn fail(&mut self, error: RunError, at: Timestamp) {
        if self.state.is_terminal() {
            return;
        }
        let (state, reason) = error.code.ending();
        if let Some(RunResult::Investigation(findings)) = &mut self.result {
            findings.conclude((Outcome::Failed, reason));
        }
        self.error = Some(error);
        self.enter(state, at);
    }

    pub fn change(&self) -> Option<&ChangeProof> {
        match &self.result {
            Some(RunResult::Change(proof)) => Some(proof),
            _ => None,
        }
    }

    pub fn was_cancelled(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.code == ErrorCode::Cancelled)
    }

    pub fn findings(&self) -> Option<&Findings> {
        match &self.result {
            Some(RunResult::Investigation(findings)) => Some(findings),
            _ => None,
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Display,
    EnumString,
    VariantArray,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    Investigate,
    RecordedTriage,
    Prove,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Display,
    EnumString,
    VariantArray,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Accepted,
    Running,
    Succeeded,
    Failed,
    TimedOut,
    BudgetStopped,
}

impl State {
    pub fn is_terminal(self) -> bool {
        !matches!(self, Self::Accepted | Self::Running)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Transition {
    pub state: State,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    pub context: Context,
    /// Null when only the fingerprint is retained, or no prompt was made.
    pub prompt: Option<Redacted>,
    pub prompt_sha256: Option<String>,
    /// Whether the thread was shortened to fit the model.
    pub shortened: bool,
}

/// The report, as it is kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    pub title: Redacted,
    pub body: Redacted,
    pub comments: Vec<ContextComment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextComment {
    pub author: Redacted,
    pub body: Redacted,
    pub is_bot: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Routing {
    pub requested: Requested,
    /// The target of the last answered call, or for a dry run the first candidate.
    pub resolved: Option<Target>,
    pub attempts: Vec<RouteAttempt>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Requested {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub routing_policy: Option<Policy>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumString,
    VariantArray,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Policy {
    #[default]
    Priority,
    Balanced,
    Cheap,
    Quality,
    Fast,
    Reliable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub provider: String,
    pub model: String,
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}

/// One try of one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RouteAttempt {
    pub stage: Stage,
    #[serde(flatten)]
    pub target: Target,
    pub outcome: AttemptOutcome,
    pub status: Option<u16>,
    pub duration_ms: u64,
    pub error: Option<RunError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AttemptOutcome {
    Succeeded,
    Failed,
    /// Passed over without a call, because it failed a moment ago.
    CoolingDown,
}

/// What a provider did not report, and the cost of a model with no price, are null, never 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Accounting {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub runtime_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct RunError {
    pub code: ErrorCode,
    pub message: Redacted,
}

impl RunError {
    pub fn new(code: ErrorCode, message: impl AsRef<str>) -> Self {
        Self { code, message: Redacted::new(message).shortened(4_000) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ErrorCode {
    ProviderError,
    RateLimited,
    QuotaExhausted,
    BadCredentials,
    UnknownModel,
    ContextOverflow,
    InvalidOutput,
    ModelStuck,
    Timeout,
    BudgetExceeded,
    SetupFailed,
    BuildFailed,
    Cancelled,
    OwnerDied,
    Internal,
}

impl ErrorCode {
    fn ending(self) -> (State, Reason) {
        match self {
            Self::Timeout => (State::TimedOut, Reason::TimedOut),
            Self::BudgetExceeded => (State::BudgetStopped, Reason::BudgetStopped),
            Self::SetupFailed => (State::Failed, Reason::SetupFailed),
            Self::BuildFailed => (State::Failed, Reason::BuildFailed),
            Self::Cancelled | Self::OwnerDied => (State::Failed, Reason::Interrupted),
            _ => (State::Failed, Reason::Error),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum RunResult {
    Investigation(Box<Findings>),
    Triage(Box<TriageResult>),
    Change(Box<ChangeProof>),
}
