//! Runs a reproduction at another commit than the one it was written for.

use anyhow::Result;
use reprobot_rules::layout::is_manifest;
use reprobot_rules::proof::search::Sighting;
use reprobot_sandbox::{Command, Network};

use crate::bench::{Bench, Site};
use crate::desk::Desk;
use crate::prover::{graft_tests, ruling};
use crate::recipe::Recipe;
use crate::repository::Changes;

/// A reproduction's files, as a patch on the commit where it was proven.
#[derive(Clone, Copy)]
pub(crate) struct Portable<'a> {
    pub recipe: &'a Recipe,
    pub patch: &'a [u8],
    pub origin: &'a str,
}

impl Site {
    /// The reproduction's files for `commit`, or `None` if they cannot be carried there.
    pub(crate) async fn carry(
        &self,
        reproduction: Portable<'_>,
        commit: &str,
    ) -> Result<Option<Changes>> {
        let Portable { patch, origin, .. } = reproduction;
        if let Some(files) = self.repository.apply(commit, patch).await? {
            return Ok(Some(files));
        }
        if self.repository.has_applied(commit, patch).await? {
            return Ok(Some(Changes::new()));
        }
        // The tests around it have changed, so take whole files, but never the origin's product code.
        let Ok(Some(mut files)) = self.repository.apply(origin, patch).await else {
            return Ok(None);
        };
        let listing = self.repository.list(commit).await?;
        let product =
            files.keys().filter(|path| listing.contains_key(*path) && self.project.is_source(path));
        for (path, own) in self
            .repository
            .read(product.map(|path| (path.clone(), listing.get(path).cloned())).collect())
            .await?
        {
            let grafted = graft_tests(&path, &own, &files[&path]);
            files.entry(path).and_modify(|file| *file = grafted.or(file.take()));
        }
        Ok(Some(files))
    }
}

impl Bench {
    /// Runs the reproduction once at `commit`, in a throwaway view that starts from this bench's build.
    pub(crate) async fn look_at(
        &self,
        commit: &str,
        reproduction: Portable<'_>,
    ) -> Result<Sighting> {
        let Some(files) = self.site.carry(reproduction, commit).await? else {
            return Ok(Sighting::Unknown);
        };
        let Some(mut desk) = self.desk_at(commit).await? else { return Ok(Sighting::Unknown) };
        let run = async {
            desk.apply(&files).await?;
            reproduction.recipe.set_stage(&mut desk).await?;
            reproduction.recipe.run(&mut desk).await
        };
        Ok(ruling(run.await)?
            .map_or(Sighting::Unknown, |output| reproduction.recipe.sighting(&output)))
    }

    /// `None` if `commit` cannot be checked out, set up or built.
    async fn desk_at(&self, commit: &str) -> Result<Option<Desk>> {
        let repository = &self.site.repository;
        let is_in_history = repository.own_file("shallow").is_empty();
        let pack = if is_in_history {
            Vec::new()
        } else {
            repository.pack_snapshot(commit, &self.commit).await?
        };
        let needs_setup = repository
            .differences(&self.commit, commit)
            .await?
            .keys()
            .any(|path| is_manifest(path));

        // Only the repository's own commit is in the tree while the network is open.
        let workspace = self.workspace().await?;
        let mut desk = Desk::open(&self.site, &workspace, Network::Host).await?;
        let moved = desk
            .sandbox
            .run(Command::new(include_str!("scripts/move.sh")).arg(commit).input(pack))
            .await?;
        if !moved.succeeded() || (needs_setup && desk.set_up().await?.is_some()) {
            return Ok(None);
        }
        desk.close().await;

        let mut desk = Desk::open(&self.site, &workspace, self.site.closed_network()).await?;
        // If the base does not build either, that may be the very bug.
        let is_unbuildable = desk.build().await?.is_some() && self.build_failure.is_none();
        Ok((!is_unbuildable).then_some(desk))
    }
}
