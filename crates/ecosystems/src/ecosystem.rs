//! What reprobot asks of a language. The answers are in [`crate::languages`].

use crate::detect::{Plan, Tree};
use crate::results::{Listed, Tally};
use crate::snippet::{Code, Pasted, Script};
use crate::try_fix::{Candidate, Manifests};

pub trait Ecosystem: Sync {
    fn name(&self) -> &'static str;

    fn files(&self) -> Files;

    /// Whether the tree's root is that of a project in the language.
    fn applies(&self, tree: &Tree) -> bool {
        self.files().roots.iter().any(|root| match root.strip_prefix('*') {
            Some(ending) => tree.paths().any(|path| path.ends_with(ending) && !path.contains('/')),
            None => tree.has(root),
        })
    }

    /// Whether the language can make do with a tree in which no project was found.
    fn needs_no_manifest(&self, _tree: &Tree) -> bool {
        false
    }

    /// Adds the steps that set up, build and check the project.
    fn plan(&self, plan: &mut Plan, tree: &Tree);

    /// The language's part of [`crate::variables`].
    fn variables(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// The tests that the language's runners listed in `output`.
    fn printed_tests(&self, _output: &str) -> Listed {
        Listed::new()
    }

    /// The tests in a report that is in a runner's own format.
    fn reported_tests(&self, _report: &str) -> Option<Listed> {
        None
    }

    /// The sum of the summaries that the language's runners printed in `output`.
    fn tally(&self, output: &str) -> Option<Tally>;

    fn pasted(&self) -> Pasted;

    /// The ways to run code that a reporter pasted, the likeliest first.
    fn scripts(&self, code: &Code) -> Vec<Script>;

    /// The command with which a reporter installs a fix, if the project is a package.
    fn try_fix(&self, _candidate: &Candidate, _file: Manifests) -> Option<String> {
        None
    }
}

/// What a language's files are called. A string holds patterns, with spaces between them. Unless
/// it says otherwise they are globs, which match in any folder, or after `/` only at the root.
#[derive(Default)]
pub struct Files {
    /// The names, any of which makes its folder a project. One may start with `*`.
    pub roots: &'static [&'static str],
    /// The extensions of source files.
    pub extensions: &'static str,
    /// A regular expression for a comment, in a group, or else a literal that could hide one.
    pub comments: &'static str,
    pub tests: &'static str,
    /// What declares dependencies.
    pub manifests: &'static str,
    /// What else decides which tests run, and how.
    pub runner_settings: &'static str,
    /// What serves development, though it looks like code, unless it is in a folder such as `src`.
    pub tooling: &'static str,
    /// Gitignore patterns for what nobody means to commit.
    pub litter: &'static str,
    /// `find -path` patterns for installed dependencies, and for caches that are never stale.
    pub dependencies: &'static str,
    /// The paths that [`Ecosystem::try_fix`] reads.
    pub read_to_try_fix: &'static [&'static str],
}
