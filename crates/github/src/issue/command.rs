//! Commands to the bot in a comment.

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, parse_document};
use reprobot_record::report::unix_lines;

#[derive(Debug, PartialEq)]
pub struct Command {
    /// All that follows the mention, to the end of the comment.
    pub words: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Help,
    Status,
    Stop,
    Investigate,
    Confirm,
    Reject,
    Update,
    /// A review that asks for changes.
    Revise,
    /// Free words, which a model has to read.
    Wish,
}

impl Verb {
    /// Whether it changes nothing.
    pub fn is_a_query(self) -> bool {
        matches!(self, Self::Help | Self::Status)
    }

    pub fn is_a_wish(self) -> bool {
        matches!(self, Self::Revise | Self::Wish)
    }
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

    pub fn verb(&self) -> Verb {
        let mut words = self.words.split_whitespace();
        let Some(first) = words.next() else { return Verb::Help };
        let first = first.trim_end_matches(['.', ',', ':', '!', '?']).to_ascii_lowercase();
        // With more words, "stop" may begin a wish, and it may be the bug that is "confirmed".
        match (first.as_str(), words.next().is_none()) {
            ("confirm", _) | ("confirmed", true) => Verb::Confirm,
            ("reject" | "rejected", _) => Verb::Reject,
            ("help", true) => Verb::Help,
            ("status", true) => Verb::Status,
            ("stop" | "cancel", true) => Verb::Stop,
            ("investigate", true) => Verb::Investigate,
            ("update" | "rebase", true) => Verb::Update,
            _ => Verb::Wish,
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
