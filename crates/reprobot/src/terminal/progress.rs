//! A run as it happens, on standard error: a live line on a terminal, and plain lines elsewhere.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use reprobot_record::event::{Event, Events, model_busy};
use reprobot_record::findings::Execution;
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::one_line;

use super::{BOLD, DIM, WARY};

/// In a log, only a reply that takes this long gets lines of its own.
const LONG_REPLY_SECONDS: u64 = 30;
const COMMAND_WIDTH: usize = 72;

/// Clears the live line when it is dropped.
pub struct Progress(Arc<Mutex<Display>>);

struct Display {
    bar: ProgressBar,
    began: Instant,
    /// Shown with the first event, so that bad input gives its message alone.
    title: Option<String>,
    activity: String,
    tokens: u64,
    cost_usd: Option<f64>,
}

impl Progress {
    pub fn start(title: &str) -> Self {
        let style = ProgressStyle::with_template(
            "{spinner:.cyan} {elapsed:>3} {prefix:.bold} {wide_msg:.dim}",
        );
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        let title = Some(one_line(&Redacted::new(title)));
        let display = Display {
            bar,
            began: Instant::now(),
            title,
            activity: String::new(),
            tokens: 0,
            cost_usd: None,
        };
        Self(Arc::new(Mutex::new(display)))
    }

    pub fn events(&self) -> Events {
        let display = self.0.clone();
        Events::new(move |event| display.lock().unwrap().show(event))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.lock().unwrap().bar.finish_and_clear();
    }
}

impl Display {
    fn show(&mut self, event: Event) {
        if let Some(title) = self.title.take() {
            self.line(&format!("{BOLD}{title}{BOLD:#}"));
            if !self.bar.is_hidden() {
                self.bar.enable_steady_tick(Duration::from_millis(80));
            }
        }
        match event {
            Event::Stage { stage } => {
                self.activity = stage.to_string();
                self.line(&format!("{BOLD}{stage}{BOLD:#}"));
            }
            Event::Step { title } => self.line(&format!("  {}", one_line(&title))),
            Event::ModelBusy { seconds, bytes } if !self.bar.is_hidden() => {
                self.bar.set_message(model_busy(seconds, bytes))
            }
            Event::ModelBusy { seconds, bytes } if seconds >= LONG_REPLY_SECONDS => {
                self.line(&format!("{DIM}    {}{DIM:#}", model_busy(seconds, bytes)))
            }
            Event::ModelBusy { .. } => {}
            Event::ModelCall { accounting, .. } => {
                self.bar.set_message("");
                self.tokens += accounting.total_tokens.unwrap_or(0);
                self.cost_usd = accounting
                    .cost_usd
                    .map(|usd| usd + self.cost_usd.unwrap_or(0.0))
                    .or(self.cost_usd);
            }
            Event::CommandStarted { command } => {
                self.bar.set_message(format!("$ {}", brief(&command)))
            }
            Event::Command { command, execution } => {
                self.bar.set_message("");
                self.line(&format!("{DIM}    $ {}{}{DIM:#}", brief(&command), ending(&execution)));
            }
            Event::Refused(refusal) => {
                self.line(&format!("  {WARY}Refused: {}{WARY:#}", one_line(&refusal.why)))
            }
        }
        let spend =
            super::summary::spend(Some(self.tokens).filter(|tokens| *tokens > 0), self.cost_usd);
        self.bar.set_prefix(
            [self.activity.clone()].into_iter().chain(spend).collect::<Vec<_>>().join(" · "),
        );
    }

    fn line(&self, text: &str) {
        let seconds = self.began.elapsed().as_secs();
        let line = format!("{DIM}{:>2}:{:02}{DIM:#} {text}\n", seconds / 60, seconds % 60);
        // Nobody watching is no reason to stop.
        let _ = self.bar.suspend(|| anstream::stderr().write_all(line.as_bytes()));
    }
}

/// The start of a command's first line that does anything.
fn brief(command: &str) -> String {
    let mut lines = command
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("set -"));
    let first = one_line(lines.next().unwrap_or(command));
    let has_more = lines.next().is_some() || first.chars().count() > COMMAND_WIDTH;
    format!("{first:.COMMAND_WIDTH$}{}", if has_more { "…" } else { "" })
}

fn ending(execution: &Execution) -> String {
    let status = match execution.exit_code {
        Some(0) => None,
        Some(code) => Some(format!("exit {code}")),
        None => execution.timed_out.then(|| "timed out".into()),
    };
    let time =
        (execution.duration_ms >= 1000).then(|| format!("{} s", execution.duration_ms / 1000));
    let facts: Vec<_> = status.into_iter().chain(time).collect();
    if facts.is_empty() { String::new() } else { format!("  ({})", facts.join(", ")) }
}
