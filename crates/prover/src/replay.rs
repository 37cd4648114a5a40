//! Runs a saved reproduction again. The bundle is untrusted: it only ever acts inside the sandbox.

use reprobot_record::findings::{Attachments, Execution, Findings, REPRO_PATCH};
use reprobot_record::redact::Redacted;
use reprobot_workspace::{browser, excerpt};
use serde::Serialize;

use crate::experiment::Experiment;
use crate::other_commit::Portable;
use crate::rules::search::Sighting;
use crate::rules::{INTERMITTENT_RUNS, LEAST_SIGHTINGS, passes_needed};
use crate::{Disproof, ruling};
use crate::{Prover, Result};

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

impl Prover {
    pub async fn replay(
        &self,
        findings: &Findings,
        attachments: &Attachments,
    ) -> anyhow::Result<Replayed> {
        Ok(ruling(self.rerun(findings, attachments).await)?
            .unwrap_or_else(|disproof| Replayed::unknown(disproof.why)))
    }

    async fn rerun(&self, findings: &Findings, attachments: &Attachments) -> Result<Replayed> {
        let (Some(claim), Some(proof)) = (&findings.reproduction, &findings.proof) else {
            return Ok(Replayed::unknown("The bundle has no proven reproduction."));
        };
        let experiment = Experiment::new(claim, findings.classification.as_ref(), self.project())?;
        if experiment.uses_browser && !browser::is_installed() {
            return Ok(Replayed::unknown(format!(
                "The reproduction needs a browser. {}",
                browser::REMEDY
            )));
        }
        let patch = match attachments.get(REPRO_PATCH) {
            Some(patch) => &patch[..],
            None if claim.files.is_empty() => &[],
            None => return Ok(Replayed::unknown("The bundle lacks its repro.patch.")),
        };
        let files = self
            .carry(
                Portable { experiment: &experiment, patch, origin: &findings.base_commit },
                &self.checkout.commit,
            )
            .await?;
        let mut shell = self
            .checkout
            .shell(&files.ok_or(Disproof::new("repro.patch does not apply at this revision."))?)
            .await??;
        experiment.start_server(&mut shell).await?;

        let runs = proof.runs.clamp(LEAST_SIGHTINGS, INTERMITTENT_RUNS);
        let times = if proof.is_intermittent() {
            passes_needed(proof.failures.clamp(LEAST_SIGHTINGS, runs), runs)
        } else {
            1
        };
        let (Ok(output) | Err(output)) = experiment.pass(&mut shell, times).await?;
        let (bug, why) = match experiment.sighting(&output) {
            // A stale build's pass says nothing of this revision.
            Sighting::Gone | Sighting::Unknown if self.checkout.build_failure.is_some() => {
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
            execution: Some(excerpt::execution_showing(&output, experiment.symptom())),
        })
    }
}
