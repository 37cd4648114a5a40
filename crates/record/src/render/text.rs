//! Untrusted text as Markdown that shows it and does nothing else: it mentions no one, refers to no
//! issue, links nowhere, loads no image and opens no tag.

use std::sync::LazyLock;

use regex::Regex;

use crate::cut::head_and_tail;
use crate::redact::{Redacted, mask_secrets};

/// Unseen, but it keeps GitHub from reading `@name` or `#1` as one word.
const JOINER: &str = "\u{2060}";
const MAX_LINE_BYTES: usize = 400;
const MAX_BLOCK_BYTES: usize = 6_000;

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)(?:@|#|GH-|/issues/|/pull/)\b").unwrap());
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)(?:[a-z]+://|www\.)(?:[^\s`]*[^\s`.,;:)])?").unwrap());
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)\b(clos|fi|resolv)((?:e[sd]?|x(?:e[sd])?)[:\s]+\S*(?:#|GH-|/issues/|/pull/)\d)",
    )
    .unwrap()
});
static SKIP_CI: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(\[|\bskip-)((?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\]|checks:)")
        .unwrap()
});
static TERMINAL_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").unwrap());

/// Paragraphs, lists, emphasis and code keep their meaning. All other syntax is shown as written.
pub fn prose(text: &str) -> String {
    let text = cut(text);
    let mut lines = text.trim().lines();
    let mut out = Vec::new();
    while let Some(line) = lines.next() {
        let bare = line.trim();
        let fence = &bare[..bare.len() - bare.trim_start_matches('`').len()];
        if fence.len() >= 3 && !bare[fence.len()..].contains('`') {
            let inside = lines.by_ref().take_while(|line| !line.trim().starts_with(fence));
            out.push(fenced("", &inside.collect::<Vec<_>>().join("\n")));
        } else if !bare.is_empty() && bare.chars().all(|c| "-=: \t".contains(c)) {
            // It would turn the line above into a heading or a table.
            out.push(format!("\\{bare}"));
        } else {
            out.push(inline(line));
        }
    }
    out.join("\n")
}

/// Someone else's words, set apart from reprobot's own.
pub fn quote(text: &str) -> String {
    let markdown = prose(text);
    let lines = markdown.lines().map(|line| format!("> {line}").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// Text for the middle of a sentence.
pub fn line(text: &str) -> String {
    inline(&one_line(text))
}

/// A code span.
pub fn code(text: &str) -> String {
    span(&short_line(&mask_secrets(&visible(text))))
}

/// A code block, with the middle of a long text left out.
pub fn block(language: &str, text: &str) -> String {
    fenced(language, cut(text).trim_matches('\n'))
}

pub fn folded(summary: &str, markdown: &str) -> String {
    format!("<details>\n<summary>{summary}</summary>\n\n{markdown}\n\n</details>")
}

/// Plain text on one short line, with nothing in it for a terminal or an Actions log to obey.
pub fn one_line(text: &str) -> String {
    short_line(&Redacted::new(visible(text)))
}

fn short_line(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = text.replace("##[", &format!("##{JOINER}["));
    match text.floor_char_boundary(MAX_LINE_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text,
    }
}

/// A commit message or a title. Neither is Markdown, so code in it protects nothing.
pub fn plain(text: &str) -> String {
    let text = cut(text);
    split(&SKIP_CI, &referring_to_nothing(text.trim()))
}

/// Disarms `Fixes #1` even in code, since a squash merge makes a commit message of a description.
pub fn closing_nothing(markdown: &str) -> String {
    split(&CLOSING, markdown)
}

fn referring_to_nothing(text: &str) -> String {
    REFERENCE.replace_all(text, format!("${{0}}{JOINER}")).into_owned()
}

/// Parts the two groups of each match.
fn split(pattern: &Regex, text: &str) -> String {
    pattern.replace_all(text, format!("${{1}}{JOINER}${{2}}")).into_owned()
}

pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn url_path(path: &str) -> String {
    let encode = |part: &str| url::form_urlencoded::byte_serialize(part.as_bytes()).collect();
    let parts: Vec<String> = path.split('/').filter(|part| !part.is_empty()).map(encode).collect();
    parts.join("/").replace('+', "%20")
}

/// Masks once more: evidence is exact, and dropping a control character may join up a secret.
fn cut(text: &str) -> String {
    head_and_tail(&mask_secrets(&visible(text)), MAX_BLOCK_BYTES)
}

/// Drops control characters, and those that reorder text on the screen.
fn visible(text: &str) -> String {
    let hidden = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    TERMINAL_CODE.replace_all(text, "").replace(hidden, "")
}

/// One line. Its code spans are written anew, so that no stray backtick can shift them.
fn inline(mut rest: &str) -> String {
    let mut out = String::new();
    while let Some((before, inside, after)) = split_at_span(rest) {
        push_words(&mut out, before);
        push_span(&mut out, inside);
        rest = after;
    }
    push_words(&mut out, rest);
    out
}

fn split_at_span(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find('`')?);
    let (ticks, rest) = rest.split_at(rest.find(|c| c != '`')?);
    let (inside, after) = rest.split_once(ticks)?;
    Some((before, inside, after))
}

fn push_words(out: &mut String, text: &str) {
    let mut done = 0;
    for address in ADDRESS.find_iter(text) {
        push_escaped(out, &text[done..address.start()]);
        push_span(out, address.as_str());
        done = address.end();
    }
    push_escaped(out, &text[done..]);
}

fn push_escaped(out: &mut String, text: &str) {
    let text = referring_to_nothing(text);
    for (at, c) in text.char_indices() {
        let within_word = out.ends_with(char::is_alphanumeric)
            && text[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        match c {
            '<' => out.push_str("&lt;"),
            '_' if within_word => out.push(c),
            '\\' | '`' | '_' | '[' | ']' | '>' | '#' | '&' | '|' | '~' | '$' => {
                out.extend(['\\', c])
            }
            _ => out.push(c),
        }
    }
}

fn push_span(out: &mut String, text: &str) {
    if out.ends_with('`') {
        out.push(' ');
    }
    out.push_str(&span(text));
}

fn span(text: &str) -> String {
    let ticks = ticks_round(text, 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn fenced(language: &str, text: &str) -> String {
    let fence = ticks_round(text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// More backticks than any run of them in `text`.
fn ticks_round(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
