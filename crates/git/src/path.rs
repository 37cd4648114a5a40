//! Paths as text. Git and Linux allow any bytes in a name, so each byte that is not UTF-8 is held
//! as a character of Unicode's last private-use block, and turned back on its way out.

const ESCAPES: u32 = 0x10_FF00;

pub fn to_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(
            chunk.invalid().iter().filter_map(|byte| char::from_u32(ESCAPES + u32::from(*byte))),
        );
    }
    text
}

pub fn to_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character).checked_sub(ESCAPES) {
            Some(byte @ 0x80..) => bytes.push(byte as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// `text` in git's C-style quotes.
pub(crate) fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", to_bytes(text).into_iter().map(escape).collect::<String>())
}
