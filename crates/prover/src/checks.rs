//! Runs the project's checks with a fix, and at the base commit when there is something to compare.

use reprobot_ecosystems::project::Check;
use reprobot_ecosystems::results::{CheckRun, Status, parse_junit, parse_printed};
use reprobot_git::Changes;
use reprobot_record::claims::Fix;
use reprobot_record::findings::{CheckReport, CheckStatus};
use reprobot_sandbox::{Command, Output};
use reprobot_workspace::{PROJECT_TIMEOUT, Shell, excerpt};

use crate::{Disproof, Edit};
use crate::{Prover, Result};

const MAX_JUNIT_BYTES: u64 = 128 << 20;
const REGRESSIONS_SHOWN: usize = 10;

impl Prover {
    pub(crate) async fn run_checks(
        &self,
        shell: &mut Shell,
        edit: &Edit,
        claim: &Fix,
    ) -> Result<Vec<CheckReport>> {
        let mut reports = Vec::new();
        for (name, check) in &self.project().checks {
            let is_touched = check
                .paths
                .as_ref()
                .is_none_or(|paths| edit.new.keys().any(|path| paths.matches(path)));
            let status = if is_touched {
                self.judge(shell, name, check, edit, claim).await?
            } else {
                CheckStatus::NotRun
            };
            reports.push(CheckReport { name: name.clone(), status });
        }
        Ok(reports)
    }

    async fn judge(
        &self,
        shell: &mut Shell,
        name: &str,
        check: &Check,
        edit: &Edit,
        claim: &Fix,
    ) -> Result<CheckStatus> {
        self.checkout.codebase.events.step(format!("Running the check `{name}`"));
        let (run, _) = run_check(shell, check).await?;
        let may_have_lost_tests = (check.junit.is_some() || run.tests.is_some())
            && (run.has(Status::Skipped) || self.could_drop_tests(edit));
        if run.is_clean() && !may_have_lost_tests {
            return Ok(CheckStatus::Passed);
        }

        let base = self.check_at_base(name, check).await?;
        let mut removed: Vec<&str> = claim.removed_tests.iter().map(|test| &**test).collect();
        if run.regressions(&base, &removed).is_empty() {
            return Ok(if run.is_clean() {
                CheckStatus::Passed
            } else {
                CheckStatus::AlreadyFailing
            });
        }

        let (rerun, output) = run_check(shell, check).await?;
        removed.extend(rerun.unsteadily_named(&run));
        let regressions = rerun.regressions(&base, &removed);
        let Some(first) = regressions.first() else {
            return Ok(match (run.is_clean(), rerun.is_clean()) {
                (true, true) => CheckStatus::Passed,
                (false, true) => CheckStatus::PassedOnRerun,
                (_, false) => CheckStatus::AlreadyFailing,
            });
        };
        let evidence = format!(
            "{}\nIf a test is meant to go, name it in `removedTests`.\n$ {}\n{}",
            regressions[..regressions.len().min(REGRESSIONS_SHOWN)].join("\n"),
            check.run,
            excerpt::of(&output)
        );
        Err(Disproof::new(format!("The check `{name}` is worse with the fix: {first}."))
            .because(evidence)
            .into())
    }

    /// A check that passes can still be worse, but only if the patch reaches tests or their settings.
    fn could_drop_tests(&self, edit: &Edit) -> bool {
        edit.new.keys().any(|path| {
            self.project().decides_which_tests_run(path, self.checkout.files.contains_key(path))
        })
    }

    /// The base commit never changes, so each of its checks runs once, however many fixes are tried.
    async fn check_at_base(&self, name: &str, check: &Check) -> Result<CheckRun> {
        if let Some(known) = self.base_checks.lock().unwrap().get(name) {
            return Ok(known.clone());
        }
        self.checkout
            .codebase
            .events
            .step(format!("Running the check `{name}` at the base commit"));
        let (run, _) = run_check(&mut self.checkout.shell(&Changes::new()).await??, check).await?;
        self.base_checks.lock().unwrap().insert(name.to_owned(), run.clone());
        Ok(run)
    }
}

pub async fn run_check(shell: &mut Shell, check: &Check) -> anyhow::Result<(CheckRun, Output)> {
    if let Some(report) = &check.junit {
        shell.run_internal(Command::new(r#"rm -f -- "$1""#).arg(report)).await?;
    }
    let output = shell.run(Command::new(&check.run).timeout(PROJECT_TIMEOUT)).await?;
    let tests = match &check.junit {
        Some(report) => {
            let xml = shell.read(report, MAX_JUNIT_BYTES).await?;
            xml.and_then(|xml| parse_junit(&String::from_utf8_lossy(&xml)))
        }
        None => parse_printed(&output.text()),
    };
    Ok((CheckRun { passed: output.succeeded(), tests }, output))
}
