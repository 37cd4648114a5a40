//! Isolated processes, private workspaces and the allow-list proxy.
//!
//! A [`Host`] keeps [`Prepared`] trees in a cache. Each gives out private [`Workspace`]s, and a
//! [`Sandbox`] runs commands in one. The host never looks inside a tree that a sandbox could
//! write: it only mounts, copies and deletes it, and asks the [`helper`] inside for the rest.

mod bubblewrap;
mod cache;
mod command;
mod error;
#[cfg(target_os = "linux")]
pub mod helper;
mod host;
mod kernel;
mod mirrors;
mod overlay;
mod protocol;
mod proxy;
mod sandbox;
mod settings;
mod toolchains;
mod tools;
mod workspace;

pub use cache::{Draft, Lookup, Prepared};
pub use command::{Command, End, Found, Output};
pub use error::{Error, Result};
pub use host::{Host, find_program};
pub use proxy::Visited;
pub use sandbox::{Network, Sandbox};
pub use settings::Settings;
pub use tools::{Installation, Toolset};
pub use workspace::Workspace;

/// The writable tree. Its path never changes, or virtual environments and build caches would break.
pub const TREE: &str = "/reprobot";
pub const REPO: &str = "/reprobot/repo";
pub const HOME: &str = "/reprobot/home";
/// Where fetched tools appear, read-only. Packages have their prefix written into them, so it never changes.
pub const TOOLS: &str = "/run/reprobot/tools";
/// Where a prepared tree's history folder appears, read-only.
pub const HISTORY: &str = "/run/reprobot/history";
