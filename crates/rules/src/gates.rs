//! Which findings end an investigation, and which let it go on.

use std::ops::ControlFlow::{self, Break, Continue};

use crate::claims::{Classification, Confidence, Diagnosis, FixApproach, Judgment, Kind, Verdict};
use crate::findings::{Conclusion, Outcome, Reason};

pub type Gate = ControlFlow<Conclusion>;

/// What the maintainer asked for, beyond the report.
#[derive(Clone, Copy, Debug)]
pub struct Wishes {
    pub directed: bool,
    pub fix: bool,
}

pub fn reproduce_gate(classification: &Classification, wishes: Wishes) -> Gate {
    if classification.kind == Kind::Bug || wishes.directed {
        Continue(())
    } else {
        Break((Outcome::Skipped, Reason::NotABug))
    }
}

pub fn fix_gate(verdict: &Verdict, diagnosis: &Diagnosis, wishes: Wishes) -> Gate {
    // Matching the report is part of the proof, which no directive overrides.
    if !verdict.matches_report {
        return Break((Outcome::NotReproduced, Reason::ReportMismatch));
    }
    if !wishes.directed {
        judgments_gate(verdict, diagnosis)?;
    }
    if wishes.fix { Continue(()) } else { Break((Outcome::Reproduced, Reason::FixNotRequested)) }
}

fn judgments_gate(verdict: &Verdict, diagnosis: &Diagnosis) -> Gate {
    let reason = match (verdict.verdict, diagnosis.confidence, diagnosis.fix_approach) {
        (Judgment::IntendedBehavior, ..) => {
            return Break((Outcome::ByDesign, Reason::IntendedBehavior));
        }
        (Judgment::Unclear, ..) => Reason::UnclearVerdict,
        (_, Confidence::Low, _) => Reason::LowConfidence,
        (.., FixApproach::NeedsDesignDecision) => Reason::NeedsDesignDecision,
        _ => return Continue(()),
    };
    Break((Outcome::Reproduced, reason))
}
