//! A tree that sandboxes may write, and the scratch folder that goes with it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::bubblewrap::generated_etc;
use crate::cache::Entry;
use crate::error::{Error, Result};
use crate::host::Host;

/// Its folder is deleted when the last of it and its sandboxes has gone.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) host: Host,
    pub(crate) scratch: Arc<Scratch>,
    pub(crate) tree: PathBuf,
    /// Whether `tree` is only a mount point, for the layers in `scratch`.
    pub(crate) is_overlay: bool,
    /// A finished workspace whose changes lie between this one and the cached tree.
    pub(crate) layer: Option<Arc<Scratch>>,
    /// Held so that the cache leaves the entry alone.
    pub(crate) entry: Option<Arc<Entry>>,
}

impl Workspace {
    /// Writes straight into the entry's tree.
    pub(crate) fn direct(host: &Host, entry: Arc<Entry>) -> Result<Self> {
        let scratch = Arc::new(Scratch::new(host)?);
        Ok(Self {
            host: host.clone(),
            scratch,
            tree: entry.tree(),
            is_overlay: false,
            layer: None,
            entry: Some(entry),
        })
    }

    /// A private view of the entry's tree.
    pub(crate) async fn view(host: &Host, entry: Arc<Entry>) -> Result<Self> {
        Self::over(host, Scratch::new(host)?, &entry.tree(), Some(entry)).await
    }

    /// A private view of this workspace as it is now. Its own sandboxes must have been stopped.
    pub(crate) async fn view_of_itself(&self) -> Result<Self> {
        let (scratch, entry) = (Scratch::new(&self.host)?, self.entry.clone());
        if !self.is_overlay {
            return Self::over(&self.host, scratch, &self.tree, entry).await;
        }
        assert!(self.layer.is_none(), "layers do not stack");
        symlink(self.scratch.path.join("upper"), scratch.path.join("layer"))?;
        let view = Self::over(
            &self.host,
            scratch,
            &fs::read_link(self.scratch.path.join("lower"))?,
            entry,
        )
        .await?;
        Ok(Self { layer: Some(self.scratch.clone()), ..view })
    }

    pub(crate) async fn empty(host: &Host) -> Result<Self> {
        let scratch = Scratch::new(host)?;
        let lower = scratch.path.join("empty");
        create_tree(&lower)?;
        Self::over(host, scratch, &lower, None).await
    }

    async fn over(
        host: &Host,
        scratch: Scratch,
        lower: &Path,
        entry: Option<Arc<Entry>>,
    ) -> Result<Self> {
        let tree = scratch.path.join("tree");
        if host.overlay {
            symlink(lower, scratch.path.join("lower"))?;
            fs::create_dir(scratch.path.join("upper"))?;
            fs::create_dir(&tree)?;
        } else {
            copy_tree(lower, &tree).await?;
        }
        Ok(Self {
            host: host.clone(),
            scratch: Arc::new(scratch),
            tree,
            is_overlay: host.overlay,
            layer: None,
            entry,
        })
    }
}

pub(crate) struct Scratch {
    pub path: PathBuf,
    /// A lock on the folder, which tells other processes that its owner lives.
    lock: Option<File>,
}

impl Scratch {
    pub fn new(host: &Host) -> io::Result<Self> {
        let parent = scratch_root(host);
        fs::create_dir_all(&parent)?;
        // The sweep must not come between making the folder and locking it.
        let parent_lock = File::open(&parent)?;
        parent_lock.lock_shared()?;
        let (path, lock) = new_locked_folder(&parent)?;
        fs::create_dir(path.join("tmp"))?;
        for (name, content) in generated_etc() {
            fs::write(path.join(name), content)?;
        }
        Ok(Self { path, lock: Some(lock) })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        drop_in_background(DeleteOnDrop {
            path: std::mem::take(&mut self.path),
            _lock: self.lock.take(),
        });
    }
}

/// A folder that is deleted when this is dropped.
pub(crate) struct DeleteOnDrop {
    pub path: PathBuf,
    pub _lock: Option<File>,
}

impl Drop for DeleteOnDrop {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.path).is_err() {
            // Go's module cache and the overlay's work folder are not writable.
            make_writable(&self.path);
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

fn make_writable(folder: &Path) {
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, fs::Permissions::from_mode(0o700));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        folders.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
}

/// Drops `value` off the async threads. The runtime still waits for that before the program exits.
pub(crate) fn drop_in_background(value: impl Send + 'static) {
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn_blocking(move || drop(value));
    }
}

/// Deletes the scratch folders of processes that were killed.
pub(crate) fn sweep_abandoned(host: &Host) {
    let parent = scratch_root(host);
    let Some(_parent_lock) = try_lock(&parent) else { return };
    for path in subfolders(&parent) {
        if let Some(lock) = try_lock(&path) {
            drop_in_background(DeleteOnDrop { path, _lock: Some(lock) });
        }
    }
}

fn scratch_root(host: &Host) -> PathBuf {
    host.facts.data.join("workspaces")
}

pub(crate) fn subfolders(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(crate) fn try_lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|file| file.try_lock().is_ok())
}

pub(crate) fn new_locked_folder(parent: &Path) -> io::Result<(PathBuf, File)> {
    let private = fs::Permissions::from_mode(0o700);
    let path = tempfile::Builder::new().prefix("").permissions(private).tempdir_in(parent)?.keep();
    let lock = File::open(&path)?;
    lock.lock()?;
    Ok((path, lock))
}

pub(crate) fn create_tree(tree: &Path) -> io::Result<()> {
    ["repo", "home"].iter().try_for_each(|name| fs::create_dir_all(tree.join(name)))
}

/// Keeps times and links, on which build tools and package managers rely.
pub(crate) async fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    let mut copy = tokio::process::Command::new("cp");
    let output = copy
        .args(["--archive", "--reflink=auto"])
        .args([from, to])
        .kill_on_drop(true)
        .output()
        .await?;
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::Copy(String::from_utf8_lossy(&output.stderr).into()))
    }
}
