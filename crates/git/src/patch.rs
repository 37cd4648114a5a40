//! Patches that nobody has vouched for. No file is checked out, so nothing in them can run or be followed.

use anyhow::Result;
use reprobot_record::redact::find_new_secret;

use crate::Git;

impl Git {
    /// The tree that `patch` makes of `base`, or git's reason why it does not apply. `flags` go to `git apply`.
    pub async fn patched_tree(
        &self,
        base: &str,
        patch: &[u8],
        flags: &[&str],
    ) -> Result<Result<String, String>> {
        let folder = tempfile::tempdir()?;
        let git = self.clone().with("GIT_INDEX_FILE", folder.path().join("index"));
        git.run(&["read-tree", base]).await?;
        let apply = [&["apply", "--cached", "--whitespace=nowarn"], flags].concat();
        if let Err(error) = git.pipe(&apply, patch).await {
            return Ok(Err(error.to_string()));
        }
        // A partial clone lacks the files that nothing has read.
        git.run(&["write-tree", "--missing-ok"]).await.map(Ok)
    }

    /// The kind of the first secret that `tree` adds to `base`. One that any of the changed files
    /// held before has only moved.
    ///
    /// It goes by trees, since a patch can encode text as binary, and by whole files, since a key
    /// has many lines.
    pub async fn added_secret(&self, base: &str, tree: &str) -> Result<Option<&'static str>> {
        let diff =
            self.run(&["diff-tree", "-p", "--text", "--unified=100000000", base, tree]).await?;
        let side = |mark: char| {
            let lines = diff.lines().filter_map(|line| line.strip_prefix([mark, ' ']));
            lines.collect::<Vec<_>>().join("\n")
        };
        Ok(find_new_secret(&side('-'), &side('+')))
    }
}
