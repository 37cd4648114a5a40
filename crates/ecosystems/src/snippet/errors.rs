//! Finds the error that a report quotes.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

/// The ways in which a crash announces itself. The one group that matches is the message.
const CRASHES: [&str; 5] = [
    // Python and JavaScript: `pkg.mod.ParseError: text`, `TypeError [CODE]: text`.
    r"^(?:Uncaught )?((?:[\w.]*(?:Error|Exception)|\w+\.error)(?: \[\w+\])?: \S.*)",
    // Rust before 1.73. Since then, the message has the next line to itself.
    r"panicked at '(.+?)(?:', \S+:\d+.*)?$",
    // Rust's own panics, which people often quote alone.
    r"^((?:index out of bounds: |attempt to |called `\w+::unwrap\(\)` on |assertion failed: |(?:start |end )?byte index \d|range (?:start|end) index \d|slice index starts at |internal error: entered unreachable|capacity overflow).*)",
    r"^(panic: \S.*?)(?: \[recovered.*\])?$",
    r"^(fatal runtime error: stack overflow)",
];

/// What a command-line program says when it gives up. It counts only when nothing crashed.
const COMPLAINT: &str = r"^((?:[\w.-]+: )?(?:error|fatal): \S.*)";

/// The report's one error, or of several the one in its title.
pub(super) fn quoted<'a>(title: &str, text: &'a str) -> Option<&'a str> {
    static CRASH: LazyLock<Regex> = LazyLock::new(|| pattern(&CRASHES.join("|")));
    static COMPLAINS: LazyLock<Regex> = LazyLock::new(|| pattern(COMPLAINT));

    let mut errors = messages(text, &CRASH);
    if errors.is_empty() {
        errors = messages(text, &COMPLAINS);
    }
    if errors.len() > 1 {
        errors.retain(|error| {
            title.contains(error.split_once(": ").map_or(*error, |(_, text)| text))
        });
    }
    errors.first().copied().filter(|_| errors.len() == 1)
}

fn messages<'a>(text: &'a str, announcement: &Regex) -> IndexSet<&'a str> {
    let mut found = Vec::new();
    let mut previous = "";
    for line in text.lines().map(unquoted) {
        if line.starts_with("During handling of the above")
            || line.starts_with("The above exception")
        {
            // Of a chain of Python exceptions, only the last one ends the program.
            found.pop();
        } else if previous.contains(" panicked at ") && previous.ends_with(':') {
            found.push(line);
        } else if let Some(groups) = announcement.captures(line) {
            found.extend(groups.iter().skip(1).flatten().map(|message| message.as_str()));
        }
        previous = line;
    }
    found.into_iter().filter(|message| !message.is_empty()).collect()
}

/// The line without the marks of a quotation, of inline code or of a comment.
fn unquoted(line: &str) -> &str {
    let line = line.trim().trim_start_matches(['>', '#', '/', ' ']);
    line.strip_prefix('`').and_then(|code| code.strip_suffix('`')).unwrap_or(line)
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are fixed")
}
