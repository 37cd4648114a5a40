//! Text that is safe to store, log, return and post.
//!
//! Secrets belong to the process, so one registry serves all of it. That lets deserialization
//! redact: a value read from a model, a request or a bundle is safe as soon as it has its type.

mod addresses;
mod held;
mod named;
mod names;
mod patterns;
mod stand_in;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Deref, Range};

use aho_corasick::{AhoCorasick, MatchKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::held::{hold_secret, holds_secret};
use self::stand_in::{is_stand_in, stand_in};

const MASK: &str = "[REDACTED]";
/// A mask can uncover a secret that was glued to the one it hides, so text is searched again.
const MOST_PASSES: usize = 4;

/// Adds the places of what it finds in a text.
type Finder = fn(&str, &mut Vec<Range<usize>>);

const SECRETS: &[Finder] = &[held::find, patterns::find, named::find];

/// Masks only the secrets that this process holds: for tool output, which must stay exact.
pub fn mask_held_secrets(text: &str) -> Cow<'_, str> {
    mask(text, &[held::find])
}

/// Masks held and recognizable secrets, but keeps addresses: for evidence that is being shown.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    mask(text, SECRETS)
}

/// Puts a harmless value of the same shape in the place of each secret, so that code which held
/// one still runs. For a stranger's text, as it comes in. Doing it again changes nothing.
pub fn replace_secrets(text: &str) -> String {
    let mut text = text.to_owned();
    replace_secrets_in_all(&mut [&mut text]);
    text
}

/// A secret that one of `texts` gives away by its name is replaced wherever else it stands too.
pub(crate) fn replace_secrets_in_all(texts: &mut [&mut String]) {
    let found: Vec<_> = texts.iter().map(|text| find(text, SECRETS)).collect();
    let secrets: BTreeSet<&str> = std::iter::zip(&*texts, &found)
        .flat_map(|(text, places)| places.iter().map(|place| &text[place.clone()]))
        .filter(|secret| held::is_distinctive(secret))
        .collect();
    let repeats = (!secrets.is_empty()).then(|| {
        let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(secrets);
        searcher.expect("far from the size limit")
    });
    for (text, mut places) in texts.iter_mut().zip(found) {
        let repeats = repeats.iter().flat_map(|searcher| searcher.find_iter(text.as_str()));
        places.extend(repeats.map(|repeat| repeat.range()));
        **text = rewrite(text, &merged(text, places), stand_in);
    }
}

/// Names the kind of a held or unmistakable secret that is in `new` but not in `old`. Unlike
/// masking, it makes no guesses, because a false alarm blocks a fix.
pub fn find_new_secret(old: &str, new: &str) -> Option<&'static str> {
    let known: BTreeSet<_> = certain_secrets(old).map(|(_, secret)| secret).collect();
    certain_secrets(new).find(|(_, secret)| !known.contains(secret)).map(|(kind, _)| kind)
}

/// Each with its kind, and without the spaces and quotes that change when a key is moved.
fn certain_secrets(text: &str) -> impl Iterator<Item = (&'static str, String)> {
    let held = find(text, &[held::find]).into_iter().map(|place| ("secret of this process", place));
    let tokens = patterns::tokens(text).filter(|(_, place)| !is_stand_in(&text[place.clone()]));
    held.chain(tokens)
        .map(|(kind, place)| (kind, text[place].replace(|c: char| !c.is_alphanumeric(), "")))
}

fn mask<'a>(text: &'a str, finders: &[Finder]) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MOST_PASSES {
        let places = find(&text, finders);
        if places.is_empty() {
            break;
        }
        text = rewrite(&text, &places, |_| MASK.into()).into();
    }
    text
}

/// The places that still need hiding, in order and apart.
fn find(text: &str, finders: &[Finder]) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    finders.iter().for_each(|find| find(text, &mut places));
    let is_hidden = |value: &str| value == MASK || is_stand_in(value);
    places.retain(|place| !text.get(place.clone()).is_some_and(is_hidden));
    merged(text, places)
}

/// Makes one place, of whole characters, of each run of places that overlap.
fn merged(text: &str, mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    places.sort_unstable_by_key(|place| place.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for place in places {
        let place = text.floor_char_boundary(place.start)..text.ceil_char_boundary(place.end);
        match merged.last_mut() {
            Some(last) if place.start < last.end => last.end = last.end.max(place.end),
            _ => merged.push(place),
        }
    }
    merged
}

fn rewrite(text: &str, places: &[Range<usize>], hide: impl Fn(&str) -> String) -> String {
    let mut rewritten = String::with_capacity(text.len());
    let mut done = 0;
    for place in places {
        rewritten.extend([&text[done..place.start], &hide(&text[place.clone()])]);
        done = place.end;
    }
    rewritten + &text[done..]
}

/// Free text without secrets, e-mail addresses or URL credentials.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(inline, with = "String", description = "")]
pub struct Redacted(String);

impl Redacted {
    pub fn new(text: impl AsRef<str>) -> Self {
        let finders = [held::find, patterns::find, named::find, addresses::find];
        Self(mask(text.as_ref(), &finders).into_owned())
    }

    /// Keeps the head and the tail, about `limit` bytes in all.
    pub fn shortened(&self, limit: usize) -> Self {
        Self(crate::cut::head_and_tail(self, limit))
    }
}

impl From<String> for Redacted {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

/// Text that must stay byte-exact to replay. It cannot be masked, so it is refused instead.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String", description = "")]
pub struct Evidence(String);

#[derive(Debug, thiserror::Error)]
#[error("it contains one of reprobot's own secrets")]
pub struct HoldsSecret;

impl TryFrom<String> for Evidence {
    type Error = HoldsSecret;

    fn try_from(text: String) -> Result<Self, HoldsSecret> {
        if holds_secret(text.as_bytes()) { Err(HoldsSecret) } else { Ok(Self(text)) }
    }
}

macro_rules! reads_as_str {
    ($($name:ty),*) => {$(
        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

reads_as_str!(Redacted, Evidence);
