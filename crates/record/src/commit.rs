//! The id of a commit.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Only hexadecimal digits, so one from a bundle cannot pose as an option of git's.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String", description = "")]
pub struct Commit(String);

#[derive(Debug, thiserror::Error)]
#[error("it is not a commit id")]
pub struct NotACommit;

impl Commit {
    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

impl TryFrom<String> for Commit {
    type Error = NotACommit;

    fn try_from(id: String) -> Result<Self, NotACommit> {
        if id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            Ok(Self(id))
        } else {
            Err(NotACommit)
        }
    }
}

impl Deref for Commit {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
