//! Whether one of the project's checks is worse with a change than without it.

use std::collections::BTreeSet;

use reprobot_ecosystems::results::{Status, Tally, TestId, Tests};
use serde::{Deserialize, Serialize};

/// One run of a check.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckRun {
    pub passed: bool,
    /// `None` if this run neither wrote a report that can be read nor printed a list of its tests.
    #[serde(with = "as_pairs")]
    pub tests: Option<Tests>,
    /// The runner's own summary, which serves where there is no list.
    pub tally: Option<Tally>,
}

impl CheckRun {
    pub fn count(&self, status: Status) -> u32 {
        match (&self.tests, self.tally, status) {
            (Some(tests), ..) => tests.values().filter(|test| **test == status).count() as u32,
            (None, Some(tally), Status::Passed) => tally.passed,
            (None, Some(tally), Status::Failed) => tally.failed,
            (None, Some(tally), Status::Skipped) => tally.skipped,
            (None, None, _) => 0,
        }
    }

    pub fn status(&self, test: &TestId) -> Option<Status> {
        self.tests.as_ref()?.get(test).copied()
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &TestId> {
        self.tests.iter().flatten().filter(move |(_, test)| **test == status).map(|(id, _)| id)
    }

    pub fn suites(&self) -> BTreeSet<&str> {
        self.tests.iter().flatten().map(|(id, _)| &*id.suite).collect()
    }

    /// The tests that fail here, and did not in `base`.
    pub fn failures_beyond<'a>(&'a self, base: &Self) -> impl Iterator<Item = &'a TestId> {
        self.with_status(Status::Failed).filter(|id| base.status(id) != Some(Status::Failed))
    }

    /// This run, with the results of `part`, a later run of some of its tests.
    pub fn updated_by(&self, part: &Self) -> Self {
        let tests = self.tests.iter().chain(&part.tests).flatten();
        Self { tests: Some(tests.map(|(id, it)| (id.clone(), *it)).collect()), ..self.clone() }
    }

    /// A runner can exit 0 and still report a failure.
    pub fn is_clean(&self) -> bool {
        self.passed && self.tests.iter().flatten().all(|(_, test)| *test != Status::Failed)
    }

    /// The tests whose parameters are named differently in `other`, a run of the same tree. Such a
    /// name holds an address, a time or a random value, so its vanishing means nothing.
    pub fn unsteadily_named<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let both = self.tests.iter().zip(&other.tests);
        let renamed =
            both.flat_map(|(ours, theirs)| ours.keys().filter(|id| !theirs.contains_key(id)));
        renamed.map(TestId::without_parameters)
    }

    /// Each way in which this run is worse than `base`. `removed` are the tests that are meant to go.
    pub fn regressions(&self, base: &Self, removed: &[&str]) -> Vec<String> {
        let mut found: Vec<_> = match &base.tests {
            Some(before) => {
                let broken = self.failures_beyond(base).map(now_fails);
                broken.chain(self.losses(before, removed)).collect()
            }
            None => {
                let lost = base.count(Status::Passed).saturating_sub(self.count(Status::Passed));
                let has_more_failures =
                    base.tally.is_some() && self.count(Status::Failed) > base.count(Status::Failed);
                let losses =
                    (lost > 0 && removed.is_empty()).then(|| format!("{lost} fewer tests pass"));
                has_more_failures
                    .then(|| "more tests fail".to_owned())
                    .into_iter()
                    .chain(losses)
                    .collect()
            }
        };
        if found.is_empty() && base.passed && !self.is_clean() && base.is_clean() {
            found.push("it passes at the base commit and fails with the change".to_owned());
        }
        found
    }

    /// Like [`Self::regressions`], where any test may go, unless a crash took it.
    pub fn new_failures(&self, base: &Self) -> Vec<String> {
        let mut kept = base.clone();
        if self.passed || self.count(Status::Failed) > 0 {
            let still_runs = |id: &TestId| self.status(id).is_some_and(|it| it != Status::Skipped);
            kept.tests.iter_mut().for_each(|tests| tests.retain(|id, _| still_runs(id)));
            kept.tally.iter_mut().for_each(|tally| tally.passed = 0);
        }
        self.regressions(&kept, &[])
    }

    /// How many tests pass both here and in `base`, if the runner tells.
    pub fn still_passing(&self, base: &Self) -> Option<u32> {
        match (&self.tests, &base.tests) {
            (Some(now), Some(before)) => {
                let passed = before.iter().filter(|(_, test)| **test == Status::Passed);
                Some(passed.filter(|(id, test)| now.get(id) == Some(test)).count() as u32)
            }
            _ => base.tally.map(|_| self.count(Status::Passed).min(base.count(Status::Passed))),
        }
    }

    /// The tests of `before` that no longer run.
    fn losses(&self, before: &Tests, removed: &[&str]) -> impl Iterator<Item = String> {
        let ran =
            before.iter().filter(|(id, was)| **was != Status::Skipped && !id.is_among(removed));
        ran.filter_map(|(id, was)| match self.status(id) {
            None if *was == Status::Failed && id.is_load_failure() => None,
            None => Some(format!("`{}` has vanished", id.name)),
            Some(Status::Skipped) => Some(format!("`{}` is now skipped", id.name)),
            Some(_) => None,
        })
    }
}

pub(crate) fn now_fails(test: &TestId) -> String {
    format!("`{}` now fails", test.name)
}

