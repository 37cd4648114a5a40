//! Fills a store with runs of a usual size, for the benchmarks.
//!
//! Usage: `fill COUNT FOLDER-OR-POSTGRES-URL`

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use reprobot_record::findings::{Findings, Outcome};
use reprobot_record::redact::Redacted;
use reprobot_record::run::{Mode, RunRecord, RunResult, State};
use reprobot_store::{Location, Store};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, count, place] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: fill COUNT FOLDER-OR-POSTGRES-URL".into());
    };
    let location = match place.contains("://") {
        true => Location::Postgres(place.clone()),
        false => Location::Folder(place.into()),
    };
    let (store, count) = (Store::open(&location).await?, count.parse()?);
    let text = Redacted::new("The total is a cent short when two items are added. ".repeat(40));
    let start = Timestamp::now() - Duration::from_mins(count);
    let saves = stream::iter(0..count).map(async |n| store.save(&run(n, start, &text)).await);
    Ok(saves.buffer_unordered(256).try_collect().await?)
}

/// One run a minute over 20 repositories. Every tenth is an investigation.
fn run(n: u64, start: Timestamp, text: &Redacted) -> RunRecord {
    let at = start + Duration::from_mins(n);
    let mode = if n.is_multiple_of(10) { Mode::Investigate } else { Mode::RecordedTriage };
    let mut record = RunRecord::accepted(format!("{n:036}"), mode, at);
    record.repository = Some(Redacted::new(format!("acme/app-{}", n / 7 % 20)));
    record.issue_number = Some(n / 20 + 1);
    record.input.context.title = text.shortened(60);
    record.input.context.body = text.clone();
    record.input.prompt = Some(text.clone());
    record.result = (mode == Mode::Investigate).then(|| {
        let outcomes = [Outcome::Fixed, Outcome::Reproduced, Outcome::NotReproduced];
        let outcome = Some(outcomes[(n % 3) as usize]);
        RunResult::Investigation(Box::new(Findings { outcome, ..Findings::default() }))
    });
    record.enter(if n.is_multiple_of(53) { State::Failed } else { State::Succeeded }, at);
    record
}
