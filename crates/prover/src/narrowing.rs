//! Runs a check on a few of its test files, where a whole run would only repeat the others.

use std::collections::BTreeSet;

use anyhow::Result;
use reprobot_ecosystems::layout::file_name;
use reprobot_ecosystems::project::{Check, ONLY};
use reprobot_ecosystems::results::{Status, TestId, target};
use reprobot_git::Changes;
use reprobot_sandbox::{Command, Output, REPO};
use reprobot_workspace::{Checkout, narrowed};

use crate::CheckRun;
use crate::checks::run_check_in;

/// The tests that fail in `run` and not in `base_run`, do so again in `tree`, and still do not at
/// `base`; with what they printed. `None` says nothing: a test may fail only after others have run.
pub async fn failures_alone<'a>(
    check: &Check,
    (tree, run): (&Checkout, &'a CheckRun),
    (base, base_run): (&Checkout, &CheckRun),
) -> Result<Option<(Vec<&'a TestId>, Output)>> {
    let mut failures: Vec<_> = run.failures_beyond(base_run).collect();
    let Some((again, output)) = run_tests(check, tree, &failures).await? else { return Ok(None) };
    failures.retain(|id| again.status(id) == Some(Status::Failed));

    let (old, mut failures): (Vec<_>, _) =
        failures.into_iter().partition(|id| base_run.status(id).is_some());
    if let Some((before, _)) = run_tests(check, base, &old).await? {
        failures.extend(old.into_iter().filter(|id| before.status(id) == Some(Status::Passed)));
    }
    Ok((!failures.is_empty()).then_some((failures, output)))
}

/// `run`, with the results that the files at `paths` have in `tree`. `None` unless those are seen
/// to be no worse than in `base_run`.
pub async fn with_files_rerun(
    check: &Check,
    (tree, paths): (&Checkout, &[&String]),
    run: &CheckRun,
    base_run: &CheckRun,
) -> Result<Option<CheckRun>> {
    let own: Vec<_> = paths.iter().copied().filter(|path| has_tests_in(base_run, path)).collect();
    if own.is_empty() {
        return Ok(check.run.contains(ONLY).then(|| run.clone()));
    }
    let targets = targets(&base_run.suites(), own.iter().copied());
    let Some((again, _)) = run_only(check, tree, targets).await? else { return Ok(None) };
    let (suites, mut before) = (again.suites(), base_run.clone());
    before.tests.iter_mut().for_each(|tests| tests.retain(|id, _| suites.contains(&*id.suite)));
    let holds = own.iter().all(|path| has_tests_in(&again, path))
        && again.regressions(&before, &[]).is_empty();
    Ok(holds.then(|| run.updated_by(&again)))
}

pub fn has_tests_in(run: &CheckRun, path: &String) -> bool {
    !targets(&run.suites(), [path]).is_empty()
}

/// Whether another test file names one of `paths`, and so may take tests or helpers from it.
pub async fn is_any_shared(tree: &Checkout, paths: &[&String]) -> Result<bool> {
    let mut shell = tree.shell(&Changes::new()).await??;
    for path in paths {
        let name = file_name(path);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let search = Command::new(r#"git grep -lzwF -e "$1" || true"#).arg(stem);
        let naming = shell.run_internal(search).await?;
        if naming.split_terminator('\0').any(|it| it != *path && tree.project().is_test(it)) {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn run_tests(
    check: &Check,
    tree: &Checkout,
    tests: &[&TestId],
) -> Result<Option<(CheckRun, Output)>> {
    let files = tree.files.keys().chain(tree.changes.keys());
    let suites = tests.iter().map(|id| &*id.suite).collect();
    run_only(check, tree, targets(&suites, files.filter(|path| tree.project().is_test(path)))).await
}

/// `None` if the check cannot be narrowed, or there is nothing to run.
async fn run_only(
    check: &Check,
    tree: &Checkout,
    targets: BTreeSet<&str>,
) -> Result<Option<(CheckRun, Output)>> {
    let Some(run) = narrowed(&check.run, &Vec::from_iter(targets)) else { return Ok(None) };
    run_check_in(tree, &Check { run, ..check.clone() }).await.map(Some)
}

/// What a runner must be given to run those of `suites` that are in `paths`.
fn targets<'a>(
    suites: &BTreeSet<&str>,
    paths: impl IntoIterator<Item = &'a String>,
) -> BTreeSet<&'a str> {
    let suites = Vec::from_iter(suites.iter().map(|it| it.replace(&format!("{REPO}/"), "")));
    let target_of = |path: &'a String| suites.iter().find_map(|suite| target(suite, path));
    paths.into_iter().filter_map(target_of).collect()
}
