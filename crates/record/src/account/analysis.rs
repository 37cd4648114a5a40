//! What a model made of it. None of this is proven, so all of it is quoted.

use super::{Block, Line, Section, Span, listing, spans, strong};
use crate::claims::{Attempt, FixApproach, Judgment, Location};
use crate::commit::Commit;
use crate::findings::{Findings, Outcome, Reason};

const MOST_CITATIONS: usize = 3;

pub(super) fn questions(findings: &Findings) -> Option<Section> {
    Section::new(
        "Questions for the reporter",
        findings.questions().iter().cloned().map(Block::Quote),
    )
}

pub(super) fn directive(findings: &Findings) -> Option<Section> {
    Section::new("As a maintainer directed", findings.directive.clone().map(Block::Quote))
}

/// The model's account of a reproduction that has no proof.
pub(super) fn attempt(findings: &Findings) -> Option<Section> {
    if findings.proof.is_some() || findings.lead.is_some() {
        return None;
    }
    let Some(claim) = &findings.reproduction else {
        let summary = &findings.classification.as_ref()?.summary;
        return Section::new("How the report was read", [Block::Quote(summary.clone())]);
    };
    let notes = [Block::Quote(claim.notes.clone())];
    match claim.outcome {
        Attempt::NeedsInfo if claim.questions.is_empty() => None,
        Attempt::NeedsInfo | Attempt::NotReproduced => Section::new("What was tried", notes),
        Attempt::Skipped => Section::new("What stood in the way", notes),
        Attempt::NotThisProject => Section::new("Where it may belong", notes),
        Attempt::Reproduced => {
            Section::new("The model's last claim, which is not proven", notes).map(Section::fold)
        }
    }
}

pub(super) fn cause(findings: &Findings) -> Option<Section> {
    let Some(diagnosis) = &findings.diagnosis else {
        // The frames are of the commit that failed, which may be an older release.
        let commit = &findings.proof.as_ref()?.commit;
        let frames = places("The project's own frames, innermost first:", commit, &findings.frames);
        return Section::new("Where", [Block::Line(frames)]);
    };
    let is_lead = findings.proof.is_none() || findings.outcome == Some(Outcome::NotReproduced);
    let title = match findings.outcome {
        _ if is_lead => "A lead, not a finding".into(),
        Some(Outcome::ByDesign) => "Where it comes from".into(),
        Some(Outcome::Fixed) => "Cause".into(),
        _ => format!("Likely cause ({} confidence)", diagnosis.confidence),
    };
    let proposal = match (findings.outcome, diagnosis.fix_approach) {
        _ if is_lead || diagnosis.proposed_fix.trim().is_empty() => None,
        (Some(Outcome::Fixed | Outcome::ByDesign), _) => None,
        (_, FixApproach::NeedsDesignDecision) => Some(spans![strong("The decision to make:")]),
        (_, FixApproach::NoChangeNeeded) => Some(spans![strong("Why no change is needed:")]),
        _ => Some(spans![strong("Proposed fix"), ", untested:"]),
    };
    let mut blocks = vec![
        Block::Quote(diagnosis.root_cause.clone()),
        Block::Line(places("See", &findings.base_commit, &diagnosis.locations)),
    ];
    if let Some(lead_in) = proposal {
        blocks.extend([Block::Line(lead_in), Block::Quote(diagnosis.proposed_fix.clone())]);
    }
    Section::new(title, blocks)
}

/// Whether it is a bug. Nothing is said when it plainly is one, or has been fixed since.
pub(super) fn intent(findings: &Findings) -> Option<Section> {
    let verdict = findings.verdict.as_ref()?;
    let title = match verdict.verdict {
        _ if !verdict.matches_report => "How it differs from the report",
        _ if findings.reason == Some(Reason::AlreadyFixed) => return None,
        Judgment::IntendedBehavior => "Why it looks intended",
        Judgment::Unclear => "Is it a bug?",
        Judgment::Bug => return None,
    };
    let citations =
        verdict.citations.iter().filter(|_| verdict.verdict == Judgment::IntendedBehavior);
    let citations = citations.take(MOST_CITATIONS).flat_map(|citation| {
        let file = Span::Place {
            commit: findings.base_commit.clone(),
            path: citation.path.to_string(),
            line: None,
        };
        [
            Block::Line(spans![file, " says:"]),
            Block::Output { text: citation.quote.to_string(), focus: None },
        ]
    });
    Section::new(title, [Block::Quote(verdict.reasoning.clone())].into_iter().chain(citations))
}

pub(super) fn other_bugs(findings: &Findings) -> Option<Section> {
    let bugs = findings.diagnosis.as_ref()?.other_bugs.iter().map(|bug| spans![bug]);
    Section::new("Other bugs that the model noticed, unproven", [Block::List(bugs.collect())])
}

fn places(lead_in: &'static str, commit: &Commit, locations: &[Location]) -> Line {
    let place = |Location { path, line }: &Location| Span::Place {
        commit: commit.clone(),
        path: path.to_string(),
        line: Some(*line),
    };
    listing(lead_in.into(), locations.iter().map(place))
}
