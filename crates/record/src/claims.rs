//! What a model submits during an investigation. None of it is believed until it is proven.
//!
//! The doc comments here are the tool descriptions that the model reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::redact::{Evidence, Redacted};
use crate::stage::{Stage, Submission};

/// Say what kind of report this is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Classification {
    pub kind: Kind,
    /// One of the listed areas.
    pub area: Redacted,
    /// True only if the behaviour cannot be observed without a real browser.
    pub requires_browser: bool,
    /// One sentence: what goes wrong, and when.
    pub summary: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Bug,
    Enhancement,
    Documentation,
    Question,
}

/// End the reproduce stage. A `reproduced` claim is run again in a fresh checkout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reproduction {
    pub outcome: Attempt,
    /// What you tried and saw. For needs-info, the questions for the reporter.
    pub notes: Redacted,
    pub approach: Option<Approach>,
    /// Bash, run from the repository root: fails while the bug is there, passes once it is gone.
    pub command: Option<Evidence>,
    /// Literal text from one line of the failing output, particular to this bug.
    pub symptom: Option<Evidence>,
    /// Every file that you created or changed and that the command needs.
    #[serde(default)]
    pub files: Vec<Evidence>,
    /// True if the bug is that the command never ends. The timeout then replaces the symptom.
    #[serde(default)]
    pub hangs: bool,
    pub timeout_seconds: Option<u32>,
    #[serde(default)]
    pub screenshots: Vec<Screenshot>,
    /// With not-reproduced: the tag of the older release that the report names, if the command
    /// passes here. It is then run there, to find the commit that fixed the bug.
    pub reported_release: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Attempt {
    #[default]
    Reproduced,
    NotReproduced,
    NeedsInfo,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Approach {
    FailingTest,
    Script,
    Command,
    Browser,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Screenshot {
    /// A PNG or JPEG file in .bot-artifacts/.
    pub filename: Evidence,
    pub description: Redacted,
}

/// End the diagnose stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// How the code turns the reporter's input into the symptom.
    pub root_cause: Redacted,
    pub confidence: Confidence,
    pub fix_approach: FixApproach,
    /// The change, concretely enough for someone else to make it.
    pub proposed_fix: Redacted,
    #[serde(default)]
    pub locations: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Confidence {
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FixApproach {
    Mechanical,
    ClearBestOption,
    NeedsDesignDecision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: Evidence,
    pub line: u32,
}

/// End the verify stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub verdict: Judgment,
    /// Whether the reproduction shows the behaviour that was reported, and not something else.
    pub matches_report: bool,
    pub reasoning: Redacted,
    /// Required for intended-behavior. Each quote is looked up in its file.
    #[serde(default)]
    pub citations: Vec<Citation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Judgment {
    Bug,
    IntendedBehavior,
    Unclear,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub path: Evidence,
    pub quote: Evidence,
}

/// End the fix stage. Your changes are applied to a fresh checkout and tested there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    /// False to give up; say why in the notes.
    pub fixed: bool,
    pub commit_message: Redacted,
    /// What a reviewer should know.
    pub notes: Redacted,
    /// The names of existing tests that the fix removes, renames or skips.
    #[serde(default)]
    pub removed_tests: Vec<Evidence>,
}

impl Submission for Classification {
    const STAGE: Stage = Stage::Classify;
}

impl Submission for Reproduction {
    const STAGE: Stage = Stage::Reproduce;
}

impl Submission for Diagnosis {
    const STAGE: Stage = Stage::Diagnose;
}

impl Submission for Verdict {
    const STAGE: Stage = Stage::Verify;
}

impl Submission for Fix {
    const STAGE: Stage = Stage::Fix;
}
