//! An investigation, on the record: saved at each stage, so that it survives its process.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use reprobot_ecosystems::project::Project;
use reprobot_ecosystems::snippet::Snippet;
use reprobot_git::Repository;
use reprobot_models::{Session, SessionOptions};
use reprobot_pipeline::Skills;
use reprobot_pipeline::pipeline::{self, Assignment, OtherIssue, Results};
use reprobot_record::event::Events;
use reprobot_record::findings::{Attachments, Findings};
use reprobot_record::redact::Redacted;
use reprobot_record::report::{Report, Upload};
use reprobot_record::run::{ErrorCode, Mode, RunError, RunRecord, RunResult, State};
use reprobot_record::stage::Role;
use reprobot_sandbox::Host;
use reprobot_store as store;
use reprobot_workspace::Codebase;
use reprobot_workspace::project;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::{Runner, new_run_id, note_session};

pub type Earlier = Results;

pub const DEFAULT_SEARCH_SECONDS: u64 = 300;
const SAVE_SPENDING_EVERY: Duration = Duration::from_secs(2);

/// What a runner needs in order to investigate, beyond what triage does.
#[derive(Clone)]
pub struct Sandboxing {
    pub host: Host,
    /// Read-only. It is the one secret that enters a sandbox.
    pub github_token: Option<String>,
}

pub struct Investigation {
    pub report: Report,
    /// The files that the report links to.
    pub uploads: Vec<Upload>,
    pub repo: PathBuf,
    pub rev: String,
    /// Keeps others from changing `repo`'s working tree. It is released once that has been read.
    pub repo_lock: Option<File>,
    /// By default, the project file of `repo`'s working tree, or else what is detected.
    pub project: Option<Project>,
    pub directive: Option<String>,
    pub fix: bool,
    /// A maintainer's own reproduction.
    pub given: Option<Snippet>,
    /// A run to go on from: its reproduction is kept, and its fix is proven again or revised.
    /// If it has no proof, the bug is reproduced anew, and the fixer starts from its fix.
    pub earlier: Option<Earlier>,
    /// Open issues on which a proven fix is tried too.
    pub other_issues: Vec<OtherIssue>,
    /// How long the history may be searched.
    pub search_time: Duration,
    /// Can only lower the operator's limit.
    pub max_cost_usd: Option<f64>,
    /// A run that is stored under this id, and has not ended, resumes.
    pub run_id: Option<String>,
    pub events: Events,
    pub cancel: CancellationToken,
}

