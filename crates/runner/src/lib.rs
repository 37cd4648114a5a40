//! Carries a run from accepted to its terminal state, on the record.

mod investigation;
mod ledger;
mod proposal;
mod proving;
mod retention;
mod triage;

use std::sync::Arc;

use jiff::Timestamp;
use reprobot_models::{RouteError, Router, Session, SessionOptions};
pub use reprobot_pipeline::pipeline::OtherIssue;
pub use reprobot_pipeline::triage::Tracker;
use reprobot_record::event::Events;
use reprobot_record::redact::Redacted;
use reprobot_record::report::Report;
use reprobot_record::run::{Mode, RunError, RunRecord};
use reprobot_record::stage::Role;
use reprobot_store::{self as store, Store};

pub use investigation::{
    DEFAULT_SEARCH_SECONDS, Earlier, Finished, Investigation, Sandboxing, Unstored,
};
pub use proposal::Head;
pub use proving::Proving;
pub use retention::Retention;
pub use triage::{Triage, TriageRequest};

#[derive(Clone)]
pub struct Runner {
    pub router: Router,
    pub store: Store,
    pub retention: Retention,
    /// `None` in a runner that only triages, which needs no sandbox.
    pub sandboxing: Option<Sandboxing>,
}

pub fn new_run_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

impl Runner {
    /// An accepted run, not yet saved, with as much of `report` as the operator retains.
    pub fn new_record(&self, run_id: String, mode: Mode, report: &Report) -> RunRecord {
        let mut record = RunRecord::accepted(run_id, mode, Timestamp::now());
        record.issue_url = report.url.as_ref().map(Redacted::new);
        record.repository = report.repository.as_ref().map(Redacted::new);
        record.issue_number = report.number;
        record.input.context = self.retention.context(mode, report);
        record
    }

    /// A session for reading a comment. It makes no run, but its calls count as spend.
    pub fn reading_session(&self) -> Result<Session, RouteError> {
        let options = SessionOptions::new(new_run_id(), Role::Classify);
        self.session(SessionOptions { events: self.tally(), ..options })
    }

    /// A listener that counts model calls, and keeps nothing else.
    fn tally(&self) -> Events {
        let store = self.store.clone();
        Events::new(move |event| store.tally(&event))
    }

    /// A session whose calls count against the daily limit.
    fn session(&self, options: SessionOptions) -> Result<Session, RouteError> {
        let is_patient = options.role == Role::Investigate;
        let ledger = Arc::new(ledger::StoredLedger { store: self.store.clone(), is_patient });
        self.router.session(SessionOptions { ledger: Some(ledger), ..options })
    }

    /// Ends a run and stores it. If the store is down, that is an error, and this process keeps
    /// trying, since no other may end a run while its owner lives.
    pub async fn end(
        &self,
        record: &mut RunRecord,
        ending: Result<(), RunError>,
    ) -> store::Result<()> {
        record.end(ending, Timestamp::now());
        let saved = self.store.save(record).await;
        if let Err(store::Error::Unavailable(_)) = saved {
            let (store, record) = (self.store.clone(), record.clone());
            tokio::spawn(
                async move { store::retry_while_unavailable(|| store.save(&record)).await },
            );
        }
        saved
    }
}

/// Copies what a session has done so far into its run's record.
fn note_session(record: &mut RunRecord, session: &Session) {
    record.routing = session.routing();
    record.accounting = session.accounting();
    record.model_output = session.last_output();
}
