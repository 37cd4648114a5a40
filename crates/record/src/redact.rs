//! Text that is safe to store, log, return and post.
//!
//! Secrets belong to the process, so one registry serves all of it. That lets deserialization
//! redact: a value read from a model, a request or a bundle is safe as soon as it has its type.

mod addresses;
mod held;
mod patterns;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::held::{hold_secret, holds_secret};

const MASK: &str = "[REDACTED]";
/// A mask can uncover a secret that was glued to the one it hides, so text is searched again.
const MOST_PASSES: usize = 4;

/// Adds the places of what it finds in a text.
type Finder = fn(&str, &mut Vec<Range<usize>>);

/// Masks only the secrets that this process holds: for tool output, which must stay exact.
pub fn mask_held_secrets(text: &str) -> Cow<'_, str> {
    mask(text, &[held::find])
}

/// Masks held and recognizable secrets, but keeps addresses: for a report on its way to a model.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    mask(text, &[held::find, patterns::find])
}

/// Names the kind of the first held or unmistakable secret in `text`. Unlike masking, it makes
/// no guesses, because a false alarm blocks a fix.
pub fn find_secret(text: &str) -> Option<&'static str> {
    holds_secret(text.as_bytes())
        .then_some("secret of this process")
        .or_else(|| patterns::name_token(text))
}

fn mask<'a>(text: &'a str, finders: &[Finder]) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MOST_PASSES {
        let mut places = Vec::new();
        finders.iter().for_each(|find| find(&text, &mut places));
        places.retain(|place| text.get(place.clone()) != Some(MASK));
        if places.is_empty() {
            break;
        }
        text = cover(&text, places).into();
    }
    text
}

/// Puts one mask over each run of overlapping places.
fn cover(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_unstable_by_key(|place| place.start);
    let mut covered = String::with_capacity(text.len());
    let mut done = 0;
    for place in places {
        let start = text.floor_char_boundary(place.start);
        if start >= done {
            covered.extend([&text[done..start], MASK]);
        }
        done = done.max(text.ceil_char_boundary(place.end));
    }
    covered + &text[done..]
}

/// Free text without secrets, e-mail addresses or URL credentials.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(inline, with = "String", description = "")]
pub struct Redacted(String);

impl Redacted {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(mask(text.as_ref(), &[held::find, patterns::find, addresses::find]).into_owned())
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
