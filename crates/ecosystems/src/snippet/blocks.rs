//! Finds the blocks of code in a report, and the language of each.

use comrak::nodes::NodeValue;

use super::errors::{announces_crash, is_said_to_crash};
use super::{Exchange, Pasted};
use crate::detect::{Tree, main_language};
use crate::ecosystem::Ecosystem;
use crate::languages::ALL;
use crate::pattern::{any_matches, pattern};

/// Labels that do not say what the block is.
const VAGUE_LABELS: [&str; 5] = ["", "text", "txt", "console", "code"];
/// A line that starts with a call or an assignment, in almost any language.
const STATEMENT: &str =
    r"^\s*(?:[\w<>\[\], ]+ :?= \S|(?:new |await )?[\w.:$>-]+!?\(.*[)({,];?\s*(?:$|//|#))";
/// Inline code that does something. With no literal among its arguments, it only names a function.
const WHOLE_CALL: &str = r#"\(.*['"\d\[{].*\)"#;
/// Such a call in a sentence, with no marks round it. Its arguments start with a literal, and may hold other calls.
const UNMARKED_CALL: &str = r#"(?:^| )([\w.]+\((?:\w+=)?['"\d\[{](?:[^()\n]|\([^()\n]*\))*\))"#;
const LONG_COMMENT: &str = r#"^ */\*(?s:.*?)\*/|"""(?s:.*?)"""|(?<open>^ *(?:/\*|"""))"#;

pub struct Block {
    /// Where it starts in the report, counted from 0.
    pub line: usize,
    /// In lower case.
    pub label: String,
    pub language: &'static Ecosystem,
    exchanges: Vec<Exchange>,
}

/// The report's code, by the form that it has, the surest first: in blocks, as a transcript, as bare
/// lines, inline, and unmarked in a sentence. No form is empty.
pub fn runnable(markdown: &str, tree: &Tree) -> Vec<Vec<Block>> {
    let arena = comrak::Arena::new();
    let document = comrak::parse_document(&arena, markdown, &comrak::Options::default());
    let (own, lines) = (main_language(tree), Vec::from_iter(markdown.lines()));
    let block = |line: usize, label: String, text: &str| {
        let language = language_of(&label, text, own)?;
        Block::new(line, label, language, text)
    };
    let call = |line: usize, text: &str| {
        Block::new(line, String::new(), language_of("", text, own).or(own)?, text)
    };
    let [mut fenced, mut bare, mut inline, mut unmarked] = [const { Vec::new() }; _];
    for node in document.descendants() {
        let node = node.data.borrow();
        let (first, end) = (node.sourcepos.start.line.saturating_sub(1), node.sourcepos.end.line);
        match &node.value {
            NodeValue::CodeBlock(code) => {
                let label = code.info.split([' ', ',']).next().unwrap_or_default().to_lowercase();
                fenced.extend(block(first, label, &code.literal));
            }
            NodeValue::Paragraph => {
                let paragraph = lines.get(first..end).unwrap_or_default();
                let paragraph: Vec<_> = paragraph.iter().map(|line| without_marks(line)).collect();
                for (line, text) in (first..).zip(&paragraph) {
                    let calls = pattern(UNMARKED_CALL).captures_iter(text);
                    unmarked.extend(calls.filter_map(|groups| call(line, &groups[1])));
                }
                let starts_code =
                    |line: &&str| !line.starts_with('>') && language_of("", line, own).is_some();
                if let Some(at) = paragraph.iter().position(starts_code) {
                    bare.extend(block(first + at, String::new(), &paragraph[at..].join("\n")));
                }
            }
            NodeValue::Code(code) if pattern(WHOLE_CALL).is_match(&code.literal) => {
                inline.extend(call(first, &code.literal));
            }
            _ => {}
        }
    }
    // Its prompts mark a transcript as clearly as the missing fence would.
    let transcript = prompting(markdown).filter(|_| fenced.is_empty());
    let transcript = transcript.and_then(|it| Block::new(0, String::new(), it, markdown));
    let mut forms = vec![fenced, Vec::from_iter(transcript), bare, inline];
    forms.extend(forms.iter().all(Vec::is_empty).then_some(unmarked));
    forms.into_iter().filter(|blocks| !blocks.is_empty()).collect()
}

/// Some people list the lines of their code as steps, or mark each as inline code.
fn without_marks(line: &str) -> &str {
    let line = pattern(r"^(?:\d+[.)]|[-*]) +").find(line).map_or(line, |it| &line[it.end()..]);
    let inner = line.trim_end().strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    inner.filter(|code| !code.contains('`')).unwrap_or(line)
}

/// The language whose prompts appear in `text`.
fn prompting(text: &str) -> Option<&'static Ecosystem> {
    ALL.iter().copied().find(|it| it.pasted.prompts.as_ref().is_some_and(|it| it.appear_in(text)))
}

