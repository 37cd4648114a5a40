//! Files and patches.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};

use anyhow::{Context, Result};
use reprobot_record::commit::Commit;

use super::Repository;
use crate::path::{quoted, to_text};
use crate::{Changes, File, deletions_first};

const REGULAR: &str = "100644";
const EXECUTABLE: &str = "100755";
const SYMLINK: &str = "120000";

/// The files of a commit, by their path.
pub type Listing = BTreeMap<String, Blob>;

#[derive(Clone, PartialEq)]
pub struct Blob {
    mode: String,
    pub(super) id: String,
}

impl Blob {
    /// `None` for a submodule, or for the missing side of a difference.
    fn new(mode: &str, id: &str) -> Option<Self> {
        [REGULAR, EXECUTABLE, SYMLINK]
            .contains(&mode)
            .then(|| Self { mode: mode.into(), id: id.into() })
    }
}

impl Repository {
    pub async fn list(&self, commit: &Commit) -> Result<Listing> {
        let entries = to_text(&self.git().bytes(&["ls-tree", "-r", "-z", commit], b"").await?);
        let parse = |entry: &str| {
            let (facts, path) = entry.split_once('\t')?;
            Some((path.to_owned(), Blob::new(facts.split(' ').next()?, facts.split(' ').nth(2)?)?))
        };
        Ok(entries.split('\0').filter_map(parse).collect())
    }

    pub async fn read(&self, blobs: BTreeMap<String, Option<Blob>>) -> Result<Changes> {
        let ids: String = blobs.values().flatten().map(|blob| format!("{}\n", blob.id)).collect();
        let batch = match ids.as_str() {
            "" => Vec::new(),
            _ => self.git().bytes(&["cat-file", "--batch=%(objectsize)"], ids.as_bytes()).await?,
        };
        let mut batch = batch.as_slice();
        let mut next_file = |blob: Blob| -> Result<File> {
            let mut size = String::new();
            batch.read_line(&mut size)?;
            let mut content = vec![
                0;
                size.trim()
                    .parse()
                    .with_context(|| format!("git lacks the file {}", blob.id))?
            ];
            batch.read_exact(&mut content)?;
            batch.skip_until(b'\n')?;
            Ok(match blob.mode.as_str() {
                SYMLINK => File::Symlink { target: content },
                mode => File::Regular { content, executable: mode == EXECUTABLE },
            })
        };
        blobs
            .into_iter()
            .map(|(path, blob)| Ok((path, blob.map(&mut next_file).transpose()?)))
            .collect()
    }

    /// What `to` has in place of the files of `from` that differ. Each is a commit or a tree.
    pub async fn changes_between(&self, from: &str, to: &str) -> Result<Changes> {
        self.read(self.differences(from, to).await?).await
    }

    pub(super) async fn differences(
        &self,
        from: &str,
        to: &str,
    ) -> Result<BTreeMap<String, Option<Blob>>> {
        let raw = to_text(&self.git().bytes(&["diff-tree", "-r", "-z", from, to], b"").await?);
        let fields: Vec<_> = raw.split('\0').collect();
        let parse = |entry: &[&str]| match *entry[0].split(' ').collect::<Vec<_>>() {
            [_, mode, _, id, _] if !entry[0].contains("160000 ") => {
                Some((entry[1].to_owned(), Blob::new(mode, id)))
            }
            _ => None,
        };
        Ok(fields.chunks_exact(2).filter_map(parse).collect())
    }

    /// The patch that makes `changes` to `commit`, for `git apply`.
    pub async fn patch(&self, commit: &Commit, changes: &Changes) -> Result<Vec<u8>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let changed = self.commit_with(commit, changes).await?;
        self.git().bytes(&["diff-tree", "-r", "--patch", "--binary", commit, &changed], b"").await
    }

    /// The kind of the first secret that `changes` add to `commit`.
    pub async fn added_secret(
        &self,
        commit: &Commit,
        changes: &Changes,
    ) -> Result<Option<&'static str>> {
        self.git().added_secret(commit, &self.commit_with(commit, changes).await?).await
    }

    /// A child of `commit` with `changes`, in the private folder.
    async fn commit_with(&self, commit: &Commit, changes: &Changes) -> Result<String> {
        let mut stream =
            format!("commit refs/patch\nmark :1\ncommitter <> 0 +0000\ndata 0\nfrom {commit}\n")
                .into_bytes();
        for (path, file) in deletions_first(changes) {
            let Some(file) = file else {
                stream.extend(format!("D {}\n", quoted(path)).bytes());
                continue;
            };
            let mode = match file {
                File::Regular { executable: false, .. } => REGULAR,
                File::Regular { executable: true, .. } => EXECUTABLE,
                File::Symlink { .. } => SYMLINK,
            };
            stream.extend(
                format!("M {mode} inline {}\ndata {}\n", quoted(path), file.bytes().len()).bytes(),
            );
            stream.extend(file.bytes().iter().chain(b"\n"));
        }
        stream.extend(b"\nget-mark :1\n");
        self.git().pipe(&["fast-import", "--quiet", "--force"], &stream).await
    }

    /// The files that `patch` gives at `commit`, or `None` if it does not apply there.
    pub async fn apply(&self, commit: &Commit, patch: &[u8]) -> Result<Option<Changes>> {
        self.apply_with(commit, patch, &[]).await
    }

    /// Whether `commit` already holds what `patch` would make.
    pub async fn has_applied(&self, commit: &Commit, patch: &[u8]) -> Result<bool> {
        Ok(self.apply_with(commit, patch, &["--reverse"]).await?.is_some())
    }

    async fn apply_with(
        &self,
        commit: &Commit,
        patch: &[u8],
        flags: &[&str],
    ) -> Result<Option<Changes>> {
        if patch.is_empty() {
            return Ok(Some(Changes::new()));
        }
        let Ok(tree) = self.git().patched_tree(commit, patch, flags).await? else {
            return Ok(None);
        };
        self.changes_between(commit, &tree).await.map(Some)
    }
}
