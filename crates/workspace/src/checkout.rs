//! One commit of a project, set up and built once, in which any number of shells can be opened.

use std::sync::Arc;

use anyhow::Result;
use reprobot_ecosystems::layout::is_manifest;
use reprobot_ecosystems::project::Project;
use reprobot_git::{Changes, Listing};
use reprobot_record::commit::Commit;
use reprobot_record::event::Events;
use reprobot_record::redact::Redacted;
use reprobot_sandbox::{Network, Output, Prepared};

use crate::shell::failure;
use crate::{Codebase, Shell, Unfit};

#[derive(Clone)]
pub struct Checkout {
    pub codebase: Codebase,
    pub commit: Commit,
    pub files: Arc<Listing>,
    /// How this tree differs from the commit.
    pub changes: Changes,
    /// The output of the build, if it failed.
    pub build_failure: Option<Output>,
    /// What set-up had to do without.
    pub setup_gap: Option<Redacted>,
    /// Those of `changes` that `prepared` lacks, and each new shell makes for itself.
    pub(crate) unapplied: Changes,
    pub(crate) prepared: Prepared,
}

impl Checkout {
    pub fn project(&self) -> &Project {
        &self.codebase.project
    }

    /// This tree with more `changes`, and nothing rebuilt for them.
    pub fn with(&self, changes: &Changes) -> Self {
        let mut changed = self.clone();
        changed.changes.extend(changes.clone());
        changed.unapplied.extend(changes.clone());
        changed
    }

    /// The commit with `changes` and no others, set up and built again as far as they need.
    pub async fn rebuilt_with(&self, changes: &Changes) -> Result<Result<Self, Unfit>> {
        let plain = Self {
            changes: Changes::new(),
            unapplied: Changes::new(),
            prepared: self.prepared.unchanged(),
            ..self.clone()
        };
        let needs_setup =
            self.project().setup.is_some() && changes.keys().any(|path| is_manifest(path));
        if changes.is_empty() || !(needs_setup || self.project().build.is_some()) {
            return Ok(Ok(plain.with(changes)));
        }
        let workspace = plain.prepared.workspace().await?;
        let mut shell =
            Shell::open(&self.codebase, &workspace, self.codebase.closed_network()).await?;
        // What was built from a deleted file would outlive it.
        let deletes =
            changes.iter().any(|(path, file)| file.is_none() && !self.project().is_test(path));
        if deletes {
            shell.remove_generated().await?;
        }
        if let Err(unfit) = shell.apply(changes).await? {
            return Ok(Err(unfit));
        }
        let mut build_failure = None;
        if needs_setup || deletes {
            build_failure = failure(shell.set_up().await?).filter(|_| needs_setup);
        }
        if build_failure.is_none() {
            build_failure = shell.build().await?;
        }
        shell.close().await;
        let prepared = plain.prepared.changed_by(workspace);
        Ok(Ok(Self { changes: changes.clone(), build_failure, prepared, ..plain }))
    }

    /// The same tree, for work that the run's watchers need not see.
    pub fn quiet(&self) -> Self {
        let mut quiet = self.clone();
        quiet.codebase.events = Events::ignored();
        quiet
    }

    /// A fact about the commit's own tree, that this run or an earlier one has kept.
    pub fn recall(&self, key: &str) -> Option<Vec<u8>> {
        self.prepared.recall(key)
    }

    pub fn remember(&self, key: &str, fact: &[u8]) -> Result<()> {
        Ok(self.prepared.remember(key, fact)?)
    }

    /// A fresh sandbox in a private view, with more `changes` made and nothing rebuilt.
    pub async fn shell(&self, changes: &Changes) -> Result<Result<Shell, Unfit>> {
        self.shell_with(self.codebase.closed_network(), changes).await
    }

    pub async fn shell_with(
        &self,
        network: Network,
        changes: &Changes,
    ) -> Result<Result<Shell, Unfit>> {
        let mut shell =
            Shell::open(&self.codebase, &self.prepared.workspace().await?, network).await?;
        shell.sandbox.env.insert("REPROBOT_BASE".into(), self.commit.to_string());
        let changes =
            self.unapplied.iter().chain(changes).map(|(path, file)| (path.clone(), file.clone()));
        Ok(shell.apply(&changes.collect()).await?.map(|()| shell))
    }

    /// These files as the commit has them.
    pub async fn originals(&self, paths: impl IntoIterator<Item: AsRef<str>>) -> Result<Changes> {
        let blobs = paths
            .into_iter()
            .map(|path| (path.as_ref().to_owned(), self.files.get(path.as_ref()).cloned()));
        let blobs = blobs.collect();
        self.codebase.repository.read(blobs).await
    }
}
