//! Proof that a bug of an older release has gone since.

use anyhow::Result;
use reprobot_record::claims::Reproduction;
use reprobot_record::run::RunError;

use super::{Disproof, ProvenReproduction};
use crate::bench::Bench;
use crate::elsewhere::Portable;
use crate::proof::RUNS;
use crate::recipe::Recipe;
use crate::repository::Changes;

impl Bench {
    /// The proof is at `release`. The patch, like every patch, is for this bench's commit.
    pub(crate) async fn prove_already_fixed(
        &self,
        claim: &Reproduction,
        recipe: Recipe,
        files: Changes,
        release: &str,
    ) -> Result<ProvenReproduction> {
        let cannot = |why: String| {
            Disproof::new(why)
                .because("If that cannot be mended, submit without `reportedRelease`.")
        };
        let repository = &self.site.repository;
        let commit = repository.release(release, &self.commit).await?;
        let commit = commit
            .ok_or_else(|| cannot(format!("`{release}` is not the tag of an earlier release.")))?;

        self.site.events.step("Checking that it passes now");
        let files = self.admit_reproduction(files).await?;
        let mut desk = self.desk(&files).await?;
        recipe.set_stage(&mut desk).await?;
        if let Err(output) = recipe.pass(&mut desk, RUNS).await? {
            return Err(Disproof::new("The command does not pass at the base commit.")
                .because(recipe.evidence(&output))
                .into());
        }
        drop(desk);

        let patch = repository.patch(&self.commit, &files).await?;
        let carried = self
            .site
            .carry(Portable { recipe: &recipe, patch: &patch, origin: &self.commit }, &commit)
            .await?;
        let carried = carried
            .ok_or_else(|| cannot(format!("Its files cannot be carried back to {release}.")))?;
        let then = self.site.prepare(&commit).await.map_err(|error| {
            match error.downcast::<RunError>() {
                Ok(_) => cannot(format!("The project's set-up fails at {release}.")).into(),
                Err(other) => other,
            }
        })?;
        let mut proven =
            super::ruling(then.prove_reproduction(claim, recipe, carried).await)?.map_err(
                |disproof| Disproof { why: format!("At {release}: {}", disproof.why), ..disproof },
            )?;
        (proven.files, proven.patch) = (files, patch);
        Ok(proven)
    }
}
