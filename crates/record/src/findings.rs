//! The result of an investigation: the claims, and what the program saw when it ran them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::claims::{Classification, Diagnosis, Fix, Location, Reproduction, Verdict};
use crate::commit::Commit;
use crate::redact::{Evidence, Redacted};
use crate::stage::Stage;

/// Filled stage by stage, so that a run that stops early keeps what it found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// Null until the run ends.
    pub outcome: Option<Outcome>,
    pub reason: Option<Reason>,
    pub base_commit: Commit,
    /// A maintainer's instruction, which overrides the model's judgments but never proof.
    pub directive: Option<Redacted>,
    pub classification: Option<Classification>,
    /// The last claim. It holds only if `proof` is present.
    pub reproduction: Option<Reproduction>,
    pub proof: Option<Proof>,
    pub diagnosis: Option<Diagnosis>,
    pub verdict: Option<Verdict>,
    /// The last claim. It holds only if `proof.fix` is present.
    pub fix: Option<Fix>,
    pub history: History,
    /// The project's own frames in the failing output, innermost first.
    pub frames: Vec<Location>,
    pub pictures: Vec<Picture>,
    pub refusals: Vec<Refusal>,
    /// Hosts that the sandbox was kept from reaching.
    pub blocked_hosts: BTreeSet<String>,
    /// What a maintainer can do about a run that was skipped or cut short.
    pub remedy: Option<Redacted>,
}

impl Findings {
    pub fn conclude(&mut self, (outcome, reason): Conclusion) {
        self.outcome = Some(outcome);
        self.reason = Some(reason);
    }
}

pub type Conclusion = (Outcome, Reason);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Skipped,
    NotReproduced,
    ByDesign,
    Reproduced,
    Fixed,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    // skipped
    NotABug,
    NeedsEnvironment,
    NeedsBrowser,
    // skipped, or reproduced with no model to go further
    NeedsModel,
    // not-reproduced
    NeedsInfo,
    NotSeen,
    ReportMismatch,
    AlreadyFixed,
    // not-reproduced (the reproduction) or reproduced (the fix)
    Unproven,
    // by-design
    IntendedBehavior,
    // reproduced
    UnclearVerdict,
    LowConfidence,
    NeedsDesignDecision,
    FixNotRequested,
    FixAbandoned,
    // fixed
    ProvenFix,
    // failed
    SetupFailed,
    BuildFailed,
    TimedOut,
    BudgetStopped,
    Interrupted,
    Error,
}

/// What the prover saw. Only the program writes this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proof {
    /// Where the bug showed: the base commit, or for `already-fixed` the reported release.
    pub commit: Commit,
    pub runs: u32,
    /// How many of the runs showed the bug. Fewer than `runs` means that it is intermittent.
    pub failures: u32,
    pub before: Execution,
    pub without_source: Execution,
    pub fix: Option<FixProof>,
}

impl Proof {
    pub fn is_intermittent(&self) -> bool {
        self.failures < self.runs
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FixProof {
    pub passes: u32,
    pub after: Execution,
    pub checks: Vec<CheckReport>,
    pub changed_files: Vec<Evidence>,
    /// Existing test files that the patch edits or deletes.
    pub changed_tests: Vec<Evidence>,
    /// Manifests and lock files that the patch changes.
    pub changed_dependencies: Vec<Evidence>,
}

/// One command that ran to its end, or was stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    /// Null if the command was stopped, or left running.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration_ms: u64,
    /// The head and the tail of standard output and error.
    pub output: Redacted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckReport {
    pub name: String,
    pub status: CheckStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CheckStatus {
    Passed,
    /// It failed once with the fix, and passed when run again.
    PassedOnRerun,
    /// It fails with the fix, and no worse than at the base commit.
    AlreadyFailing,
    /// The patch touches none of its `paths`.
    NotRun,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub broken_by: Option<Commit>,
    pub fixed_by: Option<Commit>,
    /// The subject line of that commit.
    pub subject: Option<Redacted>,
    /// When the search could not name one commit: the change lies in `after..until`.
    pub range: Option<CommitRange>,
    /// Why no single commit is named.
    pub note: Option<Redacted>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitRange {
    pub after: Commit,
    pub until: Commit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Picture {
    /// Its path in the bundle, under `screenshots/`.
    pub file: String,
    pub description: Redacted,
    pub moment: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Moment {
    Before,
    After,
}

/// A claim that the program disproved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub stage: Stage,
    /// One sentence. The model was also shown the output behind it.
    pub why: Redacted,
}

/// The files of a bundle beside `run.json` and `report.md`, by their path in it.
pub type Attachments = BTreeMap<String, Vec<u8>>;

pub const REPRO_PATCH: &str = "repro.patch";
pub const FIX_PATCH: &str = "fix.patch";
