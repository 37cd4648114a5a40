//! One pass over a backlog: what is done, and in which order.

mod mending;
mod steps;

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;
use reprobot_ecosystems::project::Project;
use reprobot_ecosystems::snippet;
use reprobot_git::Repository;
use reprobot_record::account::Account;
use reprobot_record::commit::Commit;
use reprobot_record::event::Events;
use reprobot_record::report::Report;
use reprobot_record::run::{ErrorCode, RunError, RunRecord};
use reprobot_runner::{Runner, Tracker};
use reprobot_workspace::project;
use tokio_util::sync::CancellationToken;

use self::steps::{Status, Step};
use crate::budget::Budget;
use crate::issue::{Issue, Triaged};
use crate::{Intake, Row, duplicates, sheet, similar};

pub struct Backlog {
    pub runner: Runner,
    pub repository: Repository,
    pub commit: Commit,
    pub project: Project,
    /// False to do only the free work.
    pub uses_model: bool,
    /// `None` if the models are free.
    pub budget_usd: Option<f64>,
    /// How long the history may be searched for each issue.
    pub search_time: Duration,
    pub cancel: CancellationToken,
}

#[derive(Clone, Copy, Debug)]
pub enum Phase {
    Free,
    Triage,
    Investigation,
}

/// Is told of the work as it happens.
pub trait Watcher {
    fn phase(&self, phase: Phase, issues: usize);
    /// Returns the listener for what is done on the issue.
    fn begin(&self, number: u64, title: &str) -> Events;
    fn end(&self, number: u64, result: &str, spent_usd: Option<f64>);
}

pub struct Cleared {
    /// In order of number.
    pub rows: Vec<Row>,
    /// By this pass. `None` if a call had an unknown cost.
    pub spent_usd: Option<f64>,
    /// Why work was left that another pass could do.
    pub stopped_by: Option<RunError>,
}

impl Backlog {
    /// What is known so far is returned even if the pass is cancelled or its budget runs out.
    pub async fn clear(&self, intake: Intake, watcher: &dyn Watcher) -> Result<Cleared> {
        let similar = similar::matches(intake.reports.values());
        let issues = intake.reports.into_iter().zip(similar);
        let issues = issues.map(|((number, report), similar)| Issue {
            number,
            report,
            similar,
            ..Issue::default()
        });
        let mut pass = Pass {
            backlog: self,
            watcher,
            issues: issues.collect(),
            labels: intake.labels.into_iter().collect(),
            budget: self.budget().await?,
            stopped_by: None,
        };
        pass.run().await?;
        let rows = sheet::rows(&pass.issues, &pass.labels);
        Ok(Cleared { rows, spent_usd: pass.budget.spent_usd, stopped_by: pass.stopped_by })
    }

    /// No more than is left of the operator's daily limit.
    async fn budget(&self) -> Result<Budget> {
        let router = self.runner.router.clone();
        let today = router.limits().day_usd() - self.runner.store.committed_today_usd().await?;
        Ok(Budget::new(self.budget_usd.map(|usd| usd.min(today)), router))
    }
}

struct Pass<'a> {
    backlog: &'a Backlog,
    watcher: &'a dyn Watcher,
    issues: Vec<Issue>,
    labels: Vec<String>,
    budget: Budget,
    stopped_by: Option<RunError>,
}

