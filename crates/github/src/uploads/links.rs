//! The links in a report.

use std::collections::HashSet;
use std::sync::LazyLock;

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, parse_document};
use regex::Regex;
use reprobot_record::report::Report;

/// GitHub writes a pasted image as an `img` tag.
static SOURCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)\s(?:src|href)\s*=\s*["']([^"']+)"#).unwrap());

/// Each link once. The reporter's come first, so that no one else's can crowd them out.
pub fn in_report(report: &Report) -> Vec<String> {
    let comments = report.comments.iter().filter(|comment| !comment.is_bot);
    let (own, others): (Vec<_>, Vec<_>) =
        comments.partition(|comment| Some(&comment.author) == report.author.as_ref());
    let texts = own.into_iter().chain(others).map(|comment| &comment.body);
    let mut seen = HashSet::new();
    let links = [&report.body].into_iter().chain(texts).flat_map(|text| in_markdown(text));
    links.filter(|link| seen.insert(link.clone())).collect()
}

fn in_markdown(text: &str) -> Vec<String> {
    let (arena, mut options) = (Arena::new(), Options::default());
    options.extension.autolink = true;
    let in_html =
        |html: &str| SOURCE.captures_iter(html).map(|found| found[1].to_owned()).collect();
    let nodes = parse_document(&arena, text, &options).descendants();
    let links = nodes.flat_map(|node| match &node.data().value {
        NodeValue::Link(link) | NodeValue::Image(link) => vec![link.url.clone()],
        NodeValue::HtmlInline(html) => in_html(html),
        NodeValue::HtmlBlock(block) => in_html(&block.literal),
        _ => Vec::new(),
    });
    links.collect()
}
