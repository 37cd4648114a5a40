//! The user's repository, which is only ever read.
//!
//! Whatever writes (making a patch, applying one, deepening a shallow clone) happens in a private
//! git folder that borrows the repository's objects and none of its config or hooks.

mod ancestry;
mod contents;
mod proposals;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use reprobot_record::commit::Commit;
use tempfile::TempDir;

pub use self::contents::Listing;
pub use self::proposals::MAX_CHANGE_BYTES;
use crate::Git;

#[derive(Clone)]
pub struct Repository {
    root: PathBuf,
    git_folder: PathBuf,
    object_format: String,
    private: Arc<TempDir>,
}

impl Repository {
    /// Opens the repository that `folder` is in.
    pub async fn open(folder: &Path) -> Result<Self> {
        let shown = folder.display();
        ensure!(folder.is_dir(), "{shown} is not a folder; name a git repository with --repo");
        let query = [
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-common-dir",
            "--show-object-format",
        ];
        let facts = Git::at(folder).run(&query).await.map_err(|error| {
            anyhow!(
                "{shown} is not a git repository that can be read; name one with --repo ({error})"
            )
        })?;
        let [root, git_folder, object_format] = *facts.lines().collect::<Vec<_>>() else {
            return Err(anyhow!("{shown} has a line break in its path; rename it"));
        };
        let private = Arc::new(tempfile::Builder::new().prefix("reprobot-git-").tempdir()?);
        let repository = Self {
            root: root.into(),
            git_folder: git_folder.into(),
            object_format: object_format.into(),
            private,
        };
        repository.lay_out_private_folder().context("cannot make a temporary git folder")?;
        Ok(repository)
    }

    fn lay_out_private_folder(&self) -> std::io::Result<()> {
        let private = self.private.path();
        fs::create_dir_all(private.join("objects/info"))?;
        fs::create_dir(private.join("refs"))?;
        fs::write(private.join("HEAD"), "ref: refs/heads/main\n")?;
        let core = "[core]\nrepositoryformatversion = 1\nbare = true\nfsync = none\n";
        fs::write(
            private.join("config"),
            format!("{core}[extensions]\nobjectformat = {}\n", self.object_format),
        )?;
        fs::write(
            private.join("objects/info/alternates"),
            self.git_folder.join("objects").as_os_str().as_encoded_bytes(),
        )?;
        match self.own_file("shallow") {
            boundary if boundary.is_empty() => Ok(()),
            boundary => fs::write(private.join("shallow"), boundary),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A bare repository with every commit, those fetched to deepen a shallow clone included.
    pub fn private_folder(&self) -> &Path {
        self.private.path()
    }

    /// The working tree and the git folder, which hold what the user has not published.
    pub fn folders(&self) -> [&Path; 2] {
        [&self.root, &self.git_folder]
    }

    pub fn object_format(&self) -> &str {
        &self.object_format
    }

    /// A file of the repository's git folder, or nothing if there is none.
    pub fn own_file(&self, name: &str) -> String {
        fs::read_to_string(self.git_folder.join(name)).unwrap_or_default()
    }

    /// The full id of the commit that `revision` names.
    pub async fn resolve(&self, revision: &str) -> Result<Commit> {
        let query = [
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ];
        let id = Git::at(&self.root).run(&query).await.map_err(|_| match revision {
            "HEAD" => {
                anyhow!("{} has no commit yet; commit the project first", self.root.display())
            }
            _ => anyhow!(
                "{} has no revision `{revision}`; fetch it, or name another",
                self.root.display()
            ),
        })?;
        Ok(id.try_into()?)
    }

    /// Whether a tracked file differs from `HEAD`. A repository with no working tree has none that does.
    pub async fn has_uncommitted_changes(&self) -> bool {
        let git = Git::at(&self.root).with("GIT_OPTIONAL_LOCKS", "0");
        let query = ["status", "--porcelain", "--untracked-files=no", "--", ":!.reprobot"];
        git.run(&query).await.is_ok_and(|changes| !changes.is_empty())
    }

    /// Git in the private folder.
    fn git(&self) -> Git {
        Git::isolated(self.private.path())
    }
}
