//! The bot on GitHub: reads issues, and carries out the effects that [`issue`] decides.
//!
//! An event goes through [`Bot::locate`], [`Bot::decide`] and [`Bot::apply`]. If that starts a run, the
//! caller investigates [`Bot::report`] from [`Bot::earlier`], and hands the bundle to [`Bot::publish`].

mod api;
mod artifacts;
mod bot;
mod branch;
mod commits;
mod confirm;
mod credentials;
mod deliver;
mod effects;
mod git;
mod http;
pub mod issue;
mod live;
mod mirror;
mod parcel;
mod planning;
mod publish;
mod reading;
mod sweep;
mod threads;
mod uploads;
mod urls;
pub mod wording;

pub use self::bot::Bot;
pub use self::credentials::Credentials;
pub use self::http::ApiError;
pub use self::issue::{Event, NewIssues, State, Work};
pub use self::live::{GitHubRepository, fetch_report};
pub use self::planning::Plan;
pub use self::uploads::uploads;
pub use self::urls::GitHubUrls;

/// Looks up an environment variable. An empty one, as an unset secret is in Actions, gives `None`.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
