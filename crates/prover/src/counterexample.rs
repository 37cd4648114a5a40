//! Proof that a command fails with a fix.

use reprobot_git::Changes;
use reprobot_record::claims::{Challenge, Classification, Reproduction};
use reprobot_record::findings::Counterexample;
use reprobot_workspace::Checkout;

use crate::edit::tests_for;
use crate::fix::Mending;
use crate::reproduction::admit;
use crate::ruling::refuse;
use crate::{Experiment, Proven, Result, Sighting};

pub struct Breaking {
    pub files: Changes,
    pub record: Counterexample,
    experiment: Experiment,
}

pub async fn prove(
    base: &Checkout,
    fix: &Proven<Mending>,
    claim: &Challenge,
    classification: Option<&Classification>,
    files: Changes,
) -> Result<Proven<Breaking>> {
    base.codebase.events.step("Running the counterexample");
    let as_reproduction = Reproduction {
        command: claim.command.clone(),
        symptom: claim.symptom.clone(),
        ..Reproduction::default()
    };
    let experiment = Experiment::new(&as_reproduction, classification, base.project())?;
    let files = admit(&fix.tree, files).await?;
    let mut experiment = experiment.with_server_if_named(&files);
    let seen = experiment.observe(&fix.tree.with(&files)).await?;
    let at_base = experiment.run(&base.with(&tests_for(base, &files).await?)).await?;
    let record = Counterexample {
        command: claim.command.clone().unwrap_or_default(),
        notes: claim.notes.clone(),
        with_fix: experiment.execution(&seen.first.output),
        passes_at_base: at_base.sighting == Sighting::Gone,
        dispute: None,
    };
    Ok(Proven(Breaking { files, record, experiment }))
}

impl Breaking {
    /// The files that add it to `tree`, whose product code may have changed since.
    pub async fn files_for(&self, tree: &Checkout) -> anyhow::Result<Changes> {
        tests_for(tree, &self.files).await
    }

    pub(crate) async fn ensure_passes_in(&self, tree: &Checkout, times: u32) -> Result<()> {
        let seen = self
            .experiment
            .run_while_passing(&tree.with(&self.files_for(tree).await?), times)
            .await?;
        if seen.sighting == Sighting::Gone {
            return Ok(());
        }
        let why = format!(
            "With the fix, the counterexample {}.",
            self.experiment.shortfall(&seen.output)
        );
        refuse(
            why,
            format!("$ {}\n{}", self.record.command, self.experiment.evidence(&seen.output)),
        )
    }
}
