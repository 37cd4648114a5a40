//! Reproductions that need no model: the reporter's own code, with the error that they quote.
//!
//! Prose is never interpreted, and a report that could be read in two ways gives nothing. A
//! candidate is only a claim until the prover has run it.

mod errors;
mod frames;
#[cfg(test)]
mod tests;
mod transcript;

use comrak::nodes::NodeValue;
use reprobot_record::report::Report;

pub use self::frames::frames;
pub(crate) use self::transcript::Prompts;
use crate::ecosystem::Ecosystem;
use crate::languages::ALL;
use crate::pattern::pattern;

/// Each candidate costs a proof.
const MAX_CANDIDATES: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Snippet {
    /// Each file's path and text.
    pub files: Vec<(String, String)>,
    pub command: String,
    pub symptom: String,
}

/// How a language's code and crashes look in a report. Patterns are regular expressions, in which
/// `^` and `$` are the ends of a line.
#[derive(Default)]
pub(crate) struct Pasted {
    /// What follows the fence of a block of its code.
    pub labels: &'static [&'static str],
    /// Patterns that give away a block with no label.
    pub looks: &'static [&'static str],
    pub prompts: Option<Prompts>,
    /// What starts a comment.
    pub comment: &'static str,
    /// What starts the first line of a crash's output.
    pub output_starts: &'static [&'static str],
    /// Patterns for the ways in which a crash announces itself. The one group is the message.
    pub crashes: &'static [&'static str],
    /// Patterns for a frame of a stack trace. The two groups are the path and the line.
    pub frames: &'static [&'static str],
    pub outermost_first: bool,
}

pub(crate) struct Script {
    pub files: Vec<(String, String)>,
    pub command: String,
}

impl Script {
    pub fn new(path: &str, text: impl Into<String>, command: impl Into<String>) -> Self {
        Self { files: vec![(path.into(), text.into())], command: command.into() }
    }
}

/// A reproduction for each runnable block, if the reporter quotes one error.
pub fn candidates(report: &Report) -> Vec<Snippet> {
    // Other people's comments often hold workarounds, and other bugs.
    let follow_ups = report.comments.iter().filter(|it| Some(&it.author) == report.author.as_ref());
    let texts = [&report.body].into_iter().chain(follow_ups.map(|comment| &comment.body));
    let text = texts.map(String::as_str).collect::<Vec<_>>().join("\n\n");

    let Some(symptom) = errors::quoted(&report.title, &text) else { return Vec::new() };
    let symptom = symptom.as_str();
    let mut blocks = code_blocks(&text);
    if blocks.is_empty() && text.contains(">>> ") {
        // Its prompts mark a transcript as clearly as the missing fence would.
        blocks.push((String::new(), text.clone()));
    }
    let snippets = blocks.into_iter().filter_map(|(label, block)| {
        let language = language_of(&label, &block)?;
        let code = code(&language.pasted(), &block, symptom);
        // Stack traces and compilers echo source lines, which would then pass for the symptom.
        let is_usable = !code.trim().is_empty() && !code.contains(symptom);
        let Script { files, command } = language.script(&code).filter(|_| is_usable)?;
        Some(Snippet { files, command, symptom: symptom.into() })
    });
    snippets.take(MAX_CANDIDATES).collect()
}

fn language_of(label: &str, block: &str) -> Option<&'static dyn Ecosystem> {
    let find = |is_it: &dyn Fn(Pasted) -> bool| ALL.iter().copied().find(|it| is_it(it.pasted()));
    let looks = |look: &&str| pattern(&format!("(?m){look}")).is_match(block);
    find(&|it| it.prompts.is_some_and(|prompts| prompts.appear_in(block)))
        .or_else(|| find(&|it| it.labels.contains(&label)))
        .or_else(|| find(&|it| label.is_empty() && it.looks.iter().any(looks)))
}

/// The block's code, without the output that was pasted with it.
fn code(language: &Pasted, block: &str, symptom: &str) -> String {
    let prompts = language.prompts.as_ref().filter(|prompts| prompts.appear_in(block));
    let typed = prompts.map(|prompts| prompts.typed(block, symptom));
    let lines = typed.as_deref().unwrap_or(block).lines().map(|line| {
        let remark = line.find(symptom).and_then(|start| line[..start].rfind(language.comment));
        &line[..remark.unwrap_or(line.len())]
    });
    let is_output =
        |line: &str| language.output_starts.iter().chain([&symptom]).any(|it| line.starts_with(it));
    lines.take_while(|line| !is_output(line)).flat_map(|line| [line, "\n"]).collect()
}

/// Each block's label, in lower case, and its text.
fn code_blocks(markdown: &str) -> Vec<(String, String)> {
    let arena = comrak::Arena::new();
    let document = comrak::parse_document(&arena, markdown, &comrak::Options::default());
    let blocks = document.descendants().filter_map(|node| match &node.data.borrow().value {
        NodeValue::CodeBlock(block) => {
            let label = block.info.split([' ', ',']).next().unwrap_or_default();
            Some((label.to_lowercase(), block.literal.clone()))
        }
        _ => None,
    });
    blocks.collect()
}
