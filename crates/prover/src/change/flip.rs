//! What one check shows of a change's tests, from its runs with and without the product code.

use reprobot_ecosystems::results::{Status, TestId};

use super::names::{NewNames, title};
use crate::CheckRun;
use crate::sighting::ran_its_test;

/// What a runner prints when a test takes the whole process down, and its list of tests with it.
const CRASHES: [&str; 5] =
    ["SIGSEGV", "SIGABRT", "Segmentation fault", "\npanic: ", "goroutine stack exceeds"];

/// From the most telling to the least.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shown {
    /// These tests fail without the product code and pass with it. With none, the whole check does.
    Flip(Vec<TestId>),
    /// They fail without it only for lack of these names.
    NeedsNames(Vec<String>),
    CannotRun,
    /// What flipped at first passed when it was run again.
    Flaky,
    Skipped,
    /// New tests pass without it.
    PassesAnyway,
    /// The check passes without it, but may not run the change's tests at all.
    NoDifference,
}

/// Three runs of one check.
pub struct Runs<'a> {
    /// At the base commit. `None` for a command that was given.
    pub base: Option<&'a CheckRun>,
    /// With the change's tests alone.
    pub before: &'a CheckRun,
    /// With the whole change.
    pub after: &'a CheckRun,
    pub stop: Stop,
    /// What `before` printed.
    pub output: &'a str,
}

/// How the run without the product code ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Exited,
    /// It died of a signal or of an uncaught exception, or had to be stopped.
    Died,
    /// The tree did not build, or the command was not found.
    NeverStarted,
}

impl Runs<'_> {
    pub fn show(&self, names: &NewNames) -> Shown {
        let mended = self.mended();
        let missed = names.missed(self.output, &mended);
        let is_excused =
            |id: &TestId| missed.iter().any(|(_, test)| test.is_none_or(|it| it == title(id)));
        let flips: Vec<_> = mended.into_iter().filter(|id| !is_excused(id)).cloned().collect();
        if !flips.is_empty() {
            return Shown::Flip(flips);
        }
        let is_better = self.is_better();
        if is_better && !missed.is_empty() {
            return Shown::NeedsNames(missed.iter().map(|(name, _)| (*name).into()).collect());
        }
        let (skipped, passing): (Vec<_>, Vec<_>) =
            self.added().partition(|id| self.after.status(id) == Some(Status::Skipped));
        let unrun: Vec<_> =
            passing.iter().copied().filter(|id| self.before.status(id).is_none()).collect();
        if !ran_its_test(self.before.tally, self.after.tally) && self.after.passed {
            Shown::Skipped
        } else if is_better && self.failed_in_a_test() {
            // Among several tests that never ran, the one to blame cannot be told.
            Shown::Flip(if let [only] = unrun[..] { vec![only.clone()] } else { Vec::new() })
        } else if is_better || !unrun.is_empty() || (passing.is_empty() && !self.after.is_clean()) {
            Shown::CannotRun
        } else if !skipped.is_empty() {
            Shown::Skipped
        } else if passing.is_empty() && self.base.is_some() {
            Shown::NoDifference
        } else {
            Shown::PassesAnyway
        }
    }

    /// The tests that the change adds, if the runner lists them.
    pub fn added(&self) -> impl Iterator<Item = &TestId> {
        let ids = self.after.tests.iter().flat_map(|tests| tests.keys());
        ids.filter(|id| self.base.is_some_and(|base| base.status(id).is_none()))
    }

    fn mended(&self) -> Vec<&TestId> {
        let failed = self.before.with_status(Status::Failed);
        failed.filter(|id| self.after.status(id) == Some(Status::Passed)).collect()
    }

    fn is_better(&self) -> bool {
        (self.after.is_clean() && !self.before.is_clean())
            || self
                .before
                .with_status(Status::Failed)
                .any(|id| self.after.status(id) != Some(Status::Failed))
            || (self.before.tests.is_none() && self.after.tests.is_some())
    }

    /// Whether a failure that names no test came from running one, and not from loading or compiling it.
    fn failed_in_a_test(&self) -> bool {
        let Self { before, after, .. } = self;
        let has_crashed =
            self.stop == Stop::Died || CRASHES.iter().any(|sign| self.output.contains(sign));
        let names_no_test = before.tests.is_none() && after.tests.is_none();
        let counts_a_failure = after.tally.is_none() || before.count(Status::Failed) > 0;
        self.stop != Stop::NeverStarted && (has_crashed || (names_no_test && counts_a_failure))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::comparison::tests::run;

    fn show(before: &CheckRun, after: &CheckRun, output: &str) -> Shown {
        let base = run("old");
        let runs = Runs { base: Some(&base), before, after, stop: Stop::Exited, output };
        runs.show(&NewNames::of("", "def clamp"))
    }

    fn flip(name: &str) -> Shown {
        Shown::Flip(run(name).tests.unwrap().into_keys().collect())
    }

    #[test]
    fn only_a_test_that_failed_and_now_passes_flips() {
        assert_eq!(show(&run("old new! bad!"), &run("old new bad!"), ""), flip("new"));
        assert_eq!(show(&run("old new"), &run("old new"), ""), Shown::PassesAnyway);
        assert_eq!(show(&run("old new!"), &run("old new?"), ""), Shown::CannotRun);
        assert_eq!(show(&run("old new?"), &run("old new?"), ""), Shown::Skipped);
        assert_eq!(show(&run("old"), &run("old"), ""), Shown::NoDifference);
    }

    #[test]
    fn a_missing_name_excuses_only_the_test_that_misses_it() {
        let output = "FAIL: one\nassert 1 == 2\nERROR: two\nmodule has no attribute 'clamp'";
        assert_eq!(show(&run("one! two!"), &run("one two"), output), flip("one"));
        let needs = Shown::NeedsNames(vec!["clamp".into()]);
        assert_eq!(show(&run("one two!"), &run("one two"), output), needs);
    }

    #[test]
    fn a_crash_is_a_failure_but_a_compile_error_is_not() {
        let (nothing, after) = (CheckRun::default(), run("old new"));
        assert_eq!(show(&nothing, &after, "(signal: 6, SIGABRT)"), flip("new"));
        assert_eq!(show(&nothing, &after, "error[E0061]: takes 1 argument"), Shown::CannotRun);
    }

    #[test]
    fn a_check_that_lists_nothing_flips_as_a_whole() {
        let run = |passed| CheckRun { passed, ..CheckRun::default() };
        assert_eq!(show(&run(false), &run(true), ""), Shown::Flip(Vec::new()));
        assert_eq!(show(&run(false), &run(false), ""), Shown::CannotRun);
    }
}
