//! Which findings end an investigation, and which let it go on.

use std::ops::ControlFlow::{self, Break, Continue};

use reprobot_record::claims::{
    Attempt, Classification, Confidence, Diagnosis, FixApproach, Judgment, Kind, Verdict,
};
use reprobot_record::findings::{Conclusion, Findings, Outcome, Reason};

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

/// How a run ends whose reproduce stage proved nothing.
pub fn unreproduced(findings: &Findings) -> Conclusion {
    match findings.reproduction.as_ref().map(|claim| claim.outcome) {
        Some(Attempt::Skipped) => (Outcome::Skipped, Reason::NeedsEnvironment),
        Some(Attempt::NotThisProject) => (Outcome::Skipped, Reason::NotThisProject),
        Some(Attempt::NeedsInfo) => (Outcome::NotReproduced, Reason::NeedsInfo),
        Some(Attempt::NotReproduced) => (Outcome::NotReproduced, Reason::NotSeen),
        Some(Attempt::Reproduced) | None => (Outcome::NotReproduced, Reason::Unproven),
    }
}

/// Matching the report is part of the proof, which no directive overrides.
pub fn match_gate(verdict: &Verdict) -> Gate {
    match (verdict.matches_report, verdict.questions.is_empty()) {
        (true, _) => Continue(()),
        (false, true) => Break((Outcome::NotReproduced, Reason::ReportMismatch)),
        (false, false) => Break((Outcome::NotReproduced, Reason::NeedsInfo)),
    }
}

/// A failing command that no change to the product was shown to mend is only a lead.
pub fn needs_a_witness(conclusion: Conclusion, findings: &mut Findings) -> Conclusion {
    let is_reproduced = conclusion.0 == Outcome::Reproduced;
    findings.lead = findings.proof.take_if(|proof| is_reproduced && proof.witness.is_none());
    if findings.lead.is_some() { (Outcome::NotReproduced, Reason::Unproven) } else { conclusion }
}

pub fn fix_gate(verdict: &Verdict, diagnosis: &Diagnosis, wishes: Wishes) -> Gate {
    match_gate(verdict)?;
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
        (.., FixApproach::NoChangeNeeded) => Reason::NoChangeNeeded,
        _ => return Continue(()),
    };
    Break((Outcome::Reproduced, reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gate(
        verdict: Judgment,
        matches_report: bool,
        confidence: Confidence,
        approach: FixApproach,
        directed: bool,
    ) -> Gate {
        let verdict = Verdict {
            verdict,
            matches_report,
            reasoning: Default::default(),
            citations: Vec::new(),
            assumed: None,
            questions: Vec::new(),
        };
        let diagnosis = Diagnosis {
            root_cause: Default::default(),
            confidence,
            fix_approach: approach,
            proposed_fix: Default::default(),
            locations: Vec::new(),
            other_bugs: Vec::new(),
        };
        fix_gate(&verdict, &diagnosis, Wishes { directed, fix: true })
    }

    #[test]
    fn the_fix_gate_opens_for_four_judgments_or_a_directive_but_never_for_a_mismatch() {
        let mut open = Vec::new();
        for verdict in [Judgment::Bug, Judgment::IntendedBehavior, Judgment::Unclear] {
            for confidence in [Confidence::High, Confidence::Medium, Confidence::Low] {
                for approach in [
                    FixApproach::Mechanical,
                    FixApproach::ClearBestOption,
                    FixApproach::NeedsDesignDecision,
                ] {
                    if gate(verdict, true, confidence, approach, false).is_continue() {
                        open.push(format!("{verdict} {confidence} {approach}"));
                    }
                    assert!(gate(verdict, true, confidence, approach, true).is_continue());
                    let mismatch = Break((Outcome::NotReproduced, Reason::ReportMismatch));
                    assert_eq!(gate(verdict, false, confidence, approach, true), mismatch);
                }
            }
        }
        let expected = [
            "bug high mechanical",
            "bug high clear-best-option",
            "bug medium mechanical",
            "bug medium clear-best-option",
        ];
        assert_eq!(open, expected);
    }
}
