//! The steps of an event. Each may be cut short by a crash and tried again, on any machine.

use anyhow::{Context, Result};
use reprobot_bundle::Bundle;
use reprobot_github::{Bot, Event, Plan, State, Work};
use reprobot_record::run::{ErrorCode, Mode, RunError, RunRecord, RunResult};
use reprobot_runner::{Investigation, new_run_id};
use reprobot_store::{self as store, Job, NewJob, Queue};

use super::job::{Order, Step, issue_in};
use super::{Service, checkout};

/// The job that follows, if any.
type Next = Result<Option<NewJob>>;

impl Service {
    pub(super) async fn perform(&self, job: &Job, order: &Order) -> Next {
        let bot = self.bots.get(&order.repository).context("this machine does not serve it")?;
        match &order.step {
            Step::Decide if order.event == Event::Daily => self.sweep(bot, order).await,
            Step::Decide => self.decide(bot, job, order).await,
            Step::Apply(plan) => self.apply(bot, order, plan).await,
            Step::Investigate { run_id, issue, work } => {
                self.investigate(bot, order, run_id, *issue, work).await
            }
            Step::Publish { run_id } => self.publish(bot, order, run_id).await,
        }
    }

    /// What follows a job that has failed for good. A run still ends, and is reported.
    pub(super) async fn give_up(&self, order: &Order, why: &anyhow::Error) -> Next {
        let Step::Investigate { run_id, .. } = &order.step else { return Ok(None) };
        self.fail(run_id, RunError::new(ErrorCode::Internal, format!("{why:#}"))).await?;
        Ok(Some(publishing(order, run_id)))
    }

    async fn sweep(&self, bot: &Bot, order: &Order) -> Next {
        let mut live = Vec::new();
        for queue in [Queue::Runs, Queue::Events] {
            let lanes = self.runner.store.open_lanes(queue).await?;
            live.extend(lanes.iter().filter_map(|lane| issue_in(lane, &order.repository)));
        }
        bot.sweep(&live).await.map(|()| None)
    }

    async fn decide(&self, bot: &Bot, job: &Job, order: &Order) -> Next {
        let plan = bot.decide(&order.event, || Ok(self.runner.reading_session()?)).await?;
        if let Some(why) = &plan.idle {
            tracing::info!("{}: nothing to do: {why}", job.lane);
            return Ok(None);
        }
        // Applying it changes the issue, so deciding again after a crash would decide otherwise.
        self.runner.store.amend(job, &order.then(Step::Apply(plan.clone())).payload()).await?;
        self.apply(bot, order, &plan).await
    }

    async fn apply(&self, bot: &Bot, order: &Order, plan: &Plan) -> Next {
        // A new run replaces one that is still live, as it is if someone took its label off.
        if matches!(order.event, Event::Closed { .. }) || plan.work().is_some() {
            self.runner.store.cancel_lane(&order.lane()).await?;
        }
        bot.apply(plan).await?;
        let Some((issue, work)) = plan.work() else {
            return self.follow_on_board(bot, order).await;
        };
        let (run_id, report) = (new_run_id(), bot.report(issue, work).await?);
        let run = self.runner.new_record(run_id.clone(), Mode::Investigate, &report);
        let job = order.then(Step::Investigate { run_id, issue, work: work.clone() });
        let job = job.job(&format!("investigate {}", run.run_id));
        Ok(Some(NewJob { run: Some(run), ..job }))
    }

    async fn investigate(
        &self,
        bot: &Bot,
        order: &Order,
        run_id: &str,
        issue: u64,
        work: &Work,
    ) -> Next {
        // Once the issue has lost its label, no result would be reported.
        if self.runner.store.is_cancelled(run_id).await?
            || bot.state(issue).await? != Some(State::Reproducing)
        {
            self.fail(run_id, RunError::new(ErrorCode::Cancelled, "the run was cancelled")).await?;
            return Ok(Some(publishing(order, run_id)));
        }
        tracing::info!("{}: investigating, in run {run_id}", order.lane());
        let (report, repo) = (bot.report(issue, work).await?, self.clones.join(&order.repository));
        let (rev, lock) = checkout::update(bot, &repo).await?;
        let investigation = Investigation {
            rev,
            repo_lock: Some(lock),
            directive: work.directive.as_deref().map(String::from),
            run_id: Some(run_id.into()),
            ..Investigation::new(report, repo)
        };
        match self.runner.investigate(investigation).await {
            Ok(finished) => self.metrics.count(&finished.record),
            Err(error) if error.is::<store::Error>() => return Err(error),
            // Such as a project file that does not parse, which no second try would mend.
            Err(error) => return self.give_up(order, &error).await,
        }
        Ok(Some(publishing(order, run_id)))
    }

    async fn publish(&self, bot: &Bot, order: &Order, run_id: &str) -> Next {
        // The label now stands for a later run, whose result would be lost if this one moved it.
        if self.runner.store.open_lanes(Queue::Runs).await?.contains(&order.lane()) {
            return Ok(None);
        }
        let attachments = self.runner.store.attachments(run_id).await?;
        let bundle =
            self.runner.store.get(run_id).await?.map(|record| Bundle { record, attachments });
        bot.publish(&order.event, Ok(bundle)).await?;
        self.follow_on_board(bot, order).await
    }

    async fn follow_on_board(&self, bot: &Bot, order: &Order) -> Next {
        let Some(issue) = order.event.issue() else { return Ok(None) };
        let state = match order.event {
            Event::Closed { .. } => None,
            _ => bot.state(issue).await?,
        };
        let state =
            state.map_or("out of triage", |state| state.label().trim_start_matches("triage/"));
        tracing::info!("{}: {state}", order.lane());
        self.runner.store.move_issue(&order.repository, issue, state).await?;
        Ok(None)
    }

    /// Ends a run that the pipeline could not, unless it has ended.
    async fn fail(&self, run_id: &str, error: RunError) -> store::Result<()> {
        let unfinished = |record: &RunRecord| !record.state.is_terminal();
        if let Some(mut record) = self.runner.store.get(run_id).await?.filter(unfinished) {
            record.result.get_or_insert(RunResult::Investigation(Box::default()));
            self.runner.end(&mut record, Err(error)).await?;
            self.metrics.count(&record);
        }
        Ok(())
    }
}

fn publishing(order: &Order, run_id: &str) -> NewJob {
    order.then(Step::Publish { run_id: run_id.into() }).job(&format!("publish {run_id}"))
}
