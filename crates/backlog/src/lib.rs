//! Sorts a repository's open issues by their next move.
//!
//! A [`Backlog`] does the free work first, and then spends one budget on what is most promising.
//! Every step is on the record under a digest of its inputs, so going on is running again.

mod budget;
mod duplicates;
mod intake;
mod issue;
mod pass;
mod sheet;
mod similar;
mod stored;

pub use intake::Intake;
pub use pass::{Backlog, Cleared, Phase, Watcher};
pub use sheet::{Move, Row, Sheet};
pub use stored::other_issues;
