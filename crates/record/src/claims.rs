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
    /// For maintainers: what you tried and saw.
    pub notes: Redacted,
    /// For the reporter, in their language.
    #[serde(default)]
    pub questions: Vec<Redacted>,
    /// What you stubbed, forced or simulated, or a precondition that the reporter did not state.
    pub assumed: Option<Redacted>,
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
    /// With not-reproduced: the tag of an older release, where the command is then run.
    pub reported_release: Option<Evidence>,
    /// With not-reproduced: the commit that fixed it, which is then undone here.
    pub fixed_by: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Attempt {
    #[default]
    Reproduced,
    NotReproduced,
    NeedsInfo,
    Skipped,
    NotThisProject,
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

/// End the diagnose stage. The product changes in your workspace are run as a probe.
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
    /// Unrelated bugs that you saw.
    #[serde(default)]
    pub other_bugs: Vec<Redacted>,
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
    NoChangeNeeded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: Evidence,
    pub line: u32,
}

/// End the verify stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub verdict: Judgment,
    /// Whether the reproduction shows the behaviour that was reported, and not something else.
    pub matches_report: bool,
    pub explanation: Redacted,
    /// Required for intended-behavior. Each quote is looked up in its file.
    #[serde(default)]
    pub citations: Vec<Citation>,
    /// What the reproduction stubs, forces or assumes.
    pub assumed: Option<Redacted>,
    /// For the reporter, in their language, if the reproduction had to guess.
    #[serde(default)]
    pub questions: Vec<Redacted>,
}

/// A [`Review`] as the record keeps it, with only the citations that were found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub verdict: Judgment,
    pub matches_report: bool,
    // Some models refuse a tool with a field of this name, so the two types differ.
    pub reasoning: Redacted,
    #[serde(default)]
    pub citations: Vec<Citation>,
    pub assumed: Option<Redacted>,
    #[serde(default)]
    pub questions: Vec<Redacted>,
}

impl From<Review> for Verdict {
    fn from(review: Review) -> Self {
        let Review { verdict, matches_report, explanation, citations, assumed, questions } = review;
        Self { verdict, matches_report, reasoning: explanation, citations, assumed, questions }
    }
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
    /// What now behaves differently, beyond the reported bug.
    #[serde(default)]
    pub behavior_changes: Vec<Redacted>,
    /// Why the last counterexample is wrong to expect what it does.
    pub dispute: Option<Redacted>,
    /// For the reporter, in their language: what now happens instead, and a request to try it with
    /// the command that will follow, and to reply.
    pub for_reporter: Option<Redacted>,
    /// If there was an earlier fix: a commit message for only what you changed in it.
    pub revision: Option<Redacted>,
}

/// End the challenge stage. A counterexample is run with the fix and without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Challenge {
    pub outcome: Objection,
    /// What you tried, and why a counterexample is right to expect what it does.
    pub notes: Redacted,
    /// Bash that fails with the fix, and would pass with a right one.
    pub command: Option<Evidence>,
    /// Literal text from one line of its failing output.
    pub symptom: Option<Evidence>,
    /// Every file that you created or changed and that the command needs.
    #[serde(default)]
    pub files: Vec<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Objection {
    None,
    Counterexample,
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

impl Submission for Review {
    const STAGE: Stage = Stage::Verify;
}

impl Submission for Fix {
    const STAGE: Stage = Stage::Fix;
}

impl Submission for Challenge {
    const STAGE: Stage = Stage::Challenge;
}
