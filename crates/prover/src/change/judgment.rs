//! From the trials of a change to its verdict.

use reprobot_ecosystems::results::{Status, TestId};
use reprobot_record::change::{BeforeAndAfter, ChangeProof, ChangeReason, TestChange, TestResult};
use reprobot_record::findings::CheckStatus;
use reprobot_record::redact::Redacted;

use super::flip::Shown;
use super::parts::Parts;
use super::trial::Trial;
use crate::CheckRun;
use crate::guard::is_linter;

const MOST_RECORDED: usize = 100;
/// Fewer failures than this are known bugs, not a fault of the environment.
const LEAST_BROKEN: u32 = 5;

/// Writes what `trials` saw into `proof`, which has its `reproduction` already, and concludes it.
pub fn judge(proof: &mut ChangeProof, trials: &[Trial], parts: &Parts, edits_old_tests: bool) {
    let (reason, decisive) = reason(trials, parts, proof.reproduction, edits_old_tests);
    proof.conclude(reason);
    if let Some(trial) = decisive {
        proof.before = trial.before.as_ref().map(|before| before.execution.clone());
        proof.after = Some(trial.output.clone());
        if let Some(Shown::NeedsNames(names)) = &trial.shown {
            proof.new_name = names.first().map(Redacted::new);
        }
    }
    let mut tests: Vec<_> = trials.iter().flat_map(Trial::tests).collect();
    tests.sort_by_key(|it| {
        (it.results.after != TestResult::Failed, it.results != BeforeAndAfter::FLIP)
    });
    proof.unlisted_tests = tests.len().saturating_sub(MOST_RECORDED) as u32;
    proof.tests = tests.into_iter().take(MOST_RECORDED).collect();
    proof.checks.extend(trials.iter().filter_map(|trial| trial.report.clone()));

    let regressions = trials.iter().flat_map(|trial| {
        trial.regressions.iter().map(|regression| format!("{}: {regression}", trial.name))
    });
    proof.regressions = regressions.take(MOST_RECORDED).map(Redacted::new).collect();
    let removed = trials.iter().flat_map(Trial::removed).take(MOST_RECORDED);
    proof.removed_tests = removed.map(|id| Redacted::new(&id.name)).collect();
}

/// The reason, and the trial that it rests on.
fn reason<'a>(
    trials: &'a [Trial],
    parts: &Parts,
    reproduction: Option<BeforeAndAfter>,
    edits_old_tests: bool,
) -> (ChangeReason, Option<&'a Trial>) {
    let find = |is_it: fn(&Trial) -> bool| trials.iter().find(|trial| is_it(trial));
    if let Some(trial) = find(Trial::breaks_what_worked) {
        return (ChangeReason::BreaksChecks, Some(trial));
    }
    if let Some(trial) = find(Trial::fails) {
        let reason = if trial.was_broken_already() {
            ChangeReason::BrokenAtBase
        } else {
            ChangeReason::FailsWith
        };
        return (reason, Some(trial));
    }
    if let Some(trial) = find(Trial::hides_a_failure).filter(|_| !edits_old_tests) {
        return (ChangeReason::BreaksChecks, Some(trial));
    }
    if reproduction.is_some_and(|it| it.after == TestResult::Failed) {
        return (ChangeReason::StillReproduces, None);
    }
    if !parts.has_code {
        return (ChangeReason::NoProductCode, None);
    }

    let telling =
        trials.iter().filter(|trial| trial.shown.is_some()).min_by_key(|trial| &trial.shown);
    let has_command = trials.iter().any(|trial| trial.base.is_none());
    let has_tests = has_command || !parts.tested_in.is_empty();
    let reason = match telling.and_then(|trial| trial.shown.as_ref()) {
        Some(Shown::Flip(_)) => ChangeReason::TestsFlip,
        // More tests for code that works, with the settings that they need, claim no fix.
        Some(Shown::PassesAnyway) if !parts.has_source && !has_command => {
            ChangeReason::NoProductCode
        }
        Some(Shown::PassesAnyway) if has_tests => ChangeReason::PassesWithout,
        _ if reproduction == Some(BeforeAndAfter::FLIP) => ChangeReason::MendsReproduction,
        _ if reproduction.is_some() => ChangeReason::ReproductionUnclear,
        _ if !has_tests => ChangeReason::NoTests,
        Some(Shown::NeedsNames(_)) => ChangeReason::NeedsNewName,
        Some(Shown::CannotRun) if telling.is_some_and(Trial::never_ran) => {
            ChangeReason::SetupFailed
        }
        Some(Shown::CannotRun) => ChangeReason::CannotRunAtBase,
        Some(Shown::Flaky) => ChangeReason::Flaky,
        Some(_) => ChangeReason::TestsNotRun,
        None => ChangeReason::NoChecks,
    };
    let loses_tests = trials.iter().any(|trial| trial.loses_tests(edits_old_tests));
    match reason {
        ChangeReason::TestsFlip | ChangeReason::MendsReproduction if loses_tests => {
            (ChangeReason::LosesTests, telling)
        }
        ChangeReason::TestsFlip if reproduction.is_some_and(|it| it != BeforeAndAfter::FLIP) => {
            (ChangeReason::ReproductionUnclear, telling)
        }
        reason => (reason, telling),
    }
}

