//! What reprobot asks of a language. The answers are in [`crate::languages`].

use crate::detect::{Plan, Tree, main_language};
use crate::layout::extension;
use crate::results::{Listed, Tally};
use crate::snippet::{Code, Pasted, Script};
use crate::try_fix::{Candidate, Manifests};

pub struct Ecosystem {
    pub name: &'static str,
    pub files: Files,
    /// Whether its `roots` mark a project only where most of the code is in the language.
    pub must_be_main: bool,
    /// Whether the language can make do with a tree in which no project was found.
    pub needs_no_manifest: fn(&Tree) -> bool,
    /// Adds the steps that set up, build and check the project.
    pub plan: fn(&mut Plan, &Tree),
    /// The language's part of [`crate::variables`].
    pub variables: &'static [(&'static str, &'static str)],
    /// The tests that the language's runners listed in a command's output.
    pub printed_tests: fn(&str) -> Listed,
    /// The tests in a report that is in a runner's own format.
    pub reported_tests: fn(&str) -> Option<Listed>,
    /// The sum of the summaries that the language's runners printed in a command's output.
    pub tally: fn(&str) -> Option<Tally>,
    /// Where a runner names a suite by something other than its file: see [`crate::results::target`].
    pub target: for<'a> fn(suite: &str, path: &'a str) -> Option<&'a str>,
    pub pasted: Pasted,
    /// The ways to run code that a reporter pasted, the likeliest first.
    pub scripts: fn(&Code) -> Vec<Script>,
    /// The command with which a reporter installs a fix, if the project is a package.
    pub try_fix: fn(&Candidate, Manifests) -> Option<String>,
}

impl Ecosystem {
    pub const DEFAULT: Self = Self {
        name: "",
        files: Files::NONE,
        must_be_main: false,
        needs_no_manifest: |_| false,
        plan: |_, _| (),
        variables: &[],
        printed_tests: |_| Listed::new(),
        reported_tests: |_| None,
        tally: |_| None,
        target: |_, _| None,
        pasted: Pasted::DEFAULT,
        scripts: |_| Vec::new(),
        try_fix: |_, _| None,
    };

    /// Whether the tree's root is that of a project in the language.
    pub fn applies(&self, tree: &Tree) -> bool {
        let has_root = self.files.roots.iter().any(|root| match root.strip_prefix('*') {
            Some(ending) => tree.paths().any(|path| path.ends_with(ending) && !path.contains('/')),
            None => tree.has(root),
        });
        has_root && (!self.must_be_main || main_language(tree) == Some(self))
    }
}

impl PartialEq for Ecosystem {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// What a language's files are called. A string holds patterns, with spaces between them. Unless
/// it says otherwise they are globs, which match in any folder, or after `/` only at the root.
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

impl Files {
    pub const NONE: Self = Self {
        roots: &[],
        extensions: "",
        comments: "",
        tests: "",
        manifests: "",
        runner_settings: "",
        tooling: "",
        litter: "",
        dependencies: "",
        read_to_try_fix: &[],
    };

    pub fn is_source(&self, path: &str) -> bool {
        self.extensions.split(' ').any(|it| Some(it) == extension(path))
    }
}
