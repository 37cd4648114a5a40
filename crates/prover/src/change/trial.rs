//! Runs one check on each tree that a verdict needs, two at a time.
//!
//! | Tree | Says | Runs |
//! |---|---|---|
//! | the base commit | what worked | once, and is kept |
//! | with the change's tests | what fails without its product code | if it has both |
//! | with the whole change | what passes with it | always |
//! | with its product code alone | whether old tests still hold | if it edits tests or settings |
//! | with that, and old tests rewritten | whether a lost test has a successor | if one is lost |

use std::time::Duration;

use reprobot_ecosystems::project::Check;
use reprobot_ecosystems::results::Status;
use reprobot_ecosystems::snippet;
use reprobot_record::findings::{CheckReport, Execution};
use reprobot_sandbox::{End, Output, REPO};
use reprobot_workspace::{Checkout, excerpt};
use tokio::sync::SetOnce;

use super::flip::{Runs, Shown, Stop};
use super::parts::Parts;
use crate::checks::run_check_in;
use crate::edit::{garbled, is_product};
use crate::guard::{Guard, Guarded, is_linter};
use crate::witness::builds;
use crate::{CheckRun, Result};

/// Without the product code, a run hangs once it outlasts the run with it by this many times.
const HANG_MARGIN: u32 = 4;
const LEAST_PATIENCE: Duration = Duration::from_secs(60);

/// All that was seen of one check, or of the command that was given.
pub struct Trial {
    pub name: String,
    pub check: Check,
    /// `None` for the command.
    pub base: Option<CheckRun>,
    /// `None` where there was no need to run it.
    pub before: Option<Before>,
    pub after: CheckRun,
    pub output: Execution,
    /// `None` if the check cannot show the change's tests.
    pub shown: Option<Shown>,
    /// How it is worse than at the base commit.
    pub regressions: Vec<String>,
    /// Only for a check with no regression.
    pub report: Option<CheckReport>,
    /// Its run with the base commit's tests and settings, if the change has others.
    pub as_it_was: Option<CheckRun>,
    /// Whether the tests that it misses have others in their place.
    pub has_rewritten_them: bool,
}

/// A run without the product code.
pub struct Before {
    pub run: CheckRun,
    pub execution: Execution,
    text: String,
    stop: Stop,
}

impl Before {
    fn of(run: CheckRun, output: &Output, stop: Stop) -> Self {
        Self { run, execution: excerpt::execution(output), text: output.text().into(), stop }
    }

    fn hung(waited: Duration) -> Self {
        let execution = Execution {
            exit_code: None,
            timed_out: true,
            duration_ms: waited.as_millis() as u64,
            output: format!("It was stopped after {} s.", waited.as_secs()).into(),
        };
        Self { run: CheckRun::default(), execution, text: String::new(), stop: Stop::Died }
    }
}

pub struct Trials<'a> {
    pub guard: Guard<'a>,
    pub parts: &'a Parts,
}

