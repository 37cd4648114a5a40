//! The `git` program, with no hooks, no prompts and no stored credentials.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reprobot_record::redact::hold_secret;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

pub const BOT_NAME: &str = "reprobot";
const BOT_EMAIL: &str = "reprobot@reprobot.invalid";
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "credential.helper=",
    "gc.auto=0",
    "maintenance.auto=false",
    "push.gpgSign=false",
];

#[derive(Clone)]
pub struct Git {
    dir: PathBuf,
    env: Vec<(&'static str, String)>,
}

impl Git {
    pub fn at(dir: &Path) -> Self {
        Self { dir: dir.into(), env: Vec::new() }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    /// Sends `token` to `remote` alone. It goes by the environment, which other users cannot read.
    pub fn signed_in(self, remote: &str, token: &str) -> Self {
        let secret = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        hold_secret(&secret);
        self.with("GIT_CONFIG_COUNT", "1")
            .with("GIT_CONFIG_KEY_0", format!("http.{remote}.extraHeader"))
            .with("GIT_CONFIG_VALUE_0", format!("Authorization: Basic {secret}"))
    }

    /// What the command printed, without its last line end.
    pub async fn run(&self, args: &[&str]) -> anyhow::Result<String> {
        self.pipe(args, b"").await
    }

    /// Runs a command that talks to the server, whose faults may pass.
    pub async fn run_remote(&self, args: &[&str]) -> anyhow::Result<String> {
        for wait_ms in [300, 2_000] {
            match self.run(args).await {
                Err(_) => tokio::time::sleep(Duration::from_millis(wait_ms)).await,
                output => return output,
            }
        }
        self.run(args).await
    }

    pub async fn pipe(&self, args: &[&str], input: &[u8]) -> anyhow::Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, input).await?)
            .trim_end_matches('\n')
            .to_owned())
    }

    pub async fn bytes(&self, args: &[&str], input: &[u8]) -> anyhow::Result<Vec<u8>> {
        let mut command = Command::new("git");
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        let mut child = command
            .current_dir(&self.dir)
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_LFS_SKIP_SMUDGE", "1"), ("LC_ALL", "C")])
            .envs([("GIT_AUTHOR_NAME", BOT_NAME), ("GIT_AUTHOR_EMAIL", BOT_EMAIL)])
            .envs([("GIT_COMMITTER_NAME", BOT_NAME), ("GIT_COMMITTER_EMAIL", BOT_EMAIL)])
            .envs(self.env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .context("git does not start; install it")?;

        let mut stdin = child.stdin.take().expect("it is piped");
        // If git stops reading, its exit status says why.
        let feed = async move { stdin.write_all(input).await.ok() };
        let (_, output) = tokio::time::timeout(TIME_LIMIT, async {
            tokio::join!(feed, child.wait_with_output())
        })
        .await
        .with_context(|| format!("git {} did not end", args[0]))?;
        let output = output?;
        ensure!(
            output.status.success(),
            "git {}: {}",
            args[0],
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }
}
