//! Turns a pasted terminal or interpreter session back into the code that was typed.

use crate::pattern::pattern;

/// Patterns for what an interpreter prints before a line that is typed.
pub struct Prompts {
    pub first: &'static str,
    pub continuation: &'static str,
    /// What must follow a prompt somewhere, where the prompt alone could be anything.
    pub telltale: &'static str,
}

/// One statement, and what it printed.
pub struct Exchange {
    pub typed: String,
    pub printed: String,
}

impl Prompts {
    /// Whether `text` can only be a session of this interpreter.
    pub fn appear_in(&self, text: &str) -> bool {
        pattern(&format!("^ *(?:{}){}", self.first, self.telltale)).is_match(text)
    }

    /// Whether `text`, which is known to be in this language, is a session.
    pub fn are_used_in(&self, text: &str) -> bool {
        self.appear_in(text) || pattern(&format!(r"\A\s*(?:{})", self.first)).is_match(text)
    }

    pub fn exchanges(&self, text: &str) -> Vec<Exchange> {
        let [first, continuation] =
            [self.first, self.continuation].map(|prompt| pattern(&format!("^ *(?:{prompt})")));
        let mut exchanges: Vec<Exchange> = Vec::new();
        for line in text.lines() {
            if let Some(prompt) = first.find(line) {
                let typed = format!("{}\n", &line[prompt.end()..]);
                exchanges.push(Exchange { typed, printed: String::new() });
            } else if let Some(last) = exchanges.last_mut() {
                let continued = continuation.find(line).map(|prompt| &line[prompt.end()..]);
                let escaped = last.typed.ends_with("\\\n").then_some(line);
                match continued.or(escaped).filter(|_| last.printed.is_empty()) {
                    Some(typed) => last.typed.extend([typed, "\n"]),
                    None => last.printed.extend([line, "\n"]),
                }
            }
        }
        exchanges
    }
}
