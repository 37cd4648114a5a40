//! Reads what unittest and pytest print.

use indexmap::IndexMap;

use crate::pattern::pattern;
use crate::results::{Listed, Status, Tally, TestId, summed};

/// A test that starts under `-v`, or one that the closing report names as failed.
const MENTION: &str =
    r"^(?:(FAIL|ERROR|UNEXPECTED SUCCESS): )?(\S+) \(([\w.]+)\)(?: \.\.\. |$| [(\[])";
const OUTCOME: &str = r#"(?:^|\.\.\. )(?:skipped ['"].*|expected failure)$|(ok)$"#;

/// The tests of `unittest -v`. What a test prints comes between its name and its outcome.
pub fn unittest(output: &str) -> Listed {
    if !output.contains(" ... ") || !pattern(r"^Ran \d+ tests? in ").is_match(output) {
        return Listed::new();
    }
    let mentions: Vec<_> = pattern(MENTION).captures_iter(output).collect();
    let starts = mentions.iter().skip(1).map(|next| next.get_match().start());
    let mut tests = IndexMap::new();
    for (mention, end) in mentions.iter().zip(starts.chain([output.len()])) {
        let (name, class) = (&mention[2], &mention[3]);
        let id = match class.strip_suffix(&format!(".{name}")).unwrap_or(class) {
            "unittest.loader._FailedTest" => TestId::loading(name),
            class => TestId::new(class, name),
        };
        let outcome =
            pattern(OUTCOME).captures_iter(&output[mention.get_match().start()..end]).last();
        let status = match (mention.get(1), outcome) {
            (Some(_), _) => Status::Failed,
            (None, Some(outcome)) if outcome.get(1).is_none() => Status::Skipped,
            (None, Some(_)) => Status::Passed,
            (None, None) => continue,
        };
        tests.entry(id).and_modify(|known| *known = status.max(*known)).or_insert(status);
    }
    tests.into_iter().collect()
}

pub fn tally(output: &str) -> Option<Tally> {
    summed(
        output,
        &[
            r"^(Ran \d+) tests? in \S+\s+(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?",
            r"^(?:=+ )?(\d+ (?:x?passed|x?failed|skipped|deselected|errors?|warnings?)(?:, \d+ [a-z ]+?)*) in [\d.]+ ?s",
            r"^(?:=+ )?no tests ran in ",
        ],
    )
}

/// A suite is a module, or a class in one.
pub fn target<'a>(suite: &str, path: &'a str) -> Option<&'a str> {
    let module = path.strip_suffix(".py")?.replace('/', ".");
    let is_in = |part: &str| format!("{part}.").starts_with(&format!("{module}."));
    suite.split(" > ").any(is_in).then_some(path)
}