impl Pass<'_> {
    async fn run(&mut self) -> Result<()> {
        self.recall().await?;
        self.do_free_work().await?;
        self.compare_fixes().await?;
        if self.backlog.uses_model {
            // At first, triage leaves half of the budget, so that a long backlog still gets fixes.
            for kept_usd in [self.budget.half(), 0.0] {
                self.triage(kept_usd).await?;
                self.investigate().await?;
            }
            self.compare_fixes().await?;
        }
        Ok(())
    }

    async fn do_free_work(&mut self) -> Result<()> {
        let Backlog { repository, commit, .. } = self.backlog;
        let has_crash = |report: &Report| {
            snippet::quotes_an_error(report)
                && !matches!(project::snippets(repository.root(), commit, report), Ok(Err(_)))
        };
        let is_runnable = |issue: &Issue| {
            issue.investigation.is_none() && (issue.stored.is_some() || has_crash(&issue.report))
        };
        let waiting = self.places(is_runnable);
        self.watcher.phase(Phase::Free, waiting.len());
        for place in waiting {
            if self.can_run_commands() {
                self.take(place, Step::Free).await?;
            }
        }
        Ok(())
    }

    async fn triage(&mut self, kept_usd: f64) -> Result<()> {
        let mut waiting = self.places(Issue::needs_triage);
        // The newest first: their reporters are still there to answer.
        waiting.reverse();
        let mut waiting = &waiting[..];
        if self.can_call_a_model(kept_usd) {
            self.watcher.phase(Phase::Triage, waiting.len());
        }
        while !waiting.is_empty() && self.can_call_a_model(kept_usd) {
            let batch;
            (batch, waiting) = waiting.split_at(self.budget.width().min(waiting.len()));
            let allowance = self.budget.allowance(batch.len());
            let runs = batch.iter().map(|&place| {
                self.backlog.triage(&self.issues[place], self.tracker(place), allowance)
            });
            for (&place, record) in batch.iter().zip(try_join_all(runs).await?) {
                self.budget.charge(&record, allowance);
                self.note_ending(place, &record, batch.len() == 1 && allowance.is_some());
                self.issues[place].was_triaged = Status::of(&record, allowance) == Status::Settled;
                self.issues[place].triage = Triaged::of(record);
            }
        }
        Ok(())
    }

    /// Only earlier issues are offered, so that an original is not called a duplicate of its copy.
    fn tracker(&self, place: usize) -> Tracker {
        let earlier = self.issues[place].similar.iter().filter(|&&other| other < place);
        let similar = earlier.map(|&other| self.issues[other].report.clone()).collect();
        Tracker { labels: self.labels.clone(), similar }
    }

    async fn investigate(&mut self) -> Result<()> {
        let settled = self.issues.iter().filter(|issue| issue.is(|found| found.is_settled));
        let mut paid_for: HashSet<_> = settled.filter_map(Issue::crash).cloned().collect();
        let mut queue = self.queue();
        queue.retain(|&place| !self.issues[place].is_covered_by(&paid_for));
        if self.can_call_a_model(0.0) {
            self.watcher.phase(Phase::Investigation, queue.len());
        }
        let mut comparison = self.comparison();
        for place in queue {
            if !self.can_call_a_model(0.0) {
                break;
            }
            let issue = &self.issues[place];
            if issue.is_covered_by(&paid_for) {
                self.watcher.end(issue.number, "A duplicate", self.budget.spent_usd);
                continue;
            }
            self.take(place, Step::Investigate).await?;
            paid_for.extend(self.issues[place].crash().cloned());
            if self.issues[place].has_fix() {
                self.try_on_others(place, &mut comparison).await?;
            }
        }
        Ok(())
    }

    /// The issues that are worth a model, the most promising first.
    fn queue(&self) -> Vec<usize> {
        let firsts = duplicates::firsts(&self.issues);
        let mut reports = vec![0; firsts.len()];
        firsts.iter().for_each(|&first| reports[first] += 1);
        let ranked = self.issues.iter().zip(firsts).enumerate();
        let mut queue: Vec<_> = ranked
            .filter_map(|(place, (issue, first))| Some((issue.promise(reports[first])?, place)))
            .collect();
        queue.sort();
        queue.into_iter().map(|(_, place)| place).collect()
    }

    fn places(&self, wanted: impl Fn(&Issue) -> bool) -> Vec<usize> {
        (0..self.issues.len()).filter(|&place| wanted(&self.issues[place])).collect()
    }

    /// Tells the watcher, and stops the pass at a fault that every later run would meet too.
    fn note_ending(&mut self, place: usize, record: &RunRecord, had_all_that_is_left: bool) {
        let result = Account::of(record).verdict;
        self.watcher.end(self.issues[place].number, &result, self.budget.spent_usd);
        let is_lasting = |error: &&RunError| match error.code {
            ErrorCode::BudgetExceeded => had_all_that_is_left,
            ErrorCode::BadCredentials | ErrorCode::QuotaExhausted | ErrorCode::UnknownModel => true,
            // After a set-up that only lacks something, other bugs can still be proven.
            ErrorCode::SetupFailed => record.findings().is_none_or(|it| it.setup_gap.is_none()),
            _ => false,
        };
        if let Some(error) = record.error.as_ref().filter(is_lasting) {
            self.stopped_by = Some(error.clone());
        }
    }

    fn can_run_commands(&self) -> bool {
        let is_broken =
            self.stopped_by.as_ref().is_some_and(|it| it.code == ErrorCode::SetupFailed);
        !is_broken && !self.backlog.cancel.is_cancelled()
    }

    /// A project that cannot be set up is mended before more is spent on it.
    fn can_call_a_model(&self, kept_usd: f64) -> bool {
        self.stopped_by.is_none()
            && !self.backlog.cancel.is_cancelled()
            && self.budget.has_more_than(kept_usd)
    }
}
