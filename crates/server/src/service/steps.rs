//! The steps of an event. Each may be cut short by a crash and tried again, on any machine.

use anyhow::{Context, Result};
use reprobot_backlog::other_issues;
use reprobot_bundle::Bundle;
use reprobot_github::{Bot, Event, Plan, State, Work, uploads};
use reprobot_record::run::{ErrorCode, Mode, RunError, RunRecord, RunResult};
use reprobot_runner::{Earlier, Investigation, new_run_id};
use reprobot_store::{self as store, Job, NewJob, Queue};

use super::job::{Payload, Step, issue_in};
use super::{Service, checkout};

/// The job that follows, if any.
type Next = Result<Option<NewJob>>;

impl Service {
    pub(super) async fn perform(&self, job: &Job, payload: &Payload) -> Next {
        let bot = self.bots.get(&payload.repository).context("this machine does not serve it")?;
        match &payload.step {
            Step::Decide if payload.event == Event::Daily => self.sweep(bot, payload).await,
            Step::Decide => self.decide(bot, job, payload).await,
            Step::Apply(plan) => self.apply(bot, payload, plan).await,
            Step::Investigate { run_id, issue, work } => {
                self.investigate(bot, payload, run_id, *issue, work).await
            }
            Step::Publish { run_id } => self.publish(bot, payload, run_id).await,
        }
    }

    /// What follows a job that has failed for good. A run still ends, and is reported.
    pub(super) async fn give_up(&self, payload: &Payload, why: &anyhow::Error) -> Next {
        let Step::Investigate { run_id, .. } = &payload.step else { return Ok(None) };
        self.fail(run_id, RunError::new(ErrorCode::Internal, format!("{why:#}"))).await?;
        Ok(Some(publish_job(payload, run_id)))
    }

    async fn sweep(&self, bot: &Bot, payload: &Payload) -> Next {
        let mut live = Vec::new();
        for queue in [Queue::Runs, Queue::Events] {
            let lanes = self.runner.store.open_lanes(queue).await?;
            live.extend(lanes.iter().filter_map(|lane| issue_in(lane, &payload.repository)));
        }
        bot.sweep(&live).await.map(|()| None)
    }

    async fn decide(&self, bot: &Bot, job: &Job, payload: &Payload) -> Next {
        let event = bot.locate(payload.event.clone()).await?;
        if event != payload.event {
            // It takes its turn in the lane of its issue.
            return Ok(Some(
                Payload { event, ..payload.clone() }.job(&format!("located {}", job.id)),
            ));
        }
        let plan = bot.decide(&event, || Ok(self.runner.reading_session()?)).await?;
        if let Some(why) = &plan.idle {
            tracing::info!("{}: nothing to do: {why}", job.lane);
            return Ok(None);
        }
        // Applying the plan changes the issue, so deciding again after a crash would decide otherwise.
        let payload =
            Payload { run_id: Some(new_run_id()), ..payload.then(Step::Apply(plan.clone())) };
        self.runner.store.update_payload(job, &payload.to_json()).await?;
        self.apply(bot, &payload, &plan).await
    }

    async fn apply(&self, bot: &Bot, payload: &Payload, plan: &Plan) -> Next {
        if plan.ends_a_live_run() {
            self.runner.store.cancel_lane(&payload.lane()).await?;
        }
        let run_id = payload.run_id.clone().unwrap_or_else(new_run_id);
        let watch = self
            .dashboard
            .as_ref()
            .map(|url| format!("{}/runs/{run_id}", url.as_str().trim_end_matches('/')));
        bot.apply(&payload.event, plan, watch.as_deref()).await?;
        let Some((issue, work)) = plan.work() else {
            return self.follow_on_board(bot, payload).await;
        };
        let report = bot.report(issue, work).await?;
        let run = self.runner.new_record(run_id.clone(), Mode::Investigate, &report);
        let job = payload.then(Step::Investigate { run_id, issue, work: Box::new(work.clone()) });
        let job = job.job(&format!("investigate {}", run.run_id));
        Ok(Some(NewJob { run: Some(run), ..job }))
    }

    async fn investigate(
        &self,
        bot: &Bot,
        payload: &Payload,
        run_id: &str,
        issue: u64,
        work: &Work,
    ) -> Next {
        // Once the issue has lost its label, no result would be reported.
        if self.runner.store.is_cancelled(run_id).await?
            || bot.state(issue).await? != Some(State::Reproducing)
        {
            self.fail(run_id, RunError::new(ErrorCode::Cancelled, "the run was cancelled")).await?;
            return Ok(Some(publish_job(payload, run_id)));
        }
        tracing::info!("{}: investigating, in run {run_id}", payload.lane());
        let (report, repo) =
            (bot.report(issue, work).await?, self.clones.join(&payload.repository));
        let uploads = uploads(&report, &self.urls, None).await;
        let earlier = bot.earlier(issue, work).await?;
        let open = bot.open_reports().await;
        let other_issues = other_issues(&report, open, Some(&self.runner.store)).await?;
        let (rev, lock) = checkout::update(bot, &repo).await?;
        let investigation = Investigation {
            rev,
            uploads,
            earlier: earlier.map(|it| Earlier::of(&it.record, it.attachments)),
            repo_lock: Some(lock),
            directive: work.directive.as_deref().map(String::from),
            other_issues,
            run_id: Some(run_id.into()),
            ..Investigation::new(report, repo)
        };
        match self.runner.investigate(investigation).await {
            Ok(finished) => self.metrics.count(&finished.record),
            Err(error) if error.is::<store::Error>() => return Err(error),
            // Such as a project file that does not parse, which no second try would mend.
            Err(error) => return self.give_up(payload, &error).await,
        }
        Ok(Some(publish_job(payload, run_id)))
    }

    async fn publish(&self, bot: &Bot, payload: &Payload, run_id: &str) -> Next {
        // The label now stands for a later run, whose result would be lost if this run moved the label.
        if self.runner.store.open_lanes(Queue::Runs).await?.contains(&payload.lane()) {
            return Ok(None);
        }
        let attachments = self.runner.store.attachments(run_id).await?;
        let bundle =
            self.runner.store.get(run_id).await?.map(|record| Bundle { record, attachments });
        bot.publish(&payload.event, Ok(bundle)).await?;
        self.follow_on_board(bot, payload).await
    }

    async fn follow_on_board(&self, bot: &Bot, payload: &Payload) -> Next {
        let Some(issue) = payload.event.issue() else { return Ok(None) };
        let state = match payload.event {
            Event::Closed { .. } => None,
            _ => bot.state(issue).await?,
        };
        let state =
            state.map_or("out of triage", |state| state.label().trim_start_matches("triage/"));
        tracing::info!("{}: {state}", payload.lane());
        let pull_request = if state == "verified" { bot.pull_request(issue).await? } else { None };
        self.runner.store.move_issue(&payload.repository, issue, state, pull_request).await?;
        Ok(None)
    }

    /// Ends a run that the pipeline left unfinished.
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

fn publish_job(payload: &Payload, run_id: &str) -> NewJob {
    payload.then(Step::Publish { run_id: run_id.into() }).job(&format!("publish {run_id}"))
}
