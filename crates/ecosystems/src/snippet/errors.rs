//! Finds the errors that a report quotes.

use std::ops::Range;

use indexmap::IndexSet;
use regex::Regex;

use super::blocks::Block;
use crate::languages::ALL;
use crate::pattern::pattern;

/// How a shell reports a death by signal. Whatever the program itself said tells more.
const SIGNAL: &str = r"(?i)^(?:\S+: (?:line \d+: )?|\[\d+\] +)? *(?:\d+ +)?(segmentation fault|floating point exception|bus error|illegal instruction)\b";
/// What a command-line program says when it gives up. It counts only when nothing crashed.
const COMPLAINT: &str = r"^((?:[\w.-]+: )?(?:error|fatal): \S.*)";
/// A comment after code, past a word such as `throws`.
const REMARK: &str = r"(?:^|[\s;])(?://|#)[\s=>-]*(?:(?i:throws|raises|panics|fails|gives|crashes)(?: with)?:? )?(.+)";
/// A crash's message alone, known by the verb before it: in a comment, or in a block below a sentence.
const SAID_TO_THROW: &str = r#"(?:(?://|#)[\s=>-]*(?i:throws|raises|panics)(?: with)?:? ["'`]?(\S+ \S+ \S.*?)["'`]?$)|(?:throws|raises|panics)(?: with)?:\s+```\n(\S+ \S+ \S.*)\n```"#;
const INLINE_CODE: &str = r#"`([^`\n]+)`|"([^"\n]+)""#;
/// An exception in the middle of a line. Nothing says where its message ends and the sentence goes on.
const IN_A_SENTENCE: &str =
    r"\(([A-Z]\w*(?:Error|Exception): [^()\n]+)\)|\b((?:[A-Z]\w*)?(?:Error|Exception): \S.*?)\.*$";
/// An exception's name alone.
const KIND: &str = r"\b([A-Z]\w*(?:Error|Exception))\b";
/// With no message, these could as well come of a snippet that does not load.
const LOAD_ERROR: &str = r"^(?:Import|ModuleNotFound|Name|Reference|Syntax)Error$";
/// What no library raises on purpose.
const ACCIDENT: &str = r"^(?:Attribute|Index|Key|Recursion|UnboundLocal|ZeroDivision)Error|^TypeError: Cannot read|NullPointer|OutOfBounds|runtime error|out of bounds";
/// What differs from run to run, or from machine to machine.
const VOLATILE: &str = r#"0x[0-9a-fA-F]{6}|\(\d{10}|@[0-9a-f]{6}|[ '"(](?:/(?:home|Users|tmp|usr|var|opt)/|[A-Z]:\\)|\s*(?:\.\.\.|…)$"#;
const HEADING: &str = r"^(?:#+ |\*\*)";
/// An error that the reporter wishes for is not the bug.
const WISH: &str = r"(?i)\b(?:expect(?:ed|ing|s)?|should|instead of|rather than)\b";
/// Of a chain of exceptions, only the last one ends the program.
const CHAINED: &str = r"^(?:During handling of the above|The above exception was)";
/// Each error is looked for in each statement, so a long report must not multiply them.
const MOST_COMPARED: usize = 20;

pub struct Errors {
    all: Vec<Quoted>,
    /// The position in `all` of the only error, or of the one that the title names.
    main: Option<usize>,
    title: String,
}

#[derive(Clone)]
pub struct Quoted {
    /// Where it is in the report, counted from 0.
    pub line: usize,
    message: String,
    /// Whether `message` may run on into the reporter's own words.
    pub is_open_ended: bool,
}

