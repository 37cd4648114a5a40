//! Whether the tests that passed at the base commit, run by its own settings, pass with a change's
//! product code; and whether the change as it ships leaves any check worse.

use reprobot_ecosystems::layout::is_runner_setting;
use reprobot_ecosystems::project::Check;
use reprobot_git::Changes;
use reprobot_record::findings::{CheckReport, CheckStatus};
use reprobot_record::redact::Redacted;
use reprobot_sandbox::Output;
use reprobot_workspace::{Checkout, excerpt};

use crate::checks::{is_reached, run_check_in};
use crate::comparison::now_fails;
use crate::edit::{Edit, contents, garbled, tests_for};
use crate::narrowing::{failures_alone, has_tests_in, is_any_shared, with_files_rerun};
use crate::reproduction::Failing;
use crate::ruling::refuse;
use crate::{CheckRun, Prover, Result, Sighting};

const REGRESSIONS_SHOWN: usize = 10;
/// A check that lists no tests is taken for one test, unless its name has one of these.
const LINTERS: [&str; 7] = ["lint", "type", "fmt", "format", "clippy", "style", "syntax"];

pub(crate) struct Guard<'a> {
    pub prover: &'a Prover,
    pub edit: &'a Edit,
    /// The change without its tests.
    pub product: &'a Changes,
    /// `product` with tests that leave the old ones whole, if that tree may have been built already.
    pub with_new_tests: Option<&'a Changes>,
    pub shipped: &'a Checkout,
    pub removal: Removal<'a>,
    pub failing: Option<&'a Failing>,
}

/// The tests that a change may remove or skip.
pub(crate) enum Removal<'a> {
    Of(Vec<&'a str>),
    /// Its author cannot be asked, so what has gone is reported.
    Any,
}

impl Removal<'_> {
    const NONE: Self = Self::Of(Vec::new());

    fn regressions(&self, run: &CheckRun, base: &CheckRun, unsteady: &[&str]) -> Vec<String> {
        match self {
            Self::Of(tests) => run.regressions(base, &[tests, unsteady].concat()),
            Self::Any => run.new_failures(base),
        }
    }

    fn allows_any(&self) -> bool {
        !matches!(self, Self::Of(tests) if tests.is_empty())
    }
}

/// A run of a check, and each way in which it is worse than the base commit's.
pub(crate) struct Compared {
    pub run: CheckRun,
    pub output: Output,
    pub base: CheckRun,
    was_flaky: bool,
    pub regressions: Vec<String>,
    evidence: String,
}

/// A check that is no worse with the change as it ships.
pub(crate) struct Guarded {
    pub report: CheckReport,
    /// Its run with the base commit's tests and settings, if the change has others.
    pub as_it_was: Option<CheckRun>,
}

