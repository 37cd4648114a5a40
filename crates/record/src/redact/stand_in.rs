//! Harmless values with the shape of a secret.
//!
//! A stand-in depends on nothing but the shape. So it cannot be used to test guesses at the secret,
//! every process makes the same one, and it is recognized without a list of those that were made.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::patterns::{self, compile};

const LEAST_FILLER: usize = 12;

/// Escapes, the armour of a key, a label of the encoding, and all of a JWT but its signature.
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"\\[nrt]|%[2-7][0-9A-Fa-f]|-----[A-Z ]+-----|^base64:|^eyJ[\w-]+\.ey[\w-]+\.")
});

/// Keeps the length, the punctuation, a vendor's prefix, and each character's class.
pub(super) fn stand_in(secret: &str) -> String {
    let mut is_public = vec![false; secret.len()];
    let structure = STRUCTURE.find_iter(secret.as_bytes()).map(|found| found.range());
    for part in structure.chain(patterns::fixed_parts(secret)) {
        is_public[part].fill(true);
    }
    let is_hidden = |at: usize, c: char| !is_public[at] && (c.is_alphanumeric() || !c.is_ascii());
    let is_hex = secret.char_indices().all(|(at, c)| !is_hidden(at, c) || c.is_ascii_hexdigit());
    let letter = if is_hex { 'f' } else { 'x' };
    let unpadded = secret.trim_end_matches('=').len();
    let replace = |(at, c): (usize, char)| match c {
        _ if !is_hidden(at, c) => c,
        // Strict base64 decoders want the spare bits before the padding to be zero.
        _ if at + 1 == unpadded && unpadded < secret.len() => 'A',
        // A digit of base32 too, and one that may begin a number.
        '0'..='9' => '7',
        'a'..='z' => letter,
        'A'..='Z' => letter.to_ascii_uppercase(),
        _ => 'é',
    };
    secret.char_indices().map(replace).collect()
}

/// A long one is known by its filler, since it may no longer match the rule that kept its prefix.
pub(super) fn is_stand_in(value: &str) -> bool {
    let filler = value.matches(['x', 'X', 'f', 'F', '7']).count();
    let all = value.matches(char::is_alphanumeric).count();
    (filler >= LEAST_FILLER && filler * 3 >= all * 2) || stand_in(value) == value
}
