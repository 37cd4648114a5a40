//! How a fix branch stands to the default branch, and what it changes.

use anyhow::{Context, Result};
use reprobot_ecosystems::project::Project;
use reprobot_record::paths::is_scratch;

use crate::bot::Bot;
use crate::issue::{Base, Branch, fix_branch};
use crate::mirror::{Mirror, TRUNK};

impl Bot {
    pub(crate) async fn branch(&self, issue: u64) -> Result<Option<Branch>> {
        let mirror = self.mirror().await?;
        let Some(tip) = mirror.branches().await?.remove(&fix_branch(issue)) else {
            return Ok(None);
        };
        mirror.fetch_history(&self.http.default_branch().await?).await?;
        let base = match mirror.is_ancestor(TRUNK, &tip).await? {
            true => Base::Current,
            false => mirror.merged(&tip, TRUNK).await?.map_or(Base::Conflicts, |_| Base::Moved),
        };
        Ok(Some(Branch { tip, base }))
    }
}

/// Whether a fix may touch `path`. A person's commit may touch any.
pub fn is_open_to_fixes(project: &Project, path: &str) -> bool {
    !project.is_protected(path) && !is_scratch(path)
}

impl Mirror {
    /// The tree that merges `tip` and `base`. `None` if they conflict.
    pub async fn merged(&self, tip: &str, base: &str) -> Result<Option<String>> {
        let patch = self.diff(&self.fork(tip, base).await?, tip, |_| true).await?;
        self.three_way(base, &patch).await
    }

    /// All that `tip` changes and a fix may change: against the default branch, unless they conflict.
    pub async fn change(&self, tip: &str, project: &Project) -> Result<Vec<u8>> {
        let is_wanted = |path: &str| is_open_to_fixes(project, path);
        match self.merged(tip, TRUNK).await? {
            Some(tree) => self.diff(TRUNK, &tree, is_wanted).await,
            None => self.diff(&self.fork(tip, TRUNK).await?, tip, is_wanted).await,
        }
    }

    /// `tree`, with the changes of `tip` that [`Self::change`] leaves out.
    pub async fn with_the_rest(&self, tree: &str, tip: &str, project: &Project) -> Result<String> {
        let fork = self.fork(tip, TRUNK).await?;
        let rest = self.diff(&fork, tip, |path| !is_open_to_fixes(project, path)).await?;
        let tree = self.three_way(tree, &rest).await?;
        tree.context(
            "the branch conflicts with the default branch in a file that a fix may not touch",
        )
    }

    pub async fn fork(&self, one: &str, other: &str) -> Result<String> {
        self.git.run(&["merge-base", one, other]).await
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.git.run(&["rev-list", "-1", older, "--not", newer, "--"]).await?.is_empty())
    }

    pub async fn changed_paths(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let paths = self.git.run(&["diff-tree", "-r", "-z", "--name-only", from, to]).await?;
        Ok(paths.split_terminator('\0').map(String::from).collect())
    }

    async fn diff(
        &self,
        from: &str,
        to: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<u8>> {
        let paths = self.changed_paths(from, to).await?;
        let paths: Vec<&str> =
            paths.iter().map(String::as_str).filter(|it| is_wanted(it)).collect();
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let diff = ["diff-tree", "-p", "--binary", "--full-index", from, to, "--"];
        let git = self.git.clone().with("GIT_LITERAL_PATHSPECS", "1");
        git.bytes(&[&diff[..], &paths].concat(), b"").await
    }

    async fn three_way(&self, base: &str, patch: &[u8]) -> Result<Option<String>> {
        if patch.is_empty() {
            return self.tree_of(base).await.map(Some);
        }
        Ok(self.git.patched_tree(base, patch, &["--3way"]).await?.ok())
    }
}
