//! Moves a view of a prepared checkout to another commit, which is quicker than preparing that one.

use anyhow::Result;
use reprobot_ecosystems::layout::is_manifest;
use reprobot_record::commit::Commit;
use reprobot_sandbox::Command;

use crate::shell::failure;
use crate::{Checkout, Shell, state};

/// Which of the project's steps run at the other commit. With fewer than all, what a command shows
/// is only a hint.
#[derive(Clone, Copy, PartialEq)]
pub enum Steps {
    All,
    SetUp,
    /// With the tools and dependencies of the base commit.
    Neither,
}

impl Checkout {
    /// `None` if `commit` cannot be checked out, set up or built.
    ///
    /// Only dependencies are kept from the base. What it generated or built would carry its bug
    /// along, and the wrong commit would be blamed.
    pub async fn shell_at(&self, commit: &Commit, steps: Steps) -> Result<Option<Shell>> {
        let repository = &self.codebase.repository;
        let pack = repository.pack_beyond_history(commit, &self.commit).await?;
        let codebase = match steps {
            Steps::Neither => Some(self.codebase.clone()),
            _ => self.codebase.at(commit, &self.commit).await?,
        };
        let Some(codebase) = codebase else { return Ok(None) };
        let workspace = self.prepared.workspace().await?.on(&codebase.host);
        // Only the repository's own commit is in the tree while the network is open.
        let mut shell = Shell::open(&codebase, &workspace, codebase.setup_network.clone()).await?;
        if !state::move_to(&mut shell, commit, pack).await? {
            return Ok(None);
        }
        let has_same_tools =
            codebase.host.toolset().identity == self.codebase.host.toolset().identity;
        let is_set_up =
            steps == Steps::Neither || (has_same_tools && failure(shell.set_up().await?).is_none());
        // A hint is not worth installing everything again.
        if !is_set_up && has_same_tools && steps != Steps::All {
            return Ok(None);
        }
        if !is_set_up {
            // What other tools installed is of no use, and a set-up may be unable to run twice.
            let wipe = "chmod -R u+w ~; find ~ -mindepth 1 -delete; git clean -ffdxq";
            shell.sandbox.run(Command::new(wipe)).await?;
            if failure(shell.set_up().await?).is_some() {
                return Ok(None);
            }
        }
        shell.close().await;

        let mut shell = Shell::open(&codebase, &workspace, codebase.closed_network()).await?;
        // If the base does not build either, that may be the very bug.
        let is_unbuildable =
            steps == Steps::All && shell.build().await?.is_some() && self.build_failure.is_none();
        Ok((!is_unbuildable).then_some(shell))
    }

    pub async fn has_the_manifests_of(&self, commit: &Commit) -> Result<bool> {
        let other = self.codebase.repository.list(commit).await?;
        let [ours, theirs] =
            [&*self.files, &other].map(|files| files.iter().filter(|(path, _)| is_manifest(path)));
        Ok(ours.eq(theirs))
    }
}
