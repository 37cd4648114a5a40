//! Runs a reproduction at another commit than the one it was written for.

use reprobot_git::Changes;
use reprobot_record::commit::Commit;

use crate::Prover;
use crate::experiment::Experiment;
use crate::rules::search::Sighting;
use crate::{graft_tests, ruling};

/// A reproduction's files, as a patch on the commit where it was proven.
#[derive(Clone, Copy)]
pub struct Portable<'a> {
    pub experiment: &'a Experiment,
    pub patch: &'a [u8],
    pub origin: &'a Commit,
}

impl Prover {
    /// The reproduction's files for `commit`, or `None` if they cannot be carried there.
    pub(crate) async fn carry(
        &self,
        reproduction: Portable<'_>,
        commit: &Commit,
    ) -> anyhow::Result<Option<Changes>> {
        let (Portable { patch, origin, .. }, repository) =
            (reproduction, &self.checkout.codebase.repository);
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
            files.keys().filter(|path| then.contains_key(*path) && self.project().is_source(path));
        let blobs = product.map(|path| (path.clone(), now.get(path).cloned())).collect();
        for (path, own) in repository.read(blobs).await? {
            let Some(grafted) = own.as_ref().and(graft_tests(&path, &own, &files[&path])) else {
                return Ok(None);
            };
            files.insert(path, Some(grafted));
        }
        Ok(Some(files))
    }

    /// Runs the reproduction once at `commit`, in a throwaway view of this checkout.
    pub(crate) async fn look_at(
        &self,
        commit: &Commit,
        reproduction: Portable<'_>,
    ) -> anyhow::Result<Sighting> {
        self.checkout.codebase.repository.ensure_files(commit).await?;
        let Some(files) = self.carry(reproduction, commit).await? else {
            return Ok(Sighting::Unknown);
        };
        let Some(mut shell) = self.checkout.shell_at(commit).await? else {
            return Ok(Sighting::Unknown);
        };
        let run = async {
            shell.apply(&files).await??;
            reproduction.experiment.start_server(&mut shell).await?;
            reproduction.experiment.run(&mut shell).await
        };
        let output = ruling(run.await)?;
        Ok(output.map_or(Sighting::Unknown, |output| reproduction.experiment.sighting(&output)))
    }
}
