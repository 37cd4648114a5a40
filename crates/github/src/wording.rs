//! What the bot writes on GitHub: comments, commit messages and pull requests.

mod comments;
mod pull_request;
#[cfg(test)]
mod tests;

pub use self::comments::{Audience, Delivery, Pushed, RunReport, labels, proof_in, rejection_note};
pub use self::pull_request::{PullRequest, TemplateError, commit_message};
