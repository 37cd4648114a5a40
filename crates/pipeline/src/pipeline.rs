//! From a report to a conclusion.
//!
//! Each stage first looks for its own result in the findings, so an interrupted run resumes from
//! its last finished stage by running again.

mod briefing;
mod reproduce;
mod stages;
mod without_model;

use std::ops::ControlFlow::Break;
use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::snippet::Snippet;
use reprobot_models::Session;
use reprobot_prover::pictures::Shot;
use reprobot_prover::{Disproof, ProvenReproduction, Prover};
use reprobot_record::event::Event;
use reprobot_record::findings::{
    Attachments, Conclusion, Findings, Moment, Outcome, Picture, Reason, Refusal,
};
use reprobot_record::redact::Redacted;
use reprobot_record::report::Report;
use reprobot_record::run::RunError;
use reprobot_record::stage::Stage;
use reprobot_workspace::{Codebase, browser};

use crate::gates::{Wishes, fix_gate, reproduce_gate};
use crate::{Skills, run_error};

/// What to investigate, and where.
pub struct Assignment {
    pub codebase: Codebase,
    pub skills: Skills,
    pub report: Report,
    /// False to stop after the verdict.
    pub fix: bool,
    /// A maintainer's own reproduction.
    pub given: Option<Snippet>,
    /// How long the history may be searched.
    pub search_time: Duration,
    /// A read-only token for the model's `gh`.
    pub github_token: Option<String>,
}

/// What has been found so far. `findings` must start with the base commit and any directive.
#[derive(Clone, Default)]
pub struct Results {
    pub findings: Findings,
    pub attachments: Attachments,
}

/// Fills in `results`, and shows it to `checkpoint` after each stage. It is whole at any moment,
/// so the future may be dropped. With no `session`, only what needs no model is done.
pub async fn investigate(
    assignment: &Assignment,
    session: Option<&Session>,
    results: &mut Results,
    checkpoint: &(dyn Fn(&Results) + Sync),
) -> Result<(), RunError> {
    let mut run = Run { assignment, results, checkpoint, obstacle: None };
    let conclusion = match session {
        Some(session) => run.with_model(session).await,
        None => run.without_model().await,
    };
    run.note_blocked_hosts();
    let conclusion = conclusion.map_err(run_error)?;
    // A project that would not build or start has not been shown to work.
    if let Some(obstacle) = run.obstacle.filter(|_| conclusion.0 == Outcome::NotReproduced) {
        return Err(obstacle);
    }
    results.findings.conclude(conclusion);
    Ok(())
}

struct Run<'a> {
    assignment: &'a Assignment,
    results: &'a mut Results,
    checkpoint: &'a (dyn Fn(&Results) + Sync),
    obstacle: Option<RunError>,
}

impl Run<'_> {
    async fn with_model(&mut self, session: &Session) -> Result<Conclusion> {
        let wishes = Wishes {
            directed: self.results.findings.directive.is_some(),
            fix: self.assignment.fix,
        };
        let classification = self.classify(session).await?;
        if let Break(conclusion) = reproduce_gate(&classification, wishes) {
            return Ok(conclusion);
        }
        if classification.requires_browser && !browser::is_installed() {
            return Ok(self.skip(Reason::NeedsBrowser, browser::REMEDY));
        }

        let prover = self.prepare().await?;
        let mut investigator = None;
        let reproduction = match self.reproduce(&prover, session, &mut investigator).await? {
            Ok(reproduction) => reproduction,
            Err(conclusion @ (Outcome::Skipped, _)) => return Ok(conclusion),
            Err(conclusion) => {
                return self
                    .diagnose(&prover, session, investigator, None)
                    .await
                    .map(|_| conclusion);
            }
        };
        if reproduction.proof.commit != prover.checkout.commit {
            return self.confirm_already_fixed(&prover, session, &reproduction).await;
        }
        self.search_history(&prover, &reproduction, Some(session)).await?;
        let diagnosis = self.diagnose(&prover, session, investigator, Some(&reproduction)).await?;
        let verdict = self.verify(&prover, session, &reproduction).await?;
        match fix_gate(&verdict, &diagnosis, wishes) {
            Break(conclusion) => Ok(conclusion),
            _ => self.fix(&prover, session, &reproduction).await,
        }
    }

    async fn confirm_already_fixed(
        &mut self,
        prover: &Prover,
        session: &Session,
        proven: &ProvenReproduction,
    ) -> Result<Conclusion> {
        if !self.verify(prover, session, proven).await?.matches_report {
            return Ok((Outcome::NotReproduced, Reason::ReportMismatch));
        }
        self.search_history(prover, proven, Some(session)).await?;
        Ok((Outcome::NotReproduced, Reason::AlreadyFixed))
    }

    async fn without_model(&mut self) -> Result<Conclusion> {
        const REMEDY: &str = "Name a model with --model or REPROBOT_MODEL. Without one, it takes a --run command that passes the proof.";
        if self.ready_made().is_empty() {
            return Ok(self.skip(Reason::NeedsModel, REMEDY));
        }
        let prover = self.prepare().await?;
        let Some(reproduction) = self.try_ready_made(&prover, true).await? else {
            return Ok(self.skip(Reason::NeedsModel, REMEDY));
        };
        self.search_history(&prover, &reproduction, None).await?;
        Ok((Outcome::Reproduced, Reason::NeedsModel))
    }

    fn skip(&mut self, reason: Reason, remedy: &str) -> Conclusion {
        self.results.findings.remedy = Some(Redacted::new(remedy));
        (Outcome::Skipped, reason)
    }

    fn begin(&self, stage: Stage) {
        self.assignment.codebase.events.emit(Event::Stage { stage });
    }

    /// Ends a stage: `record` adds its result to the findings.
    fn finish(&mut self, record: impl FnOnce(&mut Findings)) {
        record(&mut self.results.findings);
        self.note_blocked_hosts();
        (self.checkpoint)(self.results);
    }

    /// Records a refused claim, and returns what to tell the model.
    fn refuse(&mut self, stage: Stage, disproof: Disproof) -> String {
        let refusal = Refusal { stage, why: Redacted::new(&disproof.why) };
        self.assignment.codebase.events.emit(Event::Refused(refusal.clone()));
        let message = format!("{}\n{}", refusal.why, disproof.evidence).trim_end().to_owned();
        self.results.findings.refusals.push(refusal);
        message
    }

    fn note_blocked_hosts(&mut self) {
        self.results
            .findings
            .blocked_hosts
            .append(&mut self.assignment.codebase.take_blocked_hosts());
    }

    fn keep_pictures(&mut self, moment: Moment, shots: &[Shot]) {
        for (index, Shot { description, image }) in shots.iter().enumerate() {
            let file = format!("screenshots/{moment}-{}.{}", index + 1, image.format);
            self.results.attachments.insert(file.clone(), image.bytes.clone());
            self.results.findings.pictures.retain(|picture| picture.file != file);
            self.results.findings.pictures.push(Picture {
                file,
                description: description.clone(),
                moment,
            });
        }
    }
}
