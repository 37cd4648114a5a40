//! The part of a command's output that is worth keeping.

use reprobot_rules::findings::Execution;
use reprobot_rules::redact::Redacted;
use reprobot_sandbox::{End, Output};

const KEPT_BYTES: usize = 3_000;
/// Redaction sees this much on each side, so a secret that straddles the final cut is still whole.
const REDACTED_BYTES: usize = 12_000;
const LINES_AFTER_SYMPTOM: usize = 15;

pub fn of(output: &Output) -> Redacted {
    shorten(&output.text())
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
        let lines = text[start..].split_inclusive('\n').take(LINES_AFTER_SYMPTOM);
        let ends =
            lines.scan(start, |end, line| Some(*end + line.len()).inspect(|next| *end = *next));
        let end = ends
            .enumerate()
            .take_while(|(index, end)| *index == 0 || end - start < KEPT_BYTES / 3)
            .last();
        execution.output = shorten(&text[..end.map_or(text.len(), |(_, end)| end)]);
    }
    execution
}

fn shorten(text: &str) -> Redacted {
    if text.len() <= 2 * REDACTED_BYTES {
        return Redacted::new(text).shortened(KEPT_BYTES);
    }
    let head = Redacted::new(&text[..text.floor_char_boundary(REDACTED_BYTES)]);
    let tail = Redacted::new(&text[text.ceil_char_boundary(text.len() - REDACTED_BYTES)..]);
    let head = &head[..head.floor_char_boundary(KEPT_BYTES / 2)];
    let tail = &tail[tail.ceil_char_boundary(tail.len().saturating_sub(KEPT_BYTES / 2))..];
    Redacted::new(format!("{head}\n[much left out]\n{tail}"))
}