impl Errors {
    pub fn quoted(title: &str, text: &str) -> Self {
        let observed = observed(text);
        let lines = observed.iter().map(|line| unquoted(line)).collect::<Vec<_>>().join("\n");
        let asides = observed.iter().chain([&title]).enumerate().flat_map(|(line, text)| {
            asides(text)
                .into_iter()
                .flat_map(|aside| messages(aside, crash()))
                .map(move |it| Quoted { line, ..it })
        });
        // A name in inline code is often only mentioned, as what is documented or caught.
        let (named, quoted): (Vec<_>, Vec<_>) = asides.partition(|it| is_bare_kind(&it.message));
        // The surest first. Most reports need only that one.
        let searches: [&dyn Fn() -> Vec<Quoted>; _] = [
            &|| messages(&lines, crash()),
            &|| quoted.clone(),
            &|| messages(&lines, pattern(SIGNAL)).into_iter().map(Quoted::capitalized).collect(),
            &|| messages(&lines, pattern(COMPLAINT)),
            &|| in_sentences(&observed, pattern(IN_A_SENTENCE)),
            &|| messages(&observed.join("\n"), pattern(SAID_TO_THROW)),
            &|| in_sentences(&[title], crash()),
            &|| in_sentences(&[title], pattern(IN_A_SENTENCE)),
            &|| named.clone(),
            &|| in_sentences(&[title], pattern(KIND)),
            &|| in_sentences(&observed, pattern(KIND)),
        ];
        let all = searches
            .iter()
            .map(|search| search())
            .find(|found| !found.is_empty())
            .unwrap_or_default();

        let chosen = |is_meant: &dyn Fn(&str) -> bool| {
            only(all.iter().enumerate().filter(|(_, error)| is_meant(&error.message)))
        };
        let main = chosen(&|_| true)
            .or_else(|| {
                chosen(&|error| title.contains(error.split_once(": ").map_or(error, |it| it.1)))
            })
            .or_else(|| chosen(&|error| title.contains(kind(error))));
        Self { all, main, title: title.into() }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The error to expect of the code that starts these lines of the report.
    pub fn of(&self, lines: Range<usize>) -> Option<&Quoted> {
        let own = || only(self.all.iter().enumerate().filter(|(_, it)| lines.contains(&it.line)));
        Some(&self.all[self.main.or_else(own)?])
    }

    /// Where each statement has its own error, any of them shows the bug, unless it is there for
    /// contrast. So it must be of the title's kind or the only kind, or one that nobody intends.
    pub fn of_a_statement_in(&self, block: &Block) -> Option<&Quoted> {
        let first = self.all.iter().take(MOST_COMPARED);
        let own: Vec<_> = first.filter(|error| block.is_said_to_print(&error.message)).collect();
        let is_meant = |meant: &str| {
            self.title.contains(meant) || own.iter().all(|error| kind(&error.message) == meant)
        };
        let meant = own.iter().find(|error| is_meant(kind(&error.message)));
        let accident = || own.iter().find(|error| pattern(ACCIDENT).is_match(&error.message));
        meant.or_else(accident).copied()
    }
}

impl Quoted {
    /// The text to look for: as today's releases word it, and as it was quoted.
    pub fn symptoms(&self) -> IndexSet<String> {
        let reworded = ALL.iter().flat_map(|language| language.pasted.reworded);
        let reworded = reworded.fold(self.message.clone(), |message, (old, new)| {
            pattern(old).replace(&message, *new).into()
        });
        // One that was only cut short covers the original.
        let original = (!self.message.contains(&reworded)).then(|| self.message.clone());
        let kind = self.is_open_ended.then(|| kind(&self.message)).filter(|it| is_bare_kind(it));
        let all = [reworded].into_iter().chain(original).chain(kind.map(String::from));
        all.filter(|symptom| !pattern(LOAD_ERROR).is_match(symptom)).collect()
    }

    fn capitalized(self) -> Self {
        let (first, rest) = self.message.split_at(self.message.ceil_char_boundary(1));
        Self { message: first.to_uppercase() + &rest.to_lowercase(), ..self }
    }
}

pub fn announces_crash(text: &str) -> bool {
    [crash(), pattern(SIGNAL), pattern(COMPLAINT)].iter().any(|it| it.is_match(text))
}

/// Whether `symptom` is an exception's name, with no message.
pub fn is_bare_kind(symptom: &str) -> bool {
    !symptom.contains(' ') && pattern(KIND).is_match(symptom)
}

/// Whether a comment on this line of code says that it crashes.
pub fn is_said_to_crash(line: &str) -> bool {
    let remark = pattern(REMARK).captures(line);
    remark.is_some_and(|remark| crash().is_match(&remark[1]))
        || pattern(SAID_TO_THROW).is_match(line)
}

fn crash() -> &'static Regex {
    let crashes = ALL.iter().flat_map(|language| language.pasted.crashes).copied();
    pattern(&crashes.collect::<Vec<_>>().join("|"))
}

