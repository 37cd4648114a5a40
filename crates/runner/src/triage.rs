//! A recorded triage: checked, then accepted, then run.

use std::pin::pin;
use std::time::Duration;

use jiff::Timestamp;
use reprobot_models::{RouteError, Session, SessionOptions};
use reprobot_pipeline::triage::{Prompt, Tracker};
use reprobot_record::report::Report;
use reprobot_record::run::{ErrorCode, Mode, Requested, RunError, RunRecord, RunResult, State};
use reprobot_record::stage::Role;
use reprobot_store::{self as store, Filter, IdempotencyKey, KeyUse};
use tokio_util::sync::CancellationToken;

use crate::{Runner, new_run_id, note_session};

pub struct TriageRequest {
    pub report: Report,
    pub tracker: Tracker,
    /// Record the prompt and the route, and call nothing.
    pub dry_run: bool,
    pub requested: Requested,
    /// This and `max_cost_usd` can only lower the operator's limits.
    pub timeout: Option<Duration>,
    pub max_cost_usd: Option<f64>,
}

impl TriageRequest {
    pub fn new(report: Report) -> Self {
        let (tracker, requested) = Default::default();
        Self { report, tracker, dry_run: false, requested, timeout: None, max_cost_usd: None }
    }
}

/// A triage whose request is valid. Nothing is stored or spent yet.
pub struct Triage {
    runner: Runner,
    record: RunRecord,
    session: Session,
    prompt: Prompt,
}

impl Runner {
    /// A run that fails is a record too. The errors are a bad request, and a store that is down.
    pub async fn triage(&self, request: TriageRequest) -> anyhow::Result<RunRecord> {
        let triage = self.prepare_triage(request)?;
        triage.accept(None).await?;
        Ok(triage.run().await?)
    }

    /// Fails this process's triages that began before `cutoff` and have not ended. One is left so
    /// if its task panics, or if the store took it but the confirmation was lost.
    pub async fn end_stranded_triages(&self, cutoff: Timestamp) -> store::Result<()> {
        let (state, mode) = (Some(State::Running), Some(Mode::RecordedTriage));
        let live =
            self.store.summaries(&Filter { state, mode, ..Filter::default() }, usize::MAX).await?;
        for run in live.runs.iter().filter(|run| run.created_at < cutoff) {
            let Some(mut record) = self.store.get(&run.run_id).await? else { continue };
            record
                .fail(RunError::new(ErrorCode::Internal, "the run was stranded"), Timestamp::now());
            match self.store.save(&record).await {
                Ok(()) | Err(store::Error::NotOurs) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub fn prepare_triage(&self, request: TriageRequest) -> Result<Triage, RouteError> {
        let TriageRequest { report, tracker, dry_run, requested, timeout, max_cost_usd } = request;
        let run_id = new_run_id();
        let session = self.session(SessionOptions {
            dry_run,
            requested,
            timeout,
            max_cost_usd,
            events: self.tally(),
            ..SessionOptions::new(&run_id, Role::Triage)
        })?;
        let prompt = reprobot_pipeline::triage::prompt(&report, &tracker, &session);

        let mut record = self.new_record(run_id, Mode::RecordedTriage, &report);
        record.dry_run = dry_run;
        record.routing = session.routing();
        self.retention.note_prompt(&mut record.input, &prompt.text, prompt.shortened);
        // Nothing waits between the two states, so one write stores both.
        record.enter(State::Running, Timestamp::now());
        Ok(Triage { runner: self.clone(), record, session, prompt })
    }
}

impl Triage {
    pub fn record(&self) -> &RunRecord {
        &self.record
    }

    /// Stores the run, unless `key` has been used before.
    pub async fn accept(&self, key: Option<IdempotencyKey>) -> store::Result<Option<KeyUse>> {
        self.runner.store.save_once(&self.record, key).await
    }

    /// As [`Self::run`], but `stop` cancels it.
    pub async fn run_until(self, stop: &CancellationToken) -> store::Result<RunRecord> {
        let (store, run_id) = (self.runner.store.clone(), self.record.run_id.clone());
        let mut run = pin!(self.run());
        if let Some(record) = stop.run_until_cancelled(&mut run).await {
            return record;
        }
        store.cancel(&run_id).await?;
        run.await
    }

    /// Carries out an accepted run, and returns its record once that is durable.
    pub async fn run(self) -> store::Result<RunRecord> {
        let Self { runner, mut record, session, prompt } = self;
        if record.dry_run {
            record.routing.resolved = session.first_choice(Role::Triage);
            record.accounting = session.accounting();
            return runner.end(&mut record, Ok(())).await.map(|()| record);
        }
        let answer = tokio::select! {
            answer = reprobot_pipeline::triage::run(&session, &prompt) => answer,
            () = runner.store.cancelled(&record.run_id) => {
                Err(RunError::new(ErrorCode::Cancelled, "the run was cancelled"))
            }
        };
        note_session(&mut record, &session);
        let ending = answer.map(|result| record.result = Some(RunResult::Triage(Box::new(result))));
        runner.end(&mut record, ending).await.map(|()| record)
    }
}
