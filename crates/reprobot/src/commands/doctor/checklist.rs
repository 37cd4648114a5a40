//! One line for each thing tried, printed as soon as it is known.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anstream::{print, println};
use anstyle::Style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reprobot_record::event::{Event, Events};
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::one_line;
use reprobot_sandbox::Output;
use reprobot_workspace::excerpt;

use crate::terminal::{BAD, DIM, GOOD, WARY, indented};

/// The end of a failing command's output is what says why.
const LAST_LINES_SHOWN: usize = 20;

pub struct Checklist {
    faults: usize,
    /// Every line so far, without its styles.
    transcript: String,
    /// On a terminal, what is being tried now.
    spinner: ProgressBar,
    since: Instant,
}

impl Checklist {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>3} {wide_msg:.dim}");
        let spinner = ProgressBar::new_spinner()
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Self { faults: 0, transcript: String::new(), spinner, since: Instant::now() }
    }

    /// Shows each step as it begins: with its running time on a terminal, and as a line elsewhere.
    pub fn events(&self) -> Events {
        let spinner = self.spinner.clone();
        Events::new(move |event| {
            let Event::Step { title } = event else { return };
            if spinner.is_hidden() {
                anstream::eprintln!("{DIM}      {}{DIM:#}", one_line(&title));
            } else {
                spinner.reset();
                spinner.set_message(one_line(&title));
                spinner.enable_steady_tick(Duration::from_millis(80));
            }
        })
    }

    /// All that was listed, if any of it is a fault.
    pub fn into_complaint(self) -> Option<String> {
        (self.faults > 0).then_some(self.transcript)
    }

    pub fn pass(&mut self, subject: &str, detail: &str) {
        self.print("ok", GOOD, subject, detail);
    }

    /// For what limits reprobot, but does not stop it.
    pub fn warn(&mut self, subject: &str, detail: &str) {
        self.print("note", WARY, subject, detail);
    }

    pub fn fail(&mut self, subject: &str, detail: &str) {
        self.faults += 1;
        self.print("FAIL", BAD, subject, detail);
    }

    /// Lists an error as a fault.
    pub fn require<T>(&mut self, subject: &str, result: anyhow::Result<T>) -> Option<T> {
        result.inspect_err(|error| self.fail(subject, &format!("{error:#}"))).ok()
    }

    pub fn finish(self) -> ExitCode {
        self.spinner.finish_and_clear();
        match self.faults {
            0 => println!("\nreprobot is ready."),
            1 => println!("\nOne thing to mend."),
            faults => println!("\n{faults} things to mend."),
        }
        if self.faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn print(&mut self, status: &str, style: Style, subject: &str, detail: &str) {
        self.spinner.finish_and_clear();
        let seconds = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs();
        let time = if seconds == 0 { String::new() } else { format!(" {DIM}({seconds} s){DIM:#}") };
        let detail = Redacted::new(detail);
        let mut lines = detail.lines().filter(|line| !line.trim().is_empty());
        let first = one_line(lines.next().unwrap_or_default());
        println!("{style}{status:4}{style:#}  {}: {first}{time}", one_line(subject));
        let rest: Vec<_> = lines.collect();
        let last = rest[rest.len().saturating_sub(LAST_LINES_SHOWN)..].join("\n");
        print!("{DIM}{}{DIM:#}", indented(&last, 6));
        self.transcript += &format!("{status} {subject}: {detail}\n");
    }
}

pub fn failure(remedy: &str, output: &Output) -> String {
    format!("{remedy} ({})\n{}", output.end, excerpt::of(output))
}
