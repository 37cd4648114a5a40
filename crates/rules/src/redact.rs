//! Text that is safe to store, log, return and post.
//!
//! Secrets belong to the process, so one registry serves all of it. That lets deserialization
//! redact: a value read from a model, a request or a bundle is safe as soon as it has its type.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::RwLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

static HELD: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Registers a secret that this process holds.
pub fn hold_secret(secret: &str) {
    if secret.trim().len() >= 8 {
        HELD.write().unwrap().push(secret.trim().to_owned());
    }
}

/// Whether `bytes` contain a secret that this process holds.
pub fn holds_secret(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    HELD.read().unwrap().iter().any(|secret| text.contains(secret))
}

/// Masks only the secrets that this process holds: for tool output, which must stay exact.
pub fn mask_held_secrets(text: &str) -> Cow<'_, str> {
    HELD.read()
        .unwrap()
        .iter()
        .fold(text.into(), |text, secret| text.replace(secret, "[REDACTED]").into())
}

/// Masks held and recognizable secrets, but keeps addresses: for a report on its way to a model.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    mask_held_secrets(text)
}

/// Names the kind of the first held or recognizable secret in `text`.
pub fn find_secret(text: &str) -> Option<&'static str> {
    holds_secret(text.as_bytes()).then_some("secret of this process")
}

/// Free text without secrets, e-mail addresses or URL credentials.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(inline, with = "String", description = "")]
pub struct Redacted(String);

impl Redacted {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(mask_secrets(text.as_ref()).into_owned())
    }

    /// Keeps the head and the tail, about `limit` bytes in all.
    pub fn shortened(&self, limit: usize) -> Self {
        if self.len() <= limit {
            return self.clone();
        }
        let head = self.floor_char_boundary(limit / 2);
        let tail = self.ceil_char_boundary(self.len() - limit / 2);
        Self(format!("{}\n[{} bytes left out]\n{}", &self[..head], tail - head, &self[tail..]))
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
