//! Prepared trees, kept between runs and shared between processes.
//!
//! An entry is a folder, `cache/PROJECT/ENTRY`, under a file lock: shared while it is in use, and
//! exclusive while it is prepared or deleted. It counts only while it has a label, which is written
//! last, so a crash leaves nothing that could be mistaken for a prepared tree.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::error::Result;
use crate::host::Host;
use crate::settings::bytes;
use crate::workspace::{
    DeleteOnDrop, Workspace, copy_tree, create_tree, new_locked_folder, subfolders, try_lock,
};

const LABEL: &str = "label.json";

#[derive(Serialize, Deserialize)]
struct Label {
    commit: String,
    /// False if the build failed. That may have been chance, so the next run tries again.
    reusable: bool,
    bytes: u64,
}

pub(crate) struct Entry {
    path: PathBuf,
    lock: File,
}

impl Entry {
    pub fn tree(&self) -> PathBuf {
        self.path.join("tree")
    }

    pub fn history(&self) -> PathBuf {
        self.path.join("history")
    }
}

pub enum Lookup {
    Ready(Prepared),
    Missing(Draft),
}

impl Host {
    /// Finds the tree prepared for `commit`, or else wins the right to prepare it.
    ///
    /// `project` is whatever else shapes the tree, such as the repository and its set-up command.
    pub async fn look_up(&self, project: &str, commit: &str) -> Result<Lookup> {
        let identity = Sha256::digest(format!("{project}{}", self.toolset.identity));
        let shelf = self.cache().join(hex::encode(&identity[..12]));
        fs::create_dir_all(&shelf)?;
        loop {
            // Before the search, so that a run that waited for another finds that one's work.
            let turn = try_lock(&shelf);
            if let Some(entry) = find_ready(&shelf, commit) {
                entry.lock.set_modified(SystemTime::now())?;
                return Ok(Lookup::Ready(Prepared {
                    host: self.clone(),
                    entry: Arc::new(entry),
                    changed: None,
                }));
            }
            match turn {
                Some(turn) => {
                    let (host, commit) = (self.clone(), commit.to_owned());
                    return Ok(Lookup::Missing(Draft {
                        entry: new_entry(&shelf)?,
                        host,
                        shelf,
                        commit,
                        _turn: turn,
                    }));
                }
                None => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }
}

fn find_ready(shelf: &Path, commit: &str) -> Option<Entry> {
    subfolders(shelf).find_map(|path| {
        let lock = File::open(&path).ok().filter(|file| file.try_lock_shared().is_ok())?;
        read_label(&path).filter(|label| label.reusable && label.commit == commit)?;
        Some(Entry { path, lock })
    })
}

fn new_entry(shelf: &Path) -> Result<Arc<Entry>> {
    let (path, lock) = new_locked_folder(shelf)?;
    let entry = Entry { path, lock };
    create_tree(&entry.tree())?;
    fs::create_dir(entry.history())?;
    Ok(Arc::new(entry))
}

fn read_label(entry: &Path) -> Option<Label> {
    serde_json::from_slice(&fs::read(entry.join(LABEL)).ok()?).ok()
}

/// The labelled entries among `paths`, the last used first.
fn by_recency(paths: impl Iterator<Item = PathBuf>) -> Vec<(PathBuf, Label)> {
    let mut entries: Vec<_> =
        paths.filter_map(|path| read_label(&path).map(|label| (path, label))).collect();
    entries.sort_by_cached_key(|(path, _)| {
        Reverse(path.metadata().and_then(|folder| folder.modified()).ok())
    });
    entries
}

/// A tree that is being prepared. Only the project's own commands may run in it.
pub struct Draft {
    host: Host,
    shelf: PathBuf,
    commit: String,
    entry: Arc<Entry>,
    _turn: File,
}

impl Draft {
    /// The commits of the project's other trees, the last used first.
    pub fn seeds(&self) -> Vec<String> {
        by_recency(subfolders(&self.shelf)).into_iter().map(|(_, label)| label.commit).collect()
    }

    /// Starts from the tree of `commit`: takes it over if no one is using it, and else copies it.
    pub async fn seed_from(&mut self, commit: &str) -> Result<()> {
        let mut entries = by_recency(subfolders(&self.shelf)).into_iter();
        let Some((path, _)) = entries.find(|(_, label)| label.commit == commit) else {
            return Ok(());
        };
        let lock = File::open(&path)?;
        let is_idle = lock.try_lock().is_ok();
        if is_idle {
            fs::remove_file(path.join(LABEL))?;
        }
        let seed = Entry { path, lock };
        for (from, to) in [(seed.tree(), self.entry.tree()), (seed.history(), self.entry.history())]
        {
            fs::remove_dir_all(&to)?;
            if is_idle { fs::rename(from, to)? } else { copy_tree(&from, &to).await? }
        }
        Ok(())
    }

    /// The folder that sandboxes see at [`crate::HISTORY`]. They cannot write it, so the host may.
    pub fn history(&self) -> PathBuf {
        self.entry.history()
    }

    pub fn workspace(&self) -> Result<Workspace> {
        Workspace::direct(&self.host, self.entry.clone())
    }

    /// Freezes the tree. Every sandbox that ran in it must have been stopped.
    pub async fn finish(self, reusable: bool) -> Result<Prepared> {
        let finish = move || {
            let label = Label { commit: self.commit, reusable, bytes: size_of(&self.entry.path) };
            fs::write(
                self.entry.path.join(LABEL),
                serde_json::to_vec(&label).expect("plain data"),
            )?;
            self.entry.lock.lock_shared()?;
            trim(&self.host, &self.shelf);
            Ok(Prepared { host: self.host, entry: self.entry, changed: None })
        };
        tokio::task::spawn_blocking(finish).await.map_err(std::io::Error::from)?
    }
}

/// A file counts once, however many names it has: pnpm, uv and Cargo link to their stores.
fn size_of(folder: &Path) -> u64 {
    let files = WalkDir::new(folder).into_iter().flatten().filter_map(|file| file.metadata().ok());
    let mut seen = HashSet::new();
    files.filter(|file| file.nlink() == 1 || seen.insert(file.ino())).map(|file| file.len()).sum()
}

/// Deletes unfinished entries, and then the least recently used until the cache fits its limit.
fn trim(host: &Host, own_shelf: &Path) {
    let shelves: Vec<_> =
        subfolders(&host.cache()).map(|shelf| (try_lock(&shelf), shelf)).collect();
    // Another project's draft may be about to copy any entry on its shelf.
    let is_ours = |entry: &Path| {
        shelves
            .iter()
            .any(|(turn, shelf)| entry.starts_with(shelf) && (turn.is_some() || shelf == own_shelf))
    };
    let entries = || shelves.iter().flat_map(|(_, shelf)| subfolders(shelf));

    let mut surplus: Vec<_> = entries().filter(|path| read_label(path).is_none()).collect();
    let mut used = 0;
    for (path, label) in by_recency(entries()) {
        used += label.bytes;
        if used > bytes(host.facts.settings.cache_gb) {
            surplus.push(path);
        }
    }
    for path in surplus.into_iter().filter(|path| is_ours(path)) {
        if let Some(lock) = try_lock(&path) {
            let _ = fs::remove_file(path.join(LABEL));
            drop(DeleteOnDrop { path, _lock: Some(lock) });
        }
    }
}

/// A tree after set-up and build. Nothing writes to it again.
#[derive(Clone)]
pub struct Prepared {
    host: Host,
    pub(crate) entry: Arc<Entry>,
    changed: Option<Workspace>,
}

impl Prepared {
    /// A fresh, private view of the tree.
    pub async fn workspace(&self) -> Result<Workspace> {
        match &self.changed {
            Some(changed) => changed.view_of_itself().await,
            None => Workspace::view(&self.host, self.entry.clone()).await,
        }
    }

    /// The cached tree itself, without any change that [`Self::changed_by`] has laid over it.
    pub fn unchanged(&self) -> Self {
        Self { changed: None, ..self.clone() }
    }

    /// The tree as `workspace`, a view of [`Self::unchanged`], has left it. It never enters the cache.
    pub fn changed_by(&self, workspace: Workspace) -> Self {
        Self { changed: Some(workspace), ..self.clone() }
    }

    /// What [`Self::remember`] kept with the cached tree under `key`.
    pub fn recall(&self, key: &str) -> Option<Vec<u8>> {
        fs::read(self.note(key)).ok()
    }

    /// Keeps a fact about the cached tree, for as long as the tree itself.
    pub fn remember(&self, key: &str, fact: &[u8]) -> Result<()> {
        let file = tempfile::NamedTempFile::new_in(&self.entry.path)?;
        fs::write(&file, fact)?;
        Ok(file.persist(self.note(key)).map(drop).map_err(std::io::Error::from)?)
    }

    fn note(&self, key: &str) -> PathBuf {
        self.entry.path.join(hex::encode(&Sha256::digest(key)[..12]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_two_names_counts_once() {
        let folder = tempfile::tempdir().unwrap();
        let [one, other] = ["one", "other"].map(|name| folder.path().join(name));
        fs::write(&one, [0; 1_000_000]).unwrap();
        fs::hard_link(one, other).unwrap();
        assert_eq!(size_of(folder.path()) / 1_000_000, 1);
    }
}
