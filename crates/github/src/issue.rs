//! The life of an issue on GitHub.
//!
//! The issue is the only record: one `triage/*` label, and markers in the bot's own comments. So
//! [`decide`] looks at the issue as it is now, and an event says little more than where to look.

mod command;
mod decide;
mod event;
mod marker;
mod reading;
mod state;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;
use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};

pub use self::decide::{MAX_RETRIES, decide, may_have_started_run};
pub use self::event::Event;
pub use self::marker::{Marker, Offer};
pub use self::reading::{Directive, Intent, Reply, Sentiment};
pub use self::state::{State, TRIGGER};

pub const ARTIFACTS_PREFIX: &str = "bot/artifacts-";

pub fn fix_branch(issue: u64) -> String {
    format!("bot/fix-{issue}")
}

pub fn artifacts_branch(issue: u64) -> String {
    format!("{ARTIFACTS_PREFIX}{issue}")
}

#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub number: u64,
    pub is_open: bool,
    pub reporter: String,
    pub labels: Vec<String>,
    /// In the order of their ids, since their times tie.
    pub posts: Vec<Post>,
}

#[derive(Clone, Debug, Default)]
pub struct Post {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub created_at: Timestamp,
    /// Present only if the bot wrote the comment.
    pub marker: Option<Marker>,
}

impl Issue {
    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.eq_ignore_ascii_case(name))
    }

    pub fn states(&self) -> impl Iterator<Item = State> {
        State::ALL.iter().copied().filter(|state| self.has_label(state.label()))
    }

    /// An issue has two labels while one replaces the other. The first in [`State::ALL`] counts.
    pub fn state(&self) -> Option<State> {
        self.states().next()
    }

    /// The comment that ended the latest run.
    pub fn last_report(&self) -> Option<&Post> {
        self.posts.iter().rfind(|post| matches!(post.marker, Some(Marker::Report { .. })))
    }

    /// The comment that ended the run with this key, and the state that it led to.
    pub fn report_of(&self, key: &str) -> Option<(&Post, State)> {
        self.posts.iter().rev().find_map(|post| match &post.marker {
            Some(Marker::Report { run, state, .. }) if run == key => Some((post, *state)),
            _ => None,
        })
    }

    pub fn answer_to(&self, comment: u64) -> Option<&Marker> {
        let mut markers = self.posts.iter().filter_map(|post| post.marker.as_ref());
        markers.find(|marker| matches!(marker, Marker::Answer { to, .. } if *to == comment))
    }

    /// The fix that awaits an answer, and the comment that offered it.
    pub fn offer(&self) -> Option<(&Offer, &Post)> {
        let post = self.last_report()?;
        let Some(Marker::Report { offer: Some(offer), .. }) = &post.marker else { return None };
        self.answers()
            .all(|(_, state)| state == Some(State::AwaitingReporter))
            .then_some((offer, post))
    }

    /// The comments that the bot has answered since its last report, and the state each led to.
    fn answers(&self) -> impl Iterator<Item = (u64, Option<State>)> {
        let report = self.last_report().map_or(0, |post| post.id);
        self.posts.iter().filter(move |post| post.id > report).filter_map(|post| {
            match post.marker {
                Some(Marker::Answer { to, state, .. }) => Some((to, state)),
                _ => None,
            }
        })
    }

    /// People's comments that no report or answer has overtaken.
    fn unanswered(&self) -> impl DoubleEndedIterator<Item = &Post> {
        let report = self.last_report().map(|post| post.id);
        let settled = self.answers().map(|(to, _)| to).chain(report).max().unwrap_or(0);
        self.posts.iter().filter(move |post| post.id > settled && post.marker.is_none())
    }
}

/// What a decision may need beyond the issue. Each costs a request, so each starts out unknown.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub is_maintainer: HashMap<String, bool>,
    /// The word that addresses the bot.
    pub mention: Option<String>,
    pub has_open_pull_request: Option<bool>,
    pub reply: Option<Sentiment>,
    pub directive: Option<Directive>,
}

/// The fact to find out before deciding again.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    IsMaintainer(String),
    Mention,
    OpenPullRequest,
    /// A model's reading of these comments by the reporter.
    Reply(Vec<String>),
    /// A model's reading of these words by a maintainer.
    Directive(String),
}

/// Each effect is safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    RemoveTrigger,
    /// Leaves this `triage/*` label and no other.
    Label(Option<State>),
    /// Answers a comment once, and then moves the label to where the notice leads.
    Answer {
        to: u64,
        from: State,
        notice: Notice,
    },
    /// Opens the pull request if the branch still holds the offered commit, and answers either way.
    OpenPullRequest {
        confirmations: Vec<u64>,
    },
    Investigate(Work),
    DeleteBranches,
    /// Deletes old artifact branches, and fails runs that are stuck.
    Sweep,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RemoveTrigger => write!(f, "remove {TRIGGER}"),
            Self::Label(Some(state)) => write!(f, "label {}", state.label()),
            Self::Label(None) => f.write_str("drop the label"),
            Self::Answer { to, .. } => write!(f, "answer comment {to}"),
            Self::OpenPullRequest { .. } => f.write_str("open the pull request"),
            Self::Investigate(_) => f.write_str("investigate"),
            Self::DeleteBranches => f.write_str("delete the bot's branches"),
            Self::Sweep => f.write_str("sweep"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub directive: Option<Redacted>,
    /// The offered commit that did not help.
    pub rejected: Option<String>,
}

/// What the bot tells someone who spoke to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notice {
    AskAgain,
    GaveUp,
    Opened { pull_request: u64 },
    BranchMoved,
    BranchGone,
    ByDesign,
    TakenOver,
    WhichAction,
}

impl Notice {
    pub fn leads(self, from: State) -> Option<State> {
        match self {
            Self::AskAgain | Self::WhichAction => Some(from),
            Self::GaveUp => Some(State::Failed),
            Self::Opened { .. } => Some(State::Verified),
            Self::BranchMoved | Self::BranchGone => Some(State::Reproduced),
            Self::ByDesign => Some(State::ByDesign),
            Self::TakenOver => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    Act(Vec<Effect>),
    /// Nothing is to be done, for this reason.
    Rest(&'static str),
}
