//! The tools. An agent reads the doc comments of their arguments.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use reprobot_bundle::Bundle;
use reprobot_ecosystems::snippet::Snippet;
use reprobot_prover::Replayed;
use reprobot_record::account::Account;
use reprobot_record::event::Events;
use reprobot_record::report::Report;
use reprobot_runner::{DEFAULT_SEARCH_SECONDS, Finished, Head, Investigation, Proving, Runner};
use reprobot_store::Filter;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::commands::{replay, runs};
use crate::terminal::summary;

const RUNS_LISTED: u8 = 20;

/// Checks a change by running it: its tests must fail without its product code and pass with it,
/// and no other test may break. `result.outcome` is proven, refuted or unknown, and `result.reason`
/// says why. It takes about twice as long as the project's tests.
#[derive(Deserialize, JsonSchema)]
pub struct Prove {
    /// The change starts where it left this revision. By default, the default branch.
    base: Option<String>,
    /// The revision that has the change. By default the working tree, with its new files.
    head: Option<String>,
    /// A shell command that must fail without the change and pass with it. By default, the change's own tests.
    run: Option<String>,
    /// An investigation whose reproduction the change must mend: a run's id, or a bundle's folder.
    mends: Option<String>,
}

/// Runs an investigation's reproduction again at a commit, and says whether the bug is present,
/// gone or unknown. For changes that are not committed, call `prove` with `mends`.
#[derive(Deserialize, JsonSchema)]
pub struct Replay {
    /// A run's id, the start of one, or a bundle's folder.
    id: String,
    /// The revision to run it at. By default, HEAD.
    rev: Option<String>,
}

/// Searches the history for the commit that broke a command, and gives it as
/// `result.history.brokenBy`. The command sees only committed files, so write any script inline.
#[derive(Deserialize, JsonSchema)]
pub struct Bisect {
    /// A shell command that fails while the bug is there, and passes otherwise.
    run: String,
    /// Text in the command's output that only the bug produces.
    symptom: String,
    /// A revision that has the bug. By default, HEAD.
    rev: Option<String>,
    /// How long to search, in seconds. By default, 300.
    seconds: Option<u16>,
}

/// Lists the stored runs, newest first.
#[derive(Deserialize, JsonSchema)]
pub struct ListRuns {
    /// By default, 20.
    limit: Option<u8>,
}

/// Reads a stored run: its verdict, its evidence and any fix that it proved.
#[derive(Deserialize, JsonSchema)]
pub struct ShowRun {
    /// The run's id, or the start of it.
    id: String,
}

pub struct Answer {
    pub text: String,
    pub data: Value,
}

impl Answer {
    fn of_run(bundle: &Bundle) -> Result<Self> {
        let page = summary(bundle, None);
        let mut text = anstream::adapter::strip_str(page.trim()).to_string();
        text.extend(Account::of(&bundle.record).next.map(|step| format!("\nNext: {step}")));
        Ok(Self { text, data: serde_json::to_value(&bundle.record)? })
    }
}

/// What one call has to work with.
pub struct Call<'a> {
    pub runner: &'a Runner,
    pub repo: &'a Path,
    pub events: Events,
    pub cancel: CancellationToken,
}

impl Call<'_> {
    pub async fn prove(self, Prove { base, head, run, mends }: Prove) -> Result<Answer> {
        let mends = match mends {
            Some(name) => Some(replay::find_reproduction(&name, &self.runner.store).await?),
            None => None,
        };
        let Self { runner, repo, events, cancel } = self;
        let head = head.map_or(Head::WorkingTree, Head::Revision);
        let job = Proving { repo: repo.into(), head, base, command: run, mends, events, cancel };
        Answer::of_run(&Bundle {
            record: runner.prove(job).await?,
            attachments: Default::default(),
        })
    }

    pub async fn replay(self, Replay { id, rev }: Replay) -> Result<Answer> {
        let bundles = [replay::find(&id, async { Ok(self.runner.store.clone()) }).await?];
        let rev = rev.as_deref().unwrap_or("HEAD");
        let host = &self.runner.sandboxing.as_ref().context("there is no sandbox")?.host;
        let replaying = replay::replay(host, self.repo, rev, &bundles, self.events);
        let ended = self.cancel.run_until_cancelled(replaying).await;
        let (commit, results) = ended.context("the call was cancelled")??;
        let replayed @ Replayed { bug, why, .. } = &results[0];
        let text =
            format!("At {}, the bug is {bug}. {}", commit.short(), why.as_deref().unwrap_or(""));
        Ok(Answer { text: text.trim_end().into(), data: serde_json::to_value(replayed)? })
    }

    pub async fn bisect(self, Bisect { run, symptom, rev, seconds }: Bisect) -> Result<Answer> {
        let report = Report::parse(format!("# Which commit broke it?\n\n{run}").as_bytes())?;
        let job = Investigation {
            rev: rev.unwrap_or_else(|| "HEAD".into()),
            given: Some(Snippet { files: Vec::new(), command: run, symptom }),
            search_time: Duration::from_secs(seconds.map_or(DEFAULT_SEARCH_SECONDS, u64::from)),
            events: self.events,
            cancel: self.cancel,
            ..Investigation::new(report, self.repo)
        };
        let Finished { record, attachments } = self.runner.investigate(job).await?;
        Answer::of_run(&Bundle { record, attachments })
    }

    pub async fn list_runs(self, ListRuns { limit }: ListRuns) -> Result<Answer> {
        let (store, limit) = (&self.runner.store, limit.unwrap_or(RUNS_LISTED));
        let listed = store.summaries(&Filter::default(), limit.into()).await?.runs;
        let row = |run: &reprobot_store::Summary| json!({"runId": run.run_id, "mode": run.mode, "state": run.state, "result": run.result, "title": run.title});
        Ok(Answer {
            text: runs::table(&listed),
            data: json!({"runs": Vec::from_iter(listed.iter().map(row))}),
        })
    }

    pub async fn show_run(self, ShowRun { id }: ShowRun) -> Result<Answer> {
        Answer::of_run(&runs::find_bundle(&self.runner.store, &id).await?)
    }
}
