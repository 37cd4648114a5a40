//! Commits, tags and how they descend from one another.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Git, Repository, quoted};

const LIST_TAGS: [&str; 3] = ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"];

impl Repository {
    pub async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.git().args(["merge-base", "--is-ancestor", older, newer]).bytes().await.is_ok()
    }

    /// The tags that `commit` descends from, as the lines of a `packed-refs` file.
    pub(crate) async fn tags(&self, commit: &str) -> Result<Vec<String>> {
        Git::as_user(&self.root).args(LIST_TAGS).args(["--merged", commit]).lines().await
    }

    /// The commit of the release `name`, if `base` descends from it.
    pub(crate) async fn release(&self, name: &str, base: &str) -> Result<Option<String>> {
        self.deepen().await;
        let mut tags = Git::as_user(&self.root).args(LIST_TAGS).lines().await?;
        tags.extend(self.git().args(LIST_TAGS).lines().await?);
        let names = [format!(" refs/tags/{name}"), format!(" refs/tags/v{name}")];
        let Some(id) =
            names.iter().find_map(|name| tags.iter().find_map(|tag| tag.strip_suffix(name)))
        else {
            return Ok(None);
        };
        let commit = self.git().args(["rev-parse", &format!("{id}^{{commit}}")]).text().await?;
        Ok((commit != base && self.is_ancestor(&commit, base).await).then_some(commit))
    }

    /// The commits whose parents are missing, if this is a shallow clone.
    pub(crate) fn shallow_boundary(&self) -> String {
        std::fs::read_to_string(self.private.path().join("shallow")).unwrap_or_default()
    }

    /// Fetches the rest of a shallow clone's history, if its origin can be reached.
    pub(crate) async fn deepen(&self) {
        if !self.shallow_boundary().is_empty() {
            let everything = ["+refs/heads/*:refs/origin/*", "+refs/tags/*:refs/tags/*"];
            let _ = self.fetch("--unshallow", &everything).await;
        }
    }

    /// Fetches the files of `commit`, if this is a partial clone that lacks some.
    pub async fn ensure_files(&self, commit: &str) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        let remedy = "this partial clone lacks files that reprobot needs; use a full clone, or one with --filter=blob:none and a reachable origin";
        // Packing the history needs every tree, which `--filter=tree:0` leaves out.
        let trees = self.git().args([
            "rev-list",
            "--objects",
            "--quiet",
            "--filter=blob:none",
            "--missing=print",
            commit,
        ]);
        ensure!(trees.text().await?.is_empty(), remedy);
        let tree = self.git().args(["rev-parse", &format!("{commit}^{{tree}}")]).text().await?;
        if !self
            .git()
            .args(["rev-list", "--objects", "--quiet", "--missing=print", &tree])
            .text()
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

    /// From the user's origin, with their credentials, into the private folder.
    async fn fetch(&self, mode: &str, wanted: &[&str]) -> Result<()> {
        let origin = Git::as_user(&self.root).args(["remote", "get-url", "origin"]).text().await?;
        let git = Git::as_user(&self.root).env("GIT_DIR", self.private.path());
        let fetch = git.args([
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-auto-maintenance",
            mode,
            "--",
            &origin,
        ]);
        fetch.args(wanted).bytes().await.map(drop)
    }

    /// Adds to the object folder `into` all that `tips` reach and `known` does not, and nothing later.
    pub(crate) async fn pack_history(
        &self,
        tips: &[&str],
        known: Option<&str>,
        into: &Path,
    ) -> Result<()> {
        std::fs::create_dir_all(into.join("pack"))?;
        let borrowed = quoted(&self.private.path().join("objects").to_string_lossy());
        let git = self
            .git()
            .env("GIT_OBJECT_DIRECTORY", into)
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", borrowed);
        let revisions = tips
            .iter()
            .map(|tip| format!("{tip}\n"))
            .chain(known.map(|known| format!("^{known}\n")));
        pack_objects(git)
            .args([into.join("pack/pack")])
            .input(revisions.collect::<String>())
            .bytes()
            .await
            .map(drop)
    }

    /// A pack of `commit` and its files, or nothing if the history packed for `known` has them all.
    pub(crate) async fn pack_beyond_history(&self, commit: &str, known: &str) -> Result<Vec<u8>> {
        if self.own_file("shallow").is_empty() && !self.is_partial() {
            return Ok(Vec::new());
        }
        let revisions = format!("--shallow {commit}\n{commit}\n^{known}^{{tree}}\n");
        pack_objects(self.git()).args(["--stdout"]).input(revisions).bytes().await
    }

    /// `commit`, its first parent, and so on to the first commit.
    pub(crate) async fn first_parents(&self, commit: &str) -> Result<Vec<String>> {
        self.git().args(["rev-list", "--first-parent", commit]).lines().await
    }

    /// The commits that `newer` reaches and none of `older` does, the best halving point first.
    pub(crate) async fn suspects(&self, newer: &str, older: &[String]) -> Result<Vec<String>> {
        let ranked = self
            .git()
            .args(["rev-list", "--bisect-all", newer, "--not"])
            .args(older)
            .lines()
            .await?;
        Ok(ranked.iter().filter_map(|line| line.split(' ').next()).map(String::from).collect())
    }

    pub async fn first_parent(&self, commit: &str) -> Option<String> {
        self.git()
            .args(["rev-parse", "--verify", "--quiet", &format!("{commit}^")])
            .text()
            .await
            .ok()
    }

    /// The subject, the rest of the message, and the diff against the first parent.
    pub(crate) async fn show(&self, commit: &str) -> Result<String> {
        self.git()
            .args(["show", "--first-parent", "--stat", "--patch", "--format=%s%n%n%b", commit])
            .text()
            .await
    }
}

/// Reuses the deltas that exist and seeks no more. A partial clone lacks old files, which is fine.
fn pack_objects(git: Git) -> Git {
    git.args([
        "pack-objects",
        "--quiet",
        "--revs",
        "--window=0",
        "--compression=1",
        "--delta-base-offset",
        "--missing=allow-any",
    ])
}
