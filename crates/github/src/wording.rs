//! What the bot writes on GitHub: comments, commit messages and pull requests.

mod labels;
mod notices;
mod pull_request;
mod reports;
#[cfg(test)]
mod tests;

use reprobot_record::render::Links;
use reprobot_record::render::text::{code, line};

pub use self::labels::labels;
pub use self::notices::CUT_SHORT;
pub use self::pull_request::{PullRequest, TemplateError, commit_message, is_template};
pub use self::reports::{
    Change, Delivery, Pushed, REJECTION_NOTE, RunReport, Trial, for_a_later_run, proof_in,
};
use crate::issue::{Issue, Post, TRIGGER, fix_branch};

/// The conversation that a comment goes to.
pub struct Audience<'a> {
    pub issue: &'a Issue,
    /// The word that addresses the bot.
    pub mention: String,
    /// The repository's page.
    pub repository: &'a str,
}

impl Audience<'_> {
    pub fn address_of(&self, post: &Post) -> String {
        let number = self.issue.number_of(post.place);
        format!("{}/issues/{number}#issuecomment-{}", self.repository, post.id)
    }

    /// The one person whom the bot ever mentions.
    fn reporter(&self) -> String {
        match &self.issue.reporter {
            login if login.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) => {
                format!("@{login}")
            }
            login => line(login),
        }
    }

    fn command(&self, words: &str) -> String {
        code(format!("{} {words}", self.mention).trim_end())
    }

    fn branch(&self) -> String {
        code(&fix_branch(self.issue.number))
    }

    fn commit(&self, id: &str) -> String {
        Links { repository: Some(self.repository.into()), artifacts: None }.commit(id)
    }

    fn how_to_direct(&self) -> String {
        format!(
            "A maintainer can start a line with {} to say which fix to make, that this is by design, \
             or that they are taking over.",
            self.command("")
        )
    }
}

fn run_again() -> String {
    format!("A maintainer can add {} to run again.", code(TRIGGER))
}
