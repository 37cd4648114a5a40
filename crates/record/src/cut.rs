//! Cuts long text. Mask secrets first, since half of one would not be recognized.

/// Keeps about `limit` bytes, and says how many it left out between them.
pub fn head_and_tail(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}

/// At most the first `limit` bytes, in whole lines if that leaves any.
pub fn head(text: &str, limit: usize) -> &str {
    let kept = &text[..text.floor_char_boundary(limit)];
    kept.rsplit_once('\n').filter(|_| text.len() > limit).map_or(kept, |(lines, _)| lines)
}

/// At most the last `limit` bytes, in whole lines if that leaves any.
pub fn tail(text: &str, limit: usize) -> &str {
    let kept = &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..];
    let lines = kept.split_once('\n').map(|(_, lines)| lines);
    lines.filter(|lines| text.len() > limit && !lines.is_empty()).unwrap_or(kept)
}

/// Drops a compiler's or package manager's warnings, with the code that they quote, and counts the lines.
pub fn without_warnings(text: &str) -> (String, usize) {
    let starts_warning = |line: &str| {
        ["warning: ", "npm warn ", "[WARNING] "].iter().any(|mark| line.starts_with(mark))
            || line.contains(": warning: ")
    };
    let is_quotation = |line: &str| {
        let after_number = line.trim_start_matches(char::is_numeric);
        line.starts_with("   ")
            || line.starts_with("help: ")
            || after_number.trim_start().starts_with(['|', '='])
            || line.trim_start().starts_with("--> ")
    };
    let mut in_warning = false;
    let (dropped, kept): (Vec<_>, Vec<_>) = text.lines().partition(|line| {
        in_warning =
            starts_warning(line) || (in_warning && (is_quotation(line) || line.is_empty()));
        in_warning
    });
    (kept.join("\n"), dropped.len())
}
