//! `reprobot triage`

mod view;

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use futures_util::{StreamExt, stream};
use reprobot_record::render::text::one_line;
use reprobot_record::report::{MAX_EXPORT_BYTES, Report};
use reprobot_record::run::{Policy, Requested, RunRecord, State};
use reprobot_record::stage::Role;
use reprobot_runner::{Runner, TriageRequest};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::view::View;
use crate::settings::Settings;
use crate::terminal::interrupt;

/// How many finished runs may wait for a slow one that is printed before them.
const LOOK_AHEAD: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// A report in Markdown or GitHub's JSON, the output of `gh issue list --json`, or - for stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The model, as PROVIDER/MODEL [default: the operator's list for triage]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How to order the models: priority, cheap, quality, fast or reliable
    #[arg(long)]
    policy: Option<Policy>,
    /// How many reports to triage at once
    #[arg(long, short, value_name = "COUNT", default_value = "8")]
    jobs: NonZeroU16,
    /// Print each run record as one line of JSON
    #[arg(long)]
    json: bool,
}

/// A report, and what the table calls it.
struct Entry {
    label: String,
    report: Report,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<ExitCode> {
        let runner = settings.runner(self.model.as_deref()).await?;
        runner.router.check(&[Role::Triage])?;
        let (entries, unreadable) = read_all(&self.files);
        let mut view = View::new(entries.iter().map(|entry| entry.label.as_str()), self.json);

        let stop = interrupt()?;
        let slots = Semaphore::new(self.jobs.get().into());
        let runs = stream::iter(entries).map(async |Entry { label, report }| {
            let _slot = slots.acquire().await?;
            let title = report.title.clone();
            let record = self.triage(&runner, report, &stop).await?;
            anyhow::Ok(record.map(|record| (label, title, record)))
        });
        let mut runs = runs.buffered(usize::from(self.jobs.get()) + LOOK_AHEAD);

        let mut all_succeeded = true;
        while let Some(run) = runs.next().await {
            let shown = run.and_then(|run| {
                let Some((label, title, record)) = run else { return Ok(()) };
                all_succeeded &= record.state == State::Succeeded;
                Ok(view.show(&label, &title, &record)?)
            });
            // With nowhere to store or print results, no more is spent. Runs in flight still end.
            if let Err(error) = shown
                && !stop.is_cancelled()
            {
                view.warn(&format!("stopping: {error:#}"));
                stop.cancel();
            }
        }
        view.finish(unreadable);
        Ok(match unreadable {
            0 if all_succeeded && !stop.is_cancelled() => ExitCode::SUCCESS,
            0 => ExitCode::FAILURE,
            _ => crate::BAD_INPUT.into(),
        })
    }

    /// None if the command was stopped before this report's turn.
    async fn triage(
        &self,
        runner: &Runner,
        report: Report,
        stop: &CancellationToken,
    ) -> anyhow::Result<Option<RunRecord>> {
        if stop.is_cancelled() {
            return Ok(None);
        }
        let requested = Requested { routing_policy: self.policy, ..Requested::default() };
        let triage =
            runner.prepare_triage(TriageRequest { requested, ..TriageRequest::new(report) })?;
        triage.accept(None).await?;
        Ok(Some(triage.run_until(stop).await?))
    }
}

/// The reports in `files`, and how many files and entries were refused, each with a message.
fn read_all(files: &[PathBuf]) -> (Vec<Entry>, usize) {
    let (mut entries, mut unreadable) = (Vec::new(), 0);
    for entry in
        files.iter().flat_map(|path| read_entries(path).unwrap_or_else(|error| vec![Err(error)]))
    {
        match entry {
            Ok(entry) => entries.push(entry),
            Err(error) => {
                eprintln!("error: {}", one_line(&format!("{error:#}")));
                unreadable += 1;
            }
        }
    }
    (entries, unreadable)
}

fn read_entries(path: &Path) -> anyhow::Result<Vec<anyhow::Result<Entry>>> {
    let name = path.display().to_string();
    let bytes = read(path).with_context(|| format!("cannot read {name}"))?;
    let reports = Report::parse_many(&bytes).with_context(|| name.clone())?;
    let is_export = reports.len() > 1;
    let entries = reports.into_iter().zip(1..).map(|(report, position)| {
        let place = if is_export { format!("{name}, entry {position}") } else { name.clone() };
        let report = report.with_context(|| place.clone())?;
        Ok(Entry { label: report.number.map_or(place, |number| format!("#{number}")), report })
    });
    Ok(entries.collect())
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(MAX_EXPORT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
