//! Runs a saved reproduction again. The bundle is untrusted: it only ever acts inside the sandbox.

use anyhow::Result;
use reprobot_record::findings::{Attachments, Execution, Findings, REPRO_PATCH};
use reprobot_record::redact::Redacted;
use serde::Serialize;

use crate::bench::Bench;
use crate::elsewhere::Portable;
use crate::proof::search::Sighting;
use crate::proof::{INTERMITTENT_RUNS, LEAST_SIGHTINGS, passes_needed};
use crate::prover::{Disproof, ruling};
use crate::recipe::Recipe;
use crate::{browser, excerpt};

#[derive(Debug, Serialize)]
pub struct Replayed {
    pub bug: Sighting,
    /// Why it cannot be told.
    pub why: Option<Redacted>,
    pub execution: Option<Execution>,
}

impl Replayed {
    pub fn unknown(why: impl AsRef<str>) -> Self {
        Self { bug: Sighting::Unknown, why: Some(Redacted::new(why)), execution: None }
    }
}

impl Bench {
    pub async fn replay(&self, findings: &Findings, attachments: &Attachments) -> Result<Replayed> {
        Ok(ruling(self.rerun(findings, attachments).await)?
            .unwrap_or_else(|disproof| Replayed::unknown(disproof.why)))
    }

    async fn rerun(&self, findings: &Findings, attachments: &Attachments) -> Result<Replayed> {
        let (Some(claim), Some(proof)) = (&findings.reproduction, &findings.proof) else {
            return Ok(Replayed::unknown("The bundle has no proven reproduction."));
        };
        let recipe = Recipe::new(claim, findings.classification.as_ref(), self.project())?;
        if recipe.uses_browser && !browser::is_installed() {
            return Ok(Replayed::unknown(format!(
                "The reproduction needs a browser. {}",
                browser::REMEDY
            )));
        }
        // It becomes an argument of git's.
        if !findings.base_commit.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(Replayed::unknown("The bundle's baseCommit is not a commit id."));
        }
        let patch = match attachments.get(REPRO_PATCH) {
            Some(patch) => &patch[..],
            None if claim.files.is_empty() => &[],
            None => return Ok(Replayed::unknown("The bundle lacks its repro.patch.")),
        };
        let files = self
            .site
            .carry(Portable { recipe: &recipe, patch, origin: &findings.base_commit }, &self.commit)
            .await?;
        let mut desk = self
            .desk(&files.ok_or(Disproof::new("repro.patch does not apply at this revision."))?)
            .await?;
        recipe.set_stage(&mut desk).await?;

        let runs = proof.runs.clamp(LEAST_SIGHTINGS, INTERMITTENT_RUNS);
        let times = if proof.is_intermittent() {
            passes_needed(proof.failures.clamp(LEAST_SIGHTINGS, runs), runs)
        } else {
            1
        };
        let (Ok(output) | Err(output)) = recipe.pass(&mut desk, times).await?;
        let (bug, why) = match recipe.sighting(&output) {
            // A stale build's pass says nothing of this revision.
            Sighting::Gone | Sighting::Unknown if self.build_failure.is_some() => {
                (Sighting::Unknown, Some("The project does not build."))
            }
            Sighting::Unknown => {
                (Sighting::Unknown, Some("The command neither passes nor shows the symptom."))
            }
            bug => (bug, None),
        };
        Ok(Replayed {
            bug,
            why: why.map(Redacted::new),
            execution: Some(excerpt::execution_showing(&output, recipe.symptom())),
        })
    }
}
