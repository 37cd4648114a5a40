//! A stranger's Markdown as HTML that runs nothing and loads nothing.

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, format_html, parse_document};
use minijinja::Value;

/// The page's own headings take the levels above.
const HIGHEST_HEADING: u8 = 3;

pub fn html(markdown: &str) -> Value {
    let mut options = Options::default();
    // Tags are shown as text. comrak also drops a link's address if it could run a script.
    options.render.escape = true;
    options.render.hardbreaks = true;
    options.extension.autolink = true;
    options.extension.table = true;
    options.extension.strikethrough = true;

    let arena = Arena::new();
    let document = parse_document(&arena, markdown, &options);
    for node in document.descendants() {
        let value = &mut node.data.borrow_mut().value;
        match value {
            NodeValue::Image(link) => *value = NodeValue::Link(link.clone()),
            NodeValue::Heading(heading) => heading.level = heading.level.max(HIGHEST_HEADING),
            // An issue form's advice to the reporter.
            NodeValue::HtmlBlock(block) if is_comment(&block.literal) => block.literal.clear(),
            _ => {}
        }
    }
    let mut html = String::new();
    format_html(document, &options, &mut html).expect("a string takes any write");
    Value::from_safe_string(html)
}

fn is_comment(html: &str) -> bool {
    html.trim()
        .strip_prefix("<!--")
        .is_some_and(|rest| rest.find("-->") == rest.len().checked_sub(3))
}

#[cfg(test)]
mod tests {
    #[test]
    fn code_is_set_as_code_and_nothing_runs_or_loads() {
        let markdown = "<!-- advice -->\n# Bug\n![x](/runs) [y](javascript:go()) <b onclick=go()>\n```py\n1 < 2\n```";
        assert_eq!(
            super::html(markdown).to_string().trim(),
            "<h3>Bug</h3>\n<p><a href=\"/runs\">x</a> <a href=\"\">y</a> &lt;b onclick=go()&gt;</p>\n\
             <pre><code class=\"language-py\">1 &lt; 2\n</code></pre>"
        );
    }
}
