//! A backlog in a terminal: progress on standard error, and the table on standard output.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reprobot_backlog::{Backlog, Move, Phase, Row, Sheet, Watcher};
use reprobot_record::event::{Event, Events};
use reprobot_record::render::text::one_line;
use reprobot_record::run::{ErrorCode, RunError};

use crate::terminal::{BOLD, DIM, indented};

const WIDEST_TITLE: usize = 90;
/// Of the issues that call for nothing yet, the terminal shows this many. The page has all.
const WAITING_SHOWN: usize = 10;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template(
            "{spinner} {pos}/{len} {elapsed} {prefix} {wide_msg:.dim}",
        );
        let bar = ProgressBar::new(0).with_style(style.expect("a valid template"));
        bar.enable_steady_tick(Duration::from_millis(120));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    fn line(&self, text: &str) {
        // Nobody watching is no reason to stop.
        let _ = self.0.suspend(|| writeln!(anstream::stderr(), "{text}"));
    }
}

impl Watcher for Progress {
    fn phase(&self, phase: Phase, issues: usize) {
        let doing = match phase {
            Phase::Free => "Running stored reproductions and pasted crashes",
            Phase::Triage => "Triaging",
            Phase::Investigation => "Investigating, the most promising first",
        };
        if issues > 0 {
            self.line(&format!("{BOLD}{doing}{BOLD:#}: {issues}"));
        }
        self.0.set_position(0);
        self.0.set_length(issues as u64);
    }

    fn begin(&self, number: u64, title: &str) -> Events {
        let bar = self.0.clone();
        bar.set_message(format!("#{number} {}", one_line(title)));
        Events::new(move |event| match event {
            Event::Stage { stage } => bar.set_message(format!("#{number} {stage}")),
            Event::Step { title } => bar.set_message(format!("#{number} {}", one_line(&title))),
            _ => {}
        })
    }

    fn end(&self, number: u64, result: &str, spent_usd: Option<f64>) {
        self.0.inc(1);
        self.0.set_prefix(cost(spent_usd));
        self.0.set_message("");
        self.line(&format!("  #{number} {DIM}{result}{DIM:#}"));
    }
}

pub fn table(sheet: &Sheet) -> String {
    let highest = sheet.issues.last().map_or(0, |row| row.issue_number);
    let width = highest.to_string().len();
    let mut text = String::new();
    for (next, rows) in sheet.groups() {
        text += &format!("\n{BOLD}{}{BOLD:#} ({})\n", next.heading(), rows.len());
        let shown = if next == Move::Investigate { WAITING_SHOWN } else { rows.len() };
        text.extend(rows.iter().take(shown).map(|row| entry(row, width)));
        if rows.len() > shown {
            text += &format!("  and {} more\n", rows.len() - shown);
        }
        let commands: Vec<_> =
            rows.iter().take(shown).flat_map(|row| sheet.commands(row)).collect();
        if !commands.is_empty() {
            text += &format!("\n{}", indented(&commands.join("\n"), 2));
        }
    }
    text
}

fn entry(row: &Row, width: usize) -> String {
    let alike = row.possibly_same_as().map(|others| format!(" Possibly the same as {others}."));
    let why = indented(&format!("{}{}", row.why, alike.unwrap_or_default()), width + 5);
    let (number, title) = (row.issue_number, &*row.title);
    format!("  #{number:<width$}  {title:.WIDEST_TITLE$}\n{DIM}{}{DIM:#}\n", why.trim_end())
}

pub fn sum_up(sheet: &Sheet, backlog: &Backlog, stopped_by: Option<&RunError>, page: &Path) {
    let (count, commit) = (sheet.issues.len(), sheet.commit.short());
    eprintln!(
        "\n{count} issues at {commit}; this pass: {}. Page: {}",
        cost(sheet.cost_usd),
        page.display()
    );
    let is_waiting = sheet.issues.iter().any(|row| row.next == Move::Investigate);
    match stopped_by {
        _ if backlog.cancel.is_cancelled() => eprintln!("Stopped. Run it again to go on."),
        Some(error) if error.code == ErrorCode::BudgetExceeded => {
            eprintln!("The budget is spent. Run it again to go on, with a new one.");
        }
        Some(error) => {
            eprint!("Stopped. Mend this, and run it again:\n{}", indented(&error.message, 2))
        }
        None if is_waiting && backlog.uses_model => eprintln!("Run it again to try the rest."),
        None if is_waiting => eprintln!("To try the rest, give it a model and a budget."),
        None => {}
    }
}

fn cost(usd: Option<f64>) -> String {
    usd.map_or("cost unknown".into(), |usd| format!("${usd:.4}"))
}
