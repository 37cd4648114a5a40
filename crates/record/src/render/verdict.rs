//! The one line that says how a run ended.

use super::text::{block, folded, line, one_line};
use crate::claims::{Approach, Judgment, Kind};
use crate::findings::{Findings, Outcome, Reason};
use crate::run::{RunRecord, RunResult};

/// The verdict, as one line of plain text.
pub fn headline(record: &RunRecord) -> String {
    let (verdict, why) = parts(record);
    format!("{verdict}: {why}.")
}

pub fn banner(record: &RunRecord) -> String {
    let (verdict, why) = parts(record);
    format!("**{verdict}:** {}.", line(&why))
}

/// What stopped a run, in the error's own words.
pub fn failure(record: &RunRecord) -> Option<String> {
    let message = &record.error.as_ref()?.message;
    Some(match message.split_once('\n') {
        Some((first, rest)) if rest.lines().count() > 8 => {
            format!(
                "{}\n\n{}",
                block("text", first),
                folded("The rest of the error", &block("text", rest))
            )
        }
        _ => block("text", message),
    })
}

/// Whether the findings hold the proof that their outcome needs.
pub fn is_supported(findings: &Findings) -> bool {
    let proof = findings
        .proof
        .as_ref()
        .filter(|proof| proof.failures > 0 && findings.reproduction.is_some());
    match (findings.outcome, findings.reason) {
        (Some(Outcome::Fixed), _) => {
            findings.fix.is_some() && proof.is_some_and(|proof| proof.fix.is_some())
        }
        (Some(Outcome::ByDesign), _) => {
            proof.is_some()
                && findings.verdict.as_ref().is_some_and(|verdict| {
                    verdict.verdict == Judgment::IntendedBehavior && !verdict.citations.is_empty()
                })
        }
        (Some(Outcome::Reproduced), _) | (_, Some(Reason::AlreadyFixed)) => proof.is_some(),
        _ => true,
    }
}

fn parts(record: &RunRecord) -> (String, String) {
    let (verdict, why) = match (&record.result, &record.error) {
        (Some(RunResult::Investigation(findings)), _) => return of_investigation(findings),
        (Some(RunResult::Triage(result)), _) => {
            let summary = one_line(result.triage.summary.trim_end_matches('.'));
            return (format!("Triaged as {}", result.triage.decision), summary);
        }
        (None, Some(error)) => ("Failed", one_line(error.message.trim_end_matches('.'))),
        (None, None) if record.dry_run => ("Dry run", "no model was called".into()),
        (None, None) => ("In progress", "there is no verdict yet".into()),
    };
    (verdict.into(), why)
}

fn of_investigation(findings: &Findings) -> (String, String) {
    let Some(outcome) = findings.outcome else {
        return ("In progress".into(), "there is no verdict yet".into());
    };
    if !is_supported(findings) {
        return ("Unproven".into(), "the record lacks the proof of its outcome".into());
    }
    let verdict = match (outcome, findings.reason, &findings.proof) {
        (Outcome::Skipped, ..) => "Skipped".into(),
        (Outcome::NotReproduced, Some(Reason::AlreadyFixed), _) => "Already fixed".into(),
        (Outcome::NotReproduced, ..) => "Not reproduced".into(),
        (Outcome::ByDesign, ..) => "By design".into(),
        (Outcome::Reproduced, _, Some(proof)) if proof.is_intermittent() => {
            format!("Reproduced in {} of {} runs", proof.failures, proof.runs)
        }
        (Outcome::Reproduced, ..) => "Reproduced".into(),
        (Outcome::Fixed, ..) => "Reproduced and fixed".into(),
        (Outcome::Failed, ..) => "Could not finish".into(),
    };
    (verdict, why(outcome, findings).into())
}

fn why(outcome: Outcome, findings: &Findings) -> &'static str {
    let kind = findings.classification.as_ref().map(|classification| classification.kind);
    let approach = findings.reproduction.as_ref().and_then(|claim| claim.approach);
    match findings.reason.unwrap_or(Reason::Error) {
        _ if outcome == Outcome::Fixed => {
            "the reproduction fails without the fix and passes with it"
        }
        Reason::NotABug => match kind {
            Some(Kind::Enhancement) => "this reads as a request for a feature, not as a bug",
            Some(Kind::Documentation) => {
                "this reads as a matter for the documentation, not as a bug"
            }
            Some(Kind::Question) => "this reads as a question, not as a bug",
            Some(Kind::Bug) | None => "this does not read as a bug",
        },
        Reason::NeedsEnvironment => "it needs data or services that the sandbox does not have",
        Reason::NeedsBrowser => "it needs a browser, and none is installed",
        // With no model, nothing has compared a maintainer's command with the report.
        Reason::NeedsModel if outcome == Outcome::Reproduced => match approach {
            Some(Approach::Command) => {
                "the given command fails here; finding the cause takes a model"
            }
            _ => "the report's own code fails here; finding the cause takes a model",
        },
        Reason::NeedsModel => "nothing ready to run showed the bug, and no model is configured",
        Reason::NeedsInfo => "the report lacks something that a reproduction needs",
        Reason::NotSeen => "the reported behaviour did not show here",
        Reason::ReportMismatch => "a command fails, but not in the way that was reported",
        Reason::AlreadyFixed => "the bug shows in the reported release, and no longer does",
        Reason::Unproven if outcome == Outcome::Reproduced => "no fix held up when it was tested",
        Reason::Unproven => "no reproduction held up when it was run again",
        Reason::IntendedBehavior => "it happens as reported, and the project says that it should",
        Reason::UnclearVerdict => "a maintainer needs to say whether this is a bug",
        Reason::LowConfidence => "the cause is too uncertain to try a fix",
        Reason::NeedsDesignDecision => "the fix needs a design decision",
        Reason::FixNotRequested => "no fix was asked for",
        Reason::FixAbandoned => "a fix was tried and given up",
        Reason::SetupFailed => "the project's set-up failed",
        Reason::BuildFailed => "the project does not build",
        Reason::TimedOut => "the run reached its time limit",
        Reason::BudgetStopped => "the run reached its budget",
        Reason::Interrupted => "the run was interrupted",
        Reason::Error | Reason::ProvenFix => "an error stopped the run",
    }
}
