//! The part of a command's output that is worth keeping.

use reprobot_record::cut::{head, tail, without_warnings};
use reprobot_record::findings::Execution;
use reprobot_record::redact::Redacted;
use reprobot_sandbox::{End, Output};

/// Of the head, and again of the tail.
const KEPT_BYTES: usize = 1_500;
/// Redaction sees this much of each, so a secret that straddles the final cut is still whole.
const REDACTED_BYTES: usize = 12_000;
const BYTES_AFTER_SYMPTOM: usize = 600;

pub fn of(output: &Output) -> Redacted {
    shorten(output.text())
}

pub fn execution(output: &Output) -> Execution {
    let exit_code = if let End::Exited(code) = output.end { Some(code) } else { None };
    let duration_ms = output.duration.as_millis() as u64;
    Execution { exit_code, timed_out: output.end == End::TimedOut, duration_ms, output: of(output) }
}

/// Like [`execution`], but the excerpt ends soon after the symptom if it would otherwise miss it.
pub fn execution_showing(output: &Output, symptom: &str) -> Execution {
    let (mut execution, text) = (execution(output), output.text());
    if let Some(start) = text.find(symptom).filter(|_| !execution.output.contains(symptom)) {
        let from = text.floor_char_boundary(start.saturating_sub(REDACTED_BYTES));
        let around = Redacted::new(&text[from..text.floor_char_boundary(start + REDACTED_BYTES)]);
        if let Some((before, after)) = around.split_once(symptom) {
            let (before, after) = (tail(before, KEPT_BYTES), head(after, BYTES_AFTER_SYMPTOM));
            execution.output = Redacted::new(format!("[…]\n{before}{symptom}{after}\n[…]"));
        }
    }
    execution
}

fn shorten(text: &str) -> Redacted {
    if text.len() <= 3 * KEPT_BYTES {
        return Redacted::new(text);
    }
    let (quieter, warnings) = without_warnings(text);
    if warnings > 0 && !quieter.trim().is_empty() {
        return shorten(&format!("[{warnings} lines of warnings left out]\n{quieter}"));
    }
    let start = Redacted::new(&text[..text.floor_char_boundary(REDACTED_BYTES)]);
    let end =
        Redacted::new(&text[text.ceil_char_boundary(text.len().saturating_sub(REDACTED_BYTES))..]);
    Redacted::new(format!("{}\n[…]\n{}", head(&start, KEPT_BYTES), tail(&end, KEPT_BYTES)))
}
