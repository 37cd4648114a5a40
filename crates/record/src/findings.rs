//! The result of an investigation: the claims, and what the program saw when it ran them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::claims::{
    Attempt, Classification, Diagnosis, Fix, Judgment, Location, Reproduction, Verdict,
};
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
    /// In place of `proof`, when the command fails but no change to the product made it pass.
    pub lead: Option<Proof>,
    pub diagnosis: Option<Diagnosis>,
    pub verdict: Option<Verdict>,
    /// The last claim. It holds only if `proof.fix` is present.
    pub fix: Option<Fix>,
    /// Other open issues whose reproductions fail at the base commit, and pass with the fix.
    #[serde(default)]
    pub also_mends: Vec<u64>,
    pub history: History,
    /// The project's own frames in the failing output, innermost first.
    pub frames: Vec<Location>,
    pub pictures: Vec<Picture>,
    pub refusals: Vec<Refusal>,
    /// Hosts that the sandbox was kept from reaching.
    pub blocked_hosts: BTreeSet<String>,
    /// What a maintainer can do about a run that was skipped or cut short.
    pub remedy: Option<Redacted>,
    /// What the project's set-up had to do without.
    pub setup_gap: Option<Redacted>,
    /// The services that the project's commands ran with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Redacted>,
    #[serde(default)]
    pub unread_attachments: Vec<UnreadAttachment>,
}

/// A file that the report links to, and that the model was not given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnreadAttachment {
    pub link: Redacted,
    pub why: Redacted,
}

impl Findings {
    pub fn conclude(&mut self, (outcome, reason): Conclusion) {
        self.outcome = Some(outcome);
        self.reason = Some(reason);
    }

    pub fn fix_proof(&self) -> Option<&FixProof> {
        self.proof.as_ref()?.fix.as_ref()
    }

    /// What the reporter is asked.
    pub fn questions(&self) -> &[Redacted] {
        match (&self.verdict, &self.reproduction) {
            (Some(verdict), _) if !verdict.questions.is_empty() => &verdict.questions,
            (_, Some(claim)) if !claim.questions.is_empty() => &claim.questions,
            (_, Some(claim)) if claim.outcome == Attempt::NeedsInfo => {
                std::slice::from_ref(&claim.notes)
            }
            _ => &[],
        }
    }

    /// Whether the findings hold the proof that their outcome needs.
    pub fn is_supported(&self) -> bool {
        let proof =
            self.proof.as_ref().filter(|proof| proof.failures > 0 && self.reproduction.is_some());
        let involves_the_product = |proof: &Proof| {
            proof.witness.is_some() || proof.without_source.is_some() || !self.frames.is_empty()
        };
        match (self.outcome, self.reason) {
            (Some(Outcome::Fixed), _) => {
                self.fix.is_some() && proof.is_some_and(|proof| proof.fix.is_some())
            }
            (Some(Outcome::ByDesign), _) => {
                proof.is_some()
                    && self.verdict.as_ref().is_some_and(|verdict| {
                        verdict.verdict == Judgment::IntendedBehavior
                            && !verdict.citations.is_empty()
                    })
            }
            (Some(Outcome::Reproduced), _) | (_, Some(Reason::AlreadyFixed)) => {
                proof.is_some_and(involves_the_product)
            }
            _ => true,
        }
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
    NotThisProject,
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
    NoChangeNeeded,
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
    /// A tree that differs only in the product, and where the same command passes.
    pub witness: Option<Witness>,
    /// The command with the project's source removed, where there was no other evidence that the
    /// failure involves the project.
    pub without_source: Option<Execution>,
    /// A commit that was undone at `commit` to bring the bug back.
    pub undone: Option<Commit>,
    /// Whether the area's server runs beside the command.
    #[serde(default = "yes")]
    pub with_server: bool,
    pub fix: Option<FixProof>,
}

fn yes() -> bool {
    true
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Witness {
    /// Another commit of the history.
    Commit { commit: Commit },
    /// The base commit, with an experimental change to these files.
    Probe { files: Vec<Evidence> },
    /// The proven fix.
    Fix,
}

impl Proof {
    pub fn is_intermittent(&self) -> bool {
        self.failures < self.runs
    }

    /// Whether the bug was shown in an earlier state of the code than `base`.
    pub fn is_of_the_past(&self, base: &Commit) -> bool {
        self.commit != *base || self.undone.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FixProof {
    pub passes: u32,
    pub after: Execution,
    pub checks: Vec<CheckReport>,
    pub changed_files: Vec<Evidence>,
    /// Existing test files that the patch deletes, or takes a line from.
    pub changed_tests: Vec<Evidence>,
    /// Manifests and lock files that the patch changes.
    pub changed_dependencies: Vec<Evidence>,
    /// Whether a second conversation finished trying to break this very fix.
    #[serde(default)]
    pub challenged: bool,
    /// What broke this fix, or an earlier form of it.
    #[serde(default)]
    pub counterexamples: Vec<Counterexample>,
}

impl FixProof {
    /// Whether any test that passed at the base commit was shown to pass with the fix.
    pub fn is_guarded(&self) -> bool {
        self.checks.iter().any(|check| match check.guarding {
            Some(tests) => tests > 0,
            None => matches!(check.status, CheckStatus::Passed | CheckStatus::PassedOnRerun),
        })
    }
}

/// A command that the program saw fail with a fix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counterexample {
    pub command: Evidence,
    pub notes: Redacted,
    pub with_fix: Execution,
    pub passes_at_base: bool,
    /// Why the fixer holds it to be wrong. If null, it passes with the final fix.
    pub dispute: Option<Redacted>,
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
#[serde(rename_all = "camelCase")]
pub struct CheckReport {
    pub name: String,
    pub status: CheckStatus,
    /// How many of its tests pass both at the base commit and, unchanged, with the fix. A check that
    /// lists no tests counts as one, and a linter as none.
    pub guarding: Option<u32>,
    /// With `changed`: what no longer holds of the check as it was.
    #[serde(default)]
    pub lost: Vec<Redacted>,
}

impl CheckReport {
    /// A check that guards nothing.
    pub fn idle(name: &str, status: CheckStatus) -> Self {
        Self { name: name.into(), status, guarding: Some(0), lost: Vec::new() }
    }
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
    /// It passes only with the fix's own changes to old tests, or to what the check runs.
    Changed,
    /// Its report of tests cannot be read, even at the base commit.
    Faulty,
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
    /// The first release that has `fixed_by`.
    pub first_release: Option<Redacted>,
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
