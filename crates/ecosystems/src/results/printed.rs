//! The results of the test runners that cannot write JUnit XML, read from what they print.

use super::{Status, TestId, Tests};

/// `None` unless `output` is that of `cargo test` or `go test -v`.
pub fn parse_printed(output: &str) -> Option<Tests> {
    // Without -v, Go lists only the failures, and a test that was mended would seem to be gone.
    // Cargo names a group of tests before it, and Go after.
    let tests = if output.contains("=== RUN ") {
        read(output.lines().rev(), go_package, go_line)
    } else {
        read(output.lines(), cargo_target, cargo_line)
    };
    (!tests.is_empty()).then_some(tests)
}

fn read<'a>(
    lines: impl Iterator<Item = &'a str>,
    group_of: fn(&str) -> Option<&str>,
    test_of: fn(&str) -> Option<(&str, Status)>,
) -> Tests {
    let (mut tests, mut group) = (Tests::new(), "");
    for line in lines {
        group = group_of(line).unwrap_or(group);
        if let Some((name, status)) = test_of(line) {
            let id = TestId { class: group.into(), name: name.into() };
            tests.entry(id).and_modify(|known| *known = status.max(*known)).or_insert(status);
        }
    }
    tests
}

/// Without the hash that ends its executable's name, which changes with the dependencies.
fn cargo_target(line: &str) -> Option<&str> {
    let line = line.trim_start();
    line.strip_prefix("Doc-tests ")
        .or_else(|| Some(line.strip_prefix("Running ")?.strip_suffix(')')?.rsplit_once('-')?.0))
}

fn go_package(line: &str) -> Option<&str> {
    line.strip_prefix("ok  \t").or_else(|| line.strip_prefix("FAIL\t"))?.split('\t').next()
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
    fn a_failure_hides_no_namesake() {
        let cargo = "Running a.rs (a-01)\ntest t ... FAILED\nRunning b.rs (b-02)\ntest t ... ok";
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
