//! A commit that is set up and built, and sandboxed shells in it.
//!
//! A [`Codebase`] prepares a [`Checkout`] of any commit, once. Each [`Shell`] works in a private view of one.

pub mod browser;
mod changes;
mod checkout;
mod codebase;
pub mod excerpt;
mod line_ends;
pub mod project;
mod revisit;
mod server;
mod services;
mod shell;
mod state;
pub mod tools;

pub use changes::{MAX_CHANGED_BYTES, Unfit};
pub use checkout::Checkout;
pub use codebase::Codebase;
pub use revisit::Steps;
pub use server::SERVER_TIMEOUT;
pub use shell::{Shell, narrowed, null_joined, project_command};
pub use state::Stamps;
