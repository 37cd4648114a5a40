//! What a model makes of a comment. It reads these doc comments as tool descriptions.

use reprobot_record::redact::Redacted;
use reprobot_record::stage::{Stage, Submission};
use schemars::JsonSchema;
use serde::Deserialize;

/// Say whether the reporter found that the fix works.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Reply {
    pub classification: Sentiment,
    /// One sentence.
    pub explanation: Redacted,
    /// For question and unclear, what to tell the reporter, in their language. Otherwise empty.
    #[serde(default)]
    pub answer: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sentiment {
    Positive,
    Negative,
    Question,
    Unclear,
}

/// Say what the maintainer wants done.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Directive {
    pub intent: Intent,
    /// For implement, the change to make, in words that stand alone. Otherwise empty.
    #[serde(default)]
    pub directive: Redacted,
    /// One sentence.
    pub explanation: Redacted,
    /// For question, the answer. Otherwise empty.
    #[serde(default)]
    pub answer: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    Implement,
    Investigate,
    Update,
    Question,
    Close,
    Takeover,
    Unclear,
}

impl Submission for Reply {
    const STAGE: Stage = Stage::Reply;
}

impl Submission for Directive {
    const STAGE: Stage = Stage::Directive;
}
