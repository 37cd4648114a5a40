//! The model proposes; this proves. Only this module can make a proven value.
//!
//! Every check runs in a fresh workspace that holds the claimed files and nothing else that the
//! model did. A claim that fails one comes back as a [`Disproof`], through the error channel.

mod already_fixed;
mod checks;
mod fix;
mod reproduction;
mod verdict;
mod without_source;

use anyhow::Result;
use reprobot_ecosystems::inline_tests;
use reprobot_record::redact::{find_secret, holds_secret};
use reprobot_sandbox::File;

use crate::bench::Bench;
use crate::desk::Desk;
use crate::proof::added_lines;
use crate::repository::Changes;
pub use fix::ProvenFix;
pub use reproduction::ProvenReproduction;

/// Why a claim was refused: a sentence for the record, and what the model needs to do better.
#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub struct Disproof {
    pub why: String,
    pub evidence: String,
}

impl Disproof {
    pub(crate) fn new(why: impl Into<String>) -> Self {
        Self { why: why.into(), evidence: String::new() }
    }

    pub(crate) fn because(self, evidence: impl Into<String>) -> Self {
        Self { evidence: evidence.into(), ..self }
    }
}

/// Tells a refused claim from a failure of the machinery.
pub fn ruling<T>(result: Result<T>) -> Result<Result<T, Disproof>> {
    result.map(Ok).or_else(|error| error.downcast().map(Err))
}

/// Files that differ from the base commit, beside what they replace.
struct Edit {
    new: Changes,
    old: Changes,
}

impl Bench {
    async fn edit(&self, mut new: Changes) -> Result<Edit> {
        let old = self.originals(new.keys()).await?;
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
            let mut desk = self.desk(&changes).await?;
            // A formatter that fails leaves the files as they were, and a check will say so if it matters.
            desk.format().await?;
            changes.extend(desk.collect(paths).await?);
        }
        Ok(changes)
    }

    /// A command that rewrites the product could plant the bug, or the fix.
    async fn ensure_source_untouched(&self, desk: &mut Desk) -> Result<()> {
        let mut changed = desk.changed_paths().await?.into_iter();
        match changed.find(|path| self.files.contains_key(path) && self.project().is_source(path)) {
            Some(path) => {
                Err(Disproof::new(format!("Running the command changes product code: `{path}`."))
                    .into())
            }
            None => Ok(()),
        }
    }
}

impl Edit {
    /// The first file that gains something that looks like a secret, and the kind of secret.
    fn added_secret(&self) -> Option<(&String, &'static str)> {
        let text = |file| String::from_utf8_lossy(bytes(file));
        self.new.iter().find_map(|(path, file)| {
            Some((path, find_secret(&added_lines(&text(&self.old[path]), &text(file)))?))
        })
    }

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
