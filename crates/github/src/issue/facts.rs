//! What a decision may need beyond the issue. Each costs a request, so each starts out unknown.

use std::collections::HashMap;

use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};

use super::{Directive, Reply};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Whether the operator has opted in to runs on new issues. Known from the start.
    pub takes_new_issues: bool,
    pub is_within_limits: Option<bool>,
    pub is_maintainer: HashMap<String, bool>,
    /// The word that addresses the bot.
    pub mention: Option<String>,
    /// `Some(None)` if there is no fix branch.
    pub branch: Option<Option<Branch>>,
    pub reply: Option<Reply>,
    /// The reading, or why no model gave one.
    pub directive: Option<Result<Directive, Redacted>>,
}

/// The fact to find out before deciding again.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    /// Whether the operator's limits on new issues leave room for this one.
    IsWithinLimits,
    IsMaintainer(String),
    Mention,
    Branch,
    /// A model's reading of these comments by the reporter.
    Reply(Vec<String>),
    /// A model's reading of these words by maintainers.
    Directive(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub tip: String,
    pub base: Base,
}

/// What the default branch has done since a branch left it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Base {
    #[default]
    Current,
    Moved,
    Conflicts,
}
