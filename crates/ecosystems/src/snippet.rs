//! Reproductions that need no model: the reporter's own code, with the error that they quote.
//!
//! Prose is never interpreted, and a report that could be read in two ways gives nothing. A
//! candidate is only a claim until the prover has run it.

mod blocks;
mod errors;
mod frames;
mod pasted;
#[cfg(test)]
mod tests;
mod transcript;

use indexmap::IndexSet;
use reprobot_record::report::Report;

use self::blocks::Block;
use self::errors::{Errors, Quoted, is_bare_kind};
pub use self::frames::frames;
pub(crate) use self::pasted::{Code, Pasted, Script};
pub(crate) use self::transcript::{Exchange, Prompts};
use crate::detect::{Part, Tree, in_folder, parts};
use crate::languages::ALL;
use crate::pattern::{pattern, plain};

/// Each candidate costs a run.
const MAX_CANDIDATES: usize = 6;
/// Those past it are logs and listings. It bounds the work that one report can ask for.
const MAX_BLOCKS: usize = 12;
/// GitHub's button for code gives single ticks, and people paste whole programs between them.
const TICKED_LINES: &str = r"^`([^`\n]*\n[^`]+)` *$";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Snippet {
    /// Each file's path and text.
    pub files: Vec<(String, String)>,
    pub command: String,
    pub symptom: String,
}

/// What a report lacks, for it to be run as it is.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Lack {
    #[error("The report has no block of code that can be run, and quotes no error.")]
    CodeAndError,
    #[error("The report quotes an error, but has no block of code that can be run.")]
    Code,
    #[error("The report has code, but does not quote the error that it ends with.")]
    Error,
    #[error("The report quotes several errors, and its title does not say which one is the bug.")]
    OneError,
}

/// The ways to run the report's code in `tree`, the likeliest first.
pub fn candidates(report: &Report, tree: &Tree) -> Result<Vec<Snippet>, Lack> {
    let text = reporters_text(report);
    let errors = Errors::quoted(&report.title, &text);
    let mut forms = blocks::runnable(&text, tree);
    forms.iter_mut().for_each(|blocks| blocks.truncate(MAX_BLOCKS));
    match (forms.is_empty(), errors.is_empty()) {
        (true, true) => return Err(Lack::CodeAndError),
        (true, false) => return Err(Lack::Code),
        (false, true) => return Err(Lack::Error),
        (false, false) => {}
    }
    let crashes: Vec<_> = forms.iter().flat_map(|blocks| crashes(blocks, &errors)).collect();
    if crashes.is_empty() {
        return Err(Lack::OneError);
    }

    let (parts, mut ways) = (parts(tree), Vec::new());
    for (blocks, error) in crashes {
        // A block may go on from earlier ones, which import or define what it uses.
        let last = &blocks[blocks.len() - 1];
        let so_far: Vec<_> = blocks.iter().filter(|it| it.language == last.language).collect();
        for symptom in error.symptoms() {
            ways.extend(snippets(&[last], &symptom, tree, &parts));
            ways.extend(snippets(&so_far, &symptom, tree, &parts));
        }
    }
    // A language's second way to run code is seldom needed, and may be slow.
    ways.sort_by_key(|(rank, _)| *rank);
    let found: IndexSet<_> = ways.into_iter().map(|(_, snippet)| snippet).collect();
    let found: Vec<_> = found.into_iter().take(MAX_CANDIDATES).collect();
    if found.is_empty() { Err(Lack::Code) } else { Ok(found) }
}

/// Each block that has an error, at the end of those before it. The likeliest cause comes first.
fn crashes<'a>(blocks: &'a [Block], errors: &'a Errors) -> Vec<(&'a [Block], &'a Quoted)> {
    let ends = blocks.iter().skip(1).map(|next| next.line).chain([usize::MAX]);
    let found = blocks.iter().zip(ends).enumerate().filter_map(|(at, (block, end))| {
        let error = errors.of(block.line..end).or_else(|| errors.of_a_statement_in(block))?;
        let is_followed_by_it = (block.line..end).contains(&error.line);
        Some(((!block.is_labelled(), !is_followed_by_it), &blocks[..=at], error))
    });
    let mut found: Vec<_> = found.collect();
    found.sort_by_key(|(doubt, ..)| *doubt);
    found.into_iter().map(|(_, blocks, error)| (blocks, error)).collect()
}

/// Whether the report quotes an error. Without one it has no candidates, whatever the tree.
pub fn quotes_an_error(report: &Report) -> bool {
    !Errors::quoted(&report.title, &reporters_text(report)).is_empty()
}

/// Whether `symptom`, from the code at `path`, is the project's only if its trace says so.
pub fn needs_a_frame(path: &str, symptom: &str) -> bool {
    is_bare_kind(symptom)
        || ALL.iter().any(|language| {
            language.files.is_source(path)
                && language.pasted.memory_faults.iter().any(|fault| symptom.contains(fault))
        })
}

/// The message of the one crash in a command's output.
pub fn error_in(output: &str) -> Option<String> {
    let errors = Errors::quoted("", output);
    // An exception that is only mentioned would make unlike failures look the same.
    errors.of(0..0).filter(|error| !error.is_open_ended)?.symptoms().pop()
}

/// Other people's comments often hold workarounds, and other bugs.
fn reporters_text(report: &Report) -> String {
    let follow_ups = report.comments.iter().filter(|it| Some(&it.author) == report.author.as_ref());
    let texts = [&report.body].into_iter().chain(follow_ups.map(|comment| &comment.body));
    let text = plain(&texts.map(String::as_str).collect::<Vec<_>>().join("\n\n"));
    pattern(TICKED_LINES).replace_all(&text, "```\n$1\n```").into()
}

/// The ways to run these blocks as one program, each with its rank. They are in one language.
fn snippets(
    blocks: &[&Block],
    symptom: &str,
    tree: &Tree,
    parts: &[Part],
) -> Vec<(usize, Snippet)> {
    let language = blocks[0].language;
    let exchanges: Vec<_> = blocks.iter().flat_map(|block| block.up_to(symptom)).collect();
    let text: String = exchanges.iter().map(|exchange| exchange.typed.as_str()).collect();
    // Stack traces and compilers echo source lines, which would then pass for the symptom.
    if text.trim().is_empty() || text.contains(symptom) {
        return Vec::new();
    }
    let own = parts.iter().filter(|part| part.ecosystem == language);
    let mut prefixes: Vec<_> = own.map(|part| part.prefix).collect();
    if prefixes.is_empty() {
        prefixes.push("");
    }
    let label = &blocks[blocks.len() - 1].label;
    let snippets = prefixes.into_iter().flat_map(|prefix| {
        let tree = &tree.within(prefix);
        let scripts =
            (language.scripts)(&Code { text: &text, exchanges: &exchanges, label, symptom, tree });
        let snippets = scripts.into_iter().map(move |Script { files, command }| Snippet {
            files: files
                .into_iter()
                .map(|(path, text)| (format!("{prefix}{path}"), text))
                .collect(),
            command: in_folder(prefix, &command),
            symptom: symptom.into(),
        });
        snippets.enumerate()
    });
    snippets.collect()
}
