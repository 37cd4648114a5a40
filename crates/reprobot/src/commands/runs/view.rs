//! Runs as text for a terminal. Nothing that a stranger wrote can steer that terminal.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use reprobot_bundle::Bundle;
use reprobot_record::event::Event;
use reprobot_record::render::{self, text::one_line};
use reprobot_record::run::{AttemptOutcome, RunResult};
use reprobot_store::{StoredEvent, Summary};

pub fn table(runs: &[Summary]) -> String {
    let head = ["RUN", "STARTED", "STATE", "RESULT", "COST", "REPORT"].map(String::from);
    let rows = runs.iter().map(|run| {
        [
            run.run_id.clone(),
            local(run.created_at, "%F %R"),
            run.state.to_string(),
            run.result.clone().unwrap_or_else(|| "-".into()),
            run.cost_usd.map_or("-".into(), |usd| format!("${usd:.4}")),
            one_line(&report(run)).chars().take(70).collect(),
        ]
    });
    let rows: Vec<_> = [head].into_iter().chain(rows).collect();
    let widths = [0, 1, 2, 3, 4, 5].map(|column| rows.iter().map(|row| row[column].len()).max());
    let line = |row: &[String; 6]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:0$}  ", width.unwrap_or(0)));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn run(Bundle { record, attachments }: &Bundle) -> String {
    let (summary, accounting) = (Summary::of(record), record.accounting);
    let known = |value: Option<String>| value.unwrap_or_else(|| "unknown".into());
    let dry = if record.dry_run { ", dry run" } else { "" };
    let mut facts = vec![
        ("Run", format!("{} ({}{dry})", record.run_id, record.mode)),
        ("Report", report(&summary)),
        ("State", record.state.to_string()),
        ("Started", local(summary.created_at, "%F %T %Z")),
        ("Took", format!("{:.1} s", accounting.runtime_ms as f64 / 1000.0)),
    ];
    if let Some(target) = &record.routing.resolved {
        facts.push(("Model", target.to_string()));
        facts.push(("Tokens", known(accounting.total_tokens.map(|tokens| tokens.to_string()))));
        facts.push(("Cost", known(accounting.cost_usd.map(|usd| format!("${usd:.4}")))));
    }
    let tries = record.routing.attempts.iter();
    for attempt in tries.filter(|attempt| attempt.outcome != AttemptOutcome::Succeeded) {
        let why = attempt.error.as_ref().map_or("cooling down".into(), |it| it.code.to_string());
        facts.push(("Tried", format!("{}: {why}", attempt.target)));
    }
    facts.extend(record.error.iter().map(|error| ("Error", format!("{}: {error}", error.code))));
    if let Some(RunResult::Triage(result)) = &record.result {
        let triage = &result.triage;
        facts.push((
            "Decision",
            format!("{} ({}, {})", triage.decision, triage.kind, triage.severity),
        ));
        facts.push(("Summary", triage.summary.to_string()));
        facts.extend(
            triage.actions.iter().map(|it| ("Action", format!("{}: {}", it.kind, it.detail))),
        );
    }

    let facts = facts.iter().map(|(name, value)| format!("{name:9} {}\n", one_line(value)));
    let has_page = record.findings().is_some() || record.change().is_some();
    let findings = has_page.then(|| render::report(record, attachments));
    format!("{}\n{}", facts.collect::<String>(), findings.unwrap_or_default())
}

pub fn events(events: &[StoredEvent]) -> String {
    let line = |StoredEvent { at, event }: &StoredEvent| {
        let what = match event {
            Event::Stage { stage } => format!("== {stage}"),
            Event::Step { title } => title.to_string(),
            Event::ModelBusy { seconds, bytes } => {
                reprobot_record::event::model_busy(*seconds, *bytes)
            }
            Event::ModelCall { target, output, .. } => format!("{target}: {output}"),
            Event::CommandStarted { command } => format!("$ {command}"),
            Event::Command { execution, .. } => match execution.exit_code {
                Some(code) => format!("exit {code}: {}", execution.output),
                None if execution.timed_out => format!("timed out: {}", execution.output),
                None => format!("no exit code: {}", execution.output),
            },
            Event::Refused(refusal) => format!("refused: {}", refusal.why),
        };
        format!("{}  {}\n", local(*at, "%T"), one_line(&what))
    };
    events.iter().map(line).collect()
}

fn report(run: &Summary) -> String {
    let number = run.issue_number.map(|number| format!("#{number}")).unwrap_or_default();
    format!("{}{number} {}", run.repository.as_deref().unwrap_or_default(), run.title)
}

fn local(at: Timestamp, format: &str) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}