/// The position of the fullest of these errors, if the others are only parts of it.
fn only<'a>(errors: impl Iterator<Item = (usize, &'a Quoted)> + Clone) -> Option<usize> {
    let (at, fullest) = errors.clone().min_by_key(|(_, error)| usize::MAX - error.message.len())?;
    errors.into_iter().all(|(_, error)| fullest.message.contains(&error.message)).then_some(at)
}

/// `ValueError`, of `a.b.ValueError: text`.
fn kind(message: &str) -> &str {
    let name = message.split(':').next().unwrap_or(message);
    name.rsplit('.').next().filter(|kind| !kind.is_empty()).unwrap_or(message)
}

/// The lines of the report, with those under a heading such as "Expected" left blank.
fn observed(text: &str) -> Vec<&str> {
    let (heading, wish, also_actual) =
        (pattern(HEADING), pattern(WISH), pattern("(?i)actual|observed|current"));
    let (mut is_fenced, mut is_wished) = (false, false);
    let lines = text.lines().map(|line| {
        is_fenced ^= line.trim_start().starts_with("```");
        if !is_fenced && (heading.is_match(line) || also_actual.is_match(line)) {
            is_wished = wish.is_match(line) && !also_actual.is_match(line);
        }
        if is_wished { "" } else { line }
    });
    lines.collect()
}

fn asides(line: &str) -> Vec<&str> {
    let (aside, wish) = (pattern(&format!("{INLINE_CODE}|{REMARK}")), pattern(WISH));
    let mut end = 0;
    let found = aside.captures_iter(line).filter_map(|groups| {
        let whole = groups.get_match();
        let lead_in = &line[std::mem::replace(&mut end, whole.end())..whole.start()];
        groups.iter().skip(1).flatten().next().filter(|_| !wish.is_match(lead_in))
    });
    found.map(|it| it.as_str()).collect()
}

fn in_sentences(lines: &[&str], announcement: &Regex) -> Vec<Quoted> {
    let found = lines.iter().enumerate().flat_map(|(line, text)| {
        let text = pattern(WISH).split(text).next().unwrap_or_default().trim_end();
        let errors = messages(text, announcement).into_iter();
        errors.map(move |error| Quoted { line, is_open_ended: true, ..error })
    });
    found.collect()
}

fn messages(text: &str, announcement: &Regex) -> Vec<Quoted> {
    let (mut found, mut start, mut line) = (Vec::new(), 0, 0);
    for groups in announcement.captures_iter(text) {
        let Some(message) = groups.iter().skip(1).flatten().next() else { continue };
        let between = &text[std::mem::replace(&mut start, message.start())..message.start()];
        line += between.matches('\n').count();
        if pattern(CHAINED).is_match(between) {
            found.pop();
        }
        let message = message.as_str();
        let steady = pattern(VOLATILE).find(message).map_or(message, |it| &message[..it.start()]);
        found.push(Quoted { line, message: steady.trim_end().into(), is_open_ended: false });
    }
    found.retain(|error| !error.message.is_empty());
    found
}

/// The line without the marks of a quotation, of inline code, of a comment or of pytest.
fn unquoted(line: &str) -> &str {
    let line = line.trim().trim_end_matches("*/").trim_start_matches("=> ");
    let line = line.trim_start_matches(['>', '#', '/', ' ']).trim_start_matches("* ").trim_end();
    let line = line.strip_prefix("E  ").map_or(line, str::trim_start);
    line.strip_prefix('`')
        .and_then(|code| code.strip_suffix('`'))
        .map_or(line, |it| it.trim_matches('`'))
}
