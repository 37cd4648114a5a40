//! Investigates each case, within one budget, and scores what comes of it.

use anyhow::{Context, Result};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use reprobot_record::commit::Commit;
use reprobot_record::event::Events;
use reprobot_record::findings::{Attachments, Findings, Reason};
use reprobot_record::redact::Redacted;
use reprobot_runner::{Finished, Investigation, Runner};
use reprobot_workspace::Codebase;
use tokio_util::sync::CancellationToken;

use crate::budget::Budget;
use crate::case::Case;
use crate::real_fix::RealFix;
use crate::score::{Mark, Scorecard, Scored};

pub struct Backtest {
    pub runner: Runner,
    /// For all cases together. `None` if every model is free.
    pub budget_usd: Option<f64>,
    /// How many cases may run at once.
    pub jobs: usize,
    pub cancel: CancellationToken,
}

impl Backtest {
    /// `on_scored` hears of each case as it ends.
    pub async fn run(&self, cases: &[Case], on_scored: impl Fn(&Scored)) -> Scorecard {
        let run_usd = self.runner.router.limits().run_usd();
        let mut budget = Budget { free_usd: self.budget_usd.unwrap_or(f64::INFINITY), run_usd };
        let mut scores: Vec<_> = cases.iter().map(unscored).collect();
        let mut waiting = cases.iter().enumerate().peekable();
        let mut running = FuturesUnordered::new();
        loop {
            while running.len() < self.jobs
                && !self.cancel.is_cancelled()
                && waiting.peek().is_some()
                && let Some(allowance) = budget.reserve(!running.is_empty())
                && let Some((index, case)) = waiting.next()
            {
                let limit = (allowance < run_usd).then_some(allowance);
                running.push(async move { (index, allowance, self.try_case(case, limit).await) });
            }
            let Some((index, allowance, scored)) = running.next().await else { break };
            // A provider that reports no usage may have charged for all that the run was allowed.
            let spent =
                scored.cost_usd.unwrap_or(if scored.called_a_model { allowance } else { 0.0 });
            budget.settle(allowance, spent);
            on_scored(&scored);
            // What could not finish one case would only be wasted on the next.
            if allowance < run_usd && scored.run_id.is_some() && scored.outcome.is_none() {
                budget.free_usd = 0.0;
            }
            scores[index] = scored;
        }
        Scorecard::of(scores)
    }

    /// `limit_usd` is set when what is left of the budget is less than a whole run's.
    async fn try_case(&self, case: &Case, limit_usd: Option<f64>) -> Scored {
        let investigation = Investigation {
            rev: case.before.to_string(),
            project: Some(case.project.clone()),
            max_cost_usd: limit_usd,
            cancel: self.cancel.clone(),
            ..Investigation::new(case.report.clone(), case.repository.root())
        };
        let Finished { record, attachments } = match self.runner.investigate(investigation).await {
            Ok(finished) => finished,
            Err(error) => return Scored { note: Some(note(&error)), ..unscored(case) },
        };
        let findings = record.findings().cloned().unwrap_or_default();
        let mut scored = Scored {
            called_a_model: record.routing.resolved.is_some(),
            run_id: Some(record.run_id),
            note: record.error.map(|error| error.message),
            cost_usd: record.accounting.cost_usd,
            total_tokens: record.accounting.total_tokens,
            runtime_ms: record.accounting.runtime_ms,
            ..unscored(case)
        };
        // That the backtest was stopped, or ran short of money, says nothing of the model.
        let is_cut_short = limit_usd.is_some() && findings.reason == Some(Reason::BudgetStopped);
        if is_cut_short || self.cancel.is_cancelled() {
            return scored;
        }
        (scored.outcome, scored.reason) = (findings.outcome, findings.reason);

        let Some(fix) = &case.fix else { return scored };
        let judging = self.judge(case, fix, &findings, &attachments, &mut scored);
        match self.cancel.run_until_cancelled(judging).await {
            Some(Ok(())) => {}
            Some(Err(error)) => {
                scored.reproduction.get_or_insert(Mark::NotComparable);
                (scored.fix, scored.note) = (Some(Mark::NotComparable), Some(note(&error)));
            }
            None => scored.outcome = None,
        }
        scored
    }

    /// An error says why the case is not comparable.
    async fn judge(
        &self,
        case: &Case,
        fix: &Commit,
        findings: &Findings,
        attachments: &Attachments,
        scored: &mut Scored,
    ) -> Result<()> {
        let (repository, project) = (case.repository.clone(), case.project.clone());
        let sandboxing = self.runner.sandboxing.as_ref().context("this runner has no sandbox")?;
        let codebase = Codebase::new(&sandboxing.host, repository, project, Events::ignored());
        let real_fix = RealFix { codebase: &codebase, case, commit: fix };
        scored.reproduction = Some(if scored.is_reproduced() {
            real_fix.judge_reproduction(findings, attachments).await?
        } else {
            Mark::Missing
        });
        scored.fix = Some(real_fix.judge_patch(attachments).await?);
        Ok(())
    }
}

fn unscored(case: &Case) -> Scored {
    Scored { name: case.name.clone(), expected: case.expected, ..Scored::default() }
}

fn note(error: &anyhow::Error) -> Redacted {
    Redacted::new(format!("{error:#}"))
}
