//! The fix: what it changes, what guarded it, and what a reviewer should weigh.

use super::evidence::output;
use super::{Block, Line, Section, Span, code, listing, spans, strong};
use crate::findings::{CheckReport, CheckStatus, Findings, FixProof};

pub(super) fn fix(findings: &Findings) -> Option<Section> {
    let claim = findings.fix.as_ref()?;
    let notes = Block::Quote(claim.notes.clone());
    let Some(proof) = findings.fix_proof() else {
        return Section::new(
            "Attempted fix",
            [Block::Line(spans!["No fix is offered. The model's notes:"]), notes],
        );
    };
    let lists = [
        ("Changes".into(), &proof.changed_files),
        (strong("Edits existing tests:"), &proof.changed_tests),
        (strong("Removes or skips tests:"), &claim.removed_tests),
        (strong("Changes dependencies:"), &proof.changed_dependencies),
    ];
    let lists = lists.into_iter().map(|(lead, items)| listing(lead, items.iter().map(code)));
    let others = findings.also_mends.iter().map(|number| Span::Words(format!("#{number}")));
    let others = listing(strong("Also makes the reproductions of these open issues pass:"), others);
    let facts = lists.chain(checks(&proof.checks)).chain([challenge(proof), others]);
    Section::new("Fix", [notes, Block::List(facts.filter(|fact| !fact.is_empty()).collect())])
}

pub(super) fn checks(checks: &[CheckReport]) -> Vec<Line> {
    if checks.is_empty() {
        return vec![spans![strong("No checks ran:"), " the project names none"]];
    }
    let groups = [
        (CheckStatus::Passed, "Checks that pass:".into()),
        (CheckStatus::PassedOnRerun, "Checks that failed once and then passed:".into()),
        (
            CheckStatus::AlreadyFailing,
            strong("Checks that fail, as they already did without the fix:"),
        ),
        (CheckStatus::Faulty, strong("Checks whose report of tests cannot be read:")),
        (CheckStatus::NotRun, "Checks not run, since the fix touches none of their paths:".into()),
    ];
    let group = |(status, lead): (CheckStatus, Span)| {
        listing(
            lead,
            checks.iter().filter(|check| check.status == status).map(|check| code(&check.name)),
        )
    };
    let changed = checks.iter().filter(|check| check.status == CheckStatus::Changed).map(|check| {
        let lost = listing(":".into(), check.lost.iter().map(Span::from));
        [spans![strong("Holds only as the fix changes it:"), " ", code(&check.name)], lost].concat()
    });
    let tests: u32 = checks.iter().filter_map(|check| check.guarding).sum();
    let count =
        (tests > 1).then(|| spans![tests, " tests that passed before pass unchanged with the fix"]);
    groups
        .into_iter()
        .map(group)
        .chain(changed)
        .chain(count)
        .filter(|line| !line.is_empty())
        .collect()
}

fn challenge(proof: &FixProof) -> Line {
    let mended = proof.counterexamples.iter().filter(|example| example.dispute.is_none());
    let mended = mended.map(|example| code(&example.command));
    match listing("An earlier try fell to a counterexample, which now passes:".into(), mended) {
        line if !line.is_empty() => line,
        _ if !proof.counterexamples.is_empty() => Line::new(),
        _ if proof.challenged => {
            spans!["A second look, which tried to break it, found no counterexample"]
        }
        _ => spans!["Unchallenged: no second look tried to break it"],
    }
}

pub(super) fn behaviour_changes(findings: &Findings) -> Option<Section> {
    let (claim, proof) = (findings.fix.as_ref()?, findings.fix_proof()?);
    let mut blocks =
        vec![Block::List(claim.behavior_changes.iter().map(|change| spans![change]).collect())];
    for example in &proof.counterexamples {
        let Some(dispute) = &example.dispute else { continue };
        let before = if example.passes_at_base {
            ", and passes without it:"
        } else {
            ", and without it too:"
        };
        blocks.extend([
            Block::Line(spans!["This ", strong("fails with the fix"), before]),
            Block::Command(example.command.to_string()),
            output(&example.with_fix, None),
            Block::Quote(example.notes.clone()),
            Block::Line(spans!["The fix's author disputes it:"]),
            Block::Quote(dispute.clone()),
        ]);
    }
    Section::new("Behaviour that changes", blocks)
}
