//! Reads what `go test` prints.

use std::collections::HashSet;

use crate::pattern::pattern;
use crate::results::{Listed, Status, Tally, TestId, summed};

/// A test's result, or the package's, which follows those of its tests.
const RESULT: &str = r"--- (PASS|SKIP|FAIL): (\S+) \(\d|^(?:ok  |FAIL)\t(\S+)( \[\w+ failed\])?";

pub fn tests(output: &str) -> Listed {
    // Without -v, Go lists only the failures, and a test that was mended would seem to be gone.
    if output.contains("=== RUN ") { listed(output) } else { Listed::new() }
}

pub fn tally(output: &str) -> Option<Tally> {
    let tests = listed(output);
    // A test passes even if all its subtests were skipped.
    let parents: HashSet<_> = tests
        .iter()
        .flat_map(|(id, _)| id.name.match_indices('/').map(|(end, _)| (&id.suite, &id.name[..end])))
        .collect();
    let counted = tests.iter().filter(|(id, status)| {
        *status == Status::Failed || !parents.contains(&(&id.suite, id.name.as_str()))
    });
    let packages = || {
        let passed = pattern(r"^ok  \t\S+\t\S+$");
        Tally::count(passed.find_iter(output).map(|_| Status::Passed))
    };
    Tally::count(counted.map(|(_, status)| *status))
        .or_else(packages)
        .or_else(|| summed(output, &[r"\[no test(?:s to run| files)\]$"]))
}

/// A suite is a package's import path, which ends as its folder does.
pub fn target<'a>(suite: &str, path: &'a str) -> Option<&'a str> {
    let folder = path.strip_suffix("_test.go")?.rsplit_once('/').map_or("", |(folder, _)| folder);
    (folder.is_empty() || suite.ends_with(&format!("/{folder}"))).then_some(folder)
}

fn listed(output: &str) -> Listed {
    let (mut tests, mut placed) = (Listed::new(), 0);
    for groups in pattern(RESULT).captures_iter(output) {
        if let Some(package) = groups.get(3) {
            tests.extend(groups.get(4).map(|_| (TestId::loading(""), Status::Failed)));
            tests[placed..].iter_mut().for_each(|(id, _)| id.suite = package.as_str().into());
            placed = tests.len();
        } else {
            let status = match &groups[1] {
                "PASS" => Status::Passed,
                "SKIP" => Status::Skipped,
                _ => Status::Failed,
            };
            tests.push((TestId::new("", &groups[2]), status));
        }
    }
    tests
}