impl Trial {
    /// Whether the command fails with the change, or the check is worse.
    fn fails(&self) -> bool {
        !self.regressions.is_empty() || (self.base.is_none() && !self.after.is_clean())
    }

    /// Whether so many tests fail at the base commit that one more says nothing of the change.
    fn was_broken_already(&self) -> bool {
        self.base.as_ref().is_some_and(|base| {
            let failed = base.count(Status::Failed);
            failed >= LEAST_BROKEN && failed * 3 >= base.count(Status::Passed)
        })
    }

    /// Whether the check fails with the change too, and with no sign of a test.
    fn never_ran(&self) -> bool {
        !self.after.passed && self.after.tests.is_none() && self.after.tally.is_none()
    }

    /// Whether it fails for more than the change's own tests.
    fn breaks_what_worked(&self) -> bool {
        let Some(base) = self.base.as_ref().filter(|_| self.fails()) else { return false };
        let before = self.before.as_ref().map(|before| &before.run);
        let mut failing = self.after.with_status(Status::Failed).peekable();
        if failing.peek().is_none() {
            return is_linter(&self.name) || before.is_none_or(CheckRun::is_clean);
        }
        failing.any(|id| {
            base.status(id) == Some(Status::Passed)
                && before.is_none_or(|run| run.status(id) != Some(Status::Failed))
        })
    }

    /// The tests that passed at the base commit, and are gone or skipped.
    fn removed(&self) -> impl Iterator<Item = &TestId> {
        let base = self.base.iter().filter(|_| self.regressions.is_empty());
        base.flat_map(|base| base.with_status(Status::Passed)).filter(|id| {
            self.after.status(id).is_none_or(|status| status == Status::Skipped)
                && !self.is_renamed_case(id)
        })
    }

    /// A case may be named after an address, a time or a value that the change rightly alters.
    fn is_renamed_case(&self, old: &TestId) -> bool {
        let is_new =
            |id: &&TestId| self.base.as_ref().is_some_and(|base| base.status(id).is_none());
        let mut added = self.after.with_status(Status::Passed).filter(is_new);
        self.status_as_it_was(old).is_none() && added.any(|id| id.is_another_case_of(old))
    }

    fn status_as_it_was(&self, id: &TestId) -> Option<Status> {
        self.as_it_was.as_ref()?.status(id)
    }

    fn hides_a_failure(&self) -> bool {
        self.removed().any(|id| self.status_as_it_was(id) == Some(Status::Failed))
    }

    /// Whether a test has gone that is not seen to pass with the change.
    pub(super) fn misses_a_test(&self) -> bool {
        self.removed().any(|id| self.status_as_it_was(id) != Some(Status::Passed))
    }

    /// Whether something that the check ran has gone, with nothing to show for it.
    fn loses_tests(&self, edits_old_tests: bool) -> bool {
        let is_changed = self.report.as_ref().is_some_and(|it| it.status == CheckStatus::Changed);
        match &self.base {
            Some(base) if base.tests.is_none() => is_changed && !edits_old_tests,
            _ => self.misses_a_test() && !self.has_rewritten_them,
        }
    }

    /// The tests that flip, are new, or fail only now. A runner that lists none gives one for them all.
    fn tests(&self) -> Vec<TestChange> {
        let flips = match &self.shown {
            Some(Shown::Flip(flips)) => Some(&flips[..]),
            _ => None,
        };
        let before = self.before.as_ref().map(|before| &before.run);
        let row = |suite: &str, name: &str, results| TestChange {
            check: self.base.as_ref().map_or("run", |_| &self.name).into(),
            suite: Redacted::new(suite),
            name: Redacted::new(name).shortened(400),
            results,
        };
        if flips.is_some_and(<[_]>::is_empty) {
            return vec![row("", &self.name, BeforeAndAfter::FLIP)];
        }
        let Some(tests) =
            self.after.tests.as_ref().filter(|_| self.base.is_some() || flips.is_some())
        else {
            let whole = |run: &CheckRun| {
                if run.is_clean() { TestResult::Passed } else { TestResult::Failed }
            };
            let before = before.or(self.base.as_ref()).map_or(TestResult::NotRun, whole);
            let results = BeforeAndAfter { before, after: whole(&self.after) };
            let matters = self.fails() || self.base.is_none();
            return Vec::from_iter(matters.then(|| row("", &self.name, results)));
        };
        let rows = tests.iter().filter_map(|(id, after)| {
            if flips.is_some_and(|flips| flips.contains(id)) {
                return Some(row(&id.suite, &id.name, BeforeAndAfter::FLIP));
            }
            let base = self.base.as_ref()?.status(id);
            let was = before.map_or(base, |run| run.status(id));
            let results = BeforeAndAfter { before: result(was), after: result(Some(*after)) };
            // A failure that is no flip came of a missing name, so the test never got to run.
            let results = match results {
                BeforeAndAfter::FLIP => BeforeAndAfter { before: TestResult::NotRun, ..results },
                results => results,
            };
            let matters = base.is_none() || (*after == Status::Failed && base != Some(*after));
            matters.then(|| row(&id.suite, &id.name, results))
        });
        rows.collect()
    }
}

fn result(status: Option<Status>) -> TestResult {
    match status {
        Some(Status::Passed) => TestResult::Passed,
        Some(Status::Failed) => TestResult::Failed,
        Some(Status::Skipped) => TestResult::Skipped,
        None => TestResult::NotRun,
    }
}
