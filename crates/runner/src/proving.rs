//! The proof of someone's change, on the record.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use jiff::Timestamp;
use reprobot_git::Repository;
use reprobot_prover::change::{self, Change};
use reprobot_record::event::Events;
use reprobot_record::findings::{Attachments, Findings};
use reprobot_record::redact::Redacted;
use reprobot_record::run::{ErrorCode, Mode, RunError, RunRecord, RunResult, State};
use reprobot_workspace::Codebase;
use tokio_util::sync::CancellationToken;

use crate::proposal::{Head, Proposal};
use crate::{Runner, new_run_id};

pub struct Proving {
    pub repo: PathBuf,
    pub head: Head,
    /// By default, the default branch.
    pub base: Option<String>,
    /// A command to take for the change's tests.
    pub command: Option<String>,
    /// An investigation whose reproduction the change must mend.
    pub mends: Option<(Findings, Attachments)>,
    pub events: Events,
    pub cancel: CancellationToken,
}

impl Runner {
    /// A run that fails is a record too. The errors are bad input, and a store that is down.
    pub async fn prove(&self, job: Proving) -> Result<RunRecord> {
        let began = Instant::now();
        let host = &self.sandboxing.as_ref().context("this runner has no sandbox")?.host;
        let repository = Repository::open(&job.repo).await?;
        let proposal = Proposal::read(&repository, &job.head, job.base.as_deref()).await?;
        let project = proposal.project(&repository).await?;
        let Proposal { title, base, head, files } = proposal;
        let command = job.command.filter(|command| !command.trim().is_empty());
        let change = Change { base, head, files, command, mends: job.mends };

        let mut record = RunRecord::accepted(new_run_id(), Mode::Prove, Timestamp::now());
        record.input.context.title = Redacted::new(title).shortened(400);
        record.enter(State::Running, Timestamp::now());
        self.store.save(&record).await?;

        let codebase =
            Codebase::new(host, repository, project, self.recorded(&record.run_id, job.events));
        let stopped = |message| Err(RunError::new(ErrorCode::Cancelled, message));
        let ruled = tokio::select! {
            ruled = Box::pin(change::prove(&codebase, &change)) => {
                ruled.map_err(|error| RunError::new(ErrorCode::Internal, format!("{error:#}")))
            }
            () = job.cancel.cancelled() => stopped("the run was interrupted"),
            () = self.store.cancelled(&record.run_id) => stopped("the run was cancelled"),
        };
        let proof = ruled.as_ref().map_or_else(|_| change.unfinished(), |it| it.proof.clone());
        record.result = Some(RunResult::Change(Box::new(proof)));
        record.accounting.runtime_ms = began.elapsed().as_millis() as u64;
        self.end(&mut record, ruled.map(drop)).await?;
        Ok(record)
    }
}
