//! Adds up the summaries that test runners print.

use std::ops::Add;

use super::Status;
use crate::languages::ALL;
use crate::pattern::pattern;

/// Expected failures, and tests that are still to be written, count as skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

/// The sum of every known runner's summary in `output`, or `None` if it holds none.
pub fn tally(output: &str) -> Option<Tally> {
    ALL.iter().filter_map(|ecosystem| (ecosystem.tally)(output)).reduce(Add::add)
}

/// The sum of each match of these patterns. The groups of one hold counts with their labels, such
/// as `3 passed, 1 skipped` or `Tests run: 4, Skipped: 1`. One with no group says that nothing ran.
pub(crate) fn summed(output: &str, summaries: &[&str]) -> Option<Tally> {
    let mut tallies = Vec::new();
    for summary in summaries {
        tallies.extend(pattern(summary).captures_iter(output).map(|groups| {
            let groups = groups.iter().skip(1).flatten().map(|group| group.as_str());
            read(&groups.collect::<Vec<_>>().join(",").to_lowercase())
        }));
    }
    tallies.into_iter().reduce(Add::add)
}

fn read(counts: &str) -> Tally {
    let (mut tally, mut total, mut says_passed) = (Tally::default(), None::<u32>, false);
    for part in counts.split([',', ';', '|', '\n']) {
        let mut numbers = part.split(|letter: char| !letter.is_ascii_digit());
        let Some(count) = numbers.find_map(|number| number.parse().ok()) else { continue };
        let says = |words: &str| words.split('|').any(|word| part.contains(word));
        if says("skip|todo|pending|ignored|incomplete|xfail|expected fail|known fail") {
            tally = tally + Tally::of(Status::Skipped, count);
        } else if says("fail|error|cancelled|timeout|unexpected") {
            tally = tally + Tally::of(Status::Failed, count);
        } else if says("pass|ok") {
            tally = tally + Tally::of(Status::Passed, count);
            says_passed = true;
        } else if says("total|test|ran |runs|out of|example|spec") {
            total = Some(count);
        }
    }
    // Some runners give only the total, and some count a skipped test as passed too.
    if let Some(total) = total {
        let rest = total.saturating_sub(tally.failed).saturating_sub(tally.skipped);
        tally.passed = if says_passed { tally.passed.min(rest) } else { rest };
    }
    tally
}

impl Tally {
    fn of(status: Status, count: u32) -> Self {
        let only = |wanted| if status == wanted { count } else { 0 };
        Self {
            passed: only(Status::Passed),
            failed: only(Status::Failed),
            skipped: only(Status::Skipped),
        }
    }

    /// `None` if there are no tests to count.
    pub(crate) fn count(tests: impl IntoIterator<Item = Status>) -> Option<Self> {
        tests.into_iter().map(|status| Self::of(status, 1)).reduce(Add::add)
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_summary_is_read_once() {
        let summaries = [
            ("== 3 failed, 2 passed, 1 skipped, 1 xfailed, 1 error in 0.04s ==", [2, 4, 2]),
            ("1 passed, 2 warnings in 61.00s (0:01:01)\r\n", [1, 0, 0]),
            ("4 deselected in 0.01s", [0; 3]),
            ("no tests ran in 0.01s", [0; 3]),
            ("Ran 7 tests in 0.1s\n\nFAILED (errors=1, skipped=1, expected failures=1)", [4, 1, 2]),
            ("Ran 0 tests in 0.000s\n\nOK", [0; 3]),
            (
                "Test Suites: 2 failed, 2 total\nTests:  1 skipped, 1 todo, 2 passed, 4 total",
                [2, 0, 2],
            ),
            (" Test Files  2 failed (2)\n      Tests  1 failed | 2 passed | 1 todo (4)", [2, 1, 1]),
            ("No projects matched the filters in \"/repo\"", [0; 3]),
            ("\n  4 passing (3ms)\n  3 pending\n  2 failing\n", [4, 2, 3]),
            ("ℹ tests 9\nℹ suites 2\nℹ pass 4\nℹ fail 1\nℹ skipped 2\nℹ todo 2", [4, 1, 4]),
            ("1..5\n# tests 5\n# pass  4\n# skip  1\n# todo  1\n# fail  1", [2, 1, 2]),
            (
                "test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 8 filtered out",
                [2, 0, 1],
            ),
            (
                "--- PASS: TestA (0s)\n    --- SKIP: TestA/s (0s)\nPASS\nok  \tx/a\t0.002s",
                [0, 0, 1],
            ),
            ("ok  \tx/a\t0.002s [no tests to run]\n?   \tx\t[no test files]", [0; 3]),
            ("ok  \tx/a\t0.002s", [1, 0, 0]),
            (
                "[INFO] Tests run: 3, Failures: 0, Errors: 1, Skipped: 1, Time elapsed: 1 s - in A\n\
                 [ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 1",
                [1, 1, 1],
            ),
            ("5 tests completed, 1 failed, 1 skipped", [3, 1, 1]),
            (
                "1/2 Test #1: a ....   Passed  0.0 sec\n2/2 Test #2: b ...***Skipped 0.0 sec",
                [1, 0, 1],
            ),
            ("No tests were found!!!", [0; 3]),
            ("# TOTAL: 3\n# PASS:  1\n# SKIP:  1\n# XFAIL: 1\n# FAIL:  0", [1, 0, 2]),
        ];
        for (output, [passed, failed, skipped]) in summaries {
            assert_eq!(tally(output), Some(Tally { passed, failed, skipped }), "{output}");
        }
        assert_eq!(tally("ok\n3 files in 2.0s\nall tests passed"), None);
    }
}
