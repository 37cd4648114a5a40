//! `reprobot runs`

mod view;

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use jiff::{Span, Timestamp, ZonedDateTime, civil, tz::TimeZone};
use reprobot_bundle::Bundle;
use reprobot_record::run::{Mode, RunRecord, State};
use reprobot_store::{Filter, Store};
use serde::de::DeserializeOwned;

pub use self::view::table;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List runs, newest first
    List(List),
    /// Show one run
    Show(Show),
    /// Stop a run, whichever process has it
    Cancel { id: String },
}

#[derive(clap::Args)]
struct List {
    /// Only runs of this repository
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Option<String>,
    /// Only runs of this issue
    #[arg(long, value_name = "NUMBER")]
    issue: Option<u64>,
    /// accepted, running, succeeded, failed, timed_out or budget_stopped
    #[arg(long, value_parser = named::<State>)]
    state: Option<State>,
    /// investigate, prove or recorded-triage
    #[arg(long, value_parser = named::<Mode>)]
    mode: Option<Mode>,
    /// A date (2027-01-31), a time (2027-01-31T09:00Z) or an age (2h, 7d)
    #[arg(long, value_parser = moment)]
    since: Option<Timestamp>,
    /// The most runs to list [default: 50, or all with --json]
    #[arg(long, value_name = "COUNT")]
    limit: Option<NonZeroUsize>,
    /// Print an array of run records
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Show {
    /// The run's id, or as much of its start as tells it from the others
    id: String,
    /// Show an investigation's model calls and commands instead
    #[arg(long)]
    events: bool,
    /// Also write an investigation's bundle to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the run record, or with --events an array of events
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<ExitCode> {
        let store = settings.store().await?;
        let mut out = BufWriter::new(io::stdout());
        let printed = match self.command {
            Command::List(list) => list.print(&store, &mut out).await,
            Command::Show(show) => show.print(&store, &mut out).await,
            Command::Cancel { id } => cancel(&store, &id).await,
        };
        // A reader such as `head` may leave early.
        let reader_left = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        match printed.and_then(|()| Ok(out.flush()?)) {
            Err(error) if !error.downcast_ref().is_some_and(reader_left) => Err(error),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}

impl List {
    async fn print(self, store: &Store, out: &mut impl Write) -> anyhow::Result<()> {
        let Self { repository, issue, state, mode, since, limit, json } = self;
        let filter = Filter { repository, issue_number: issue, state, mode, since, cursor: None };
        if json {
            return print_records(store, filter, limit.map_or(usize::MAX, usize::from), out).await;
        }
        let page = store.summaries(&filter, limit.map_or(50, usize::from)).await?;
        if page.runs.is_empty() {
            eprintln!("No runs found. `reprobot investigate` and `reprobot triage` record them.");
            return Ok(());
        }
        out.write_all(table(&page.runs).as_bytes())?;
        out.flush()?;
        if page.next.is_some() {
            eprintln!("There are older runs: raise --limit, or narrow the list with a filter.");
        }
        Ok(())
    }
}

/// Page by page, so that memory does not grow with the record.
async fn print_records(
    store: &Store,
    mut filter: Filter,
    limit: usize,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    write!(out, "[")?;
    let mut printed = 0;
    while printed < limit {
        let page = store.list(&filter, (limit - printed).min(500)).await?;
        for run in page.runs {
            write!(out, "{}\n{run}", if printed == 0 { "" } else { "," })?;
            printed += 1;
        }
        let Some(next) = page.next else { break };
        filter.cursor = Some(next);
    }
    Ok(writeln!(out, "\n]")?)
}

impl Show {
    async fn print(self, store: &Store, out: &mut impl Write) -> anyhow::Result<()> {
        let bundle = find_bundle(store, &self.id).await?;
        let id = &bundle.record.run_id;
        if let Some(folder) = &self.out {
            ensure!(bundle.record.mode == Mode::Investigate, "only an investigation has a bundle");
            bundle.write(folder)?;
        }
        let text = match (self.events, self.json) {
            (false, false) => view::run(&bundle),
            (false, true) => serde_json::to_string_pretty(&bundle.record)?,
            (true, false) => view::events(&store.events(id).await?),
            (true, true) => serde_json::to_string_pretty(&store.events(id).await?)?,
        };
        Ok(writeln!(out, "{}", text.trim_end())?)
    }
}

async fn cancel(store: &Store, id: &str) -> anyhow::Result<()> {
    let run = find(store, id).await?;
    ensure!(store.cancel(&run.run_id).await?, "the run has already ended");
    eprintln!("Asked the run to stop.");
    Ok(())
}

/// The run whose id is `id`, or starts with it.
async fn find(store: &Store, id: &str) -> anyhow::Result<RunRecord> {
    if let Some(record) = store.get(id).await? {
        return Ok(record);
    }
    let found = match &store.ids_starting_with(id, 2).await?[..] {
        [only] if !id.is_empty() => store.get(only).await?,
        [one, other] => bail!("`{id}` starts the ids of several runs, such as {one} and {other}"),
        _ => None,
    };
    found.with_context(|| format!("there is no run `{id}`; see `reprobot runs list`"))
}

pub async fn find_bundle(store: &Store, id: &str) -> anyhow::Result<Bundle> {
    let record = find(store, id).await?;
    Ok(Bundle { attachments: store.attachments(&record.run_id).await?, record })
}

/// Through serde, whose error lists the valid names.
fn named<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let local = || text.parse::<civil::DateTime>()?.to_zoned_datetime(TimeZone::system());
    let age = || ZonedDateTime::now().checked_sub(text.parse::<Span>()?.abs());
    text.parse()
        .or_else(|_| local().or_else(|_| age()).map(|zoned| zoned.timestamp()))
        .map_err(|_| "expected a date (2027-01-31), a time (2027-01-31T09:00Z) or an age (7d)")
}
