//! Values that are secret by the name beside them, in any syntax.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{Secrecy, secrecy};
use super::patterns::compile;
use super::values::{has_ordinary_word, is_code, is_generated, is_noise, is_placeholder, variety};

const LONGEST_NAME: usize = 100;
/// A value is judged by its start, which keeps the search linear on any input.
const JUDGED_BYTES: usize = 128;

/// A part of every name that [`secrecy`] knows.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?i)pass|pw|psk|pswd|secret|token|key|auth|cred|sig|salt|sess|sid|cookie|jwt|pat\b|bearer|hmac",
    )
});

/// What stands between a name and its value. The groups are the variants of [`Link`], in order.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    // Pasted output may have colour codes, and text from a web page spaces that do not break.
    let gap = r"(?:[\x20\t]|\xC2\xA0|\x1b\[[\d;]*m)*";
    compile(&format!(
        r#"(?x) ^(?:
          (?: \\?["']?\s+(?i:value)(?:=|:\x20+)         # name="x" value="y", and a list of variables
            | (?:["'][)\]]\x20*or|["']?[)\]]?\x20*(?:\|\||\?\?))\x20*  # name || default
            | ["'],\x20*default= | :-                    # get("name", default=x) and ${{name:-x}}
            | (?:["']?:|\x20=)(?:\x20[|>]-?)?\r?\n\x20+  # on the next line
            | (?:\\?["'`]\]?|\*\*)?{gap}
              (?: :\x20*[&\w]+\x20+=\x20+                # name: type = value
                | :\*\*\x20+ | (?:=>|[!=]==?|:=|\?=|=|:){gap} ) )()
        | (?:\x20\w+="\w+")?>()
        | (?:(?:\\?["']\x20?)?,\x20*|\()()
        | (?:\x20is:?)?[\x20\t]+() )"#
    ))
});

/// A quote, perhaps escaped, after any prefix of a string literal.
static OPENING_QUOTE: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"^[bru@]?("""|'''|\\?["'`]|&quot;)"#));
static NEXT_SETTING: LazyLock<Regex> = LazyLock::new(|| compile(r"[&;,][A-Za-z_][\w.-]*(?:=|$)"));
static COOKIES: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"(?i)(?:cookie\\?["']?[:=]|--cookie|\s-b)[ \t]*\S[^\n]*"#));
static COOKIE: LazyLock<Regex> = LazyLock::new(|| compile(r"\w=([\w.%+/|:~-]{16,}=*)"));

#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `name=value`, `"name": value` and their like.
    Assignment,
    /// `<name>value</name>`
    Element,
    /// `name("value")` or `define("name", "value")`
    Argument,
    /// `--name value`, or prose.
    Space,
}

/// A telling name and its value.
struct Setting<'a> {
    before: &'a str,
    name: &'a str,
    link: Link,
    /// The text of the link.
    joint: &'a str,
    quote: Option<&'a str>,
    /// All the text from the start of the value.
    rest: &'a str,
}

pub(super) fn find(text: &str, places: &mut Vec<Range<usize>>) {
    let mut from = 0;
    while let Some(hint) = HINT.find_at(text.as_bytes(), from) {
        let name = name_around(text, hint.range());
        from = name.end;
        if let Some(setting) = Setting::read(text, name)
            && secrecy(setting.name).is_some_and(|secrecy| setting.is_secret(secrecy))
        {
            let start = text.len() - setting.rest.len();
            from = start + setting.value(usize::MAX).len();
            places.push(start..from);
        }
    }
    find_cookies(text, places);
}

/// Any cookie may be the one that signs its owner in, whatever it is called.
fn find_cookies(text: &str, places: &mut Vec<Range<usize>>) {
    for line in COOKIES.find_iter(text.as_bytes()) {
        let values = COOKIE.captures_iter(line.as_bytes()).filter_map(|groups| groups.get(1));
        let values = values.map(|value| line.start() + value.start()..line.start() + value.end());
        places.extend(values.filter(|value| is_noise(&text[value.clone()])));
    }
}

fn name_around(text: &str, hint: Range<usize>) -> Range<usize> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let start = text[..hint.start].trim_end_matches(is_in_name).len();
    // The `n` of an escaped line break is no part of the name that follows it.
    let start = start + usize::from(start < hint.start && text[..start].ends_with('\\'));
    start..text.len() - text[hint.end..].trim_start_matches(is_in_name).len()
}

impl<'a> Setting<'a> {
    fn read(text: &'a str, name: Range<usize>) -> Option<Self> {
        let (before, after) = (&text[..name.start], &text[name.end..]);
        let groups = LINK.captures(after.as_bytes()).filter(|_| name.len() <= LONGEST_NAME)?;
        let links = [Link::Assignment, Link::Element, Link::Argument, Link::Space];
        let (link, end) =
            links.into_iter().zip(groups.iter().skip(1)).find(|(_, end)| end.is_some())?;
        let (joint, rest) = after.split_at(end?.end());
        let quote = OPENING_QUOTE.captures(rest.as_bytes()).and_then(|groups| groups.get(1));
        // Only a quote or YAML's block mark tells a value on the next line from a nested setting.
        if joint.trim_end_matches(' ').ends_with('\n')
            && quote.is_none()
            && !joint.contains(['|', '>'])
        {
            return None;
        }
        Some(Self {
            before,
            name: &text[name],
            link,
            joint,
            quote: quote.map(|quote| &rest[quote.range()]),
            rest: &rest[quote.map_or(0, |quote| quote.end())..],
        })
    }

    fn value(&self, limit: usize) -> &'a str {
        let rest = &self.rest[..self.rest.floor_char_boundary(limit)];
        if let Some(quote) = self.quote {
            let is_end = |&(at, c): &(usize, char)| {
                c == '\n' || (rest[at..].starts_with(quote) && !rest[..at].ends_with('\\'))
            };
            return &rest[..rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at)];
        }
        let is_in_query = self.before.ends_with(['?', '&']) || self.before.ends_with("&amp;");
        let is_end = |c: char| {
            c.is_whitespace()
                || c.is_control()
                || "\"'`\\".contains(c)
                || (c == '&' && is_in_query)
                || (c == '}' && self.joint == ":-")
                || (c == '<' && (is_in_query || self.link == Link::Element))
        };
        let mut value = &rest[..rest.find(is_end).unwrap_or(rest.len())];
        if !(self.is_variable() && self.begins_line())
            && let Some(next) = NEXT_SETTING.find(value.as_bytes())
        {
            value = &value[..next.start()];
        }
        value.trim_end_matches([',', ';', '.', ':', ')', ']', '}', '>'])
    }

    fn is_secret(&self, secrecy: Secrecy) -> bool {
        let value = self.value(JUDGED_BYTES);
        let is_literal = self.quote.is_some() || self.link == Link::Element;
        let is_dumped = self.is_variable() && self.is_tight();
        if self.quote.is_some() && self.link != Link::Space && is_generated(value) {
            return true;
        }
        if value.len() < 4
            || is_placeholder(value)
            || (self.link == Link::Element && !self.before.ends_with('<'))
            || (!is_literal && value.starts_with(['=', ':', '-', ',', ')', '>']))
            // As words of a sentence, `key` and `pass` say too little.
            || (self.link == Link::Space && self.name.len() <= 4)
            || (self.link == Link::Argument && (!is_literal || self.is_listed()))
            || (!is_literal && is_code(value) && (!is_dumped || has_ordinary_word(value)))
        {
            return false;
        }
        let has_letter = value.contains(char::is_alphabetic);
        let has_digit = value.contains(|c: char| c.is_ascii_digit());
        let is_sentence = value.contains(' ');
        let is_varied = variety(value) >= 7;
        let is_random =
            value.len() >= 12 && has_letter && is_varied && !is_sentence && is_noise(value);
        // As people make passwords: not of letters alone.
        let is_mixed = value.len() >= 6
            && has_letter
            && !is_sentence
            && (has_digit
                || value.trim_end_matches(['!', '?']).contains(['!', '@', '#', '$', '%', '^']));
        let is_stated = self.is_stated(value);
        match secrecy {
            Secrecy::Password | Secrecy::Credential if is_sentence => {
                is_stated && value.is_ascii() && (self.is_variable() || !is_message(value))
            }
            Secrecy::Password => is_stated || is_random || is_mixed,
            Secrecy::Credential if self.link == Link::Argument => is_random,
            Secrecy::Credential => {
                is_random
                    || (is_mixed && (is_stated || self.link != Link::Space))
                    || (is_stated
                        && value.len() >= 8
                        && (is_literal || self.is_tight() || is_dumped))
            }
            // In `Cookie: name=value`, the inner name decides.
            Secrecy::Possible if self.name.ends_with("ookie") && value.contains('=') => false,
            Secrecy::Possible if self.link == Link::Argument || self.link == Link::Space => {
                is_random && has_digit && (self.is_flag() || value.len() >= 20)
            }
            Secrecy::Possible => {
                is_random || (is_dumped && is_mixed && is_varied && value.len() >= 10)
            }
        }
    }

    /// Whether the syntax leaves no doubt that `value` is data, and not a variable, a type or prose.
    fn is_stated(&self, value: &str) -> bool {
        let after = &self.rest[value.len()..];
        match self.link {
            Link::Element => after.starts_with("</"),
            Link::Argument => self.is_flag() || (self.is_variable() && self.is_quoted()),
            Link::Space if self.joint.contains("is") => self.quote.is_some(),
            Link::Space => self.is_flag() && (self.quote.is_some() || !has_ordinary_word(value)),
            Link::Assignment if self.quote.is_some() => true,
            Link::Assignment if self.is_tight() && (self.is_variable() || self.is_flag()) => true,
            Link::Assignment if self.is_tight() && self.before.ends_with(['?', '&', ';']) => true,
            Link::Assignment => {
                let after = after.trim_start_matches([' ', '\t']);
                let ends_line = after.is_empty() || after.starts_with(['\n', '\r', '#']);
                let is_in_list = self.is_tight() && !after.starts_with([',', ')']);
                (is_in_list || (self.begins_line() && ends_line)) && !has_ordinary_word(value)
            }
        }
    }

    /// Whether the name is an item of a list, and neither a flag nor the first argument of a call.
    fn is_listed(&self) -> bool {
        let is_first = self.before.trim_end_matches(['"', '\'', '\\', ' ']).ends_with('(');
        self.is_quoted() && !is_first && !self.is_flag()
    }

    /// Whether the link is a bare `=`, as in a shell, a query or a connection string.
    fn is_tight(&self) -> bool {
        self.joint == "="
    }

    fn is_quoted(&self) -> bool {
        self.before.ends_with(['"', '\''])
    }

    fn is_variable(&self) -> bool {
        !self.name.contains(|c: char| c.is_ascii_lowercase())
    }

    fn is_flag(&self) -> bool {
        self.name.starts_with('-')
    }

    fn begins_line(&self) -> bool {
        let before = self.before.trim_end_matches([' ', '\t', '-', '>', '#']);
        before.is_empty() || before.ends_with('\n') || before.ends_with("export")
    }
}

/// Whether text with spaces is a label or a message, and not a passphrase.
fn is_message(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_lowercase()) || has_ordinary_word(text)
}
