//! Reads JUnit XML. It has no standard, so each runner nests and names things as it likes.

use indexmap::IndexSet;
use roxmltree::{Document, Node};

use super::{Status, TestId, Tests, distinct};
use crate::layout::has_source_extension;
use crate::pattern::{pattern, plain};

/// What runners write where they have no name for a suite.
const PLACEHOLDERS: [&str; 5] = ["", "pytest", "Mocha Tests", "test", "(empty)"];

const ESCAPED_CONTROL: &str =
    "(?i)&#(?:x0*(?:[0-8bcef]|1[0-9a-f])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));";

pub fn parse_junit(xml: &str) -> Option<Tests> {
    // Some runners copy a message's colours into the XML, which allows no such characters.
    let xml = plain(&pattern(ESCAPED_CONTROL).replace_all(xml, ""));
    let document = Document::parse(xml.trim_start()).ok()?;
    document.descendants().find(|node| node.tag_name().name().starts_with("testsuite"))?;
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    Some(distinct(cases.map(|case| (id(case), status(case))).collect()))
}

fn status(case: Node) -> Status {
    if failure(case).is_some() {
        Status::Failed
    } else if case.children().any(|child| child.has_tag_name("skipped"))
        || matches!(case.attribute("status"), Some("disabled" | "notrun"))
    {
        Status::Skipped
    } else {
        Status::Passed
    }
}

fn failure<'a, 'xml>(case: Node<'a, 'xml>) -> Option<Node<'a, 'xml>> {
    case.children().find(|child| child.has_tag_name("failure") || child.has_tag_name("error"))
}

fn id(case: Node) -> TestId {
    let name = case.attribute("name").unwrap_or_default();
    let is_file = name.contains('/') && !name.contains(' ') && has_source_extension(name);
    if failure(case)
        .is_some_and(|it| is_file || it.attribute("message") == Some("collection failure"))
    {
        return TestId::loading(name);
    }
    let suites = case.ancestors().filter(|node| node.has_tag_name("testsuite"));
    let suites: Vec<_> = suites.filter_map(|suite| suite.attribute("name")).collect();
    let parts = case.attribute("file").into_iter().chain(suites.into_iter().rev());
    let parts = parts.chain(case.attribute("classname").filter(|class| *class != name));
    let parts: IndexSet<_> = parts.filter(|part| !PLACEHOLDERS.contains(part)).collect();
    TestId::new(Vec::from_iter(parts).join(" > "), name)
}
