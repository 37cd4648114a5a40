//! The `git` program on the host, with no hooks and no prompts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::AsyncWriteExt;

const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);
const NOT_INSTALLED: &str = "git does not start; install it";

/// Where and how to run git.
#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    inherits_env: bool,
    env: Vec<(&'static str, OsString)>,
    settings: Vec<&'static str>,
}

impl Git {
    /// With the user's own settings, which may be what lets it read their repository or reach its origin.
    pub fn at(folder: &Path) -> Self {
        let settings = vec![
            "core.hooksPath=/dev/null",
            "core.fsmonitor=false",
            "gc.auto=0",
            "maintenance.auto=false",
        ];
        Self { folder: folder.into(), inherits_env: true, env: Vec::new(), settings }
    }

    /// In a bare repository of our own, where none of the user's settings may change a result.
    pub(crate) fn isolated(folder: &Path) -> Self {
        let git = Self { inherits_env: false, ..Self::at(folder) };
        git.with("GIT_CONFIG_NOSYSTEM", "1").with("GIT_DIR", folder)
    }

    /// Sets an environment variable.
    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    /// Overrides a setting, given as `name=value`.
    pub fn setting(mut self, setting: &'static str) -> Self {
        self.settings.push(setting);
        self
    }

    /// What the command printed, without its last line end.
    pub async fn run(&self, args: &[&str]) -> Result<String> {
        self.pipe(args, b"").await
    }

    /// Runs a command that talks to a server, whose faults may pass.
    pub async fn run_remote(&self, args: &[&str]) -> Result<String> {
        for wait_ms in [300, 2_000] {
            match self.run(args).await {
                Err(_) => tokio::time::sleep(Duration::from_millis(wait_ms)).await,
                output => return output,
            }
        }
        self.run(args).await
    }

    pub async fn pipe(&self, args: &[&str], input: &[u8]) -> Result<String> {
        let output = self.bytes(args, input).await?;
        Ok(String::from_utf8_lossy(&output).trim_end_matches('\n').to_owned())
    }

    pub async fn bytes(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = tokio::process::Command::from(self.command(args));
        let mut child = command.kill_on_drop(true).spawn().context(NOT_INSTALLED)?;
        let mut stdin = child.stdin.take().expect("it is piped");
        // If git stops reading, its exit status says why.
        let feed = async move { stdin.write_all(input).await.ok() };
        let finished = async { tokio::join!(feed, child.wait_with_output()).1 };
        let output = tokio::time::timeout(TIME_LIMIT, finished).await;
        stdout(args, output.with_context(|| format!("git {} did not end", args[0]))??)
    }

    /// For a quick, local query from code that cannot await.
    pub fn blocking(&self, args: &[&str]) -> Result<Vec<u8>> {
        stdout(args, self.command(args).output().context(NOT_INSTALLED)?)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        if !self.inherits_env {
            git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        }
        // A hook or `git bisect run` leaves these set, and they would outrank the folder.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.current_dir(&self.folder)
            .args(self.settings.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_LFS_SKIP_SMUDGE", "1"), ("LC_ALL", "C")])
            .envs(self.env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        git
    }
}

fn stdout(args: &[&str], output: Output) -> Result<Vec<u8>> {
    ensure!(
        output.status.success(),
        "git {}: {}",
        args[0],
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
