//! Proof that a bug of an older release has gone since.

use reprobot_git::Changes;
use reprobot_record::claims::Reproduction;

use crate::experiment::Experiment;
use crate::other_commit::Portable;
use crate::rules::RUNS;
use crate::{Disproof, ProvenReproduction};
use crate::{Prover, Result};

impl Prover {
    /// The proof is at `release`. The patch, like every patch, is for this checkout's commit.
    pub async fn prove_already_fixed(
        &self,
        claim: &Reproduction,
        experiment: Experiment,
        files: Changes,
        release: &str,
    ) -> Result<ProvenReproduction> {
        let cannot = |why: String| {
            Disproof::new(why)
                .because("If that cannot be mended, submit without `reportedRelease`.")
        };
        let repository = &self.checkout.codebase.repository;
        let commit = repository.release(release, &self.checkout.commit).await?;
        let commit = commit
            .ok_or_else(|| cannot(format!("`{release}` is not the tag of an earlier release.")))?;

        self.checkout.codebase.events.step("Checking that it passes now");
        let files = self.admit_reproduction(files).await?;
        let mut shell = self.checkout.shell(&files).await??;
        experiment.start_server(&mut shell).await?;
        if let Err(output) = experiment.pass(&mut shell, RUNS).await? {
            return Err(Disproof::new("The command does not pass at the base commit.")
                .because(experiment.evidence(&output))
                .into());
        }
        drop(shell);

        let patch = repository.patch(&self.checkout.commit, &files).await?;
        let carried = self
            .carry(
                Portable { experiment: &experiment, patch: &patch, origin: &self.checkout.commit },
                &commit,
            )
            .await?;
        let carried = carried
            .ok_or_else(|| cannot(format!("Its files cannot be carried back to {release}.")))?;
        let then = self.checkout.codebase.prepare(&commit).await?;
        let then = Self::new(
            then.map_err(|_| cannot(format!("The project's set-up fails at {release}.")))?,
        );
        let mut proven =
            crate::ruling(then.prove_reproduction(claim, experiment, carried).await)?.map_err(
                |disproof| Disproof { why: format!("At {release}: {}", disproof.why), ..disproof },
            )?;
        (proven.files, proven.patch) = (files, patch);
        Ok(proven)
    }
}