impl Investigation {
    pub fn new(report: Report, repo: impl Into<PathBuf>) -> Self {
        Self {
            report,
            uploads: Vec::new(),
            repo: repo.into(),
            rev: "HEAD".into(),
            repo_lock: None,
            project: None,
            directive: None,
            fix: true,
            given: None,
            earlier: None,
            other_issues: Vec::new(),
            search_time: Duration::from_secs(DEFAULT_SEARCH_SECONDS),
            max_cost_usd: None,
            run_id: None,
            events: Events::ignored(),
            cancel: CancellationToken::new(),
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub record: RunRecord,
    pub attachments: Attachments,
}

/// A run that ended when the store was down. What it found need not be lost too.
#[derive(Debug, thiserror::Error)]
#[error("the run has ended, but its record could not be stored")]
pub struct Unstored(pub Finished);

impl Runner {
    /// A run that fails is a record too. The errors are bad input, found before the run starts, and
    /// a store that is down. If the future is dropped, the run stays unfinished and can be resumed.
    pub async fn investigate(&self, job: Investigation) -> Result<Finished> {
        let run_id = job.run_id.clone().unwrap_or_else(new_run_id);
        let (mut record, attachments) = match self.store.get(&run_id).await? {
            Some(stored) => (stored, self.store.attachments(&run_id).await?),
            None => (
                self.new_record(run_id.clone(), Mode::Investigate, &job.report),
                Attachments::new(),
            ),
        };
        if record.state.is_terminal() {
            return Ok(Finished { record, attachments });
        }

        let (has_model, cancel) = (self.check_models(job.fix)?, job.cancel.clone());
        let events = self.recorded(&run_id, job.events.clone());
        let session = self.session(SessionOptions {
            dry_run: !has_model,
            max_cost_usd: job.max_cost_usd,
            events: events.clone(),
            ..SessionOptions::new(&run_id, Role::Investigate)
        })?;
        let (assignment, findings) = self.open_assignment(job, record.findings(), events).await?;
        if record.state == State::Running {
            session.resume(record.routing.clone(), record.accounting);
        } else {
            record.enter(State::Running, Timestamp::now());
        }
        let mut results = Results { findings, attachments };
        self.save_results(&mut record, &session, results.clone()).await?;

        let (latest, checkpoints) = watch::channel(Results::default());
        let checkpoint = |results: &Results| drop(latest.send_replace(results.clone()));
        let work = Box::pin(pipeline::investigate(
            &assignment,
            has_model.then_some(&session),
            &mut results,
            &checkpoint,
        ));
        let stopped = |message| Err(RunError::new(ErrorCode::Cancelled, message));
        let ending = tokio::select! {
            ending = session.in_time(work) => ending,
            lost = self.keep_saving(&mut record, &session, checkpoints) => return Err(lost.into()),
            () = cancel.cancelled() => stopped("the run was interrupted"),
            () = self.store.cancelled(&run_id) => stopped("the run was cancelled"),
        };

        let attached = self.store.attach(&run_id, results.attachments.clone()).await;
        note_results(&mut record, &session, results.findings);
        let stored = match attached {
            Ok(()) => self.end(&mut record, ending).await,
            Err(error) => {
                record.end(ending, Timestamp::now());
                Err(error)
            }
        };
        let finished = Finished { record, attachments: results.attachments };
        match stored {
            Ok(()) => Ok(finished),
            Err(error) => Err(anyhow::Error::new(error).context(Unstored(finished))),
        }
    }

    /// Whether any model is named. If one is, every role must have one that can be called.
    fn check_models(&self, fix: bool) -> Result<bool> {
        let roles = &[Role::Investigate, Role::Classify, Role::Fix][..if fix { 3 } else { 2 }];
        let has_model = roles.iter().any(|role| self.router.has_model(*role));
        if has_model {
            self.router.check(roles)?;
        }
        Ok(has_model)
    }

    pub(crate) fn recorded(&self, run_id: &str, watcher: Events) -> Events {
        let (store, run_id) = (self.store.clone(), run_id.to_owned());
        Events::new(move |event| {
            store.append(&run_id, event.clone());
            watcher.emit(event);
        })
    }

    /// A resumed run keeps its `earlier` findings, and so its base commit.
    async fn open_assignment(
        &self,
        job: Investigation,
        earlier: Option<&Findings>,
        events: Events,
    ) -> Result<(Assignment, Findings)> {
        let Sandboxing { host, github_token } =
            self.sandboxing.clone().context("this runner has no sandbox")?;
        let repository = Repository::open(&job.repo).await?;
        let findings = match earlier {
            Some(findings) => findings.clone(),
            None => Findings {
                base_commit: repository.resolve(&job.rev).await?,
                directive: job.directive.filter(|text| !text.trim().is_empty()).map(Redacted::new),
                ..Findings::default()
            },
        };
        repository.ensure_files(&findings.base_commit).await?;
        let project = job
            .project
            .map_or_else(|| project::load(repository.root(), &findings.base_commit), Ok)?;
        let skills = Skills::load(repository.root(), &project)?;
        drop(job.repo_lock);
        let codebase = Codebase::new(&host, repository, project, events);
        let Investigation { report, uploads, fix, given, earlier: from, search_time, .. } = job;
        Ok((
            Assignment {
                codebase,
                skills,
                report,
                uploads,
                fix,
                given,
                earlier: from,
                other_issues: job.other_issues,
                search_time,
                github_token,
            },
            findings,
        ))
    }

    /// Returns only if another process has taken the run. A store that is down may be back by the end.
    async fn keep_saving(
        &self,
        record: &mut RunRecord,
        session: &Session,
        mut checkpoints: watch::Receiver<Results>,
    ) -> store::Error {
        loop {
            let saved = match timeout(SAVE_SPENDING_EVERY, checkpoints.changed()).await {
                Ok(changed) => {
                    changed.expect("the sender outlives the run");
                    let results = checkpoints.borrow_and_update().clone();
                    self.save_results(record, session, results).await
                }
                // What an unfinished stage has cost must still count if the process dies.
                Err(_) if session.routing() != record.routing => {
                    note_session(record, session);
                    self.store.save(record).await
                }
                Err(_) => Ok(()),
            };
            if let Err(lost @ store::Error::NotOurs) = saved {
                return lost;
            }
        }
    }

    async fn save_results(
        &self,
        record: &mut RunRecord,
        session: &Session,
        results: Results,
    ) -> store::Result<()> {
        if !results.attachments.is_empty() {
            self.store.attach(&record.run_id, results.attachments).await?;
        }
        note_results(record, session, results.findings);
        self.store.save(record).await
    }
}

fn note_results(record: &mut RunRecord, session: &Session, findings: Findings) {
    note_session(record, session);
    record.result = Some(RunResult::Investigation(Box::new(findings)));
}
