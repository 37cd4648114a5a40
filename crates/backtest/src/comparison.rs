//! Whether the real fix's tests can judge another fix, and how they do.

use std::collections::HashSet;

use reprobot_ecosystems::results::{Status, TestId};
use reprobot_prover::CheckRun;

/// How compilers and runtimes say that a name does not exist.
const MISSING: [&str; 14] = [
    "cannot import name",
    "No module named",
    "has no attribute",
    "unexpected keyword argument",
    "is not defined",
    "is not a function",
    "is not a constructor",
    "does not provide an export",
    "has no exported member",
    "Cannot find module",
    "error[E0",
    "undefined: ",
    "has no field or method",
    "unknown field",
];

/// What a check shows of the real fix, which is what any other fix must show too.
#[derive(Debug, PartialEq)]
pub(crate) enum Flip {
    /// All of these pass with the real fix, and some only with it.
    Tests(Vec<TestId>),
    /// The check names no tests, and passes only with the real fix.
    WholeCheck,
}

impl Flip {
    /// Both runs have the real fix's tests, but only `after` has its code.
    pub fn between(before: &CheckRun, after: &CheckRun) -> Option<Self> {
        if after.tests.is_none() {
            return (after.passed && !before.passed).then_some(Self::WholeCheck);
        }
        let passing = after.tests.iter().flatten().map(|(id, _)| id).filter(|id| passes(after, id));
        let passing: Vec<_> = passing.cloned().collect();
        passing.iter().any(|id| !passes(before, id)).then_some(Self::Tests(passing))
    }

    pub fn holds_in(&self, run: &CheckRun) -> bool {
        match self {
            Self::Tests(tests) => tests.iter().all(|id| passes(run, id)),
            Self::WholeCheck => run.passed,
        }
    }
}

fn passes(run: &CheckRun, test: &TestId) -> bool {
    run.tests.as_ref().and_then(|tests| tests.get(test)) == Some(&Status::Passed)
}

/// A name that the tests miss in `output`, which the real fix invents and nobody could guess.
///
/// `fixed` is the text of the files that the fix changes, and `known` that of the same files
/// before it, and of the report.
pub(crate) fn invented_name<'a>(output: &'a str, fixed: &str, known: &str) -> Option<&'a str> {
    let known: HashSet<_> = words(known).chain(MISSING.into_iter().flat_map(words)).collect();
    let invented: HashSet<_> = words(fixed).filter(|word| !known.contains(word)).collect();
    let mut complaints = output.lines().filter(|line| MISSING.iter().any(|it| line.contains(it)));
    complaints.find_map(|line| named_in(line).find(|name| invented.contains(name)))
}

/// The names in a complaint. Most runtimes quote them, which sets them apart from its prose.
fn named_in(line: &str) -> impl Iterator<Item = &str> {
    let is_quote = |letter| matches!(letter, '\'' | '"' | '`');
    let parts = line.split(is_quote).skip(usize::from(line.contains(is_quote))).step_by(2);
    parts.flat_map(words).filter(|word| !word.ends_with("Error"))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| word.len() > 2)
}

#[cfg(test)]
mod tests {
    use reprobot_ecosystems::results::parse_junit;

    use super::*;

    /// A run of the tests a, b and c.
    fn failing(names: &str) -> CheckRun {
        let case = |name| {
            let failure = if names.contains(name) { "<failure/>" } else { "" };
            format!("<testcase name='{name}'>{failure}</testcase>")
        };
        let xml = format!("<testsuite>{}</testsuite>", ['a', 'b', 'c'].map(case).concat());
        CheckRun { passed: names.is_empty(), tests: parse_junit(&xml), tally: None }
    }

    #[test]
    fn a_fix_must_pass_what_the_real_one_passes_and_no_more() {
        let flip = Flip::between(&failing("ac"), &failing("c")).unwrap();
        assert!(flip.holds_in(&failing("c")));
        assert!(!flip.holds_in(&failing("ac")));
        assert!(!flip.holds_in(&failing("b")));
        assert_eq!(Flip::between(&failing("c"), &failing("c")), None);
    }

    #[test]
    fn without_junit_the_whole_check_must_flip() {
        let run = |passed| CheckRun { passed, tests: None, tally: None };
        assert_eq!(Flip::between(&run(false), &run(true)), Some(Flip::WholeCheck));
        assert_eq!(Flip::between(&run(false), &run(false)), None);
        assert_eq!(Flip::between(&run(true), &run(true)), None);
    }

    #[test]
    fn a_name_is_invented_only_if_the_tests_miss_it_and_nobody_had_said_it() {
        let fixed = "def clamp(x): raise TypeError('module is empty')";
        for output in [
            "E   AttributeError: module 'a' has no attribute 'clamp'",
            "TypeError: a.clamp is not a function",
            "error[E0425]: cannot find function `clamp` in crate `a`",
        ] {
            assert_eq!(invented_name(output, fixed, ""), Some("clamp"));
            assert_eq!(invented_name(output, fixed, "Please add clamp."), None);
        }
        assert_eq!(invented_name("assert clamp(1) == 2", fixed, ""), None);
    }
}
