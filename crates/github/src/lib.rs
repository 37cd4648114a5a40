//! The bot on GitHub: reads issues, and carries out the effects that [`issue`] decides.
//!
//! An event goes through [`Bot::decide`] and [`Bot::apply`]. If that starts a run, the caller
//! investigates [`Bot::report`] and hands the bundle to [`Bot::publish`].

mod api;
mod bot;
mod credentials;
mod deliver;
mod effects;
mod git;
mod http;
pub mod issue;
mod live;
mod mirror;
mod publish;
mod reading;
mod sweep;
mod urls;
pub mod wording;

pub use self::bot::{Bot, Plan};
pub use self::credentials::Credentials;
pub use self::http::ApiError;
pub use self::issue::{Event, State, Work};
pub use self::live::{GitHubRepository, fetch_report};
pub use self::urls::GitHubUrls;

/// Looks up an environment variable. An empty one, as an unset secret is in Actions, gives `None`.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
