//! What a test runner said about each test, and about all of them.

mod junit;
mod printed;
mod tally;

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::junit::parse_junit;
pub use self::printed::parse_printed;
pub(crate) use self::tally::summed;
pub use self::tally::{Tally, tally};
use crate::languages::ALL;

/// The name that stands for all the tests of a file or package that would not load.
const LOADING: &str = "(loading)";

/// One run of a check.
#[derive(Clone, Debug)]
pub struct CheckRun {
    pub passed: bool,
    /// `None` if this run neither wrote a JUnit report nor printed a list of its tests.
    pub tests: Option<Tests>,
}

pub type Tests = BTreeMap<TestId, Status>;

/// Tests in the order of their runner's listing, where two may still have one id.
pub(crate) type Listed = Vec<(TestId, Status)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestId {
    /// Its file, package or class, as far as the runner tells. It may be empty.
    pub suite: String,
    pub name: String,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Skipped,
    Failed,
}

/// Reads the file that a check's `junit` names: JUnit XML, or a runner's own format.
pub fn parse_report(text: &str) -> Option<Tests> {
    let own_format = || ALL.iter().find_map(|ecosystem| ecosystem.reported_tests(text));
    parse_junit(text).or_else(|| own_format().map(distinct))
}

/// Numbers the tests that a runner gives one name, so that none hides another.
fn distinct(listed: Listed) -> Tests {
    let mut seen = HashMap::new();
    let numbered = listed.into_iter().map(|(mut id, status)| {
        let count = *seen.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            id.suite = format!("{} #{count}", id.suite).trim_start().into();
        }
        (id, status)
    });
    numbered.collect()
}

impl CheckRun {
    pub fn has(&self, status: Status) -> bool {
        self.tests.iter().flatten().any(|(_, test)| *test == status)
    }

    /// A runner can exit 0 and still report a failure.
    pub fn is_clean(&self) -> bool {
        self.passed && !self.has(Status::Failed)
    }

    /// The tests whose parameters are named differently in `other`, a run of the same tree. Such a
    /// name holds an address, a time or a random value, so its vanishing means nothing.
    pub fn unsteadily_named<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let both = self.tests.iter().zip(&other.tests);
        let renamed =
            both.flat_map(|(ours, theirs)| ours.keys().filter(|id| !theirs.contains_key(id)));
        renamed.map(TestId::without_parameters)
    }

    /// Each way in which this run is worse than `base`. `removed` are the tests that the fix declares.
    pub fn regressions(&self, base: &Self, removed: &[&str]) -> Vec<String> {
        let none = Tests::new();
        let (now, before) =
            (self.tests.as_ref().unwrap_or(&none), base.tests.as_ref().unwrap_or(&none));
        let mut found = Vec::new();
        if base.passed && !self.passed {
            found.push("it passes at the base commit and fails with the fix".to_owned());
        }
        // A base that crashed before writing its report leaves no tests to compare.
        if base.passed || base.tests.is_some() {
            let broken = now
                .iter()
                .filter(|(id, test)| **test == Status::Failed && before.get(id) != Some(test));
            found.extend(broken.map(|(id, _)| format!("`{}` now fails", id.name)));
        }
        for (id, _) in
            before.iter().filter(|(id, test)| **test != Status::Skipped && !id.is_among(removed))
        {
            match now.get(id) {
                None if before[id] == Status::Failed && id.is_load_failure() => {}
                None => found.push(format!("`{}` has vanished", id.name)),
                Some(Status::Skipped) => found.push(format!("`{}` is now skipped", id.name)),
                Some(_) => {}
            }
        }
        found
    }
}

impl TestId {
    pub(crate) fn new(suite: impl Into<String>, name: impl Into<String>) -> Self {
        Self { suite: suite.into(), name: name.into() }
    }

    pub(crate) fn loading(suite: impl Into<String>) -> Self {
        Self::new(suite, LOADING)
    }

