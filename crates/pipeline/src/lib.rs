//! The stages of an investigation, their prompts and their tools; and the one call of a triage.
//!
//! [`pipeline`] is the place to start. This crate knows nothing of GitHub or SQL: it emits events,
//! and hands over its findings after each stage.

mod gates;
mod hints;
pub mod pipeline;
pub mod project_file;
mod prompts;
mod skills;
mod tools;
pub mod triage;

use reprobot_record::run::{ErrorCode, RunError};

pub use skills::Skills;
pub use tools::investigation_tools;

/// An error as the record keeps it.
fn run_error(error: anyhow::Error) -> RunError {
    error
        .downcast()
        .unwrap_or_else(|error| RunError::new(ErrorCode::Internal, format!("{error:#}")))
}
