//! One line for each thing tried, printed as soon as it is known.

use std::process::ExitCode;
use std::time::Instant;

use anstream::{print, println};
use anstyle::Style;
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::one_line;

use crate::terminal::{BAD, DIM, GOOD, WARY, indented};

/// The end of a failing command's output is what says why.
const LAST_LINES_SHOWN: usize = 20;

pub struct Checklist {
    faults: usize,
    since: Instant,
}

impl Checklist {
    pub fn start() -> Self {
        Self { faults: 0, since: Instant::now() }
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
        match self.faults {
            0 => println!("\nreprobot is ready."),
            1 => println!("\nOne thing to mend."),
            faults => println!("\n{faults} things to mend."),
        }
        if self.faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn print(&mut self, status: &str, style: Style, subject: &str, detail: &str) {
        let seconds = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs();
        let time = if seconds == 0 { String::new() } else { format!(" {DIM}({seconds} s){DIM:#}") };
        let detail = Redacted::new(detail);
        let mut lines = detail.lines().filter(|line| !line.trim().is_empty());
        let first = one_line(lines.next().unwrap_or_default());
        println!("{style}{status:4}{style:#}  {}: {first}{time}", one_line(subject));
        let rest: Vec<_> = lines.collect();
        let last = rest[rest.len().saturating_sub(LAST_LINES_SHOWN)..].join("\n");
        print!("{DIM}{}{DIM:#}", indented(&last, 6));
    }
}
