//! The bot on GitHub.

mod attachments;
mod conversation;
pub mod emulate;
pub mod fake;
mod faults;
pub mod host;
mod init;
mod life_cycle;
mod live;
mod odd_answers;
mod other_issues;
mod peers;
mod requests;
mod revisions;
mod scene;
mod smart_http;
mod tampering;
mod upgrade;
mod work;
