//! Commits, tags and how they descend from one another.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use reprobot_record::commit::Commit;

use super::Repository;
use crate::Git;
use crate::path::quoted;

const LIST_TAGS: [&str; 3] = ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"];

impl Repository {
    pub async fn is_ancestor(&self, older: &Commit, newer: &Commit) -> bool {
        self.git().bytes(&["merge-base", "--is-ancestor", older, newer], b"").await.is_ok()
    }

    /// The tags that `commit` descends from, as the lines of a `packed-refs` file.
    pub async fn tags(&self, commit: &Commit) -> Result<Vec<String>> {
        let list = [&LIST_TAGS[..], &["--merged", commit]].concat();
        Ok(Git::at(&self.root).run(&list).await?.lines().map(String::from).collect())
    }

    /// The commit of the release `name`, if `base` descends from it.
    pub async fn release(&self, name: &str, base: &Commit) -> Result<Option<Commit>> {
        self.deepen().await;
        let tags = [Git::at(&self.root).run(&LIST_TAGS).await?, self.git().run(&LIST_TAGS).await?]
            .join("\n");
        // Such as 1.2, v1.2, cart-1.2 and cart@1.2.
        let names = ["refs/tags/", "refs/tags/v", "-", "-v", "/v", "@"]
            .map(|before| format!("{before}{name}"));
        let tag = names.iter().find_map(|name| tags.lines().find(|tag| tag.ends_with(name)));
        let Some((id, _)) = tag.and_then(|tag| tag.split_once(' ')) else {
            return Ok(None);
        };
        let commit =
            self.git().run(&["rev-parse", &format!("{id}^{{commit}}")]).await?.try_into()?;
        Ok((commit != *base && self.is_ancestor(&commit, base).await).then_some(commit))
    }

    /// The oldest tag that has `commit`.
    pub async fn first_release_with(&self, commit: &Commit) -> Result<Option<String>> {
        let oldest = [
            "for-each-ref",
            "--count=1",
            "--sort=version:refname",
            "--sort=creatordate",
            "--format=%(refname:lstrip=2)",
            "--contains",
            commit,
            "refs/tags",
        ];
        let own = Git::at(&self.root).run(&oldest).await.ok().filter(|tag| !tag.is_empty());
        // The tags of a shallow clone's deeper history are only in the private folder.
        let fetched = Some(self.git().run(&oldest).await?).filter(|tag| !tag.is_empty());
        Ok(fetched.or(own))
    }

    /// The commits whose parents are missing, if this is a shallow clone.
    pub fn shallow_boundary(&self) -> String {
        std::fs::read_to_string(self.private.path().join("shallow")).unwrap_or_default()
    }

    /// Fetches the rest of a shallow clone's history, if its origin can be reached.
    pub async fn deepen(&self) {
        if !self.shallow_boundary().is_empty() {
            let everything = ["+refs/heads/*:refs/origin/*", "+refs/tags/*:refs/tags/*"];
            let _ = self.fetch("--unshallow", &everything).await;
        }
    }

