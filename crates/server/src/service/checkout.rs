//! This machine's clone of a repository, which all its investigations share.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use reprobot_github::Bot;
use reprobot_store::create_private_folder;

/// Moves `clone` to the tip of the default branch. Returns that commit, and a lock that keeps the
/// working tree there.
pub async fn update(bot: &Bot, clone: &Path) -> anyhow::Result<(String, File)> {
    create_private_folder(clone)?;
    let (lock, git_folder) = (File::open(clone)?, clone.join(".git"));
    let take_turn = move || {
        lock.lock()?;
        if git_folder.exists() {
            remove_git_locks(&git_folder)?;
        }
        io::Result::Ok(lock)
    };
    let lock = tokio::task::spawn_blocking(take_turn).await??;
    Ok((bot.update_clone(clone).await?, lock))
}

/// A git that was killed with its server leaves these behind, and every later git would refuse.
fn remove_git_locks(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            remove_git_locks(&path)?;
        } else if path.extension().is_some_and(|extension| extension == "lock") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
