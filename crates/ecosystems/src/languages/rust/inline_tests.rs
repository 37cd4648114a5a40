//! Rust keeps tests in its source files. This tells the `#[cfg(test)]` modules from the rest.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

#[derive(Debug, Default)]
pub struct Parts {
    pub product: String,
    pub tests: String,
}

/// Splits a Rust file, or gives `None` for any other file.
pub fn split(path: &str, content: &[u8]) -> Option<Parts> {
    let text = str::from_utf8(content).ok().filter(|_| path.ends_with(".rs"))?;
    let tokens = text.parse::<TokenStream>().ok().map(Vec::from_iter);
    let parts = tokens.map(|tokens| {
        let (mut parts, mut taken) = (Parts::default(), 0);
        for module in (0..tokens.len()).filter_map(|start| test_module(&tokens[start..])) {
            if module.start >= taken {
                parts.product += &text[taken..module.start];
                parts.tests += &format!("{}\n", &text[module.clone()]);
                taken = module.end;
            }
        }
        parts.product += &text[taken..];
        parts
    });
    // The lexer keeps every text that it has read, for the life of the thread.
    proc_macro2::extra::invalidate_current_thread_spans();
    parts
}

/// The bytes of the test module that `tokens` start with, its attributes included.
fn test_module(tokens: &[TokenTree]) -> Option<std::ops::Range<usize>> {
    let (mut rest, mut is_test) = (tokens, false);
    while let [TokenTree::Punct(hash), TokenTree::Group(attribute), after @ ..] = rest
        && hash.as_char() == '#'
    {
        is_test |= attribute.stream().to_string().replace(' ', "") == "cfg(test)";
        rest = after;
    }
    let [TokenTree::Ident(keyword), TokenTree::Ident(_), TokenTree::Group(body), ..] = rest else {
        return None;
    };
    (is_test && keyword == "mod" && body.delimiter() == Delimiter::Brace)
        .then(|| tokens[0].span().byte_range().start..body.span().byte_range().end)
}

impl Parts {
    /// Whether the two have the same product code, blank lines aside.
    pub fn has_product_of(&self, other: &Self) -> bool {
        let is_code = |line: &&str| !line.trim().is_empty();
        self.product.lines().filter(is_code).eq(other.product.lines().filter(is_code))
    }

    pub fn with_tests_of(&self, other: &Self) -> Vec<u8> {
        format!("{}\n{}", self.product, other.tests).into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRODUCT: &str = "pub fn één() -> u8 { 2 }\n";

    fn changes_only_tests(addition: &str) -> bool {
        let parts = |text: &str| split("lib.rs", text.as_bytes());
        parts(&format!("{PRODUCT}{addition}"))
            .is_some_and(|new| new.has_product_of(&parts(PRODUCT).unwrap()))
    }

    #[test]
    fn a_test_module_is_no_product_code() {
        assert!(changes_only_tests(
            "\n/// Doc.\n#[cfg(test)]\nmod repro { #[test] fn t() { assert_eq!(\"}\", \"{\"); } }\n"
        ));
    }

    #[test]
    fn nothing_hides_beside_a_test_module() {
        assert!(!changes_only_tests("#[cfg(test)] mod a {} pub fn planted() {}"));
        assert!(!changes_only_tests("#[cfg(not(test))] mod a {}"));
        assert!(!changes_only_tests("// #[cfg(test)]\nmod a {}"));
        assert!(!changes_only_tests("#[cfg(test)] impl A {}"));
    }

    #[test]
    fn tests_move_between_versions_of_a_file() {
        let fixed = split("a.rs", b"fn fixed() {}\n#[cfg(test)] mod weak {}").unwrap();
        let proven = split("a.rs", b"fn buggy() {}\n#[cfg(test)] mod strict {}").unwrap();
        assert_eq!(fixed.with_tests_of(&proven), b"fn fixed() {}\n\n#[cfg(test)] mod strict {}\n");
    }
}
