//! What the store holds of an issue, whichever command or server put it there.

use anyhow::Result;
use reprobot_ecosystems::snippet;
use reprobot_record::findings::{Outcome, Reason};
use reprobot_record::report::Report;
use reprobot_record::run::{Mode, RunRecord, State};
use reprobot_runner::{Earlier, OtherIssue};
use reprobot_store::{Filter, Store};

use crate::similar;

const RUNS_LOOKED_AT: usize = 10;
/// Each costs the run a few commands.
const MOST_OTHER_ISSUES: usize = 10;

/// The issue's latest investigations that came to an outcome, the newest first.
pub async fn investigations(store: &Store, report: &Report) -> Result<Vec<RunRecord>> {
    let filter = Filter {
        issue_number: report.number,
        mode: Some(Mode::Investigate),
        state: Some(State::Succeeded),
        ..Filter::default()
    };
    let mut runs = Vec::new();
    for run in store.summaries(&filter, RUNS_LOOKED_AT).await?.runs {
        let is_its = match (&run.repository, &report.repository) {
            (Some(its), Some(ours)) => its.eq_ignore_ascii_case(ours),
            // A report from a file may name no repository.
            _ => run.title == report.title,
        };
        if is_its {
            runs.extend(store.get(&run.run_id).await?);
        }
    }
    Ok(runs)
}

/// Whether the run proved the reported behaviour, and not something else.
pub fn has_reproduction(record: &RunRecord) -> bool {
    record.findings().is_some_and(|found| {
        let is_seen = found.outcome != Some(Outcome::NotReproduced);
        found.proof.is_some() && (is_seen || found.reason == Some(Reason::AlreadyFixed))
    })
}

pub async fn results(store: &Store, record: &RunRecord) -> Result<Earlier> {
    Ok(Earlier::of(record, store.attachments(&record.run_id).await?))
}

/// The `open` issues on which a fix for `report` is worth trying: of those with something to run,
/// the ones most like it.
pub async fn other_issues(
    report: &Report,
    mut open: Vec<Report>,
    store: Option<&Store>,
) -> Result<Vec<OtherIssue>> {
    open.retain(|other| other.number.is_some() && other.number != report.number);
    let mut chosen = Vec::new();
    for place in similar::ranked(report, &open) {
        let (report, mut stored) = (&open[place], None);
        if let Some(store) = store
            && let Some(run) =
                investigations(store, report).await?.into_iter().find(has_reproduction)
        {
            stored = Some(results(store, &run).await?);
        }
        if stored.is_some() || snippet::quotes_an_error(report) {
            chosen.push(OtherIssue { report: report.clone(), stored });
        }
        if chosen.len() == MOST_OTHER_ISSUES {
            break;
        }
    }
    Ok(chosen)
}
