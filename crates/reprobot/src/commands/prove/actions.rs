//! A verdict as the summary and the annotations of a GitHub Actions job.

use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result};
use reprobot_github::variable;
use reprobot_record::account::Account;
use reprobot_record::change::ChangeOutcome;
use reprobot_record::findings::Attachments;
use reprobot_record::render;
use reprobot_record::run::RunRecord;

use crate::terminal;

pub fn annotate(record: &RunRecord) -> Result<()> {
    if let Some(path) = variable("GITHUB_STEP_SUMMARY") {
        let page = render::report(record, &Attachments::new());
        let file = OpenOptions::new().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(page.as_bytes()))
            .with_context(|| format!("cannot write the job's summary, {path}"))?;
    }
    let Some(proof) = record.change() else { return Ok(()) };
    let level = if proof.outcome == ChangeOutcome::Refuted { "error" } else { "notice" };
    let mut commands =
        format!("::{level} title=reprobot::{}\n", data(&Account::of(record).headline()));
    for (path, concern) in reprobot_record::account::concerns(proof) {
        commands += &format!("::warning title=reprobot,file={}::{concern}\n", property(path));
    }
    Ok(terminal::print(&commands)?)
}

/// Escapes the message of a workflow command.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
