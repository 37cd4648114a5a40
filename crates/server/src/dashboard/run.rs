//! The page of one run, and its files.

use axum::extract::{Path, State};
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Redirect};
use minijinja::value::Serde;
use minijinja::{Value, context};
use reprobot_record::account::Account;
use reprobot_record::event::Event;
use reprobot_record::findings::{FIX_PATCH, Findings, REPRO_PATCH};
use reprobot_record::report::IssueRef;
use reprobot_record::run::{Mode, RunRecord};
use reprobot_record::stage::Stage;
use reprobot_store::{Filter, Store, StoredEvent, Summary};

use super::actions::served_issue;
use super::sign_in::csrf_token;
use super::{Page, render};
use crate::Shared;
use crate::api::RunInPath;
use crate::refusal::{Code, Refusal};

const PIPELINE: [Stage; 6] = [
    Stage::Classify,
    Stage::Reproduce,
    Stage::Diagnose,
    Stage::Verify,
    Stage::Fix,
    Stage::Challenge,
];
const MOST_PATCH_LINES: usize = 3_000;
const MOST_OTHER_RUNS: usize = 8;

pub async fn page(State(app): Shared, uri: Uri, run: Result<RunInPath, Refusal>) -> Page {
    let (RunInPath(run), store) = (run?, &app.runner.store);
    let (mut card, mut history) = (None, Vec::new());
    if let Some((repository, number)) = run.repository.as_deref().zip(run.issue_number) {
        card = store.card(repository, number).await?;
        history = runs_of(store, repository, number).await?;
    }
    let later = card.as_ref().map(|card| &card.run_id).filter(|id| **id != run.run_id);
    let later = later.filter(|_| run.mode == Mode::Investigate);
    // What a form on this page has just asked for.
    let asked = uri.query();
    if let (Some(later), Some("requested")) = (later, asked) {
        return Ok(Redirect::to(&format!("/runs/{later}")).into_response());
    }
    let issue = run.issue_url.as_deref().and_then(IssueRef::parse);
    let events = store.events(&run.run_id).await?;
    let context = context! {
        account => Serde(Account::of(&run)),
        home => issue.map(|issue| format!("{}/{}", issue.server, issue.repository)),
        csrf_token => csrf_token(&app.token, &run.run_id),
        can_run_again => served_issue(&app, &run).is_some(),
        stages => stages(&run, &events),
        patch => patch(store, &run.run_id).await?,
        live => !run.state.is_terminal(),
        events => Serde(&events),
        history => Serde(history),
        later => later.cloned(),
        card => Serde(&card),
        run => Serde(&run),
        asked,
    };
    Ok(render("run.html", context))
}

async fn runs_of(
    store: &Store,
    repository: &str,
    number: u64,
) -> reprobot_store::Result<Vec<Summary>> {
    let filter = Filter {
        repository: Some(repository.into()),
        issue_number: Some(number),
        ..Filter::default()
    };
    Ok(store.summaries(&filter, MOST_OTHER_RUNS).await?.runs)
}

/// A sandbox wrote these files, so none is ever served as something that a browser would run.
pub async fn file(State(app): Shared, Path((run_id, name)): Path<(String, String)>) -> Page {
    let content = app.runner.store.attachment(&run_id, &name).await?;
    let content =
        content.ok_or_else(|| Refusal::new(Code::NotFound, "the run has no such file"))?;
    let (kind, disposition) = match name.rsplit('.').next() {
        Some("png") => ("image/png", "inline"),
        Some("jpg" | "jpeg") => ("image/jpeg", "inline"),
        _ => ("application/octet-stream", "attachment"),
    };
    let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, disposition)];
    Ok((headers, content).into_response())
}

/// A stage is done only if what it claimed was kept, however the model ended it.
fn stages(run: &RunRecord, events: &[StoredEvent]) -> Vec<Value> {
    if run.mode != Mode::Investigate {
        return Vec::new();
    }
    let begun = events.iter().filter_map(|stored| match stored.event {
        Event::Stage { stage } => PIPELINE.contains(&stage).then_some(stage),
        _ => None,
    });
    let begun: Vec<Stage> = begun.collect();
    let (nothing, has_ended) = (Findings::default(), run.state.is_terminal());
    let findings = run.findings().unwrap_or(&nothing);
    let progress = |stage| match begun.last() == Some(&stage) {
        true if !has_ended => "current",
        _ if has_result(findings, stage) => "done",
        true if run.error.is_some() => "stopped",
        _ if begun.contains(&stage) => "not-proven",
        _ if has_ended => "not-run",
        _ => "waiting",
    };
    PIPELINE.map(|stage| context!(name => stage.to_string(), progress => progress(stage))).into()
}

fn has_result(findings: &Findings, stage: Stage) -> bool {
    match stage {
        Stage::Classify => findings.classification.is_some(),
        Stage::Reproduce => findings.proof.is_some(),
        Stage::Diagnose => findings.diagnosis.is_some(),
        Stage::Verify => findings.verdict.is_some(),
        Stage::Challenge => findings.fix_proof().is_some_and(|fix| fix.challenged),
        _ => findings.fix_proof().is_some(),
    }
}

/// The fix, else the reproduction.
async fn patch(store: &Store, run_id: &str) -> reprobot_store::Result<Option<Value>> {
    for name in [FIX_PATCH, REPRO_PATCH] {
        if let Some(bytes) = store.attachment(run_id, name).await?.filter(|it| !it.is_empty()) {
            let text = String::from_utf8_lossy(&bytes);
            let mut all = diff_lines(&text);
            let lines: Vec<_> = all.by_ref().take(MOST_PATCH_LINES).collect();
            let (is_fix, is_cut) = (name == FIX_PATCH, all.next().is_some());
            return Ok(Some(context!(name, lines => Serde(lines), is_fix, is_cut)));
        }
    }
    Ok(None)
}

/// The lines worth showing, each with its style.
fn diff_lines(patch: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let mut in_hunk = false;
    patch.lines().filter_map(move |line| {
        if let Some(paths) = line.strip_prefix("diff --git ") {
            in_hunk = false;
            return Some(("file", paths.rsplit_once(" b/").map_or(paths, |(_, path)| path)));
        }
        in_hunk |= line.starts_with("@@");
        let is_note = ["new ", "deleted ", "old ", "rename ", "GIT binary "]
            .iter()
            .any(|it| line.starts_with(it));
        match line.bytes().next() {
            _ if !in_hunk => is_note.then_some(("hunk", line)),
            Some(b'@') => Some(("hunk", line)),
            Some(b'+') => Some(("good", line)),
            Some(b'-') => Some(("bad", line)),
            _ => Some(("", line)),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::diff_lines;

    #[test]
    fn a_removed_line_that_looks_like_a_header_is_still_shown() {
        let patch = "diff --git a/q.sql b/q.sql\nindex 1..2\n--- a/q.sql\n+++ b/q.sql\n\
                     @@ -1 +1 @@\n--- a comment\n+new\n\
                     diff --git a/i.png b/i.png\nGIT binary patch\nliteral 3\n";
        let shown = [
            ("file", "q.sql"),
            ("hunk", "@@ -1 +1 @@"),
            ("bad", "--- a comment"),
            ("good", "+new"),
            ("file", "i.png"),
            ("hunk", "GIT binary patch"),
        ];
        assert_eq!(diff_lines(patch).collect::<Vec<_>>(), shown);
    }
}
