//! Tells the comments of a source file from its code.

use std::ops::Range;

use super::COMMON;
use crate::languages::ALL;
use crate::pattern::pattern;

/// C's comments and literals, which many languages share.
pub(crate) const LIKE_C: &str = r#"(//.*|/\*(?s:.*?)\*/)|"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"#;

/// Whether most of these bytes of `text`, white space aside, are in a comment or a docstring.
pub fn is_in_comment(path: &str, text: &str, range: Range<usize>) -> bool {
    let mut languages = ALL.iter().map(|ecosystem| &ecosystem.files);
    let own = languages.find(|files| files.is_source(path));
    let weight = |part: Range<usize>| {
        let bytes = text.as_bytes().get(part.start.max(range.start)..part.end.min(range.end));
        bytes.unwrap_or_default().iter().filter(|byte| !byte.is_ascii_whitespace()).count()
    };
    let syntax = pattern(own.unwrap_or(&COMMON).comments);
    let comments = syntax.captures_iter(text).filter_map(|groups| groups.get(1));
    2 * comments.map(|comment| weight(comment.range())).sum::<usize>() > weight(0..text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cites(path: &str, text: &str) -> bool {
        let start = text.find("on purpose").unwrap();
        is_in_comment(path, text, start..start + "on purpose".len())
    }

    #[test]
    fn comments_and_docstrings_are_statements() {
        for (path, text) in [
            ("a.py", "def f():\n    r\"\"\"Rounds.\n\n    It is on purpose.\"\"\""),
            ("a.py", "x = '\"' # on purpose"),
            ("a.rs", "fn f<'a>(x: &'a u8, y: char = '\"') {} // it's on purpose"),
            ("a.ts", "/**\n * on purpose\n */"),
            ("Makefile", "all: # on purpose"),
        ] {
            assert!(cites(path, text), "{text}");
        }
    }

    #[test]
    fn code_and_strings_are_not() {
        for (path, text) in [
            ("a.py", "x = \"\"\"\n# on purpose\"\"\""),
            ("a.py", "x = a // on purpose"),
            ("a.go", "x := `\n// on purpose`"),
            ("a.rs", "let x = r#\"a\" // on purpose\"#;"),
            ("a.js", "/* a */ f('// on purpose')"),
        ] {
            assert!(!cites(path, text), "{text}");
        }
    }
}
