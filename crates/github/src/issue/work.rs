//! What a run is for.

use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};

use super::{Base, Branch, Place, Source, State};

/// A marker shares a comment's room with the report.
const MAX_MARKED_DIRECTIVE_BYTES: usize = 2_000;

/// It is kept in the comment that announces the run, so that `publish` need not believe the bundle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The key of the event that started it.
    pub event: String,
    pub purpose: Purpose,
    pub directive: Option<Redacted>,
    /// What asked for it. The run's comments are the answer.
    pub to: Vec<Source>,
    /// Where those comments go.
    pub place: Place,
    /// The state in which it found the issue.
    pub from: Option<State>,
    /// The fix branch, if the run goes on from it.
    pub branch: Option<Branch>,
    /// Whether that branch has an open pull request.
    pub is_in_review: bool,
    /// How many offers have been turned down since a maintainer last asked for a run.
    pub retries: u32,
    /// How many runs the reporter's answers to questions have started since then.
    pub reruns: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    #[default]
    Investigate,
    /// The reporter has answered the last run's questions.
    Rerun,
    /// The fix did not help.
    Retry,
    /// A maintainer wants the fix changed.
    Revise,
    /// A maintainer wants the branch brought up to date.
    Update,
    /// The base has moved under a confirmed fix. The branch changes only if it must.
    Recheck,
}

impl Work {
    /// Whether the fix on the branch stands, should this run come to nothing.
    pub fn keeps_the_fix(&self) -> bool {
        matches!(self.purpose, Purpose::Revise | Purpose::Update | Purpose::Recheck)
    }

    pub fn base(&self) -> Base {
        self.branch.as_ref().map_or(Base::Current, |branch| branch.base)
    }

    pub fn for_marker(&self) -> Self {
        let directive = self.directive.clone().map(|it| it.shortened(MAX_MARKED_DIRECTIVE_BYTES));
        Self { directive, ..self.clone() }
    }
}
