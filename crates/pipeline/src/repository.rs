//! The user's repository, which is only ever read.
//!
//! Whatever writes (making a patch, applying one, deepening a shallow clone) happens in a private
//! git folder that borrows the repository's objects and none of its config or hooks.

mod ancestry;
mod contents;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use reprobot_sandbox::File;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

pub(crate) use contents::{Listing, deletions_first};

/// Files by their path. `None` is a file that is deleted, or was never there.
pub type Changes = BTreeMap<String, Option<File>>;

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
        let facts = Git::as_user(folder).args(query).text().await.map_err(|error| {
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

    /// The working tree and the git folder, which hold what the user has not published.
    pub(crate) fn folders(&self) -> [&Path; 2] {
        [&self.root, &self.git_folder]
    }

    pub(crate) fn object_format(&self) -> &str {
        &self.object_format
    }

    /// A file of the repository's git folder, or nothing if there is none.
    pub(crate) fn own_file(&self, name: &str) -> String {
        fs::read_to_string(self.git_folder.join(name)).unwrap_or_default()
    }

    /// The full id of the commit that `revision` names.
    pub async fn resolve(&self, revision: &str) -> Result<String> {
        let query = [
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ];
        Git::as_user(&self.root).args(query).text().await.map_err(|_| match revision {
            "HEAD" => {
                anyhow!("{} has no commit yet; commit the project first", self.root.display())
            }
            _ => anyhow!(
                "{} has no revision `{revision}`; fetch it, or name another with --ref",
                self.root.display()
            ),
        })
    }

    fn git(&self) -> Git {
        let mut git = Git::as_user(self.private.path());
        git.command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_DIR", self.private.path())
    }
}

/// Git with the user's own settings, which may be what lets it read their repository or reach its origin.
pub(crate) fn users_git(folder: &Path) -> std::process::Command {
    let mut git = std::process::Command::new("git");
    // A hook or `git bisect run` leaves these set, and they would outrank the folder.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0");
    git
}

/// One run of git on the host.
struct Git {
    command: Command,
    input: Vec<u8>,
}

impl Git {
    fn as_user(folder: &Path) -> Self {
        Self { command: users_git(folder).into(), input: Vec::new() }
    }

    fn args(mut self, args: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    async fn bytes(mut self) -> Result<Vec<u8>> {
        self.command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let mut child = self.command.spawn().context("cannot run git; install it")?;
        let mut stdin = child.stdin.take().expect("it is piped");
        // If git stops reading early, its exit status says why.
        let feed = async move { drop(stdin.write_all(&self.input).await) };
        let output = tokio::join!(feed, child.wait_with_output()).1?;
        ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }

    async fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes().await?).trim_end_matches('\n').to_owned())
    }

    async fn lines(self) -> Result<Vec<String>> {
        Ok(self.text().await?.lines().map(String::from).collect())
    }
}

/// `text` in git's C-style quotes.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
