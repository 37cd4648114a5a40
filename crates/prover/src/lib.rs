//! The model proposes; this proves. Only this crate can make a [`Proven`] value.
//!
//! One rule holds in every language: a reproduction is proven when the same command, with the same
//! files, fails at the base commit and passes on a tree that differs only in the product, its
//! witness. Every run has a fresh view of its tree. This crate knows no model: it takes a commit,
//! changes and a claim, and gives a ruling.

pub mod already_fixed;
pub mod change;
pub mod checks;
mod comparison;
pub mod counterexample;
mod edit;
mod experiment;
pub mod fix;
mod guard;
pub mod history;
pub mod involvement;
mod narrowing;
pub mod pictures;
mod portable;
mod replay;
pub mod reproduction;
mod ruling;
mod search;
mod sighting;
pub mod verdict;
pub mod witness;

use std::sync::Mutex;

use reprobot_git::Changes;
use reprobot_workspace::Checkout;

use self::checks::BaseChecks;
pub use self::comparison::CheckRun;
pub use self::experiment::{Experiment, area_of};
pub use self::guard::is_linter;
pub use self::portable::Portable;
pub use self::replay::Replayed;
pub use self::ruling::{Disproof, Proven, Result, Unproven, ruling};
pub use self::sighting::Sighting;

/// The base commit, and the slow results that several proofs share.
pub struct Prover {
    pub checkout: Checkout,
    pub base_checks: BaseChecks,
    built: Mutex<Vec<Checkout>>,
}

impl Prover {
    pub fn new(checkout: Checkout) -> Self {
        Self { base_checks: BaseChecks::new(&checkout), checkout, built: Mutex::default() }
    }

    /// The base commit with `changes`, built. No tree is built twice.
    async fn build(&self, changes: &Changes) -> Result<Checkout> {
        if let Some(tree) = self.built.lock().unwrap().iter().find(|tree| tree.changes == *changes)
        {
            return Ok(tree.clone());
        }
        let tree = self.checkout.rebuilt_with(changes).await??;
        self.built.lock().unwrap().push(tree.clone());
        Ok(tree)
    }
}
