//! One commit of a project, set up and built once, in which any number of shells can be opened.

use std::sync::Arc;

use anyhow::Result;
use reprobot_ecosystems::project::Project;
use reprobot_git::{Changes, Listing};
use reprobot_record::commit::Commit;
use reprobot_sandbox::{Command, Network, Output, Prepared};

use crate::{Codebase, Shell, Unfit, state};

#[derive(Clone)]
pub struct Checkout {
    pub codebase: Codebase,
    pub commit: Commit,
    pub files: Arc<Listing>,
    pub build_failure: Option<Output>,
    pub(crate) prepared: Prepared,
}

impl Checkout {
    pub fn project(&self) -> &Project {
        &self.codebase.project
    }

    /// A fresh sandbox in a private view, with `changes` made and nothing rebuilt.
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
        Ok(shell.apply(changes).await?.map(|()| shell))
    }

    /// `None` if `commit` cannot be checked out, set up or built.
    ///
    /// Only dependencies are kept from the base. What it generated or built would carry its bug
    /// along, and the wrong commit would be blamed.
    pub async fn shell_at(&self, commit: &Commit) -> Result<Option<Shell>> {
        let pack = self.codebase.repository.pack_beyond_history(commit, &self.commit).await?;
        // Only the repository's own commit is in the tree while the network is open.
        let Some(codebase) = self.codebase.at(commit, &self.commit).await? else { return Ok(None) };
        let workspace = self.prepared.workspace().await?.on(&codebase.host);
        let mut shell = Shell::open(&codebase, &workspace, Network::Host).await?;
        if !state::move_to(&mut shell, commit, pack).await? {
            return Ok(None);
        }
        let has_same_tools =
            codebase.host.toolset().identity == self.codebase.host.toolset().identity;
        if !has_same_tools || shell.set_up().await?.is_some() {
            // What other tools installed is of no use, and a set-up may be unable to run twice.
            shell
                .sandbox
                .run(Command::new("chmod -R u+w ~; find ~ -mindepth 1 -delete; git clean -ffdxq"))
                .await?;
            if shell.set_up().await?.is_some() {
                return Ok(None);
            }
        }
        shell.close().await;

        let mut shell = Shell::open(&codebase, &workspace, codebase.closed_network()).await?;
        // If the base does not build either, that may be the very bug.
        let is_unbuildable = shell.build().await?.is_some() && self.build_failure.is_none();
        Ok((!is_unbuildable).then_some(shell))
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
