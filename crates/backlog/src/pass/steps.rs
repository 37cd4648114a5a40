//! The runs of a pass. Each is noted under a digest of its inputs, before it starts and when it ends.

use anyhow::Result;
use futures_util::future::OptionFuture;
use reprobot_models::{Config, Router};
use reprobot_record::event::Events;
use reprobot_record::findings::{Findings, Reason};
use reprobot_record::report::Report;
use reprobot_record::run::{ErrorCode, Mode, RunError, RunRecord, RunResult};
use reprobot_runner::{Investigation, Runner, Tracker, TriageRequest, new_run_id};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Backlog, Pass};
use crate::budget::Allowance;
use crate::duplicates::Crash;
use crate::issue::{Investigated, Issue, Triaged};
use crate::stored;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// An investigation with no model.
    Free,
    Triage,
    Investigate,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Another pass should go on with it.
    Unfinished,
    Settled,
}

impl Status {
    /// A run is settled unless something outside it cut it short.
    pub fn of(record: &RunRecord, allowance: Allowance) -> Self {
        use ErrorCode::*;
        match record.error.as_ref().map(|error| error.code) {
            None | Some(ContextOverflow | InvalidOutput | ModelStuck | Timeout | BuildFailed) => {
                Self::Settled
            }
            Some(BudgetExceeded) if allowance.is_none() && record.routing.resolved.is_some() => {
                Self::Settled
            }
            Some(_) => Self::Unfinished,
        }
    }
}

pub fn digest(parts: impl Serialize) -> String {
    hex::encode(Sha256::digest(serde_json::to_vec(&parts).expect("the parts are plain data")))
}

impl Pass<'_> {
    /// Takes over what earlier passes and other commands have found.
    pub(super) async fn recall(&mut self) -> Result<()> {
        for issue in &mut self.issues {
            self.backlog.recall(issue).await?;
        }
        Ok(())
    }

    /// Investigates one issue.
    pub(super) async fn take(&mut self, place: usize, step: Step) -> Result<()> {
        let (backlog, issue) = (self.backlog, &self.issues[place]);
        let allowance = self.budget.allowance(1).filter(|_| step == Step::Investigate);
        let events = self.watcher.begin(issue.number, &issue.report.title);
        let Some(record) = backlog.investigate(issue, step, allowance, events).await? else {
            self.watcher.end(
                issue.number,
                "Another process is at work on it",
                self.budget.spent_usd,
            );
            return Ok(());
        };
        let is_settled = Status::of(&record, allowance) == Status::Settled;
        self.budget.charge(&record, allowance);
        self.note_ending(place, &record, allowance.is_some());
        let found = backlog.summarize(&record, is_settled && step == Step::Investigate).await?;
        self.issues[place].learn(found);
        Ok(())
    }
}

impl Backlog {
    async fn recall(&self, issue: &mut Issue) -> Result<()> {
        let report = &issue.report;
        let settled = async |step| {
            let noted = self.noted(step, report).await?;
            anyhow::Ok(noted.filter(|(_, status)| *status == Status::Settled).map(|it| it.0))
        };
        let runs = stored::investigations(&self.runner.store, report).await?;
        // Such as one by `investigate`, or on GitHub.
        let paid_elsewhere = runs
            .iter()
            .filter(|run| run.routing.resolved.is_some() && run.input.context == report.context());
        let (here, before): (Vec<_>, Vec<_>) = paid_elsewhere
            .partition(|run| run.findings().is_some_and(|found| found.base_commit == self.commit));
        let paid = settled(Step::Investigate).await?.or_else(|| here.first().copied().cloned());
        let (free, triage) = (settled(Step::Free).await?, settled(Step::Triage).await?);
        for (record, is_settled) in [(free, false), (paid, true)] {
            if let Some(record) = record {
                issue.learn(self.summarize(&record, is_settled).await?);
            }
        }
        (issue.was_triaged, issue.triage) = (triage.is_some(), triage.and_then(Triaged::of));
        issue.was_tried_before = !before.is_empty();
        for run in runs.iter().filter(|run| stored::has_reproduction(run)) {
            if issue.investigation.is_none()
                && let Some(found) = run.findings()
                && self.repository.is_ancestor(&found.base_commit, &self.commit).await
            {
                issue.stored = Some(run.run_id.clone());
                break;
            }
        }
        Ok(())
    }