impl Guard<'_> {
    pub async fn run_checks(&self) -> Result<Vec<CheckReport>> {
        let mut reports = Vec::new();
        for (name, check) in &self.prover.checkout.project().checks {
            reports.push(match is_reached(check, self.edit.new.keys().map(String::as_str)) {
                true => self.judge(name, check).await?,
                false => CheckReport::idle(name, CheckStatus::NotRun),
            });
        }
        Ok(reports)
    }

    async fn judge(&self, name: &str, check: &Check) -> Result<CheckReport> {
        self.prover.checkout.codebase.events.step(format!("Running the check `{name}`"));
        let shipped = self.compare_shipped(name, check).await?;
        if let Some(first) = shipped.regressions.first() {
            let advice = "If a test is meant to go, name it in `removedTests`.";
            return refuse(
                format!("The check `{name}` is worse with the fix: {first}."),
                format!("{}\n{advice}", shipped.evidence),
            );
        }
        Ok(self.report(name, check, &shipped).await?.report)
    }

    pub async fn compare_shipped(&self, name: &str, check: &Check) -> Result<Compared> {
        self.compare(name, check, self.shipped, &self.removal).await
    }

    /// How far a check guards the change, given that `shipped` has no regression.
    pub async fn report(&self, name: &str, check: &Check, shipped: &Compared) -> Result<Guarded> {
        let mut lost = Vec::new();
        if self.removal.allows_any() {
            lost = shipped.run.regressions(&shipped.base, &[]);
        }
        let mut as_it_was = self.with_edited_files_rerun(name, check, shipped).await?;
        let mut base = shipped.base.clone();
        if as_it_was.is_none() && (self.changes_old_tests() || self.changes_settings()) {
            let tree = self.with_old_tests_and_settings().await?;
            let mut whole = self.compare(name, check, &tree, &Removal::NONE).await?;
            self.ensure_settings_hide_nothing(name, &tree, &whole).await?;
            lost.append(&mut whole.regressions);
            lost.extend(self.unlisted_loss(name, check, shipped).await?);
            (as_it_was, base) = (Some(whole.run), whole.base);
        }

        let run = as_it_was.as_ref().unwrap_or(&shipped.run);
        let guarding = run
            .still_passing(&base)
            .unwrap_or((base.passed && run.passed && !is_linter(name)).into());
        let status = match (shipped.run.is_clean(), shipped.was_flaky) {
            _ if check.junit.is_some() && base.tests.is_none() => CheckStatus::Faulty,
            _ if !lost.is_empty() => CheckStatus::Changed,
            (true, false) => CheckStatus::Passed,
            (true, true) => CheckStatus::PassedOnRerun,
            (false, _) => CheckStatus::AlreadyFailing,
        };
        lost.sort();
        lost.dedup();
        let lost = lost.iter().take(REGRESSIONS_SHOWN).map(Redacted::new).collect();
        let report = CheckReport { name: name.into(), status, guarding: Some(guarding), lost };
        Ok(Guarded { report, as_it_was })
    }

    /// The check's run with the old tests, where it is enough to run the edited files as they were.
    async fn with_edited_files_rerun(
        &self,
        name: &str,
        check: &Check,
        shipped: &Compared,
    ) -> Result<Option<CheckRun>> {
        let Prover { checkout: base, base_checks, .. } = self.prover;
        let edited: Vec<_> = self.edit.old_tests(base).collect();
        // A helper or a fixture has no tests of its own, and may change what any other does.
        let is_suite = |path: &&String| base_checks.all_known().any(|run| has_tests_in(run, path));
        if edited.is_empty()
            || self.changes_settings()
            || !edited.iter().all(is_suite)
            || is_any_shared(base, &edited).await?
        {
            return Ok(None);
        }
        if is_linter(name) && shipped.base.tests.is_none() {
            return Ok(Some(shipped.run.clone()));
        }
        let tree = self.with_old_tests(self.shipped, self.product).await?;
        Ok(with_files_rerun(check, (&tree, &edited), &shipped.run, &shipped.base).await?)
    }

    /// A regression must show twice, against two runs of the base commit: a test may be flaky, and
    /// the base commit's result may be from another day.
    async fn compare(
        &self,
        name: &str,
        check: &Check,
        tree: &Checkout,
        removal: &Removal<'_>,
    ) -> Result<Compared> {
        let base_checks = &self.prover.base_checks;
        let (first, mut output) = run_check_in(tree, check).await?;
        let (mut base, mut run) = (base_checks.get(name).await?.clone(), first.clone());
        let mut regressions = removal.regressions(&run, &base, &[]);
        let was = (&self.prover.checkout, &base);
        if let Some((failures, shown)) = failures_alone(check, (tree, &first), was).await? {
            (regressions, output) = (failures.into_iter().map(now_fails).collect(), shown);
        } else if !regressions.is_empty() {
            (run, output) = run_check_in(tree, check).await?;
            let unsteady: Vec<_> = run.unsteadily_named(&first).collect();
            let again = removal.regressions(&run, &base, &unsteady);
            regressions.retain(|regression| again.contains(regression));
            if !regressions.is_empty() {
                base = base_checks.run_afresh(name).await?;
                let again = removal.regressions(&run, &base, &unsteady);
                regressions.retain(|regression| again.contains(regression));
            }
        }
        let shown = regressions[..regressions.len().min(REGRESSIONS_SHOWN)].join("\n");
        let evidence = format!("{shown}\n$ {}\n{}", check.run, excerpt::of(&output));
        Ok(Compared {
            was_flaky: !first.is_clean() && run.is_clean(),
            run,
            output,
            base,
            regressions,
            evidence,
        })
    }

    fn changes_old_tests(&self) -> bool {
        self.edit.old_tests(&self.prover.checkout).next().is_some()
    }

    /// A new `conftest.py` counts too, although it is a test's file.
    fn changes_settings(&self) -> bool {
        self.edit.new.keys().any(|path| self.is_setting(path))
    }

    fn is_setting(&self, path: &str) -> bool {
        let is_run_by = |check: &Check| {
            check.run.split_whitespace().any(|word| word.trim_start_matches("./") == path)
        };
        let project = self.prover.checkout.project();
        is_runner_setting(path) || (path.ends_with(".sh") && project.checks.values().any(is_run_by))
    }

    /// The change's product code, with the base commit's tests and settings.
    async fn with_old_tests_and_settings(&self) -> Result<Checkout> {
        let mut product = self.product.clone();
        product.retain(|path, _| !self.is_setting(path));
        match self.with_new_tests.filter(|_| product.len() == self.product.len()) {
            Some(changes) => {
                self.with_old_tests(&self.prover.build(changes).await?, &product).await
            }
            None => self.prover.build(&product).await,
        }
    }

    /// `tree`, with all that is not `product` put back as the base commit has it.
    async fn with_old_tests(&self, tree: &Checkout, product: &Changes) -> Result<Checkout> {
        Ok(tree.with(&contents(&self.prover.checkout.with(product), &tree.changes).await?))
    }

    /// Refuses settings that the fix does not need, and whose only effect is that a check passes.
    async fn ensure_settings_hide_nothing(
        &self,
        name: &str,
        tree: &Checkout,
        as_it_was: &Compared,
    ) -> Result<()> {
        let (Some(failing), Some(first)) = (self.failing, as_it_was.regressions.first()) else {
            return Ok(());
        };
        if self.changes_old_tests() || tree.build_failure.is_some() {
            return Ok(());
        }
        let seen =
            failing.experiment.run(&tree.with(&tests_for(tree, &failing.files).await?)).await?;
        if seen.sighting == Sighting::Gone {
            return refuse(
                format!(
                    "The check `{name}`, run by the base commit's settings, is worse with the fix: {first}."
                ),
                &*as_it_was.evidence,
            );
        }
        Ok(())
    }

    /// What a check that neither lists nor counts its tests has stopped running.
    async fn unlisted_loss(
        &self,
        name: &str,
        check: &Check,
        shipped: &Compared,
    ) -> Result<Option<String>> {
        let base = &self.prover.checkout;
        if shipped.run.still_passing(&shipped.base).is_some() || is_linter(name) {
            return Ok(None);
        }
        if let Some(path) = self.edit.old_tests(base).find(|path| self.edit.new[*path].is_none()) {
            return Ok(Some(format!("`{path}` is deleted")));
        }
        let tests: Changes = garbled(base.files.keys().filter(|path| base.project().is_test(path)));
        let is_suspect = self.changes_settings() && shipped.run.passed && !tests.is_empty();
        let runs_none = is_suspect
            && run_check_in(&self.shipped.with(&tests), check).await?.0.passed
            && !run_check_in(&base.with(&tests), check).await?.0.passed;
        Ok(runs_none.then(|| "it no longer runs the project's tests".into()))
    }
}

pub fn is_linter(name: &str) -> bool {
    LINTERS.iter().any(|word| name.contains(word))
}
