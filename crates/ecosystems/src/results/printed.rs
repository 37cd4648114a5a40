//! The results of the test runners that cannot write a report, read from what they print.

use super::{Listed, Tests, distinct};
use crate::languages::ALL;
use crate::pattern::plain;

/// `None` unless a known runner lists its tests in `output`.
pub fn parse_printed(output: &str) -> Option<Tests> {
    let output = plain(output);
    let listed: Listed = ALL.iter().flat_map(|it| it.printed_tests(&output)).collect();
    (!listed.is_empty()).then(|| distinct(listed))
}

#[cfg(test)]
mod tests {
    use super::super::CheckRun;
    use super::*;

    fn regressions(base: &str, fixed: &str) -> Vec<String> {
        let run = |output| CheckRun { passed: false, tests: parse_printed(output) };
        run(fixed).regressions(&run(base), &[])
    }

    #[test]
    fn an_old_failure_hides_nothing_from_cargo() {
        let base = "test old ... FAILED\ntest a ... ok\ntest b ... ok\ntest f (line 3) ... ok";
        let fixed = "test old ... FAILED\ntest a ... FAILED\ntest b ... ignored, slow\ntest f (line 9) ... ok";
        assert_eq!(regressions(base, fixed), ["`a` now fails", "`b` is now skipped"]);
    }

    #[test]
    fn a_failure_hides_no_namesake() {
        let cargo =
            "Running a.rs (deps/a-01)\ntest t ... FAILED\nRunning b.rs (deps/b-02)\ntest t ... ok";
        let fixed = cargo.replace("ok", "FAILED").replace("-0", "-9");
        assert_eq!(regressions(cargo, &fixed), ["`t` now fails"]);
        let go = "=== RUN   T\n--- FAIL: T (0s)\nFAIL\ta\t1s\n--- PASS: T (0s)\nok  \tb\t1s";
        let fixed = go.replace("PASS", "FAIL").replace("ok  ", "FAIL");
        assert_eq!(regressions(go, &fixed), ["`T` now fails"]);
    }

    #[test]
    fn go_is_read_only_when_it_lists_every_test() {
        let base = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n--- FAIL: TestOld (0.01s)";
        assert_eq!(regressions(base, &base.replace("PASS", "FAIL")), ["`TestA` now fails"]);
        assert_eq!(parse_printed("--- FAIL: TestOld (0.01s)\nFAIL"), None);
    }
}
