//! What a language tells about pasted code, and what it is told.

use indexmap::IndexSet;

use super::{Exchange, Prompts};
use crate::detect::Tree;
use crate::pattern::pattern;

/// How a language's code and crashes look in a report. Patterns are regular expressions, in which
/// `^` and `$` are the ends of a line.
pub struct Pasted {
    /// What follows the fence of a block of its code.
    pub labels: &'static [&'static str],
    /// Patterns that give away a block with no label.
    pub looks: &'static [&'static str],
    pub prompts: Option<Prompts>,
    /// What starts a comment.
    pub comment: &'static str,
    /// Patterns for lines that a crash prints before its message.
    pub preambles: &'static [&'static str],
    /// Patterns for the ways in which a crash announces itself. The one group is the message.
    pub crashes: &'static [&'static str],
    /// Patterns for messages that other releases word differently, each with today's wording.
    pub reworded: &'static [(&'static str, &'static str)],
    /// Patterns for a frame of a stack trace. The last two groups are the path and the line. A
    /// group before them is the dotted name of the package that the path is in.
    pub frames: &'static [&'static str],
    pub outermost_first: bool,
    /// Parts of messages for faults that are as often the caller's, so that only a trace can place them.
    pub memory_faults: &'static [&'static str],
}

impl Pasted {
    pub const DEFAULT: Self = Self {
        labels: &[],
        looks: &[],
        prompts: None,
        comment: "//",
        preambles: &[],
        crashes: &[],
        reworded: &[],
        frames: &[],
        outermost_first: false,
        memory_faults: &[],
    };
}

/// What a reporter ran, without its prompts and its output.
pub struct Code<'a> {
    pub text: &'a str,
    /// The same, statement by statement if it was a transcript.
    pub exchanges: &'a [Exchange],
    pub label: &'a str,
    pub symptom: &'a str,
    /// The project that it is to run in.
    pub tree: &'a Tree<'a>,
}

impl<'a> Code<'a> {
    pub fn has(&self, regex: &str) -> bool {
        pattern(regex).is_match(self.text)
    }

    /// What the groups of `regex` match, each once.
    pub fn names(&self, regex: &str) -> IndexSet<&'a str> {
        let regex = pattern(regex);
        let matches = regex.captures_iter(self.text);
        matches
            .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
            .collect()
    }

    /// What `regex` matches, a line for each, and the rest of the code.
    pub fn split(&self, regex: &str) -> (String, String) {
        let regex = pattern(regex);
        let matched = regex.find_iter(self.text).flat_map(|it| [it.as_str().trim(), "\n"]);
        (matched.collect(), regex.replace_all(self.text, "").into())
    }
}

pub struct Script {
    pub files: Vec<(String, String)>,
    pub command: String,
}

impl Script {
    pub fn new(path: &str, text: impl Into<String>, command: impl Into<String>) -> Self {
        Self { files: vec![(path.into(), text.into())], command: command.into() }
    }

    pub fn with(mut self, path: &str, text: impl Into<String>) -> Self {
        self.files.push((path.into(), text.into()));
        self
    }
}
