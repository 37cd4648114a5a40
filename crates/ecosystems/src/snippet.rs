//! Reproductions that need no model: the reporter's own code, with the error that they quote.
//!
//! Prose is never interpreted, and a report that could be read in two ways gives nothing. A
//! candidate is only a claim until the prover has run it.

mod errors;
mod frames;
mod languages;
#[cfg(test)]
mod tests;
mod transcript;

use comrak::nodes::NodeValue;
use reprobot_record::report::Report;

pub use self::frames::frames;
use self::languages::{Language, PYTHON_PROMPTS};

/// Each candidate costs a proof.
const MAX_CANDIDATES: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Snippet {
    /// Each file's path and text.
    pub files: Vec<(String, String)>,
    pub command: String,
    pub symptom: String,
}

/// A reproduction for each runnable block, if the reporter quotes one error.
pub fn candidates(report: &Report) -> Vec<Snippet> {
    // Other people's comments often hold workarounds, and other bugs.
    let follow_ups = report.comments.iter().filter(|it| Some(&it.author) == report.author.as_ref());
    let texts = [&report.body].into_iter().chain(follow_ups.map(|comment| &comment.body));
    let text = texts.map(String::as_str).collect::<Vec<_>>().join("\n\n");

    let Some(symptom) = errors::quoted(&report.title, &text) else { return Vec::new() };
    let mut blocks = code_blocks(&text);
    if blocks.is_empty() && PYTHON_PROMPTS.appear_in(&text) {
        // Its prompts mark a transcript as clearly as the missing fence would.
        blocks.push((String::new(), text.clone()));
    }
    let snippets = blocks.into_iter().filter_map(|(label, block)| {
        let language = Language::of(&label, &block)?;
        let code = language.code(&block, symptom);
        // Stack traces and compilers echo source lines, which would then pass for the symptom.
        (!code.trim().is_empty() && !code.contains(symptom))
            .then(|| language.snippet(&code, symptom))
    });
    snippets.take(MAX_CANDIDATES).collect()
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
