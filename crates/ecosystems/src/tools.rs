//! The tools that a project needs, and the versions of them that will do.

mod known;
mod pins;
#[cfg(test)]
mod tests;
mod versions;

use std::collections::BTreeMap;

pub use self::known::Tool;
pub(crate) use self::pins::pin;
pub use self::versions::{Version, Versions};

/// By their names on conda-forge.
pub type Tools = BTreeMap<String, Versions>;

/// A bare name, with no way to say a channel, an address or an option.
pub(crate) fn is_package_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    name.starts_with(is_plain)
        && name.chars().all(|letter| is_plain(letter) || "._-".contains(letter))
}
