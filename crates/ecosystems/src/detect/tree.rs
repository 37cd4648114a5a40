//! The files of a commit, as detection sees them.

use std::collections::BTreeSet;
use std::ops::Bound;

/// The tracked files of one commit.
pub struct Tree<'a> {
    files: BTreeSet<&'a str>,
    read: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Tree<'a> {
    /// `read` gives the text of one of `files`.
    pub fn new(files: &'a [String], read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { files: files.iter().map(String::as_str).collect(), read }
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.files.iter().copied()
    }

    /// The paths that start with `prefix`, without it.
    pub fn under<'b>(&'b self, prefix: &'b str) -> impl Iterator<Item = &'b str> {
        let from = (Bound::Included(prefix), Bound::Unbounded);
        self.files.range::<str, _>(from).map_while(move |path| path.strip_prefix(prefix))
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    pub fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    /// Empty if there is no such file.
    pub fn text(&self, path: &str) -> String {
        self.has(path).then(|| (self.read)(path)).flatten().unwrap_or_default()
    }

    pub fn mentions(&self, paths: &[&str], word: &str) -> bool {
        paths.iter().any(|path| self.text(path).contains(word))
    }
}
