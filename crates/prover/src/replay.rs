//! Runs a saved reproduction again. The bundle is untrusted: it only ever acts inside the sandbox.

use reprobot_git::Changes;
use reprobot_record::findings::{Attachments, Execution, Findings, REPRO_PATCH};
use reprobot_record::redact::Redacted;
use reprobot_workspace::browser;
use serde::Serialize;

use crate::edit::tests_for;
use crate::reproduction::stored;
use crate::ruling::refuse;
use crate::sighting::{INTERMITTENT_RUNS, LEAST_SIGHTINGS, passes_needed};
use crate::{Portable, Prover, Result, Sighting, ruling};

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
    /// Runs the reproduction of `findings` at this prover's commit, `with` some changes made.
    pub async fn replay(
        &self,
        findings: &Findings,
        attachments: &Attachments,
        with: &Changes,
    ) -> anyhow::Result<Replayed> {
        let replayed = ruling(replay(self, findings, attachments, with).await)?;
        Ok(replayed.unwrap_or_else(|disproof| Replayed::unknown(disproof.why)))
    }
}

async fn replay(
    prover: &Prover,
    findings: &Findings,
    attachments: &Attachments,
    with: &Changes,
) -> Result<Replayed> {
    let base = &prover.checkout;
    let (claim, experiment) = stored(base, findings)?;
    if experiment.uses_browser && !browser::is_installed() {
        return refuse(format!("The reproduction needs a browser. {}", browser::REMEDY), "");
    }
    let patch = match attachments.get(REPRO_PATCH) {
        Some(patch) => &patch[..],
        None if claim.files.is_empty() => &[],
        None => return refuse("The bundle lacks its repro.patch.", ""),
    };
    let times =
        findings.proof.as_ref().filter(|proof| proof.is_intermittent()).map_or(1, |proof| {
            let runs = proof.runs.clamp(LEAST_SIGHTINGS, INTERMITTENT_RUNS);
            passes_needed(proof.failures.clamp(LEAST_SIGHTINGS, runs), runs)
        });

    // The test as it was written comes first: this commit's own copy may have been emptied.
    let portable = Portable { experiment: &experiment, patch, origin: &findings.base_commit };
    let as_written = portable.as_written(base, &base.commit).await?;
    let added = portable.added_to(base, &base.commit).await?;
    let added = added.filter(|files| {
        as_written.as_ref().is_none_or(|first| first != files && !files.is_empty())
    });
    let (tree, mut last) = (prover.build(with).await?, None);
    for files in as_written.into_iter().chain(added) {
        let tree = tree.with(&tests_for(&tree, &files).await?);
        if last.insert(experiment.run_while_passing(&tree, times).await?).sighting
            != Sighting::Unknown
        {
            break;
        }
    }
    let Some(seen) = last else {
        return refuse("repro.patch does not apply at this revision.", "");
    };
    let (bug, why) = match seen.sighting {
        // A stale build's pass says nothing of this revision.
        Sighting::Gone | Sighting::Unknown if tree.build_failure.is_some() => {
            (Sighting::Unknown, Some("The project does not build.".into()))
        }
        Sighting::Unknown if seen.output.succeeded() => (
            Sighting::Unknown,
            Some(format!("The command {}.", experiment.shortfall(&seen.output))),
        ),
        Sighting::Unknown => {
            (Sighting::Unknown, Some("The command neither passes nor shows the symptom.".into()))
        }
        bug => (bug, None),
    };
    Ok(Replayed {
        bug,
        why: why.map(Redacted::new),
        execution: Some(experiment.execution(&seen.output)),
    })
}
