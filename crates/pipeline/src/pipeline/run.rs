//! One investigation's findings, as its stages add to them.

use std::sync::Arc;

use anyhow::Result;
use reprobot_prover::pictures::Shot;
use reprobot_prover::reproduction::Failing;
use reprobot_prover::{Disproof, Proven, Prover};
use reprobot_record::event::Event;
use reprobot_record::findings::{
    Conclusion, Findings, Moment, Outcome, Picture, REPRO_PATCH, Reason, Refusal, Witness,
};
use reprobot_record::redact::Redacted;
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Stage;
use reprobot_workspace::excerpt;

use super::{Assignment, Results};
use crate::gates::Wishes;
use crate::run_error;

pub(super) struct Run<'a> {
    pub assignment: &'a Assignment,
    pub results: &'a mut Results,
    checkpoint: &'a (dyn Fn(&Results) + Sync),
    /// Why the project does not work here. Its bug is then not said to be absent.
    pub obstacle: Option<RunError>,
    /// `None` until the base commit is prepared.
    prover: Option<Arc<Prover>>,
}

impl<'a> Run<'a> {
    pub fn new(
        assignment: &'a Assignment,
        results: &'a mut Results,
        checkpoint: &'a (dyn Fn(&Results) + Sync),
    ) -> Self {
        Self { assignment, results, checkpoint, obstacle: None, prover: None }
    }

    pub fn findings(&self) -> &Findings {
        &self.results.findings
    }

    pub fn wishes(&self) -> Wishes {
        Wishes { directed: self.findings().directive.is_some(), fix: self.assignment.fix }
    }

    pub async fn prepare(&mut self) -> Result<Arc<Prover>> {
        let checkout = self.assignment.codebase.prepare(&self.findings().base_commit).await??;
        self.obstacle = checkout.build_failure.as_ref().map(|output| {
            let message =
                format!("the project does not build at the base commit.\n{}", excerpt::of(output));
            RunError::new(ErrorCode::BuildFailed, message)
        });
        self.results.findings.setup_gap.clone_from(&checkout.setup_gap);
        self.results.findings.needs = checkout.project().needs().map(Redacted::new).collect();
        Ok(self.prover.insert(Arc::new(Prover::new(checkout))).clone())
    }

    pub async fn conclude(
        mut self,
        conclusion: Result<Conclusion, RunError>,
    ) -> Result<(), RunError> {
        self.note_blocked_hosts();
        let conclusion @ (outcome, reason) = conclusion?;
        let is_unseen = (outcome == Outcome::NotReproduced && reason != Reason::AlreadyFixed)
            || (outcome, reason) == (Outcome::Skipped, Reason::NeedsModel);
        if is_unseen && self.obstacle.is_none() {
            self.obstacle = self.fault_of_environment().await.map_err(run_error)?;
        }
        match self.obstacle.filter(|_| is_unseen) {
            Some(obstacle) => return Err(obstacle),
            None => self.results.findings.conclude(conclusion),
        }
        Ok(())
    }

    /// Why no test passes here. A project with no tests is doubted only if its set-up lost something.
    async fn fault_of_environment(&self) -> Result<Option<RunError>> {
        let Some(Prover { checkout: base, base_checks, .. }) = self.prover.as_deref() else {
            return Ok(None);
        };
        base.codebase.events.step("Making sure that the project's tests work here");
        let message = match (base_checks.any_test_passes().await?, &base.setup_gap) {
            (Some(true), _) | (None, None) => return Ok(None),
            (_, Some(gap)) => format!("the project's set-up was incomplete: {gap}"),
            (Some(false), None) => "none of the project's tests pass here, so its environment is at fault. `reprobot doctor` shows why.".into(),
        };
        Ok(Some(RunError::new(ErrorCode::SetupFailed, message)))
    }

    pub fn skip(&mut self, reason: Reason, remedy: &str) -> Conclusion {
        self.results.findings.remedy = Some(Redacted::new(remedy));
        (Outcome::Skipped, reason)
    }

    pub fn begin(&self, stage: Stage) {
        self.assignment.codebase.events.emit(Event::Stage { stage });
    }

    /// Ends a stage: `record` adds its result to the findings.
    pub fn finish(&mut self, record: impl FnOnce(&mut Findings)) {
        record(&mut self.results.findings);
        self.note_blocked_hosts();
        (self.checkpoint)(self.results);
    }

    /// Records a refused claim, and returns what to tell the model.
    pub fn refuse(&mut self, stage: Stage, disproof: Disproof) -> String {
        let refusal = Refusal { stage, why: Redacted::new(&disproof.why) };
        self.assignment.codebase.events.emit(Event::Refused(refusal.clone()));
        let message = format!("{}\n{}", refusal.why, disproof.evidence).trim_end().to_owned();
        self.results.findings.refusals.push(refusal);
        message
    }

    pub fn keep_reproduction(&mut self, failing: &Proven<Failing>) {
        self.results.attachments.insert(REPRO_PATCH.into(), failing.patch.clone());
        self.keep_pictures(Moment::Before, &failing.shots);
        self.finish(|findings| {
            findings.frames.clone_from(&failing.frames);
            findings.reproduction = Some(failing.claim.clone());
            findings.proof = Some(failing.proof.clone());
        });
    }

    /// The first witness stands.
    pub fn keep_witness(&mut self, witness: Option<&Witness>) {
        if let Some(proof) = &mut self.results.findings.proof {
            proof.witness = proof.witness.take().or_else(|| witness.cloned());
        }
    }

    pub fn keep_pictures<'s>(&mut self, moment: Moment, shots: impl IntoIterator<Item = &'s Shot>) {
        let Results { findings, attachments } = &mut *self.results;
        for (index, Shot { description, image }) in shots.into_iter().enumerate() {
            let file = format!("screenshots/{moment}-{}.{}", index + 1, image.format);
            attachments.insert(file.clone(), image.bytes.clone());
            findings.pictures.retain(|picture| picture.file != file);
            findings.pictures.push(Picture { file, description: description.clone(), moment });
        }
    }

    fn note_blocked_hosts(&mut self) {
        self.results
            .findings
            .blocked_hosts
            .append(&mut self.assignment.codebase.take_blocked_hosts());
    }
}
