//! The files of a commit, as detection sees them.

use std::collections::BTreeSet;
use std::ops::Bound;

use crate::ecosystem::Ecosystem;

/// The tracked files of one commit, or of one of its folders.
pub struct Tree<'a> {
    files: BTreeSet<&'a str>,
    /// What `read` expects before each of `files`.
    prefix: String,
    read: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Tree<'a> {
    /// `read` gives the text of one of `files`.
    pub fn new(files: &'a [String], read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { files: files.iter().map(String::as_str).collect(), prefix: String::new(), read }
    }

    /// The folder that `prefix` names, as if it were the root. A prefix is empty or ends in `/`.
    pub(crate) fn within(&self, prefix: &str) -> Self {
        let files = self.under(prefix).collect();
        Self { files, prefix: format!("{}{prefix}", self.prefix), read: self.read }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.prefix.is_empty()
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.files.iter().copied()
    }

    /// The paths that start with `prefix`, without it.
    pub(crate) fn under(&self, prefix: &str) -> impl Iterator<Item = &'a str> {
        let from = (Bound::Included(prefix), Bound::Unbounded);
        self.files.range::<str, _>(from).map_while(move |path| path.strip_prefix(prefix))
    }

    /// The files that are in the ecosystem's language.
    pub(crate) fn sources(&self, ecosystem: &Ecosystem) -> impl Iterator<Item = &'a str> {
        self.paths().filter(|path| ecosystem.files.is_source(path))
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    pub(crate) fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    /// Empty if there is no such file.
    pub(crate) fn text(&self, path: &str) -> String {
        let read = || (self.read)(&format!("{}{path}", self.prefix));
        self.has(path).then(read).flatten().unwrap_or_default()
    }

    pub(crate) fn mentions(&self, paths: &[&str], word: &str) -> bool {
        paths.iter().any(|path| self.text(path).contains(word))
    }
}
