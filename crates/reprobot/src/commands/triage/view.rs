//! Triage in a terminal: a table that grows above a progress bar, and a tally at the end.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use anstyle::Style;
use indicatif::{ProgressBar, ProgressStyle};
use reprobot_record::render::text::one_line;
use reprobot_record::run::{RunRecord, RunResult, State};
use reprobot_record::triage::Decision;

use crate::terminal::{BAD, BOLD, DIM, GOOD, WARY};

const WIDEST_LABEL: usize = 32;
const WIDEST_TITLE: usize = 60;

pub struct View {
    bar: ProgressBar,
    json: bool,
    label_width: usize,
    /// How many runs ended with each decision, or else in each state.
    endings: BTreeMap<String, usize>,
    /// None once a call has had an unknown cost.
    usd: Option<f64>,
}

impl View {
    pub fn new<'a>(labels: impl ExactSizeIterator<Item = &'a str>, json: bool) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len}  {elapsed}  {msg}");
        let bar =
            ProgressBar::new(labels.len() as u64).with_style(style.expect("a valid template"));
        bar.enable_steady_tick(Duration::from_millis(120));
        let label_width =
            labels.map(str::len).max().unwrap_or(0).clamp("REPORT".len(), WIDEST_LABEL);
        Self { bar, json, label_width, endings: BTreeMap::new(), usd: Some(0.0) }
    }

    pub fn show(&mut self, label: &str, title: &str, record: &RunRecord) -> io::Result<()> {
        let (ending, rows) = self.rows(label, title, record);
        let text = match (self.json, self.endings.is_empty()) {
            (true, _) => serde_json::to_string(record)?,
            (false, true) => {
                let head =
                    self.row(["REPORT", "DECISION", "KIND", "SEVERITY", "TITLE"], Style::new());
                format!("{BOLD}{head}{BOLD:#}\n{rows}")
            }
            (false, false) => rows,
        };
        *self.endings.entry(ending).or_default() += 1;
        if record.routing.resolved.is_some() || record.state == State::TimedOut {
            self.usd = self.usd.zip(record.accounting.cost_usd).map(|(total, usd)| total + usd);
        }
        self.bar.set_message(self.cost());
        self.bar.inc(1);
        self.bar.suspend(|| writeln!(anstream::stdout(), "{text}"))
    }

    pub fn warn(&self, message: &str) {
        self.bar.suspend(|| eprintln!("{}", one_line(message)));
    }

    pub fn finish(self, unreadable: usize) {
        let not_started = self.bar.length().unwrap_or(0) - self.bar.position();
        self.bar.finish_and_clear();
        if self.endings.is_empty() {
            return;
        }
        let others = [("not started", not_started as usize), ("unreadable", unreadable)];
        let counts =
            self.endings.iter().map(|(ending, count)| (ending.as_str(), *count)).chain(others);
        let tally: Vec<_> = counts
            .filter(|(_, count)| *count > 0)
            .map(|(what, count)| format!("{count} {what}"))
            .collect();
        eprintln!(
            "\n{}; {:.1} s, {}",
            tally.join(", "),
            self.bar.elapsed().as_secs_f64(),
            self.cost()
        );
    }

    /// How the run ended, in a word, and its rows. Only a lone report's actions are listed.
    fn rows(&self, label: &str, title: &str, record: &RunRecord) -> (String, String) {
        let note =
            |text: &str| format!("\n{:1$}  {DIM}{2}{DIM:#}", "", self.label_width, one_line(text));
        let Some(RunResult::Triage(result)) = &record.result else {
            let state = record.state.to_string();
            let row = self.row([label, &state, "-", "-", title], BAD);
            return (state, row + &note(record.error.as_ref().map_or("", |error| &error.message)));
        };
        let triage = &result.triage;
        let [decision, kind, severity] =
            [triage.decision.to_string(), triage.kind.to_string(), triage.severity.to_string()];
        let style = match triage.decision {
            Decision::Escalate => BAD.bold(),
            Decision::Reproduce => GOOD,
            Decision::NeedsInfo => WARY,
            _ => Style::new(),
        };
        let mut rows =
            self.row([label, &decision, &kind, &severity, title], style) + &note(&triage.summary);
        if self.bar.length() == Some(1) {
            rows.extend(
                triage
                    .actions
                    .iter()
                    .map(|action| note(&format!("- {}: {}", action.kind, action.detail))),
            );
        }
        (decision, rows)
    }

    fn row(&self, [label, decision, kind, severity, title]: [&str; 5], style: Style) -> String {
        let (mut label, title, width) = (one_line(label), one_line(title), self.label_width);
        if label.len() > width {
            // Paths differ at their ends.
            label.replace_range(..label.ceil_char_boundary(label.len() - width + 1), "…");
        }
        format!(
            "{label:width$}  {style}{decision:14}{style:#}  {kind:13}  {severity:8}  {title:.WIDEST_TITLE$}"
        )
    }

    fn cost(&self) -> String {
        self.usd.map_or("cost unknown".into(), |usd| format!("${usd:.4}"))
    }
}
