//! The model proposes; this proves. Only this crate can make a proven value.
//!
//! Every check runs in a fresh workspace that holds the claimed files and nothing else that the
//! model did. This crate knows no model: it takes a commit, changes and a claim, and gives a ruling.

mod already_fixed;
mod checks;
mod experiment;
mod fix;
mod history;
mod other_commit;
pub mod pictures;
mod replay;
mod reproduction;
mod rules;
mod verdict;
mod without_source;

use std::collections::HashMap;
use std::sync::Mutex;

use reprobot_ecosystems::inline_tests;
use reprobot_ecosystems::project::Project;
use reprobot_ecosystems::results::CheckRun;
use reprobot_git::{Changes, File};
use reprobot_record::redact::holds_secret;
use reprobot_workspace::{Checkout, Shell, Unfit};

pub use checks::run_check;
pub use experiment::{Experiment, area_of};
pub use fix::ProvenFix;
pub use history::Search;
pub use other_commit::Portable;
pub use replay::Replayed;
pub use reproduction::ProvenReproduction;
pub use rules::search::Sighting;

pub struct Prover {
    pub checkout: Checkout,
    base_checks: Mutex<HashMap<String, CheckRun>>,
}

/// Why a claim is not proven.
#[derive(Debug)]
pub enum Unproven {
    Refused(Disproof),
    /// The machinery failed, which says nothing of the claim.
    Fault(anyhow::Error),
}

pub type Result<T, E = Unproven> = std::result::Result<T, E>;

impl From<Disproof> for Unproven {
    fn from(disproof: Disproof) -> Self {
        Self::Refused(disproof)
    }
}

impl From<Unfit> for Unproven {
    fn from(Unfit(why): Unfit) -> Self {
        Disproof::new(why).into()
    }
}

impl From<anyhow::Error> for Unproven {
    fn from(error: anyhow::Error) -> Self {
        Self::Fault(error)
    }
}

impl From<reprobot_sandbox::Error> for Unproven {
    fn from(error: reprobot_sandbox::Error) -> Self {
        Self::Fault(error.into())
    }
}

impl From<reprobot_record::redact::HoldsSecret> for Unproven {
    fn from(_: reprobot_record::redact::HoldsSecret) -> Self {
        Disproof::new("It holds one of reprobot's own secrets.").into()
    }
}

/// Why a claim was refused: a sentence for the record, and what the model needs to do better.
#[derive(Debug)]
pub struct Disproof {
    pub why: String,
    pub evidence: String,
}

impl Disproof {
    pub fn new(why: impl Into<String>) -> Self {
        Self { why: why.into(), evidence: String::new() }
    }

    pub(crate) fn because(self, evidence: impl Into<String>) -> Self {
        Self { evidence: evidence.into(), ..self }
    }
}

/// Tells a refused claim from a failure of the machinery.
pub fn ruling<T>(result: Result<T>) -> anyhow::Result<Result<T, Disproof>> {
    match result {
        Ok(proven) => Ok(Ok(proven)),
        Err(Unproven::Refused(disproof)) => Ok(Err(disproof)),
        Err(Unproven::Fault(error)) => Err(error),
    }
}

/// Files that differ from the base commit, beside what they replace.
struct Edit {
    new: Changes,
    old: Changes,
}

impl Prover {
    pub fn new(checkout: Checkout) -> Self {
        Self { checkout, base_checks: Mutex::default() }
    }

    fn project(&self) -> &Project {
        self.checkout.project()
    }

    async fn edit(&self, mut new: Changes) -> Result<Edit> {
        let old = self.checkout.originals(new.keys()).await?;
        new.retain(|path, file| old[path] != *file);
        Ok(Edit { new, old })
    }

    /// Refuses what may enter no patch.
    fn admit(&self, edit: &Edit) -> Result<(), Disproof> {
        for (path, file) in &edit.new {
            if self.project().is_protected(path) {
                return Err(Disproof::new(format!("It touches `{path}`, which is protected.")));
            }
            if holds_secret(bytes(file)) || holds_secret(path.as_bytes()) {
                return Err(Disproof::new(format!(
                    "`{path}` holds one of reprobot's own secrets."
                )));
            }
        }
        Ok(())
    }

    /// The project's formatter's version of those `changes` that are `eligible`.
    async fn formatted(
        &self,
        mut changes: Changes,
        eligible: impl Fn(&str) -> bool,
    ) -> Result<Changes> {
        let paths: Vec<_> = changes.keys().filter(|path| eligible(path)).cloned().collect();
        if self.project().format.is_some() && !paths.is_empty() {
            let mut shell = self.checkout.shell(&changes).await??;
            // A formatter that fails leaves the files as they were, and a check will say so if it matters.
            shell.format().await?;
            changes.extend(shell.collect(paths).await??);
        }
        Ok(changes)
    }

    /// A command that rewrites the product could plant the bug, or the fix.
    async fn ensure_source_untouched(&self, shell: &mut Shell) -> Result<()> {
        let mut changed = shell.changed_paths().await?.into_iter();
        match changed
            .find(|path| self.checkout.files.contains_key(path) && self.project().is_source(path))
        {
            Some(path) => {
                Err(Disproof::new(format!("Running the command changes product code: `{path}`."))
                    .into())
            }
            None => Ok(()),
        }
    }
}

impl Edit {
    /// Whether `path` is a Rust source file whose test modules alone have changed.
    fn changes_only_inline_tests(&self, path: &str) -> bool {
        let parts = |files: &Changes| inline_tests::split(path, bytes(&files[path]));
        parts(&self.new).zip(parts(&self.old)).is_some_and(|(new, old)| new.has_product_of(&old))
    }
}

fn bytes(file: &Option<File>) -> &[u8] {
    file.as_ref().map_or(&[], File::bytes)
}

/// The Rust file `product`, with the test modules of `tests` in place of its own.
pub(crate) fn graft_tests(
    path: &str,
    product: &Option<File>,
    tests: &Option<File>,
) -> Option<File> {
    let parts = |file| inline_tests::split(path, bytes(file));
    Some(File::plain(parts(product)?.with_tests_of(&parts(tests)?)))
}
