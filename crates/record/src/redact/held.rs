//! The secrets that this process holds, in the forms in which they tend to leak.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::RwLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::MASK;
use super::values::is_ordinary;

const SHORTEST_SECRET: usize = 8;
/// Local servers take stand-ins such as `postgres`, which ordinary text holds too.
const SHORTEST_SECRET_WORD: usize = 12;
/// The lines of a key file. Its header and footer are shorter, or hold a space.
const SHORTEST_KEY_LINE: usize = 32;

static HELD: RwLock<Held> = RwLock::new(Held { forms: BTreeSet::new(), searcher: None });

struct Held {
    forms: BTreeSet<String>,
    searcher: Option<AhoCorasick>,
}

/// Registers a secret that this process holds. A value too plain to be a secret is ignored.
pub fn hold_secret(secret: &str) {
    let secret = secret.trim();
    if !is_distinctive(secret) || MASK.contains(secret) {
        return;
    }
    let mut held = HELD.write().unwrap();
    if !held.forms.contains(secret) {
        held.forms.extend(forms(secret));
        // The default searcher is the fastest, but takes long to build for an App's private key.
        let has_key = held.forms.iter().any(|form| form.len() > 1_000);
        let searcher = AhoCorasick::builder()
            .kind(has_key.then_some(AhoCorasickKind::ContiguousNFA))
            .build(&held.forms);
        held.searcher = Some(searcher.expect("far from the size limit"));
    }
}

/// Whether `secret` is unlikely to stand in a text for any other reason.
pub(super) fn is_distinctive(secret: &str) -> bool {
    let is_word = secret.bytes().all(|byte| byte.is_ascii_lowercase());
    let shortest = if is_word { SHORTEST_SECRET_WORD } else { SHORTEST_SECRET };
    secret.len() >= shortest && !is_ordinary(secret)
}

/// Whether `bytes` contain a secret that this process holds.
pub fn holds_secret(bytes: &[u8]) -> bool {
    HELD.read().unwrap().searcher.as_ref().is_some_and(|searcher| searcher.is_match(bytes))
}

pub(super) fn find(text: &str, places: &mut Vec<Range<usize>>) {
    if let Some(searcher) = &HELD.read().unwrap().searcher {
        places.extend(searcher.find_overlapping_iter(text).map(|found| found.range()));
    }
}

fn forms(secret: &str) -> Vec<String> {
    let mut forms =
        vec![secret.to_owned(), url::form_urlencoded::byte_serialize(secret.as_bytes()).collect()];
    // As it stands in JSON, and in a message that quotes it.
    forms.push(secret.replace('\\', r"\\").replace('"', "\\\""));
    forms.extend((0..3).map(|offset| base64_core(secret, offset)));
    let lines = secret.lines().flat_map(|line| line.split("\\n"));
    forms.extend(
        lines
            .filter(|line| line.len() >= SHORTEST_KEY_LINE && !line.contains(' '))
            .map(String::from),
    );
    forms
}

/// The base64 characters that depend on `secret` alone, when `offset` other bytes precede it.
fn base64_core(secret: &str, offset: usize) -> String {
    let encoded = BASE64_STANDARD_NO_PAD.encode(" ".repeat(offset) + secret);
    encoded[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6].to_owned()
}
