//! Reads Jest's report, and the summaries of JavaScript's runners. TAP is read with the shell's.

use serde::Deserialize;

use crate::results::{Listed, Status, Tally, TestId, summed};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    #[serde(default)]
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    /// Marked with `test.failing`.
    #[serde(default)]
    failing: bool,
}

/// What `jest --json` writes.
pub fn jest_report(json: &str) -> Option<Listed> {
    let report: JestReport = serde_json::from_str(json).ok()?;
    let mut tests = Listed::new();
    for file in report.test_results {
        if file.status == "failed" && file.assertion_results.is_empty() {
            tests.push((TestId::loading(&file.name), Status::Failed));
        }
        for test in file.assertion_results {
            let status = match test.status.as_str() {
                "passed" if !test.failing => Status::Passed,
                "failed" => Status::Failed,
                _ => Status::Skipped,
            };
            let name = [test.ancestor_titles, vec![test.title]].concat().join(" > ");
            tests.push((TestId::new(&file.name, name), status));
        }
    }
    Some(tests)
}

pub fn tally(output: &str) -> Option<Tally> {
    summed(
        output,
        &[
            // Jest and Vitest, also behind the name of a workspace's package.
            r"(?:^|: )Tests: +(.*\d+ total)$",
            r" Tests  (?:(\d+ [a-z].*) \(\d+\)|no tests)$",
            // Mocha, AVA, Jasmine and bun.
            r"^ +(\d+ passing)(?: \(.*\))?$(?:\n +(\d+ pending))?(?:\n +(\d+ failing))?",
            r"^  (\d+ (?:tests? (?:passed|failed|skipped|todo)|known failures?))$",
            r"^(\d+ specs?, \d+ failures?.*)",
            r"^ (\d+ pass(?:\n \d+ (?:skip|todo|fail))+)$",
            r"^No (?:tests found|test files found|projects matched the filters)",
        ],
    )
}
