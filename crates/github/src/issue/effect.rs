//! What a decision can call for. A server stores these, so their format only ever grows.

use std::fmt;

use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};

use super::{Place, Source, State, TRIGGER, Work};

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    Act(Vec<Effect>),
    /// Nothing is to be done, for this reason.
    Rest(&'static str),
}

/// Each effect is safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    RemoveTrigger,
    /// Says, once for this event, why the trigger label starts nothing.
    RefuseTrigger {
        event: String,
        notice: Notice,
    },
    /// Leaves this `triage/*` label and no other.
    Label(Option<State>),
    /// Answers once, and then moves the label to where the notice leads.
    Answer {
        #[serde(deserialize_with = "Source::one_or_more")]
        to: Vec<Source>,
        #[serde(default)]
        place: Place,
        from: Option<State>,
        notice: Notice,
    },
    /// Notes, in the bot's last answer, that these comments were read and called for nothing.
    PassOver(Vec<u64>),
    /// Opens the pull request if the branch still holds the offered commit, and answers either way.
    OpenPullRequest {
        confirmations: Vec<u64>,
    },
    /// Announces a run, which the caller then makes.
    Investigate(Work),
    /// Ends the run that is under way, so that it spends no more.
    Cancel,
    DeleteBranches,
    /// Deletes old artifact branches, and mends labels that are stale.
    Sweep,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RemoveTrigger => write!(f, "remove {TRIGGER}"),
            Self::RefuseTrigger { .. } => write!(f, "say why {TRIGGER} starts nothing"),
            Self::Label(Some(state)) => write!(f, "label {}", state.label()),
            Self::Label(None) => f.write_str("drop the label"),
            Self::Answer { .. } => f.write_str("answer"),
            Self::PassOver(_) => f.write_str("pass over a reply that is neither a yes nor a no"),
            Self::OpenPullRequest { .. } => f.write_str("open the pull request"),
            Self::Investigate(_) => f.write_str("investigate"),
            Self::Cancel => f.write_str("cancel the run"),
            Self::DeleteBranches => f.write_str("delete the bot's branches"),
            Self::Sweep => f.write_str("sweep"),
        }
    }
}

/// What the bot tells someone who spoke to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notice {
    // To the reporter
    AskAgain,
    GaveUp,
    NoMoreReruns,
    NoMoreReading,
    Opened {
        pull_request: u64,
    },
    /// GitHub refused the pull request, for this reason.
    NotOpened(Redacted),
    BranchMoved,
    BranchGone,
    TakenBack,
    /// A model's answer to a question.
    Reply(Redacted),

    // To a maintainer
    ByDesign,
    TakenOver,
    /// `back_to` is the state of an issue whose pull request was being revised.
    Stopped {
        back_to: Option<State>,
    },
    Status,
    Help,
    UpToDate,

    // Why nothing was done
    WhichAction,
    Unreadable(Redacted),
    Busy,
    Overtaken,
    NothingOnOffer,
    PullIsOpen,
    IssueIsClosed,
    PullIsClosed,
    NotMyPull,
    NotAMaintainer,
    Enough,
}

impl Notice {
    pub fn leads(&self, from: Option<State>) -> Option<State> {
        match self {
            Self::GaveUp => Some(State::Failed),
            Self::NoMoreReruns => Some(State::NotReproduced),
            Self::Opened { .. } => Some(State::Verified),
            Self::BranchMoved | Self::BranchGone | Self::TakenBack => Some(State::Reproduced),
            Self::ByDesign => Some(State::ByDesign),
            Self::TakenOver => None,
            Self::Stopped { back_to } => *back_to,
            _ => from,
        }
    }
}
