//! Files, and changes to them.

use std::collections::BTreeMap;

/// Files by their path. `None` is a file that is deleted, or was never there.
pub type Changes = BTreeMap<String, Option<File>>;

/// A file as git knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum File {
    Regular { content: Vec<u8>, executable: bool },
    Symlink { target: Vec<u8> },
}

impl File {
    pub fn plain(content: impl Into<Vec<u8>>) -> Self {
        Self::Regular { content: content.into(), executable: false }
    }

    /// The content, or for a link its target.
    pub fn bytes(&self) -> &[u8] {
        let (Self::Regular { content: bytes, .. } | Self::Symlink { target: bytes }) = self;
        bytes
    }
}

/// A file may take the place of a folder, or a folder that of a file.
pub fn deletions_first(changes: &Changes) -> impl Iterator<Item = (&String, &Option<File>)> {
    let (deleted, written): (Vec<_>, Vec<_>) = changes.iter().partition(|(_, file)| file.is_none());
    deleted.into_iter().chain(written)
}
