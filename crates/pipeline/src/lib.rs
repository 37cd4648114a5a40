//! The stages of an investigation, and the prover that checks their claims.
//!
//! [`pipeline`] is the place to start. This crate knows nothing of GitHub or SQL: it emits events,
//! and hands over its findings after each stage.

mod bench;
pub mod browser;
mod desk;
mod elsewhere;
pub mod excerpt;
mod gates;
mod history;
mod line_ends;
mod pictures;
pub mod pipeline;
pub mod project;
mod prompts;
pub mod proof;
mod prover;
mod recipe;
mod replay;
mod repository;
mod skills;
mod tools;
pub mod triage;

use reprobot_record::run::{ErrorCode, RunError};

pub use bench::{Bench, Site};
pub use desk::Desk;
pub use prover::{Disproof, ruling};
pub use replay::Replayed;
pub use repository::{Changes, Repository};
pub use skills::Skills;

/// An error as the record keeps it.
fn run_error(error: anyhow::Error) -> RunError {
    error
        .downcast()
        .unwrap_or_else(|error| RunError::new(ErrorCode::Internal, format!("{error:#}")))
}