/// `own` is the project's language, which a block most likely shares.
fn language_of(
    label: &str,
    text: &str,
    own: Option<&'static Ecosystem>,
) -> Option<&'static Ecosystem> {
    let mut languages = own.into_iter().chain(ALL.iter().copied());
    if let Some(language) = prompting(text) {
        Some(language)
    } else if VAGUE_LABELS.contains(&label) {
        let is_session =
            |it: &Ecosystem| it.pasted.prompts.as_ref().is_some_and(|it| it.are_used_in(text));
        let likely = languages.find(|language| any_matches(language.pasted.looks, text));
        likely.or(own.filter(|own| pattern(STATEMENT).is_match(text) || is_session(own)))
    } else {
        languages.find(|language| language.pasted.labels.contains(&label))
    }
}

impl Block {
    fn new(line: usize, label: String, language: &'static Ecosystem, text: &str) -> Option<Self> {
        let pasted = &language.pasted;
        let exchanges = match pasted.prompts.as_ref().filter(|it| it.are_used_in(text)) {
            Some(prompts) => prompts.exchanges(text),
            None => by_remarks(&before_output(text)),
        };
        let has_code = exchanges.iter().any(|exchange| !exchange.typed.trim().is_empty());
        has_code.then_some(Self { line, label, language, exchanges })
    }

    /// Whether its label says that it is code. Output can look like a statement.
    pub fn is_labelled(&self) -> bool {
        !VAGUE_LABELS.contains(&self.label.as_str())
    }

    pub fn is_said_to_print(&self, text: &str) -> bool {
        self.exchanges.iter().any(|exchange| exchange.printed.contains(text))
    }

    /// The code up to the statement that printed `symptom`, since what follows might fail even once
    /// the bug is gone. Statements that crashed in another way are left out.
    pub fn up_to(&self, symptom: &str) -> Vec<Exchange> {
        let pasted = &self.language.pasted;
        let is_it = |exchange: &Exchange| exchange.printed.contains(symptom);
        let last = self.exchanges.iter().position(is_it).unwrap_or(self.exchanges.len() - 1);
        let kept = self.exchanges[..last]
            .iter()
            .filter(|it| !announces_crash(&it.printed) && !is_said_to_crash(&it.printed));
        let without_symptom = |exchange: &Exchange| Exchange {
            typed: without_remarks(&exchange.typed, symptom, pasted),
            printed: exchange.printed.clone(),
        };
        kept.chain([&self.exchanges[last]]).map(without_symptom).collect()
    }
}

/// Makes a line that a comment, beside or below it, says to crash an exchange of its own, as in a transcript.
fn by_remarks(code: &str) -> Vec<Exchange> {
    let (mut exchanges, mut end) = (Vec::new(), 0);
    // Inside a block, the line could not be left out.
    for statement in pattern(r"^[[:alpha:]].*\n(?:(?://|#).*\n)?").find_iter(code) {
        if is_said_to_crash(statement.as_str()) {
            let (before, text) = (&code[end..statement.start()], statement.as_str());
            exchanges.push(Exchange { typed: before.into(), printed: String::new() });
            exchanges.push(Exchange { typed: text.into(), printed: text.into() });
            end = statement.end();
        }
    }
    exchanges.push(Exchange { typed: code[end..].into(), printed: String::new() });
    exchanges
}

/// The block's code, flush left, without the output that was pasted below it.
fn before_output(text: &str) -> String {
    let languages = || ALL.iter().map(|language| &language.pasted);
    let is_output = |line: &&str| {
        let comments = |it: &Pasted| line.trim_start().starts_with(it.comment);
        let traces = |it: &Pasted| any_matches(it.preambles, line) || any_matches(it.frames, line);
        !languages().any(comments)
            && (announces_crash(line.trim().trim_start_matches(['/', '*', '=', '>', ' ']))
                || languages().any(traces))
    };
    let code: String = text.split_inclusive('\n').take_while(|line| !is_output(line)).collect();
    let lines: Vec<_> = before_open_comment(&code).lines().collect();
    let indents = lines.iter().filter_map(|line| line.find(|letter| !matches!(letter, ' ' | '\t')));
    let indent = indents.min().unwrap_or(0);
    lines.iter().flat_map(|line| [line.get(indent..).unwrap_or_default(), "\n"]).collect()
}

/// Output that was pasted into a comment of several lines has taken the comment's end with it.
fn before_open_comment(code: &str) -> &str {
    let mut comments = pattern(LONG_COMMENT).captures_iter(code);
    let open = comments.find_map(|groups| groups.name("open"));
    &code[..open.map_or(code.len(), |it| it.start())]
}

/// `code` without the comments that quote `symptom`.
fn without_remarks(code: &str, symptom: &str, language: &Pasted) -> String {
    let lines = code.lines().map(|line| {
        let remark = line.find(symptom).and_then(|start| line[..start].rfind(language.comment));
        &line[..remark.unwrap_or(line.len())]
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}
