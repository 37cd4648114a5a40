//! Confirms a regression by running only the files of the tests that failed.

use std::collections::BTreeSet;

use anyhow::Result;
use reprobot_ecosystems::project::{Check, ONLY};
use reprobot_ecosystems::results::{Status, TestId};
use reprobot_sandbox::{Output, REPO};
use reprobot_workspace::Checkout;

use crate::CheckRun;
use crate::checks::run_check_in;

/// The tests that fail in `run` and not in `base_run`, do so again in `tree`, and still do not at
/// `base`; with what they printed. `None` says nothing: a test may fail only after others have run.
pub async fn failures_alone<'a>(
    check: &Check,
    (tree, run): (&Checkout, &'a CheckRun),
    (base, base_run): (&Checkout, &CheckRun),
) -> Result<Option<(Vec<&'a TestId>, Output)>> {
    let mut failures: Vec<_> = run.with_status(Status::Failed).collect();
    failures.retain(|id| base_run.status(id) != Some(Status::Failed));
    let Some(narrowed) = narrowed_to(&failures, check, tree) else { return Ok(None) };
    let (again, output) = run_check_in(tree, &narrowed).await?;
    failures.retain(|id| again.status(id) == Some(Status::Failed));

    let (old, mut failures): (Vec<_>, _) =
        failures.into_iter().partition(|id| base_run.status(id).is_some());
    if let Some(narrowed) = narrowed_to(&old, check, base) {
        let (before, _) = run_check_in(base, &narrowed).await?;
        failures.extend(old.into_iter().filter(|id| before.status(id) == Some(Status::Passed)));
    }
    Ok((!failures.is_empty()).then_some((failures, output)))
}

/// `None` if the check cannot be narrowed, or no file of these tests is known.
fn narrowed_to(tests: &[&TestId], check: &Check, tree: &Checkout) -> Option<Check> {
    if tests.is_empty() || !check.run.contains(ONLY) {
        return None;
    }
    // The list is split into words by the shell.
    let is_plain =
        |path: &&String| path.chars().all(|it| it.is_alphanumeric() || "/._-".contains(it));
    let suites: BTreeSet<_> = tests.iter().map(|id| id.suite.as_str()).collect();
    let files: BTreeSet<_> = (tree.files.keys().chain(tree.changes.keys()))
        .filter(|path| tree.project().is_test(path) && suites.iter().any(|it| is_in(it, path)))
        .filter(is_plain)
        .map(|path| format!("{REPO}/{path}"))
        .collect();
    let list = Vec::from_iter(files).join(" ");
    (!list.is_empty())
        .then(|| Check { run: format!("export {ONLY}='{list}'\n{}", check.run), ..check.clone() })
}

/// Runners name a suite by its file, from the root or from a package, or by its Python module.
fn is_in(suite: &str, path: &str) -> bool {
    let module = path.strip_suffix(".py").map(|stem| stem.replace('/', ".") + ".");
    suite.split(" > ").map(|part| part.trim_start_matches(REPO).trim_start_matches('/')).any(
        |part| {
            format!("/{path}").ends_with(&format!("/{part}"))
                || module.as_ref().is_some_and(|module| format!("{part}.").starts_with(module))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_leads_to_its_file() {
        assert!(is_in("tests/a.test.ts > parsing", "packages/core/tests/a.test.ts"));
        assert!(is_in(&format!("{REPO}/a.test.js"), "a.test.js"));
        assert!(is_in("tests.test_a.Case", "tests/test_a.py"));
        assert!(!is_in("tests.test_ab", "tests/test_a.py") && !is_in("a.test.js", "data.test.js"));
    }
}
