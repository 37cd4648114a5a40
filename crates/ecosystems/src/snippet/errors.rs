//! Finds the error that a report quotes.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use crate::languages::ALL;
use crate::pattern::pattern;

/// What a command-line program says when it gives up. It counts only when nothing crashed.
const COMPLAINT: &str = r"^((?:[\w.-]+: )?(?:error|fatal): \S.*)";

/// The report's one error, or of several the one in its title.
pub(super) fn quoted(title: &str, text: &str) -> Option<String> {
    static CRASH: LazyLock<Regex> = LazyLock::new(|| {
        let crashes = ALL.iter().flat_map(|ecosystem| ecosystem.pasted().crashes).copied();
        pattern(&format!("(?m){}", crashes.collect::<Vec<_>>().join("|")))
    });
    static COMPLAINS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?m){COMPLAINT}")));

    let text = &text.lines().map(unquoted).collect::<Vec<_>>().join("\n");
    let mut errors = messages(text, &CRASH);
    if errors.is_empty() {
        errors = messages(text, &COMPLAINS);
    }
    if errors.len() > 1 {
        errors.retain(|error| {
            title.contains(error.split_once(": ").map_or(*error, |(_, text)| text))
        });
    }
    errors.first().filter(|_| errors.len() == 1).map(|error| error.to_string())
}

fn messages<'a>(text: &'a str, announcement: &Regex) -> IndexSet<&'a str> {
    let mut found = Vec::new();
    let mut end = 0;
    for groups in announcement.captures_iter(text) {
        let whole = groups.get_match();
        let between = &text[end..whole.start()];
        // Of a chain of exceptions, only the last one ends the program.
        if between.contains("During handling of the above")
            || between.contains("The above exception")
        {
            found.pop();
        }
        found.extend(groups.iter().skip(1).flatten().map(|message| message.as_str()));
        end = whole.end();
    }
    found.into_iter().collect()
}

/// The line without the marks of a quotation, of inline code or of a comment.
fn unquoted(line: &str) -> &str {
    let line = line.trim().trim_start_matches(['>', '#', '/', ' ']);
    line.strip_prefix('`').and_then(|code| code.strip_suffix('`')).unwrap_or(line)
}
