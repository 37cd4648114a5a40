//! Scores reprobot on bugs whose real fix is known.
//!
//! Each [`Case`] is investigated at the commit before its fix. The result is then scored by running
//! it against that fix, never by asking a model.

mod budget;
mod case;
pub mod closed;
pub mod folder;
mod real_fix;
mod score;
mod table;
mod trial;

pub use case::{Case, Expected};
pub use score::{Scorecard, Scored};
pub use trial::Backtest;
