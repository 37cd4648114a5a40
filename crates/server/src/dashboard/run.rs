//! The page of one run, and its files.

use axum::Form;
use axum::extract::{Path, State};
use axum::http::{HeaderName, Uri, header};
use axum::response::{IntoResponse, Redirect};
use minijinja::value::Serde;
use minijinja::{Value, context};
use reprobot_record::event::Event;
use reprobot_record::findings::{FIX_PATCH, REPRO_PATCH};
use reprobot_record::render::headline;
use reprobot_record::report::IssueRef;
use reprobot_record::run::{self, Mode, RunRecord};
use reprobot_record::stage::Stage;
use reprobot_store::{Store, StoredEvent};
use serde::Deserialize;

use super::sign_in::csrf_token;
use super::{Page, render};
use crate::Shared;
use crate::api::RunInPath;
use crate::refusal::{Code, Refusal};
use crate::token::constant_time_eq;

const PIPELINE: [Stage; 6] = [
    Stage::Classify,
    Stage::Reproduce,
    Stage::Diagnose,
    Stage::Verify,
    Stage::Fix,
    Stage::Challenge,
];
const MOST_PATCH_LINES: usize = 3_000;

pub async fn page(State(app): Shared, uri: Uri, run: Result<RunInPath, Refusal>) -> Page {
    let (RunInPath(run), store) = (run?, &app.runner.store);
    let events = store.events(&run.run_id).await?;
    let patch = patch(store, &run.run_id).await?;
    let (live, paused) = (!run.state.is_terminal(), uri.query() == Some("paused"));
    let context = context! {
        headline => run.findings().and_then(|findings| findings.outcome).map_or(String::new(), |_| headline(&run)),
        link => run.issue_url.as_deref().filter(|url| IssueRef::parse(url).is_some()),
        csrf_token => csrf_token(&app.token, &run.run_id),
        stages => stages(&run, &events),
        events => Serde(&events),
        run => Serde(&run),
        patch,
        live,
        paused,
    };
    let refresh = (live && !paused).then_some([(HeaderName::from_static("refresh"), "3")]);
    Ok((refresh, render("run.html", context)).into_response())
}

#[derive(Deserialize)]
pub struct Cancel {
    proof: String,
}

pub async fn cancel(
    State(app): Shared,
    run: Result<RunInPath, Refusal>,
    Form(form): Form<Cancel>,
) -> Page {
    let RunInPath(RunRecord { run_id, .. }) = run?;
    if !constant_time_eq(&csrf_token(&app.token, &run_id), &form.proof) {
        return Err(Refusal::invalid("that form did not come from this run's page").into());
    }
    app.runner.store.cancel(&run_id).await?;
    Ok(Redirect::to(&format!("/runs/{run_id}")).into_response())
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

fn stages(run: &RunRecord, events: &[StoredEvent]) -> Vec<Value> {
    if run.mode != Mode::Investigate {
        return Vec::new();
    }
    let begun = events.iter().filter_map(|stored| match stored.event {
        Event::Stage { stage } => Some(stage),
        _ => None,
    });
    let begun: Vec<Stage> = begun.collect();
    let progress = |stage| match (begun.last() == Some(&stage), run.state) {
        (true, run::State::Succeeded) => "done",
        (true, state) if state.is_terminal() => "stopped",
        (true, _) => "current",
        (false, _) if begun.contains(&stage) => "done",
        (false, state) if state.is_terminal() => "not-run",
        (false, _) => "waiting",
    };
    PIPELINE.map(|stage| context!(name => stage.to_string(), progress => progress(stage))).into()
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
