//! Carries a reproduction to another commit than the one that it was written for.

use anyhow::Result;
use reprobot_git::Changes;
use reprobot_record::commit::Commit;
use reprobot_workspace::Checkout;

use crate::Experiment;
use crate::edit::with_tests_of;

/// A reproduction's files, as a patch on the commit `origin`.
#[derive(Clone, Copy)]
pub struct Portable<'a> {
    pub experiment: &'a Experiment,
    pub patch: &'a [u8],
    pub origin: &'a Commit,
}

impl Portable<'_> {
    /// The files for `commit`, or `None` if they cannot be carried there. `any` is a checkout of any commit.
    pub(crate) async fn files_for(
        &self,
        any: &Checkout,
        commit: &Commit,
    ) -> Result<Option<Changes>> {
        match self.added_to(any, commit).await? {
            None => self.as_written(any, commit).await,
            files => Ok(files),
        }
    }

    /// The patch applied among the commit's own tests, unless it is there already.
    pub(crate) async fn added_to(
        &self,
        any: &Checkout,
        commit: &Commit,
    ) -> Result<Option<Changes>> {
        let repository = &any.codebase.repository;
        // A test that was merged with its fix can often be added a second time.
        if commit != self.origin
            && !self.patch.is_empty()
            && repository.has_applied(commit, self.patch).await?
        {
            return Ok(None);
        }
        repository.apply(commit, self.patch).await
    }

    /// Whole files as the origin had them, with the old tests that the command names, but never the
    /// origin's product code.
    pub(crate) async fn as_written(
        &self,
        any: &Checkout,
        commit: &Commit,
    ) -> Result<Option<Changes>> {
        let (repository, project) = (&any.codebase.repository, any.project());
        let Ok(Some(patched)) = repository.apply(self.origin, self.patch).await else {
            return Ok(None);
        };
        let (Ok(then), now) = (repository.list(self.origin).await, repository.list(commit).await?)
        else {
            return Ok(None);
        };
        let named =
            then.iter().filter(|(path, _)| project.is_test(path) && self.experiment.mentions(path));
        let mut files = repository
            .read(named.map(|(path, blob)| (path.clone(), Some(blob.clone()))).collect())
            .await?;
        files.extend(patched);

        let product =
            files.keys().filter(|path| then.contains_key(*path) && !project.is_test(path));
        let blobs = product.map(|path| (path.clone(), now.get(path).cloned())).collect();
        for (path, own) in repository.read(blobs).await? {
            let Some(grafted) = with_tests_of(&path, &own, &files[&path]) else { return Ok(None) };
            files.insert(path, Some(grafted));
        }
        Ok(Some(files))
    }
}
