//! Whatever a model or a reporter writes, a Markdown parser finds only text in it.

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, parse_document};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const REPOSITORY: &str = "https://github.com/acme/cart";
const PIECES: &[&str] = &[
    "@evil",
    "&#64;evil",
    "#666",
    "GH-666",
    "a/b#666",
    "![x](//evil.test/x.png)",
    "[x]: //evil.test",
    "[x]",
    "https://evil.test/a/b/issues/666",
    "www.evil.test",
    "<img src=//evil.test>",
    "</details>",
    "<!--",
    "# evil",
    "`",
    "``",
    "```",
    "~~~",
    "\\",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "\t",
    "- ",
    "1. ",
    "> ",
    "|",
    ":-",
    "===",
    "*",
    "_",
    "$",
    "(",
    ")",
    "x",
    "\u{1b}[31m",
    "\u{202e}",
];

fn comment(words: &str) -> String {
    let mut findings = fixed(Some(words));
    findings["directive"] = json!(words);
    let links = Links { repository: Some(REPOSITORY.into()), artifacts: Some(BASE.into()) };
    linked(&record(findings), &attachments(words), &links)
}

/// Everything in `markdown` that GitHub would act on, or that gives a page its structure.
fn live_parts(markdown: &str) -> Vec<String> {
    let mut options = Options::default();
    let extension = &mut options.extension;
    (extension.autolink, extension.table, extension.footnotes, extension.math_dollars) =
        (true, true, true, true);
    let arena = Arena::new();
    let nodes = parse_document(&arena, markdown, &options).descendants();
    let live = nodes.filter_map(|node| match &node.data().value {
        NodeValue::Text(text) => ["@evil", "#666", "GH-666", "\u{1b}", "\u{202e}"]
            .into_iter()
            .find(|it| text.contains(it))
            .map(String::from),
        NodeValue::Link(link) | NodeValue::Image(link) => Some(link.url.clone()),
        NodeValue::HtmlBlock(html) => Some(html.literal.clone()),
        NodeValue::HtmlInline(html) => Some(html.clone()),
        NodeValue::Heading(_) | NodeValue::Table(_) | NodeValue::Math(_) => {
            Some("structure".into())
        }
        _ => None,
    });
    let own_files = format!("{REPOSITORY}/blob/{BASE}/");
    let live = live.map(|part| if part.starts_with(&own_files) { own_files.clone() } else { part });
    // Long output is folded.
    live.filter(|part| !part.contains("More of the output") && part.trim() != "</details>")
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn untrusted_text_adds_nothing_live(pieces in prop::collection::vec(prop::sample::select(PIECES), 1..14)) {
        let words = format!("{} x", pieces.concat());
        prop_assert_eq!(live_parts(&comment(&words)), live_parts(&comment("x")), "{}", comment(&words));
    }
}

#[test]
fn a_secret_with_a_colour_code_in_it_is_not_joined_up() {
    crate::redact::hold_secret("Zq81-kept-by-the-render-test");
    assert!(!comment("Zq81-kept-by\u{1b}[0m-the-render-test").contains("Zq81-kept-by-the"));
}

#[test]
fn ordinary_prose_stays_readable() {
    let prose = "In `a<b>()`, **two** things:\n- max_len is 0\n\n```\nx[0] = `y`\n```";
    assert_eq!(text::prose(prose), prose);
}
