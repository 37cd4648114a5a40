//! The result of `reprobot prove`: what the program saw when it ran someone's change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::commit::Commit;
use crate::findings::{CheckReport, Execution};
use crate::redact::Redacted;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeProof {
    pub outcome: ChangeOutcome,
    pub reason: ChangeReason,
    pub base_commit: Commit,
    /// Null for the working tree, and for a patch.
    pub head_commit: Option<Commit>,
    /// The command that was given in place of the change's own tests.
    pub command: Option<Redacted>,
    /// With `needs-new-name`: what the tests use, and only the change defines.
    pub new_name: Option<Redacted>,
    /// The change's tests and those that it breaks, the most telling first.
    pub tests: Vec<TestChange>,
    /// How many more there are.
    pub unlisted_tests: u32,
    /// The run that the verdict rests on, without the change's product code.
    pub before: Option<Execution>,
    /// The same with the whole change, or else the step that failed.
    pub after: Option<Execution>,
    /// The checks that are no worse with the change.
    pub checks: Vec<CheckReport>,
    /// Each way in which another check is worse.
    pub regressions: Vec<Redacted>,
    /// A stored reproduction that the change was asked to mend.
    pub reproduction: Option<BeforeAndAfter>,
    pub changed_files: Vec<Redacted>,
    /// Existing test files that the change edits or deletes, other than by adding lines.
    pub changed_tests: Vec<Redacted>,
    /// Tests that passed at the base commit, and are gone or skipped with the change.
    pub removed_tests: Vec<Redacted>,
    /// Files that decide which tests run, and how.
    pub changed_settings: Vec<Redacted>,
    /// Manifests and lock files.
    pub changed_dependencies: Vec<Redacted>,
    /// What the project's set-up had to do without.
    pub setup_gap: Option<Redacted>,
}

impl ChangeProof {
    pub fn conclude(&mut self, reason: ChangeReason) {
        (self.outcome, self.reason) = (reason.outcome(), reason);
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeOutcome {
    Proven,
    Refuted,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeReason {
    // proven
    TestsFlip,
    MendsReproduction,
    // refuted
    PassesWithout,
    FailsWith,
    BreaksChecks,
    BreaksBuild,
    StillReproduces,
    // unknown
    NoChange,
    OnlyDocs,
    NoProductCode,
    NoTests,
    NoChecks,
    NeedsNewName,
    CannotRunAtBase,
    TestsNotRun,
    Flaky,
    LosesTests,
    ReproductionUnclear,
    NeedsDependencies,
    SetupFailed,
    /// Its tests fail, and so do many at the base commit.
    BrokenAtBase,
    #[default]
    Unfinished,
}

impl ChangeReason {
    pub fn outcome(self) -> ChangeOutcome {
        match self {
            Self::TestsFlip | Self::MendsReproduction => ChangeOutcome::Proven,
            Self::PassesWithout
            | Self::FailsWith
            | Self::BreaksChecks
            | Self::BreaksBuild
            | Self::StillReproduces => ChangeOutcome::Refuted,
            _ => ChangeOutcome::Unknown,
        }
    }
}

/// One test, or a whole check if its runner lists none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestChange {
    pub check: String,
    /// Its file, package or class, as far as the runner tells.
    pub suite: Redacted,
    pub name: Redacted,
    #[serde(flatten)]
    pub results: BeforeAndAfter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BeforeAndAfter {
    /// Without the change's product code.
    pub before: TestResult,
    pub after: TestResult,
}

impl BeforeAndAfter {
    pub const FLIP: Self = Self { before: TestResult::Failed, after: TestResult::Passed };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TestResult {
    Passed,
    Failed,
    Skipped,
    NotRun,
}
