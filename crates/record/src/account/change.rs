//! The verdict on someone's change: one line, the tests before and after, and what deserves a look.

use super::evidence::output;
use super::{Account, Block, Line, Section, Span, Tone, code, fix, listing, spans, strong};
use crate::change::{
    BeforeAndAfter, ChangeOutcome, ChangeProof, ChangeReason, TestChange, TestResult,
};
use crate::findings::CheckStatus;
use crate::render::text::one_line;

const MOST_TESTS_SHOWN: usize = 12;

pub(super) fn of(proof: &ChangeProof) -> Account {
    let (verdict, tone) = match (proof.outcome, proof.reason) {
        (ChangeOutcome::Proven, _) if reservation(proof).is_some() => ("Proven", Tone::Wary),
        (ChangeOutcome::Proven, _) => ("Proven", Tone::Good),
        (ChangeOutcome::Refuted, _) => ("Refuted", Tone::Bad),
        (_, ChangeReason::NoChange | ChangeReason::OnlyDocs) => ("Nothing to prove", Tone::Wary),
        (ChangeOutcome::Unknown, _) => ("Unknown", Tone::Wary),
    };
    let gap = proof.setup_gap.iter().map(|gap| spans![strong("Set-up was incomplete:"), " ", gap]);
    Account {
        verdict: verdict.into(),
        why: why(proof),
        tone,
        caveats: gap.collect(),
        next: next_step(proof.reason),
        sections: [tests, worth_a_look, checks, outputs]
            .iter()
            .filter_map(|it| it(proof))
            .collect(),
    }
}

fn why(proof: &ChangeProof) -> String {
    let subject = |one: &str, several: &str| match proof.command {
        Some(_) => format!("the command {one}"),
        None => format!("its tests {several}"),
    };
    let held = reservation(proof).unwrap_or("and nothing else breaks");
    match proof.reason {
        ChangeReason::TestsFlip => {
            let flips = proof.tests.iter().filter(|test| test.results == BeforeAndAfter::FLIP);
            let (subject, passes) = match flips.count() {
                _ if proof.command.is_some() => ("the command fails".into(), "passes"),
                1 => ("1 test fails".into(), "passes"),
                all if all == proof.tests.len() && proof.unlisted_tests > 0 => {
                    (format!("{all} or more tests fail"), "pass")
                }
                flips => (format!("{flips} tests fail"), "pass"),
            };
            format!("{subject} without the change and {passes} with it, {held}")
        }
        ChangeReason::MendsReproduction => {
            format!("the reproduction fails without the change and passes with it, {held}")
        }
        ChangeReason::PassesWithout => subject("passes", "pass") + " without its product code too",
        ChangeReason::FailsWith => subject("fails", "fail") + " with the change",
        ChangeReason::BreaksChecks => "something that worked is broken".into(),
        ChangeReason::BreaksBuild => "the project no longer builds".into(),
        ChangeReason::StillReproduces => "the reproduction still fails with the change".into(),
        ChangeReason::NoChange => "nothing differs from the base commit".into(),
        ChangeReason::OnlyDocs => "only documentation changes".into(),
        ChangeReason::NoProductCode => "the change has no product code, and breaks no check".into(),
        ChangeReason::NoTests => "the change has no test, and breaks no check".into(),
        ChangeReason::NoChecks => "no check of the project's runs tests for these files".into(),
        ChangeReason::NeedsNewName => format!(
            "{} at the base commit only for lack of {}, which the change adds",
            subject("fails", "fail"),
            one_line(proof.new_name.as_deref().unwrap_or("a name")),
        ),
        ChangeReason::CannotRunAtBase => subject("does", "do") + " not run at the base commit",
        ChangeReason::TestsNotRun => "its tests are skipped, or no check runs them".into(),
        ChangeReason::Flaky => subject("fails", "fail") + " only sometimes without the change",
        ChangeReason::LosesTests => {
            "tests that passed before no longer run, and are not shown to pass with it".into()
        }
        ChangeReason::ReproductionUnclear => {
            "the reproduction is not seen to fail before and pass after".into()
        }
        ChangeReason::NeedsDependencies => {
            "the project does not set up or build with its changed dependencies, which get no network".into()
        }
        ChangeReason::BrokenAtBase => "its tests fail here, but so do many at the base commit".into(),
        ChangeReason::SetupFailed => "the project or its tests do not start at the base commit".into(),
        ChangeReason::Unfinished => "the proof did not finish".into(),
    }
}

