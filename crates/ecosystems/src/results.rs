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
    let own_format = || ALL.iter().find_map(|ecosystem| (ecosystem.reported_tests)(text));
    parse_junit(text).or_else(|| own_format().map(distinct))
}

/// What a runner must be given to run `suite`, if the test file at `path` is part of that suite.
/// Most name a suite by its file, from the root or from a package.
pub fn target<'a>(suite: &str, path: &'a str) -> Option<&'a str> {
    let is_named = |part: &str| format!("/{path}").ends_with(&format!("/{part}"));
    let by_language = || ALL.iter().find_map(|ecosystem| (ecosystem.target)(suite, path));
    suite.split(" > ").any(is_named).then_some(path).or_else(by_language)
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

    pub fn is_another_case_of(&self, case: &Self) -> bool {
        case.without_parameters() != case.name
            && (&self.suite, self.without_parameters()) == (&case.suite, case.without_parameters())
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

    #[test]
    fn a_suite_leads_to_what_runs_it() {
        let runs_itself = |suite, path| target(suite, path) == Some(path);
        assert!(runs_itself("tests/a.test.ts > parsing", "packages/core/tests/a.test.ts"));
        assert!(runs_itself("tests.test_a.Case", "tests/test_a.py"));
        assert_eq!(target("example.test/m/net/url", "net/url/a_test.go"), Some("net/url"));
        assert_eq!(target("example.test/m/net", "net/url/a_test.go"), None);
        assert_eq!(target("tests.test_ab", "tests/test_a.py"), None);
        assert_eq!(target("a.test.js", "data.test.js"), None);
    }
}