/// JSON has only strings as keys.
mod as_pairs {
    use serde::{Deserializer, Serializer};

    use super::*;

    pub fn serialize<S: Serializer>(tests: &Option<Tests>, to: S) -> Result<S::Ok, S::Error> {
        tests.as_ref().map(Vec::from_iter).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Tests>, D::Error> {
        Ok(Option::<Vec<(TestId, Status)>>::deserialize(from)?.map(Tests::from_iter))
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use reprobot_ecosystems::results::{parse_printed, parse_report};

    use super::*;

    /// `a b! c?` is a run in which a passes, b fails and c is skipped.
    pub(crate) fn run(tests: &str) -> CheckRun {
        let test = |name: &str| {
            let status = match name.chars().last() {
                Some('!') => Status::Failed,
                Some('?') => Status::Skipped,
                _ => Status::Passed,
            };
            (TestId { suite: "m".into(), name: name.trim_end_matches(['!', '?']).into() }, status)
        };
        CheckRun {
            passed: !tests.contains('!'),
            tests: Some(tests.split(' ').map(test).collect()),
            tally: None,
        }
    }

    #[test]
    fn an_old_failure_does_not_hide_a_new_one() {
        assert!(run("a b! c").regressions(&run("a b!"), &[]).is_empty());
        assert_eq!(run("a! b!").regressions(&run("a b!"), &[]), ["`a` now fails"]);
        assert_eq!(run("a b! c!").regressions(&run("a b!"), &[]), ["`c` now fails"]);
    }

    #[test]
    fn nor_does_it_where_the_runner_only_counts() {
        let counted = |passed, failed| CheckRun {
            tally: Some(Tally { passed, failed, skipped: 0 }),
            ..CheckRun::default()
        };
        assert_eq!(counted(5, 2).regressions(&counted(5, 1), &[]), ["more tests fail"]);
        assert_eq!(counted(4, 1).regressions(&counted(5, 1), &[]), ["1 fewer tests pass"]);
        assert!(counted(6, 1).regressions(&counted(5, 1), &[]).is_empty());
    }

    #[test]
    fn losing_a_test_is_worse_unless_declared() {
        let (base, now) = (run("a b[1] c d?"), run("a c?"));
        assert_eq!(now.regressions(&base, &[]), ["`b[1]` has vanished", "`c` is now skipped"]);
        assert!(now.regressions(&base, &["tests/m.py::b", "c"]).is_empty());
        assert_eq!(now.regressions(&base, &["", "ab", "c"]), ["`b[1]` has vanished"]);
        assert_eq!(now.still_passing(&base), Some(1));
    }

    #[test]
    fn a_name_that_differs_in_every_run_has_not_vanished() {
        let (base, first, second) = (run("a[0x1] b[1]"), run("a[0x2] b[2]"), run("a[0x3] b[2]"));
        let unsteady: Vec<_> = second.unsteadily_named(&first).collect();
        assert_eq!(second.regressions(&base, &unsteady), ["`b[1]` has vanished"]);
    }

    #[test]
    fn a_crash_loses_every_test() {
        let crash = CheckRun::default();
        assert_eq!(crash.regressions(&run("a b!"), &[]), ["`a` has vanished", "`b` has vanished"]);
        assert!(run("a b!").regressions(&crash, &[]).is_empty());
    }

    #[test]
    fn mending_a_file_that_would_not_load_loses_nothing() {
        let xml = "<testsuite name='pytest'><testcase classname='' name='tests.m'><error message='collection failure'/></testcase></testsuite>";
        let base = CheckRun { tests: parse_report(xml), ..CheckRun::default() };
        assert!(run("a").regressions(&base, &[]).is_empty());
    }

    fn printed(base: &str, fixed: &str) -> Vec<String> {
        let run = |output| CheckRun { tests: parse_printed(output), ..CheckRun::default() };
        run(fixed).regressions(&run(base), &[])
    }

    #[test]
    fn an_old_failure_hides_nothing_from_cargo() {
        let base = "test old ... FAILED\ntest a ... ok\ntest b ... ok\ntest f (line 3) ... ok";
        let fixed = "test old ... FAILED\ntest a ... FAILED\ntest b ... ignored, slow\ntest f (line 9) ... ok";
        assert_eq!(printed(base, fixed), ["`a` now fails", "`b` is now skipped"]);
    }

    #[test]
    fn a_failure_hides_no_namesake() {
        let cargo =
            "Running a.rs (deps/a-01)\ntest t ... FAILED\nRunning b.rs (deps/b-02)\ntest t ... ok";
        let fixed = cargo.replace("ok", "FAILED").replace("-0", "-9");
        assert_eq!(printed(cargo, &fixed), ["`t` now fails"]);
        let go = "=== RUN   T\n--- FAIL: T (0s)\nFAIL\ta\t1s\n--- PASS: T (0s)\nok  \tb\t1s";
        let fixed = go.replace("PASS", "FAIL").replace("ok  ", "FAIL");
        assert_eq!(printed(go, &fixed), ["`T` now fails"]);
    }

    #[test]
    fn go_is_read_only_when_it_lists_every_test() {
        let base = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n--- FAIL: TestOld (0.01s)";
        assert_eq!(printed(base, &base.replace("PASS", "FAIL")), ["`TestA` now fails"]);
        assert_eq!(parse_printed("--- FAIL: TestOld (0.01s)\nFAIL"), None);
    }
}
