//! The results of the test runners that cannot write JUnit XML, read from what they print.

use super::{Status, TestId, Tests};

/// `None` unless `output` is that of `cargo test` or `go test -v`.
pub fn parse_printed(output: &str) -> Option<Tests> {
    // Without -v, Go lists only the failures, and a test that was mended would seem to be gone.
    let line_of_runner = if output.contains("=== RUN ") { go_line } else { cargo_line };
    let mut tests = Tests::new();
    for (name, status) in output.lines().filter_map(line_of_runner) {
        let id = TestId { class: String::new(), name: name.into() };
        tests.entry(id).and_modify(|known| *known = status.max(*known)).or_insert(status);
    }
    (!tests.is_empty()).then_some(tests)
}

fn cargo_line(line: &str) -> Option<(&str, Status)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let status = match result.split(',').next()? {
        "ok" => Status::Passed,
        "ignored" => Status::Skipped,
        "FAILED" => Status::Failed,
        _ => return None,
    };
    // A doc test is named by its line, which any edit above it moves.
    let name = name.split(" (line ").next()?;
    Some((name.trim_end_matches(" - should panic"), status))
}

/// Subtests are indented, and left out: their names can differ from run to run.
fn go_line(line: &str) -> Option<(&str, Status)> {
    let (result, rest) = line.strip_prefix("--- ")?.split_once(": ")?;
    let status = match result {
        "PASS" => Status::Passed,
        "SKIP" => Status::Skipped,
        "FAIL" => Status::Failed,
        _ => return None,
    };
    Some((rest.split(' ').next()?, status))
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
    fn go_is_read_only_when_it_lists_every_test() {
        let base = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n--- FAIL: TestOld (0.01s)";
        assert_eq!(regressions(base, &base.replace("PASS", "FAIL")), ["`TestA` now fails"]);
        assert_eq!(parse_printed("--- FAIL: TestOld (0.01s)\nFAIL"), None);
    }
}
