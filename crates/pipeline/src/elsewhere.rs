//! Runs a reproduction at another commit than the one it was written for.

use anyhow::Result;
use reprobot_sandbox::{Command, Network};

use crate::bench::{Bench, Site};
use crate::desk::Desk;
use crate::proof::search::Sighting;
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
        let (Portable { patch, origin, .. }, repository) = (reproduction, &self.repository);
        // First, since a test that was merged with its fix can often be added a second time.
        if commit != origin && repository.has_applied(commit, patch).await? {
            return Ok(Some(Changes::new()));
        }
        if let Some(files) = repository.apply(commit, patch).await? {
            return Ok(Some(files));
        }

        // The tests around it have changed, so take whole files, but never the origin's product code.
        let Ok(Some(mut files)) = repository.apply(origin, patch).await else { return Ok(None) };
        let (then, now) = (repository.list(origin).await?, repository.list(commit).await?);
        let product =
            files.keys().filter(|path| then.contains_key(*path) && self.project.is_source(path));
        let blobs = product.map(|path| (path.clone(), now.get(path).cloned())).collect();
        for (path, own) in repository.read(blobs).await? {
            let Some(grafted) = own.as_ref().and(graft_tests(&path, &own, &files[&path])) else {
                return Ok(None);
            };
            files.insert(path, Some(grafted));
        }
        Ok(Some(files))
    }
}

impl Bench {
    /// Runs the reproduction once at `commit`, in a throwaway view of this bench.
    pub(crate) async fn look_at(
        &self,
        commit: &str,
        reproduction: Portable<'_>,
    ) -> Result<Sighting> {
        self.site.repository.ensure_files(commit).await?;
        let Some(files) = self.site.carry(reproduction, commit).await? else {
            return Ok(Sighting::Unknown);
        };
        let Some(mut desk) = self.desk_at(commit).await? else { return Ok(Sighting::Unknown) };
        let run = async {
            desk.apply(&files).await?;
            reproduction.recipe.set_stage(&mut desk).await?;
            reproduction.recipe.run(&mut desk).await
        };
        let output = ruling(run.await)?;
        Ok(output.map_or(Sighting::Unknown, |output| reproduction.recipe.sighting(&output)))
    }

    /// `None` if `commit` cannot be checked out, set up or built.
    ///
    /// Only dependencies are kept from the base. What it generated or built would carry its bug
    /// along, and the wrong commit would be blamed.
    async fn desk_at(&self, commit: &str) -> Result<Option<Desk>> {
        let pack = self.site.repository.pack_beyond_history(commit, &self.commit).await?;
        // Only the repository's own commit is in the tree while the network is open.
        let workspace = self.workspace().await?;
        let mut desk = Desk::open(&self.site, &workspace, Network::Host).await?;
        let script = Command::new(include_str!("scripts/move.sh")).arg(commit).input(pack);
        if !desk.sandbox.run(script).await?.succeeded() {
            return Ok(None);
        }
        if desk.set_up().await?.is_some() {
            // It may be a set-up that cannot run twice.
            desk.sandbox
                .run(Command::new("chmod -R u+w ~; find ~ -mindepth 1 -delete; git clean -ffdxq"))
                .await?;
            if desk.set_up().await?.is_some() {
                return Ok(None);
            }
        }
        desk.close().await;

        let mut desk = Desk::open(&self.site, &workspace, self.site.closed_network()).await?;
        // If the base does not build either, that may be the very bug.
        let is_unbuildable = desk.build().await?.is_some() && self.build_failure.is_none();
        Ok((!is_unbuildable).then_some(desk))
    }
}
