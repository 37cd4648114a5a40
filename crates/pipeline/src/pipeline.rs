//! From a report to a conclusion.
//!
//! Each stage first looks for its own result in the findings, so an interrupted run resumes from
//! its last finished stage by running again.

mod briefing;
mod challenge;
mod classify;
mod diagnose;
mod fix;
mod history;
mod other_issues;
mod ready_made;
mod recheck;
mod reproduce;
mod revise;
mod run;
mod uploads;
mod verify;

use std::ops::ControlFlow::Break;
use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::snippet::Snippet;
use reprobot_models::Session;
use reprobot_prover::Prover;
use reprobot_record::findings::{Attachments, Conclusion, Findings, Outcome, Reason};
use reprobot_record::report::{Report, Upload};
use reprobot_record::run::{RunError, RunRecord};
use reprobot_workspace::{Codebase, browser};

use self::classify::classify;
use self::diagnose::{diagnose, look_for_a_lead};
use self::fix::{Start, fix};
use self::history::{Search, search_history};
pub use self::other_issues::OtherIssue;
use self::reproduce::reproduce;
use self::run::Run;
use self::verify::verify;
use crate::gates::{fix_gate, match_gate, needs_a_witness, reproduce_gate};
use crate::{Skills, run_error};

/// What to investigate, and where.
pub struct Assignment {
    pub codebase: Codebase,
    pub skills: Skills,
    pub report: Report,
    /// The files that the report links to.
    pub uploads: Vec<Upload>,
    /// False to stop after the verdict.
    pub fix: bool,
    /// A maintainer's own reproduction.
    pub given: Option<Snippet>,
    /// A run to go on from: its reproduction is kept, and its fix is proven again or revised.
    /// If it has no proof, the bug is reproduced anew, and the fixer starts from its fix.
    pub earlier: Option<Results>,
    /// Open issues on which a proven fix is tried too.
    pub other_issues: Vec<OtherIssue>,
    /// How long the history may be searched.
    pub search_time: Duration,
    /// A read-only token for the model's `gh`.
    pub github_token: Option<String>,
}

/// What a run has found. A new run's `findings` start with the base commit and any directive.
#[derive(Clone, Default)]
pub struct Results {
    pub findings: Findings,
    pub attachments: Attachments,
}

impl Results {
    pub fn of(record: &RunRecord, attachments: Attachments) -> Self {
        Self { findings: record.findings().cloned().unwrap_or_default(), attachments }
    }
}

/// Fills in `results`, and shows them to `checkpoint` after each stage. They are whole at any
/// moment, so the future may be dropped. With no `session`, only what needs no model is done.
pub async fn investigate(
    assignment: &Assignment,
    session: Option<&Session>,
    results: &mut Results,
    checkpoint: &(dyn Fn(&Results) + Sync),
) -> Result<(), RunError> {
    let mut run = Run::new(assignment, results, checkpoint);
    run.results.findings.unread_attachments = uploads::unread(&assignment.uploads);
    if let Some(earlier) = &assignment.earlier {
        let classification = &mut run.results.findings.classification;
        *classification = classification.take().or(earlier.findings.classification.clone());
    }
    let proven = assignment.earlier.as_ref().filter(|earlier| earlier.findings.proof.is_some());
    let conclusion = match (proven, session) {
        (Some(earlier), None) => Box::pin(recheck::recheck(&mut run, earlier)).await,
        (Some(earlier), _) => Box::pin(revise::revise(&mut run, session, earlier)).await,
        (None, Some(session)) => Box::pin(with_model(&mut run, session)).await,
        (None, None) => Box::pin(ready_made::without_model(&mut run)).await,
    };
    run.conclude(conclusion.map_err(run_error)).await
}

async fn with_model(run: &mut Run<'_>, session: &Session) -> Result<Conclusion> {
    let classification = classify(run, session).await?;
    if let Break(conclusion) = reproduce_gate(&classification, run.wishes()) {
        return Ok(conclusion);
    }
    if classification.requires_browser && !browser::is_installed() {
        return Ok(run.skip(Reason::NeedsBrowser, browser::REMEDY));
    }
    let prover = run.prepare().await?;
    let base_checks = run.assignment.fix.then(|| prover.base_checks.run_for(&[]));
    let conclusion = alongside(base_checks, Box::pin(stages(run, &prover, session))).await?;
    if conclusion.0 == Outcome::Fixed {
        if_possible(session, Box::pin(other_issues::note_those_mended(run, &prover))).await;
    }
    Ok(needs_a_witness(conclusion, &mut run.results.findings))
}

async fn stages(run: &mut Run<'_>, prover: &Prover, session: &Session) -> Result<Conclusion> {
    let mut investigator = None;
    let mut failing = match reproduce(run, prover, session, &mut investigator).await? {
        Ok(failing) => failing,
        Err(conclusion @ (Outcome::Skipped, _)) => return Ok(conclusion),
        Err(conclusion) => {
            look_for_a_lead(run, prover, session, investigator).await;
            return Ok(conclusion);
        }
    };
    if failing.proof.is_of_the_past(&prover.checkout.commit) {
        if let Break(conclusion) = match_gate(&verify(run, prover, session, &failing).await?) {
            return Ok(conclusion);
        }
        search_history(run, prover, &failing, Some(session)).await?;
        return Ok((Outcome::NotReproduced, Reason::AlreadyFixed));
    }

    let mut search = Search::start(run, prover, &failing, Some(session));
    search.finish_if_quick(run).await?;
    let (diagnosis, probe) = diagnose(run, prover, session, investigator, &mut failing).await?;
    search.cancel_unless_of(&failing);
    let at_fault: Vec<_> = diagnosis.locations.iter().map(|place| &*place.path).collect();
    let base_checks = run.assignment.fix.then(|| prover.base_checks.run_for(&at_fault));
    let conclusion = alongside(base_checks, async {
        let verdict = verify(run, prover, session, &failing).await?;
        match fix_gate(&verdict, &diagnosis, run.wishes()) {
            Break(conclusion) => Ok(conclusion),
            _ => {
                let start = revise::from_earlier_fix(run, prover, &failing).await?;
                let start = start.unwrap_or(Start::Afresh { probe });
                Box::pin(fix(run, prover, session, &failing, start)).await
            }
        }
    })
    .await?;
    // A proven fix is worth more now than with its culprit in a few minutes.
    if conclusion.0 == Outcome::Fixed {
        search.hurry();
    }
    if_possible(session, search.finish(run)).await;
    Ok(conclusion)
}

/// Does `background` while the model thinks in `work`. Whoever needs its result asks for it again,
/// and so meets any fault of its.
async fn alongside<T>(background: Option<impl Future>, work: impl Future<Output = T>) -> T {
    let background = async {
        if let Some(background) = background {
            background.await;
        }
        std::future::pending().await
    };
    tokio::select! {
        biased;
        never = background => never,
        result = work => result,
    }
}

/// The result of work that the run can do without: `None` if it fails, or would use up the run's time.
async fn if_possible<T>(session: &Session, work: impl Future<Output = Result<T>>) -> Option<T> {
    const TIME_TO_CONCLUDE: Duration = Duration::from_secs(5);
    tokio::time::timeout_at(session.deadline() - TIME_TO_CONCLUDE, work).await.ok()?.ok()
}