    fn key(&self, step: Step, report: &Report) -> String {
        // A bot's comment, such as a warning that the issue is stale, does not change the report.
        let comments = report.comments.iter().filter(|comment| !comment.is_bot);
        let comments: Vec<_> = comments.map(|comment| &comment.body).collect();
        let text = (&report.repository, report.number, &report.title, &report.body, comments);
        match step {
            Step::Triage => digest(("triage", text)),
            Step::Investigate => digest(("investigate", text, &self.commit)),
            // It costs nothing, so it is done again whenever it might turn out otherwise.
            Step::Free => {
                let means = (self.project.to_toml(), self.search_time, env!("CARGO_PKG_VERSION"));
                digest(("free", text, &self.commit, means))
            }
        }
    }

    async fn noted(&self, step: Step, report: &Report) -> Result<Option<(RunRecord, Status)>> {
        let store = &self.runner.store;
        let Some((run_id, status)) = store.step(&self.key(step, report)).await? else {
            return Ok(None);
        };
        Ok(store.get(&run_id).await?.map(|record| (record, status)))
    }

    pub(super) async fn triage(
        &self,
        issue: &Issue,
        tracker: Tracker,
        allowance: Allowance,
    ) -> Result<RunRecord> {
        let request = TriageRequest::new(issue.report.clone());
        let triage = self.runner.prepare_triage(TriageRequest {
            tracker,
            max_cost_usd: allowance,
            ..request
        })?;
        triage.accept(None).await?;
        let record = triage.run_until(&self.cancel).await?;
        let (key, status) = (self.key(Step::Triage, &issue.report), Status::of(&record, allowance));
        self.runner.store.note_step(&key, &record.run_id, status).await?;
        Ok(record)
    }

    /// Goes on from the last finished stage of a run that was cut short. `None` if one is still live.
    async fn investigate(
        &self,
        issue: &Issue,
        step: Step,
        allowance: Allowance,
        events: Events,
    ) -> Result<Option<RunRecord>> {
        let (store, key) = (&self.runner.store, self.key(step, &issue.report));
        let unfinished = self.noted(step, &issue.report).await?.map(|(record, _)| record);
        if unfinished.as_ref().is_some_and(|record| !record.state.is_terminal()) {
            return Ok(None);
        }
        let run_id = new_run_id();
        let mut record = self.runner.new_record(run_id.clone(), Mode::Investigate, &issue.report);
        if let Some(findings) = unfinished.as_ref().and_then(RunRecord::findings) {
            let findings =
                Findings { outcome: None, reason: None, remedy: None, ..findings.clone() };
            record.result = Some(RunResult::Investigation(Box::new(findings)));
        }
        store.save(&record).await?;
        if let Some(unfinished) = unfinished {
            store.attach(&run_id, store.attachments(&unfinished.run_id).await?).await?;
        }
        store.note_step(&key, &run_id, Status::Unfinished).await?;

        let proven_before = match issue.stored.as_ref().filter(|_| step == Step::Free) {
            Some(run_id) => store.get(run_id).await?,
            None => None,
        };
        let earlier =
            OptionFuture::from(proven_before.as_ref().map(|it| stored::results(store, it)));
        let job = Investigation {
            rev: self.commit.to_string(),
            project: Some(self.project.clone()),
            earlier: earlier.await.transpose()?,
            search_time: self.search_time,
            max_cost_usd: allowance,
            run_id: Some(run_id.clone()),
            events,
            cancel: self.cancel.clone(),
            ..Investigation::new(issue.report.clone(), self.repository.root())
        };
        let record = match self.runner_for(step)?.investigate(job).await {
            Ok(finished) => finished.record,
            // Such as a skill that cannot be read, which no other issue would get past.
            Err(error) => {
                let ending = RunError::new(ErrorCode::Internal, format!("{error:#}"));
                self.runner.end(&mut record, Err(ending)).await?;
                return Err(error);
            }
        };
        store.note_step(&key, &run_id, Status::of(&record, allowance)).await?;
        Ok(Some(record))
    }

    fn runner_for(&self, step: Step) -> Result<Runner> {
        let mut runner = self.runner.clone();
        if step == Step::Free {
            runner.router = Router::new(Config::default(), |_| None, None)?;
        }
        Ok(runner)
    }

    async fn summarize(
        &self,
        record: &RunRecord,
        is_settled: bool,
    ) -> Result<Option<Investigated>> {
        let Some(findings) = record.findings() else { return Ok(None) };
        let mut crash = None;
        if let Some((proof, frame)) = findings.proof.as_ref().zip(findings.frames.first()) {
            let source = self.repository.line(&proof.commit, &frame.path, frame.line).await;
            crash = source.and_then(|source| Crash::of(findings, &source));
        }
        // A run with no model can take over a model's verdict from an earlier commit.
        let is_judged = record.error.is_none() && findings.reason != Some(Reason::NeedsModel);
        Ok(Investigated::of(record, crash, is_settled || is_judged))
    }
}
