//! The regular expressions that are written in this crate's tables.

use std::collections::BTreeMap;
use std::sync::Mutex;

use regex::{Regex, RegexBuilder};

/// Compiles `source`, the first time that it is asked for. `^` and `$` are the ends of a line.
pub fn pattern(source: &str) -> &'static Regex {
    static COMPILED: Mutex<BTreeMap<String, &Regex>> = Mutex::new(BTreeMap::new());
    let compile = || {
        let regex = RegexBuilder::new(source).multi_line(true).crlf(true).build();
        regex.expect("the built-in patterns are valid")
    };
    COMPILED.lock().unwrap().entry(source.into()).or_insert_with(|| Box::leak(Box::new(compile())))
}

pub fn any_matches(sources: &[&str], text: &str) -> bool {
    sources.iter().any(|source| pattern(source).is_match(text))
}

/// `text` as a terminal would show it: with no colours, and no other control characters.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string().replace(['\r', '\x0c'], "")
}
