//! The life of an issue on GitHub.
//!
//! The issue is the only record: one `triage/*` label, and markers in the bot's own comments. So
//! [`decide`] looks at the issue as it is now, and an event says little more than where to look.

mod command;
mod decide;
mod effect;
mod event;
mod facts;
mod marker;
mod new_issues;
mod reading;
mod state;
#[cfg(test)]
mod tests;
mod thread;
mod work;

pub use self::decide::{MAX_RERUNS, MAX_RETRIES, decide};
pub use self::effect::{Decision, Effect, Notice};
pub use self::event::Event;
pub use self::facts::{Base, Branch, Facts, Need};
pub use self::marker::{Marker, Offer};
pub use self::new_issues::{NewIssues, Opening};
pub use self::reading::{Directive, Intent, Reply, Sentiment};
pub use self::state::{State, TRIGGER};
pub use self::thread::{Issue, LineComment, Place, Post, Pull, PullState, Review, Source};
pub use self::work::{Purpose, Work};

pub const ARTIFACTS_PREFIX: &str = "bot/artifacts-";
const FIX_PREFIX: &str = "bot/fix-";

pub fn fix_branch(issue: u64) -> String {
    format!("{FIX_PREFIX}{issue}")
}

pub fn issue_of_fix_branch(branch: &str) -> Option<u64> {
    branch.strip_prefix(FIX_PREFIX)?.parse().ok()
}

pub fn artifacts_branch(issue: u64) -> String {
    format!("{ARTIFACTS_PREFIX}{issue}")
}