    /// Fetches the files of `commit`, if this is a partial clone that lacks some.
    pub async fn ensure_files(&self, commit: &Commit) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        let remedy = "this partial clone lacks files that reprobot needs; use a full clone, or one with --filter=blob:none and a reachable origin";
        // Packing the history needs every tree, which `--filter=tree:0` leaves out.
        let trees =
            ["rev-list", "--objects", "--quiet", "--filter=blob:none", "--missing=print", commit];
        ensure!(self.git().run(&trees).await?.is_empty(), remedy);
        let tree = self.git().run(&["rev-parse", &format!("{commit}^{{tree}}")]).await?;
        if !self
            .git()
            .run(&["rev-list", "--objects", "--quiet", "--missing=print", &tree])
            .await?
            .is_empty()
        {
            self.fetch("--refetch", &[&tree]).await.context(remedy)?;
        }
        Ok(())
    }

    fn is_partial(&self) -> bool {
        let packs =
            std::fs::read_dir(self.git_folder.join("objects/pack")).into_iter().flatten().flatten();
        packs
            .into_iter()
            .any(|file| file.path().extension().is_some_and(|ending| ending == "promisor"))
    }

    async fn fetch(&self, mode: &str, wanted: &[&str]) -> Result<()> {
        self.fetch_from(None, mode, wanted).await
    }

    /// From `remote` or else the user's origin, with their credentials, into the private folder.
    pub(super) async fn fetch_from(
        &self,
        remote: Option<&str>,
        mode: &str,
        wanted: &[&str],
    ) -> Result<()> {
        let origin = match remote {
            Some(address) => address.to_owned(),
            None => Git::at(&self.root).run(&["remote", "get-url", "origin"]).await?,
        };
        let git = Git::at(&self.root).with("GIT_DIR", self.private.path());
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-auto-maintenance", mode, "--", &origin];
        git.run(&[&fetch, wanted].concat()).await.map(drop)
    }

    /// Adds to the object folder `into` all that `tips` reach and `known` does not, and nothing later.
    pub async fn pack_history(
        &self,
        tips: &[&str],
        known: Option<&Commit>,
        into: &Path,
    ) -> Result<()> {
        std::fs::create_dir_all(into.join("pack"))?;
        let borrowed = quoted(&self.private.path().join("objects").to_string_lossy());
        let git = self
            .git()
            .with("GIT_OBJECT_DIRECTORY", into)
            .with("GIT_ALTERNATE_OBJECT_DIRECTORIES", borrowed);
        let revisions = tips
            .iter()
            .map(|tip| format!("{tip}\n"))
            .chain(known.map(|known| format!("^{known}\n")));
        let name = into.join("pack/pack");
        pack_objects(git, &name.to_string_lossy(), &revisions.collect::<String>()).await.map(drop)
    }

    /// A pack of `commit` and its files, or nothing if the history packed for `known` has them all.
    pub async fn pack_beyond_history(&self, commit: &Commit, known: &Commit) -> Result<Vec<u8>> {
        if self.own_file("shallow").is_empty() && !self.is_partial() {
            return Ok(Vec::new());
        }
        let revisions = format!("--shallow {commit}\n{commit}\n^{known}^{{tree}}\n");
        pack_objects(self.git(), "--stdout", &revisions).await
    }

    /// `commit`, its first parent, and so on to the first commit.
    pub async fn first_parents(&self, commit: &Commit) -> Result<Vec<Commit>> {
        self.rev_list(&["--first-parent", commit]).await
    }

    /// The commits that `newer` reaches and none of `older` does, the best halving point first.
    pub async fn suspects(&self, newer: &Commit, older: &[Commit]) -> Result<Vec<Commit>> {
        let mut query = vec!["--bisect-all", newer, "--not"];
        query.extend(older.iter().map(|commit| &**commit));
        self.rev_list(&query).await
    }

    pub async fn first_parent(&self, commit: &Commit) -> Option<Commit> {
        self.rev_list(&["--max-count=1", &format!("{commit}^")]).await.ok()?.pop()
    }

    async fn rev_list(&self, query: &[&str]) -> Result<Vec<Commit>> {
        let listed = self.git().run(&[&["rev-list"], query].concat()).await?;
        let ids = listed.lines().filter_map(|line| line.split(' ').next());
        Ok(ids.map(|id| id.to_owned().try_into()).collect::<Result<_, _>>()?)
    }

    pub async fn subject(&self, commit: &Commit) -> Result<String> {
        self.git().run(&["log", "--max-count=1", "--format=%s", commit]).await
    }

    /// One line of a file, counted from 1.
    pub async fn line(&self, commit: &Commit, path: &str, number: u32) -> Option<String> {
        let file = self.git().bytes(&["cat-file", "blob", &format!("{commit}:{path}")], b"").await;
        let index = number.checked_sub(1)? as usize;
        String::from_utf8_lossy(&file.ok()?).lines().nth(index).map(String::from)
    }

    /// The subject, the rest of the message, and the diff against the first parent.
    pub async fn show(&self, commit: &Commit) -> Result<String> {
        self.git()
            .run(&["show", "--first-parent", "--stat", "--patch", "--format=%s%n%n%b", commit])
            .await
    }
}

/// Reuses the deltas that exist and seeks no more. A partial clone lacks old files, which is fine.
async fn pack_objects(git: Git, destination: &str, revisions: &str) -> Result<Vec<u8>> {
    let pack = [
        "pack-objects",
        "--quiet",
        "--revs",
        "--window=0",
        "--compression=1",
        "--delta-base-offset",
        "--missing=allow-any",
        destination,
    ];
    git.bytes(&pack, revisions.as_bytes()).await
}