    /// The name of the test that `name[case]` or `Name/case` is one case of.
    pub fn without_parameters(&self) -> &str {
        let is_sentence = self.name.contains(' ');
        let starts_case = |letter| letter == '[' || (letter == '/' && !is_sentence);
        self.name.split(starts_case).find(|name| !name.is_empty()).unwrap_or_default()
    }

    /// A declaration may qualify the name (`tests/a.py::name`) or leave out its parameters.
    pub fn is_among(&self, declared: &[&str]) -> bool {
        let ends_in_word = |text: &str, word: &str| {
            let rest = text.strip_suffix(word).filter(|_| !word.is_empty());
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.ends_with([':', '.', '>', '/', '#']) || rest.ends_with("> ")
            })
        };
        let as_sentence = self.name.replace(" > ", " ");
        let names = [&self.name, &as_sentence, self.without_parameters()];
        declared.iter().any(|declared| {
            names.iter().any(|name| ends_in_word(declared, name) || ends_in_word(name, declared))
        })
    }

    /// Whether this is no test, but a file or package that would not load. It goes once that is mended.
    pub fn is_load_failure(&self) -> bool {
        self.name == LOADING
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.suite.as_str() {
            "" => f.write_str(&self.name),
            suite => write!(f, "{suite} > {}", self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a b! c?` is a run in which a passes, b fails and c is skipped.
    fn run(tests: &str) -> CheckRun {
        let case = |test: &str| {
            let inner = match test.chars().last() {
                Some('!') => "<failure/>",
                Some('?') => "<skipped/>",
                _ => "",
            };
            format!(
                "<testcase classname='m' name='{}'>{inner}</testcase>",
                test.trim_end_matches(['!', '?'])
            )
        };
        let xml = format!(
            "<testsuites><testsuite>{}</testsuite></testsuites>",
            tests.split(' ').map(case).collect::<String>()
        );
        CheckRun { passed: !tests.contains('!'), tests: parse_junit(&xml) }
    }

    #[test]
    fn an_old_failure_does_not_hide_a_new_one() {
        assert!(run("a b! c").regressions(&run("a b!"), &[]).is_empty());
        assert_eq!(run("a! b!").regressions(&run("a b!"), &[]), ["`a` now fails"]);
        assert_eq!(run("a b! c!").regressions(&run("a b!"), &[]), ["`c` now fails"]);
    }

    #[test]
    fn losing_a_test_is_worse_unless_declared() {
        let (base, now) = (run("a b[1] c d?"), run("a c?"));
        assert_eq!(now.regressions(&base, &[]), ["`b[1]` has vanished", "`c` is now skipped"]);
        assert!(now.regressions(&base, &["tests/m.py::b", "c"]).is_empty());
        assert_eq!(now.regressions(&base, &["", "ab", "c"]), ["`b[1]` has vanished"]);
    }

    #[test]
    fn a_name_that_differs_in_every_run_has_not_vanished() {
        let (base, first, second) = (run("a[0x1] b[1]"), run("a[0x2] b[2]"), run("a[0x3] b[2]"));
        let unsteady: Vec<_> = second.unsteadily_named(&first).collect();
        assert_eq!(second.regressions(&base, &unsteady), ["`b[1]` has vanished"]);
    }

    #[test]
    fn a_crash_loses_every_test() {
        let crash = CheckRun { passed: false, tests: None };
        assert_eq!(crash.regressions(&run("a b!"), &[]), ["`a` has vanished", "`b` has vanished"]);
        assert!(run("a b!").regressions(&crash, &[]).is_empty());
    }

    #[test]
    fn mending_a_file_that_would_not_load_loses_nothing() {
        let xml = "<testsuite name='pytest'><testcase classname='' name='tests.m'><error message='collection failure'/></testcase></testsuite>";
        let base = CheckRun { passed: false, tests: parse_junit(xml) };
        assert!(run("a").regressions(&base, &[]).is_empty());
    }
}