impl Trials<'_> {
    /// Runs a check of the project's. Unless it `seeks_flips`, it only guards.
    pub async fn of_check(&self, name: &str, check: &Check, seeks_flips: bool) -> Result<Trial> {
        let Self { guard, parts } = self;
        guard.prover.checkout.codebase.events.step(format!("Running the check `{name}`"));
        let took = SetOnce::new();
        let with = async {
            let shipped = guard.compare_shipped(name, check).await?;
            took.set(shipped.output.duration).ok();
            Result::<_>::Ok(shipped)
        };
        let without = async {
            let base = guard.prover.base_checks.get(name).await?;
            // A change with no test of its own may mend one that was failing.
            let may_flip = !parts.tested_in.is_empty() || !base.is_clean();
            match seeks_flips && may_flip && parts.has_code && !is_linter(name) {
                true => self.run_before(check, &took).await.map(Some),
                false => Ok(None),
            }
        };
        let (shipped, before) = tokio::try_join!(with, without)?;
        let mut trial = Trial {
            base: Some(shipped.base.clone()),
            regressions: shipped.regressions.clone(),
            ..Trial::new(name, check, before, shipped.run.clone(), &shipped.output)
        };
        if trial.regressions.is_empty() {
            let (guarded, shown) =
                tokio::try_join!(guard.report(name, check, &shipped), self.show(&trial, &took))?;
            let Guarded { report, as_it_was } = guarded;
            (trial.report, trial.as_it_was, trial.shown) = (Some(report), as_it_was, shown);
            trial.has_rewritten_them =
                trial.misses_a_test() && self.keeps_as_many(check, &shipped.base).await?;
        }
        Ok(trial)
    }

    /// Runs the command that stands for the change's tests.
    pub async fn of_command(&self, command: &str) -> Result<Trial> {
        self.guard.prover.checkout.codebase.events.step("Running the command");
        let (check, took) =
            (Check { run: command.into(), junit: None, paths: None }, SetOnce::new());
        let with = async {
            let (run, output) = run_check_in(self.guard.shipped, &check).await?;
            took.set(output.duration).ok();
            Result::<_>::Ok((run, output))
        };
        let without = async {
            match self.parts.has_code {
                true => self.run_before(&check, &took).await.map(Some),
                false => Ok(None),
            }
        };
        let ((after, output), before) = tokio::try_join!(with, without)?;
        let mut trial = Trial::new(command, &check, before, after, &output);
        if trial.after.is_clean() {
            trial.shown = self.show(&trial, &took).await?;
        }
        Ok(trial)
    }

    /// `took` is set to the time of the run with the whole change, once that has ended.
    async fn run_before(&self, check: &Check, took: &SetOnce<Duration>) -> Result<Before> {
        let prover = self.guard.prover;
        let tree = prover.build(&self.parts.tests).await?;
        if let Some(output) =
            tree.build_failure.as_ref().filter(|_| !builds(&prover.checkout, &tree))
        {
            return Ok(Before::of(CheckRun::default(), output, Stop::NeverStarted));
        }
        let patience = async {
            let limit = LEAST_PATIENCE.max(*took.wait().await * HANG_MARGIN);
            tokio::time::sleep(limit).await;
            limit
        };
        let (run, output) = tokio::select! {
            ran = run_check_in(&tree, check) => ran?,
            waited = patience => return Ok(Before::hung(waited)),
        };
        let stop = match output.end {
            End::Exited(126 | 127) => Stop::NeverStarted,
            End::Exited(1..) if died_in_the_product(&tree, &run, &output) => Stop::Died,
            End::Exited(..=128 | 160..) => Stop::Exited,
            _ => Stop::Died,
        };
        Ok(Before::of(run, &output, stop))
    }

    /// What `trial` shows, once a doubtful reading of it has been put to one more run.
    async fn show(&self, trial: &Trial, took: &SetOnce<Duration>) -> Result<Option<Shown>> {
        let Some(runs) = trial.before.as_ref().map(|before| trial.runs(before)) else {
            return Ok(None);
        };
        Ok(Some(match runs.show(&self.parts.new_names) {
            // Any old test of the project may fail by chance.
            Shown::Flip(first) if !runs.added().any(|id| first.contains(id)) => {
                let again = self.run_before(&trial.check, took).await?;
                match trial.runs(&again).show(&self.parts.new_names) {
                    Shown::Flip(second) if second == first => Shown::Flip(first),
                    Shown::Flip(mut second) if second.iter().any(|id| first.contains(id)) => {
                        second.retain(|id| first.contains(id));
                        Shown::Flip(second)
                    }
                    _ => Shown::Flaky,
                }
            }
            Shown::NoDifference if self.runs_the_tests(trial).await? => Shown::PassesAnyway,
            shown => shown,
        }))
    }

    /// Whether the old test files, as the change rewrites them, run no fewer tests than in `base`.
    async fn keeps_as_many(&self, check: &Check, base: &CheckRun) -> Result<bool> {
        let prover = self.guard.prover;
        let tree = prover.build(&self.parts.rewritten(&prover.checkout).await?).await?;
        if !builds(&prover.checkout, &tree) {
            return Ok(false);
        }
        let (run, _) = run_check_in(&tree, check).await?;
        Ok(run.count(Status::Passed) >= base.count(Status::Passed))
    }

    /// Whether the check notices when the change's test files hold nonsense.
    async fn runs_the_tests(&self, trial: &Trial) -> Result<bool> {
        if self.parts.tested_in.is_empty() {
            return Ok(false);
        }
        let Guard { prover, shipped, .. } = self.guard;
        let nonsense = shipped.with(&garbled(&self.parts.tested_in));
        let (run, _) = run_check_in(&nonsense, &trial.check).await?;
        let is_noticed =
            !run.is_clean() || run.count(Status::Passed) < trial.after.count(Status::Passed);
        // A check may run programs that the build has compiled from them.
        Ok(is_noticed || !builds(shipped, &prover.build(&nonsense.changes).await?))
    }
}

/// Whether a failed run was passing its tests until a trace through the product ended it.
fn died_in_the_product(tree: &Checkout, run: &CheckRun, output: &Output) -> bool {
    let product: Vec<_> =
        tree.files.keys().filter(|path| is_product(tree, path)).cloned().collect();
    run.count(Status::Passed) > 0
        && run.count(Status::Failed) == 0
        && !snippet::frames(output.text(), REPO, &product).is_empty()
}

impl Trial {
    fn new(
        name: &str,
        check: &Check,
        before: Option<Before>,
        after: CheckRun,
        output: &Output,
    ) -> Self {
        Self {
            name: name.into(),
            check: check.clone(),
            base: None,
            before,
            after,
            output: excerpt::execution(output),
            shown: None,
            regressions: Vec::new(),
            report: None,
            as_it_was: None,
            has_rewritten_them: false,
        }
    }

    fn runs<'a>(&'a self, before: &'a Before) -> Runs<'a> {
        let Before { run, text, stop, .. } = before;
        Runs {
            base: self.base.as_ref(),
            before: run,
            after: &self.after,
            stop: *stop,
            output: text,
        }
    }
}
