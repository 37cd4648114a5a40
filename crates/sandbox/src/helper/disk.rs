//! How much a command has written.
//!
//! Free space is quick to read, but falls for every writer on the disk. So it serves only as an
//! upper bound, and the sandbox's own files are added up before a command is blamed.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::processes;
use crate::{TREE, kernel};

/// Left free for the run's record and for the rest of the machine. A command that has written less
/// than this is not the reason why the disk is short of it.
pub const RESERVE: u64 = 1 << 30;
const LARGE_FILE: u64 = 1 << 20;
/// Files are stamped by a coarser clock, so a command's first ones look older than it is.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(50);

pub struct Meter {
    since: SystemTime,
    last_free: u64,
    written_at_most: u64,
}

impl Meter {
    pub fn start() -> Self {
        let since = SystemTime::now() - FILE_CLOCK_LAG;
        Self { since, last_free: kernel::free_bytes(TREE), written_at_most: 0 }
    }

    /// Whether the sandbox has written over `limit`, or has itself used up the disk's reserve.
    pub fn is_over(&mut self, limit: u64) -> bool {
        let free = kernel::free_bytes(TREE);
        let limit = if free < RESERVE { limit.min(RESERVE) } else { limit };
        self.written_at_most =
            self.written_at_most.saturating_add(self.last_free.saturating_sub(free));
        self.last_free = free;
        if self.written_at_most > limit {
            self.written_at_most = self.written();
        }
        self.written_at_most > limit
    }

    pub fn delete_large_files(&self) {
        for (path, _) in self.new_files().filter(|(_, file)| file.len() >= LARGE_FILE) {
            let _ = fs::remove_file(path);
        }
    }

    fn written(&self) -> u64 {
        let mut seen = HashSet::new();
        let files = self.new_files().map(|(_, file)| file).chain(deleted_but_open());
        files
            .filter(|file| seen.insert((file.dev(), file.ino())))
            .map(|file| file.blocks() * 512)
            .sum()
    }

    fn new_files(&self) -> impl Iterator<Item = (PathBuf, Metadata)> {
        let since = self.since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // A toolchain may be mounted in /tmp.
        let walk = |root| WalkDir::new(root).into_iter().filter_entry(is_writable_or_file);
        let entries = [TREE, "/tmp"].into_iter().flat_map(walk).flatten();
        entries.filter_map(move |entry| {
            let file = entry.metadata().ok()?;
            let changed = Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
            (changed >= since).then(|| (entry.into_path(), file))
        })
    }
}

fn is_writable_or_file(entry: &walkdir::DirEntry) -> bool {
    let is_read_only =
        |disk: rustix::fs::StatVfs| disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY);
    !entry.file_type().is_dir() || !rustix::fs::statvfs(entry.path()).is_ok_and(is_read_only)
}

fn deleted_but_open() -> impl Iterator<Item = Metadata> {
    let open =
        processes::all().flat_map(|process| fs::read_dir(process.join("fd"))).flatten().flatten();
    open.flat_map(|link| fs::metadata(link.path()))
        .filter(|file| file.is_file() && file.nlink() == 0)
}
