//! Reads what CTest, Meson, Automake, GoogleTest and Unity print.

use crate::pattern::pattern;
use crate::results::{Listed, Status, Tally, TestId, summed};

const CTEST: &str = r"^ *\d+/\d+ Test +#\d+: (?<name>.+?) \.*[ *]+(?<status>Passed|Failed|Skipped|Not Run \(Disabled\)|Not Run|Exception|Timeout)";
const MESON: &str = r"^ *\d+/\d+ (?<name>.+?) +(?<status>OK|FAIL|SKIP|EXPECTEDFAIL|UNEXPECTEDPASS|TIMEOUT|ERROR) +[\d.]+s";
const GOOGLE_TEST: &str = r"^\[ +(?<status>OK|FAILED|SKIPPED) +\] (?<name>[^\s,]+).* \(\d+ ms\)$";
const UNITY: &str = r"^\S+\.c:\d+:(?<name>\w+):(?<status>PASS|FAIL|IGNORE)";
const AUTOMAKE: &str = r"^(?<status>X?PASS|X?FAIL|SKIP|ERROR): (?<name>\S+)$";

/// The listing of the outermost runner, which may repeat what the others printed.
pub fn tests(output: &str) -> Listed {
    // Meson lists the failures a second time.
    let output = output.split("\nSummary of Failures:").next().unwrap_or(output);
    let automake = output.contains("\n# TOTAL: ").then_some(AUTOMAKE);
    let runners = [CTEST, MESON].into_iter().chain(automake).chain([GOOGLE_TEST, UNITY]);
    runners.map(|line| listed(output, line)).find(|tests| !tests.is_empty()).unwrap_or_default()
}

pub fn tally(output: &str) -> Option<Tally> {
    let summaries = [
        r"^# (TOTAL: \d+(?:\n# [A-Z]+: +\d+)+)",
        r"^\d+% tests passed, (\d+ tests? failed) (out of \d+)",
        r"^No tests (?:were found!!!|defined\.)",
        r"^\[==========\] 0 tests from ",
    ];
    Tally::count(tests(output).into_iter().map(|(_, status)| status))
        .or_else(|| summed(output, &summaries))
}

fn listed(output: &str, line: &str) -> Listed {
    let line = pattern(line);
    let tests = line.captures_iter(output).map(|groups| {
        let status = match &groups["status"] {
            "Passed" | "OK" | "PASS" => Status::Passed,
            "Skipped" | "Not Run (Disabled)" | "SKIP" | "SKIPPED" | "IGNORE" | "XFAIL"
            | "EXPECTEDFAIL" => Status::Skipped,
            _ => Status::Failed,
        };
        (TestId::new("", &groups["name"]), status)
    });
    tests.collect()
}
