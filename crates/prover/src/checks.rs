//! Runs the project's checks, and keeps their results at the base commit.

use std::collections::HashMap;

use anyhow::Result;
use reprobot_ecosystems::project::Check;
use reprobot_ecosystems::results::{Status, Tests, parse_printed, parse_report, tally};
use reprobot_git::Changes;
use reprobot_sandbox::{Command, End, Output};
use reprobot_workspace::{Checkout, Shell, project_command};
use tokio::sync::OnceCell;

use crate::CheckRun;

const MAX_REPORT_BYTES: u64 = 128 << 20;

pub(crate) async fn run_check_in(tree: &Checkout, check: &Check) -> Result<(CheckRun, Output)> {
    let shell = &mut tree.shell(&Changes::new()).await??;
    if let Some(report) = &check.junit {
        // One that set-up or the build left would pass for this run's.
        shell.run_internal(reports(report, "-delete")).await?;
    }
    let output = shell.run(project_command(&check.run).keep(MAX_REPORT_BYTES)).await?;
    let text = output.text();
    let tests = match &check.junit {
        Some(report) => read_reports(shell, report).await?,
        None => parse_printed(text),
    };
    Ok((CheckRun { passed: output.succeeded(), tests, tally: tally(text) }, output))
}

/// Runs a check at the base commit, and keeps its result for later runs.
pub async fn run_and_keep(base: &Checkout, check: &Check) -> Result<(CheckRun, Output)> {
    let (run, output) = run_check_in(base, check).await?;
    if matches!(output.end, End::Exited(_)) {
        base.remember(&key(check), &serde_json::to_vec(&run)?)?;
    }
    Ok((run, output))
}

/// Applies `find`'s `action` to the report at `place`, or to each XML file in that folder.
fn reports(place: &str, action: &str) -> Command {
    let find = r#"[[ ! -e $1 ]] || find "./$1" -type f \( -path "./$1" -o -name '*.xml' \) "$2""#;
    Command::new(find).arg(place).arg(action)
}

async fn read_reports(shell: &mut Shell, place: &str) -> Result<Option<Tests>> {
    let mut merged: Option<Tests> = None;
    for path in shell.run_internal(reports(place, "-print0")).await?.split_terminator('\0') {
        let report = shell.read(path, MAX_REPORT_BYTES).await?.unwrap_or_default();
        let Some(tests) = parse_report(&String::from_utf8_lossy(&report)) else { continue };
        let merged = merged.get_or_insert_default();
        for (id, status) in tests {
            merged.entry(id).and_modify(|known| *known = status.max(*known)).or_insert(status);
        }
    }
    Ok(merged)
}

/// The base commit never changes, so each of its checks runs once, and is kept with its cached tree.
pub struct BaseChecks {
    base: Checkout,
    runs: HashMap<String, OnceCell<CheckRun>>,
}

impl BaseChecks {
    pub(crate) fn new(base: &Checkout) -> Self {
        let recalled = |check| serde_json::from_slice(&base.recall(&key(check))?).ok();
        let checks = base.project().checks.iter();
        let runs = checks.map(|(name, check)| (name.clone(), OnceCell::new_with(recalled(check))));
        Self { runs: runs.collect(), base: base.quiet() }
    }

    /// The result of a check that has run already.
    pub fn known(&self, name: &str) -> Option<&CheckRun> {
        self.runs.get(name)?.get()
    }

    pub(crate) fn all_known(&self) -> impl Iterator<Item = &CheckRun> {
        self.runs.values().filter_map(OnceCell::get)
    }

    /// Runs the checks that a change to `paths` would need, unless that is done.
    pub async fn run_for(&self, paths: &[&str]) -> Result<()> {
        for (name, check) in &self.base.project().checks {
            if is_reached(check, paths.iter().copied()) {
                self.get(name).await?;
            }
        }
        Ok(())
    }

    /// `None` if no test ran at all. It runs checks only until a test passes.
    pub async fn any_test_passes(&self) -> Result<Option<bool>> {
        let mut has_failures = false;
        for name in self.base.project().checks.keys() {
            let run = self.get(name).await?;
            if run.count(Status::Passed) > 0 {
                return Ok(Some(true));
            }
            has_failures |= run.count(Status::Failed) > 0;
        }
        Ok(has_failures.then_some(false))
    }

    pub(crate) async fn get(&self, name: &str) -> Result<&CheckRun> {
        self.runs[name].get_or_try_init(|| self.run_afresh(name)).await
    }

    pub(crate) async fn run_afresh(&self, name: &str) -> Result<CheckRun> {
        Ok(run_and_keep(&self.base, &self.base.project().checks[name]).await?.0)
    }
}

pub fn is_reached<'a>(check: &Check, mut changed: impl Iterator<Item = &'a str>) -> bool {
    check.paths.as_ref().is_none_or(|paths| changed.any(|path| paths.matches(path)))
}

/// Another release may read the same output differently.
fn key(check: &Check) -> String {
    format!("{:?}", (env!("CARGO_PKG_VERSION"), &check.run, &check.junit))
}
