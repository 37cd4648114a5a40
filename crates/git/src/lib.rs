//! Runs git: a user's repository, its history, files and patches.

mod command;
mod file;
mod patch;
pub mod path;
mod repository;

pub use command::Git;
pub use file::{Changes, File, deletions_first};
pub use repository::{Listing, MAX_CHANGE_BYTES, Repository};