/// What keeps a proven change from being plainly guarded.
fn reservation(proof: &ChangeProof) -> Option<&'static str> {
    if proof.checks.iter().any(|check| check.status == CheckStatus::Changed) {
        return Some("but it changes or removes old tests");
    }
    let is_guarded = proof.checks.iter().any(|check| check.guarding > Some(0));
    (!is_guarded).then_some("but no existing test guarded it")
}

fn next_step(reason: ChangeReason) -> Option<&'static str> {
    Some(match reason {
        ChangeReason::PassesWithout | ChangeReason::NoTests => {
            "If this fixes a bug, add a test that fails without the fix."
        }
        ChangeReason::NeedsNewName | ChangeReason::CannotRunAtBase => {
            "If this fixes a bug, test it through what the base commit already has."
        }
        ChangeReason::NoChecks | ChangeReason::TestsNotRun => {
            "Name the command that runs the test, with --run."
        }
        ChangeReason::LosesTests => "Decide whether those tests are meant to go.",
        ChangeReason::NeedsDependencies => "Merge the change of dependencies first.",
        ChangeReason::SetupFailed | ChangeReason::BrokenAtBase => {
            "Check the project's set-up with reprobot doctor."
        }
        _ => return None,
    })
}

fn tests(proof: &ChangeProof) -> Option<Section> {
    let row = |results: BeforeAndAfter, name: Line| {
        [spans![word(results.before), " → ", word(results.after), ": "], name].concat()
    };
    let named = |TestChange { suite, name, results, .. }: &TestChange| {
        let place = (!suite.is_empty()).then(|| spans![" in ", code(suite)]);
        row(*results, [spans![code(name)], place.unwrap_or_default()].concat())
    };
    let mut rows: Vec<_> = proof.tests.iter().take(MOST_TESTS_SHOWN).map(named).collect();
    let more = (proof.tests.len() - rows.len()) as u32 + proof.unlisted_tests;
    rows.extend((more > 0).then(|| spans!["and ", more, " more"]));
    rows.extend(proof.reproduction.map(|results| row(results, spans!["the reproduction"])));
    Section::new("Without the change → with it", [Block::List(rows)])
}

fn word(result: TestResult) -> Span {
    match result {
        TestResult::Passed => "passes".into(),
        TestResult::Failed => strong("fails"),
        TestResult::Skipped => "skipped".into(),
        TestResult::NotRun => "not run".into(),
    }
}

fn worth_a_look(proof: &ChangeProof) -> Option<Section> {
    let lists = [
        ("Edits existing tests:", &proof.changed_tests),
        ("Removes or skips tests:", &proof.removed_tests),
        ("Changes settings:", &proof.changed_settings),
        ("Changes dependencies:", &proof.changed_dependencies),
    ];
    let lists = lists.map(|(lead, items)| listing(strong(lead), items.iter().map(code)));
    let lists = lists.into_iter().filter(|line| !line.is_empty());
    Section::new("Worth a look", [Block::List(lists.collect())])
}

/// The files that deserve a reviewer's look, each with the reason.
pub fn concerns(proof: &ChangeProof) -> impl Iterator<Item = (&str, &'static str)> {
    let kinds = [
        (&proof.changed_tests, "This edits or deletes existing tests."),
        (&proof.changed_settings, "This changes how the project is tested."),
        (&proof.changed_dependencies, "This may change dependencies."),
    ];
    kinds.into_iter().flat_map(|(paths, why)| paths.iter().map(move |path| (&**path, why)))
}

fn checks(proof: &ChangeProof) -> Option<Section> {
    let worse = listing(strong("Worse with the change:"), proof.regressions.iter().map(Span::from));
    let mut lines = Vec::from_iter((!worse.is_empty()).then_some(worse));
    if !proof.checks.is_empty() {
        lines.extend(fix::checks(&proof.checks));
    }
    Section::new("Checks", [Block::List(lines)])
}

/// The run that explains the verdict. It is folded where the lines above say enough.
fn outputs(proof: &ChangeProof) -> Option<Section> {
    let (title, execution) = match proof.reason {
        ChangeReason::SetupFailed => ("Output at the base commit", &proof.before),
        ChangeReason::TestsFlip | ChangeReason::NeedsNewName | ChangeReason::CannotRunAtBase => {
            ("Output without the change", &proof.before)
        }
        ChangeReason::FailsWith
        | ChangeReason::BrokenAtBase
        | ChangeReason::BreaksChecks
        | ChangeReason::BreaksBuild
        | ChangeReason::StillReproduces
        | ChangeReason::NeedsDependencies => ("Output with the change", &proof.after),
        _ => return None,
    };
    let section = Section::new(title, [output(execution.as_ref()?, proof.new_name.as_deref())])?;
    Some(if proof.outcome == ChangeOutcome::Proven { section.fold() } else { section })
}
