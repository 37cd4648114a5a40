//! The one line that says how a run ended, and the next step.

use super::{Account, Tone};
use crate::claims::{Approach, Kind};
use crate::findings::{Findings, Outcome, Reason};
use crate::render::text::one_line;
use crate::run::{RunRecord, RunResult};

/// An investigation's account has no caveats or sections yet.
pub(super) fn of(record: &RunRecord) -> Account {
    let own = |verdict: &str, why: &str, tone| {
        ((verdict.to_owned(), one_line(why.trim_end_matches('.'))), tone)
    };
    let ((verdict, why), tone) = match (&record.result, &record.error) {
        _ if record.was_cancelled() => {
            own("Cancelled", "it was stopped before it came to a verdict", Tone::Wary)
        }
        (Some(RunResult::Investigation(findings)), _) => {
            (of_investigation(findings), tone(findings))
        }
        (Some(RunResult::Triage(result)), _) => own(
            &format!("Triaged as {}", result.triage.decision),
            &result.triage.summary,
            Tone::Good,
        ),
        (Some(RunResult::Change(proof)), _) => return Account::of_change(proof),
        (None, Some(error)) => own("Failed", &error.message, Tone::Bad),
        (None, None) if record.dry_run => own("Dry run", "no model was called", Tone::Wary),
        (None, None) => own("In progress", "there is no verdict yet", Tone::Wary),
    };
    let next = match (&record.result, &record.error) {
        (Some(RunResult::Investigation(findings)), _) => next_step(findings),
        (None, Some(_)) if !record.was_cancelled() => {
            Some("Mend what the error names, and run it again.")
        }
        _ => None,
    };
    Account { verdict, why, tone, caveats: Vec::new(), next, sections: Vec::new() }
}

fn tone(findings: &Findings) -> Tone {
    match findings.outcome {
        Some(Outcome::Failed) => Tone::Bad,
        _ if !findings.is_supported() || is_unguarded(findings) => Tone::Wary,
        Some(Outcome::Fixed | Outcome::Reproduced | Outcome::ByDesign) => Tone::Good,
        _ => Tone::Wary,
    }
}

fn is_unguarded(findings: &Findings) -> bool {
    findings.fix_proof().is_some_and(|fix| !fix.is_guarded())
}

fn next_step(findings: &Findings) -> Option<&'static str> {
    Some(match findings.reason? {
        Reason::ProvenFix => "Review the fix.",
        Reason::NeedsInfo => "Ask the reporter the questions.",
        Reason::NotSeen | Reason::ReportMismatch => {
            "Ask the reporter for exact steps and versions."
        }
        Reason::AlreadyFixed => "Close the issue as fixed.",
        Reason::IntendedBehavior => "Close the issue, or give a directive to change the behaviour.",
        Reason::NotABug | Reason::NotThisProject | Reason::NoChangeNeeded => {
            "Answer the reporter, or give a directive to go on."
        }
        Reason::UnclearVerdict | Reason::LowConfidence | Reason::NeedsDesignDecision => {
            "Decide what should happen, and give that as a directive."
        }
        Reason::FixNotRequested => "Run it again with a fix.",
        Reason::FixAbandoned | Reason::Unproven => {
            "Take it from here, or give a directive and run it again."
        }
        Reason::NeedsModel => "Name a model, and run it again.",
        Reason::NeedsBrowser
        | Reason::NeedsEnvironment
        | Reason::SetupFailed
        | Reason::BuildFailed => {
            "Give the project what it lacks, check it with reprobot doctor, and run it again."
        }
        Reason::TimedOut | Reason::BudgetStopped => "Raise the limit, and run it again.",
        Reason::Interrupted | Reason::Error => "Run it again.",
    })
}

fn of_investigation(findings: &Findings) -> (String, String) {
    let Some(outcome) = findings.outcome else {
        return ("In progress".into(), "there is no verdict yet".into());
    };
    if !findings.is_supported() {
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
        _ if outcome == Outcome::Fixed && is_unguarded(findings) => {
            "the reproduction passes with the fix, but no existing test guarded it"
        }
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
        Reason::NotThisProject => "the report is not about this repository's code",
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
        Reason::AlreadyFixed => "the bug shows in earlier code, and no longer does",
        Reason::Unproven if outcome == Outcome::Reproduced => "no fix held up when it was tested",
        Reason::Unproven if findings.lead.is_some() => {
            "a command fails, but no change to the product was shown to make it pass"
        }
        Reason::Unproven => "no reproduction held up when it was run again",
        Reason::IntendedBehavior => "it happens as reported, and the project says that it should",
        Reason::UnclearVerdict => "a maintainer needs to say whether this is a bug",
        Reason::LowConfidence => "the cause is too uncertain to try a fix",
        Reason::NeedsDesignDecision => "the fix needs a design decision",
        Reason::NoChangeNeeded => "the diagnosis finds that the code needs no change",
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
