//! What a person at a terminal sees, and their Ctrl-C.

mod progress;
mod summary;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub use progress::Progress;
pub use summary::summary;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// Writes to standard output, in colour only on a terminal.
pub fn print(text: &str) -> io::Result<()> {
    unless_reader_left(anstream::stdout().write_all(text.as_bytes()))
}

/// Prints one line of JSON Lines.
pub fn print_json(item: &impl Serialize) -> io::Result<()> {
    unless_reader_left(writeln!(io::stdout(), "{}", serde_json::to_string(item)?))
}

/// A reader such as `head` may leave early.
fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    written.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

/// Untrusted lines, set in by `width`, with nothing in them for a terminal or an Actions log to obey.
pub fn indented(text: &str, width: usize) -> String {
    text.trim_end().lines().map(|line| format!("{:width$}{}\n", "", inert(line))).collect()
}

fn inert(line: &str) -> String {
    let line = line
        .replace(|character: char| character.is_control() && character != '\t', "")
        .replace("##[", "## [");
    if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
}

/// Cancelled by Ctrl-C, a closed terminal or a service manager, so that a run can end in order.
pub fn interrupt() -> io::Result<CancellationToken> {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, token) = (signal(kind)?, token.clone());
        tokio::spawn(async move { signal.recv().await.inspect(|()| token.cancel()) });
    }
    Ok(token)
}
