//! What a model made of it. None of this is proven, so all of it is quoted.

use super::Page;
use super::text::{block, folded, listed, quote};
use crate::claims::{Attempt, FixApproach, Judgment, Location};
use crate::findings::{Outcome, Reason};

impl Page<'_> {
    pub(super) fn directive(&self) -> Vec<String> {
        let directive = self.findings.directive.iter();
        directive.map(|words| format!("As a maintainer directed:\n\n{}", quote(words))).collect()
    }

    /// The model's account of a reproduction that has no proof.
    pub(super) fn attempt(&self) -> Vec<String> {
        let findings = self.findings;
        match (&findings.reproduction, &findings.classification) {
            _ if findings.proof.is_some() => Vec::new(),
            (Some(claim), _) => vec![match claim.outcome {
                Attempt::NeedsInfo => format!("### What is missing\n\n{}", quote(&claim.notes)),
                Attempt::Skipped => format!("### What stood in the way\n\n{}", quote(&claim.notes)),
                Attempt::NotReproduced => format!("### What was tried\n\n{}", quote(&claim.notes)),
                Attempt::Reproduced => {
                    folded("The model's last claim, which is not proven", &quote(&claim.notes))
                }
            }],
            (None, Some(classification)) => {
                vec![format!("The report was read as:\n\n{}", quote(&classification.summary))]
            }
            (None, None) => Vec::new(),
        }
    }

    pub(super) fn cause(&self) -> Vec<String> {
        let findings = self.findings;
        let Some(diagnosis) = &findings.diagnosis else {
            // They are of the commit that failed, which may be an older release.
            let frames = findings.proof.as_ref().and_then(|proof| {
                self.places(
                    "The project's own frames, innermost first:",
                    &proof.commit,
                    &findings.frames,
                )
            });
            return frames.into_iter().collect();
        };
        let is_lead = findings.proof.is_none() || findings.reason == Some(Reason::ReportMismatch);
        let heading = match findings.outcome {
            _ if is_lead => "### A lead, not a finding\n\nNo reproduction bears this out.".into(),
            Some(Outcome::ByDesign) => "### Where it comes from".into(),
            Some(Outcome::Fixed) => "### Cause".into(),
            _ => format!("### Likely cause ({} confidence)", diagnosis.confidence),
        };
        let proposal = match (findings.outcome, diagnosis.fix_approach) {
            _ if is_lead || diagnosis.proposed_fix.trim().is_empty() => None,
            (Some(Outcome::Fixed | Outcome::ByDesign), _) => None,
            (_, FixApproach::NeedsDesignDecision) => Some("**The decision to make:**"),
            _ => Some("**Proposed fix**, untested:"),
        };
        let blocks = [
            Some(format!("{heading}\n\n{}", quote(&diagnosis.root_cause))),
            self.places("See", &findings.base_commit, &diagnosis.locations),
            proposal.map(|title| format!("{title}\n\n{}", quote(&diagnosis.proposed_fix))),
        ];
        blocks.into_iter().flatten().collect()
    }

    /// Whether it is a bug. A plain yes needs no room, nor does one that has gone.
    pub(super) fn intent(&self) -> Vec<String> {
        let Some(verdict) = &self.findings.verdict else { return Vec::new() };
        let heading = match verdict.verdict {
            _ if !verdict.matches_report => "How it differs from the report",
            _ if self.findings.reason == Some(Reason::AlreadyFixed) => return Vec::new(),
            Judgment::IntendedBehavior => "Why it looks intended",
            Judgment::Unclear => "Is it a bug?",
            Judgment::Bug => return Vec::new(),
        };
        let mut blocks = vec![format!("### {heading}\n\n{}", quote(&verdict.reasoning))];
        // Only this verdict has had its citations looked up.
        if verdict.verdict == Judgment::IntendedBehavior {
            blocks.extend(verdict.citations.iter().take(3).map(|citation| {
                let file = self.links.file(&self.findings.base_commit, &citation.path, None);
                format!("{file} says:\n\n{}", block("text", &citation.quote))
            }));
        }
        blocks
    }

    fn places(&self, lead_in: &str, commit: &str, locations: &[Location]) -> Option<String> {
        let links =
            locations.iter().map(|place| self.links.file(commit, &place.path, Some(place.line)));
        (!locations.is_empty()).then(|| format!("{lead_in} {}.", listed(links, ", ")))
    }
}
