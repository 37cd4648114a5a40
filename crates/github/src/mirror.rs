//! A clean, bare clone, which is all that the bot ever commits in or pushes from.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use reprobot_git::Git;
use tempfile::TempDir;

use crate::git::{self, BOT_NAME};
use crate::parcel::Untrusted;

/// The default branch, as fetched.
pub const TRUNK: &str = "refs/trunk";
const BOT_BRANCHES: &str = "refs/heads/bot/*";

pub struct Mirror {
    pub git: Git,
    _dir: TempDir,
}

impl Mirror {
    /// Fetches nothing yet.
    pub async fn new(remote: &str, token: &str) -> Result<Self> {
        let dir = TempDir::new()?;
        let git = git::signed_in(dir.path(), remote, token);
        git.run(&["init", "--quiet", "--bare", "--template="]).await?;
        let git = git.with("GIT_DIR", ".");
        git.run(&["remote", "add", "origin", remote]).await?;
        Ok(Self { git, _dir: dir })
    }

    /// Fetches the last commit of the default branch. Files come when they are read.
    pub async fn fetch_tip(&self, default_branch: &str) -> Result<()> {
        self.fetch(default_branch, "--depth=1").await
    }

    /// Fetches the history of the default branch and of the bot's branches.
    pub async fn fetch_history(&self, default_branch: &str) -> Result<()> {
        self.fetch(default_branch, &format!("+{BOT_BRANCHES}:{BOT_BRANCHES}")).await
    }

    async fn fetch(&self, default_branch: &str, more: &str) -> Result<()> {
        let trunk = format!("+refs/heads/{default_branch}:{TRUNK}");
        let fetch = ["fetch", "--quiet", "--no-tags", "--filter=blob:none", "origin", &trunk, more];
        self.git.run_remote(&fetch).await.map(drop)
    }

    /// The commit of each `bot/` branch on the server now.
    pub async fn branches(&self) -> Result<BTreeMap<String, String>> {
        let listed = self.git.run_remote(&["ls-remote", "--heads", "origin", BOT_BRANCHES]).await?;
        let branches = listed.lines().filter_map(|line| line.split_once("\trefs/heads/"));
        Ok(branches.map(|(commit, name)| (name.into(), commit.into())).collect())
    }

    pub async fn file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        if self.git.run(&["ls-tree", commit, "--", path]).await?.is_empty() {
            return Ok(None);
        }
        self.git.bytes(&["cat-file", "blob", &format!("{commit}:{path}")], b"").await.map(Some)
    }

    /// Whether the history that was fetched holds `commit`. Asking git for it would fetch it.
    pub async fn has(&self, commit: &str) -> Result<bool> {
        Ok(self.git.run(&["rev-list", "--all"]).await?.lines().any(|known| known == commit))
    }

    pub async fn tree_of(&self, commit: &str) -> Result<String> {
        self.git.run(&["rev-parse", &format!("{commit}^{{tree}}")]).await
    }

    /// The tree that a bundle's patch makes of `base`.
    pub async fn patched(&self, base: &str, name: &str, patch: &[u8]) -> Result<String> {
        if patch.is_empty() {
            return self.tree_of(base).await;
        }
        let tree = self.git.patched_tree(base, patch, &[]).await?;
        Ok(tree.map_err(|why| Untrusted(format!("{name} does not apply: {why}")))?)
    }

    /// Whether a person wrote, amended or rebased a commit that only `tip` holds.
    pub async fn holds_a_persons_commit(&self, tip: &str) -> Result<bool> {
        let log = ["log", "--no-mailmap", "--format=%cn%x00%an", tip, "--not", TRUNK, "--"];
        let is_a_bot = |name: &str| name == BOT_NAME || name.ends_with("[bot]");
        // A project may have the bot commit under a person's name as the author.
        let is_a_persons = |(committer, author)| {
            committer != BOT_NAME && !(is_a_bot(committer) && is_a_bot(author))
        };
        Ok(self
            .git
            .run(&log)
            .await?
            .lines()
            .filter_map(|line| line.split_once('\0'))
            .any(is_a_persons))
    }

    pub async fn committed_at(&self, commit: &str) -> Result<Timestamp> {
        let seconds = self.git.run(&["log", "-1", "--format=%ct", commit, "--"]).await?;
        Ok(Timestamp::from_second(seconds.parse()?)?)
    }

    /// Moves `branch` to a commit, or deletes it, unless it has moved since it was seen at `from`.
    pub async fn push(&self, branch: &str, from: Option<&str>, to: Option<&str>) -> Result<()> {
        let lease = format!("--force-with-lease=refs/heads/{branch}:{}", from.unwrap_or_default());
        let update = format!("{}:refs/heads/{branch}", to.unwrap_or_default());
        self.git.run_remote(&["push", "--quiet", &lease, "origin", &update]).await.map(drop)
    }
}
