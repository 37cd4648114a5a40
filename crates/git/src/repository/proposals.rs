//! Where someone's change comes from: the working tree, a branch, a patch or a pull request.

use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use reprobot_record::commit::Commit;

use super::Repository;
use crate::{Changes, Git};

const MAX_CHANGE_FILES: usize = 2_000;
pub const MAX_CHANGE_BYTES: u64 = 32 << 20;

const DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];

impl Repository {
    /// The working tree as a tree of the private folder. New files are in it, but for those that
    /// git ignores or that match `litter`.
    pub async fn working_tree(&self, litter: &[&str]) -> Result<String> {
        let index = self.private.path().join("working-index");
        let git = Git::at(&self.root);
        let own = git.run(&["rev-parse", "--path-format=absolute", "--git-path", "index"]).await?;
        // Git rereads the files that are as new as the index, so the copy must be no newer.
        let modified = fs::metadata(&own)?.modified()?;
        fs::copy(&own, &index)?;
        fs::File::open(&index)?.set_modified(modified)?;
        let git = git
            .with("GIT_INDEX_FILE", index)
            .with("GIT_OBJECT_DIRECTORY", self.private.path().join("objects"))
            .setting("core.splitIndex=false");

        let excludes: Vec<_> =
            litter.iter().map(|pattern| format!("--exclude={pattern}")).collect();
        let mut list = vec!["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        list.extend(excludes.iter().map(String::as_str));
        let listed = git.bytes(&list, b"").await?;
        // A folder in this list is a repository of its own.
        let paths = listed.split_inclusive(|byte| *byte == 0).filter(|it| !it.ends_with(b"/\0"));
        let paths: Vec<_> = paths.collect();
        let size = |path: &&[u8]| {
            let path = self.root.join(&*String::from_utf8_lossy(&path[..path.len() - 1]));
            path.symlink_metadata().map_or(0, |file| file.len())
        };
        ensure_within_limits(paths.len(), paths.iter().map(size).sum())?;
        let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        git.pipe(&update, &paths.concat()).await?;
        git.run(&["write-tree", "--missing-ok"]).await
    }

    /// The tree that `patch` makes of `base`.
    pub async fn patched(&self, base: &Commit, patch: &[u8]) -> Result<String> {
        self.git().patched_tree(base, patch, &[]).await?.map_err(|why| {
            let why = why.rsplit("error: ").next().unwrap_or_default();
            anyhow!(
                "the patch does not apply to {}; name its commit with --base ({why})",
                base.short()
            )
        })
    }

    /// Like [`Self::changes_between`], for a change of any size: one past the limits is refused unread.
    pub async fn proposed_changes(&self, base: &Commit, tree: &str) -> Result<Changes> {
        let blobs = self.differences(base, tree).await?;
        let ids: String = blobs.values().flatten().map(|blob| format!("{}\n", blob.id)).collect();
        let sizes =
            self.git().pipe(&["cat-file", "--batch-check=%(objectsize)"], ids.as_bytes()).await?;
        ensure_within_limits(blobs.len(), sizes.lines().flat_map(str::parse::<u64>).sum())?;
        self.read(blobs).await
    }

    /// The tips of the default branch, here and at the origin. If none can be told, `HEAD`.
    pub async fn default_branch(&self) -> Result<Vec<Commit>> {
        let git = Git::at(&self.root);
        let named = git.run(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]).await.ok();
        let named = named.as_deref().and_then(|name| name.strip_prefix("origin/"));
        let current = git.run(&["branch", "--show-current"]).await?;
        for name in named.into_iter().chain(DEFAULT_BRANCHES) {
            let remote = self.resolve(&format!("refs/remotes/origin/{name}")).await.ok();
            let local = self.resolve(&format!("refs/heads/{name}")).await.ok();
            // On the default branch itself, the change is what has not been pushed.
            let local = local.filter(|_| remote.is_none() || current != name);
            if remote.is_some() || local.is_some() {
                return Ok(remote.into_iter().chain(local).collect());
            }
        }
        Ok(vec![self.resolve("HEAD").await?])
    }

    /// The newest commit that `head` shares with any of `others`.
    pub async fn fork_point(&self, head: &Commit, others: &[Commit]) -> Result<Commit> {
        let mut query = vec!["merge-base", head];
        query.extend(others.iter().map(|commit| &**commit));
        let mut found = self.git().run(&query).await;
        if found.is_err() {
            self.deepen().await;
            found = self.git().run(&query).await;
        }
        let shown = head.short();
        let unrelated =
            |_| anyhow!("{shown} and its base have unrelated histories; name another with --base");
        Ok(found.map_err(unrelated)?.try_into()?)
    }

    /// Fetches a pull request from `remote`, or else the origin. Gives its head, and the tip of the branch that it is for.
    pub async fn pull_request(
        &self,
        remote: Option<&str>,
        number: u64,
    ) -> Result<(Commit, Commit)> {
        let fetch = |name: String, local: &'static str| async move {
            self.fetch_from(remote, "--force", &[&format!("{name}:{local}")]).await?;
            anyhow::Ok(Commit::try_from(self.git().run(&["rev-parse", local]).await?)?)
        };
        let head = fetch(format!("refs/pull/{number}/head"), "refs/pull/head").await;
        let head = head.with_context(|| format!("cannot fetch pull request {number}"))?;
        // GitHub keeps a trial merge only while a pull request is open and has no conflict.
        let target = match fetch(format!("refs/pull/{number}/merge"), "refs/pull/merge").await {
            Ok(merge) => self.first_parent(&merge).await.context("its merge has no parent")?,
            Err(_) => fetch("HEAD".into(), "refs/pull/base").await?,
        };
        Ok((head, target))
    }

    pub async fn is_tracked(&self, path: &str) -> bool {
        Git::at(&self.root).run(&["ls-files", "--error-unmatch", "--", path]).await.is_ok()
    }
}

fn ensure_within_limits(files: usize, bytes: u64) -> Result<()> {
    ensure!(
        files <= MAX_CHANGE_FILES && bytes <= MAX_CHANGE_BYTES,
        "the change is too large: it has {files} files and {} MiB, and the limit is \
         {MAX_CHANGE_FILES} files and {} MiB; check --base, and have git ignore what is generated",
        bytes.div_ceil(1 << 20),
        MAX_CHANGE_BYTES >> 20,
    );
    Ok(())
}
