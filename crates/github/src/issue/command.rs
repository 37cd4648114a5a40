//! Commands to the bot in a comment.

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, parse_document};
use reprobot_record::report::unix_lines;

#[derive(Debug, PartialEq)]
pub struct Command {
    /// All that follows the mention, to the end of the comment.
    pub words: String,
}

impl Command {
    /// Whether `body` is worth a closer look, whatever the bot's name.
    pub fn may_be_in(body: &str) -> bool {
        body.lines().any(|line| line.trim_start().starts_with('@'))
    }

    /// Finds `mention` at the start of a line, outside quotes and code.
    pub fn find(body: &str, mention: &str) -> Option<Self> {
        let body = unix_lines(body);
        let lines: Vec<&str> = body.lines().collect();
        plain_lines(&body).into_iter().find_map(|index| {
            let (word, rest) = lines.get(index)?.trim_start().split_at_checked(mention.len())?;
            let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || "-_/".contains(c));
            (word.eq_ignore_ascii_case(mention) && !goes_on).then(|| {
                let words = [&[rest.trim_start_matches([':', ','])], &lines[index + 1..]].concat();
                Self { words: words.join("\n").trim().to_owned() }
            })
        })
    }

    /// `Some(true)` for `confirm`, and `Some(false)` for `reject`.
    pub fn approval(&self) -> Option<bool> {
        let first = self.words.split_whitespace().next()?.trim_end_matches(['.', ',', ':', '!']);
        match first.to_ascii_lowercase().as_str() {
            "confirm" => Some(true),
            // With more words, it may be the bug that is confirmed.
            "confirmed" if !self.words.contains(char::is_whitespace) => Some(true),
            "reject" | "rejected" => Some(false),
            _ => None,
        }
    }
}

/// The indexes of the lines that begin as plain text, in a paragraph that nothing encloses.
fn plain_lines(markdown: &str) -> Vec<usize> {
    let arena = Arena::new();
    let document = parse_document(&arena, markdown, &Options::default());
    let paragraphs = document.children().filter(|node| node.data().value == NodeValue::Paragraph);
    let inlines = paragraphs.flat_map(|paragraph| paragraph.children());
    let starts = inlines.filter(|node| {
        matches!(node.data().value, NodeValue::Text(_))
            && node.previous_sibling().is_none_or(|before| {
                matches!(before.data().value, NodeValue::SoftBreak | NodeValue::LineBreak)
            })
    });
    starts.map(|node| node.data().sourcepos.start.line - 1).collect()
}
