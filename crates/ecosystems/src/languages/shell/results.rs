//! Reads TAP, which the runners of many languages print: tape, AVA, Node's own, Bats and others.

use crate::pattern::pattern;
use crate::results::{Listed, Status, Tally, TestId, summed};

const SIGNATURE: &str = r"^(?:TAP version \d+|1\.\.\d+)$";
const POINT: &str = r"^(not )?ok(?: \d+)?(?: -)?(?: (.*?))??(?: # (.*))?$";

pub fn tap(output: &str) -> Listed {
    if !pattern(SIGNATURE).is_match(output) {
        return Listed::new();
    }
    // Where there are no subtests, a comment names the test that the next assertions are in.
    let heading = if output.contains("# Subtest: ") { "# Subtest: " } else { "# " };
    let point = pattern(POINT);
    let (mut tests, mut open) = (Listed::new(), Vec::<(usize, &str)>::new());
    for line in output.lines() {
        let text = line.trim_start();
        let depth = line.len() - text.len();
        if let Some(title) = text.strip_prefix(heading) {
            open.retain(|(outer, _)| *outer < depth);
            open.push((depth, title));
        } else if let Some(groups) = point.captures(text) {
            let [name, directive] = [2, 3].map(|it| groups.get(it).map_or("", |it| it.as_str()));
            let status = match directive.to_lowercase().get(..4) {
                Some("skip" | "todo") => Status::Skipped,
                _ if groups.get(1).is_some() => Status::Failed,
                _ => Status::Passed,
            };
            let outer = open.iter().filter(|(outer, title)| *outer <= depth && *title != name);
            let suite = outer.map(|(_, title)| *title).collect::<Vec<_>>().join(" > ");
            tests.push((TestId::new(suite, name), status));
        }
    }
    tests
}

pub fn tally(output: &str) -> Option<Tally> {
    summed(output, &[r"^[#ℹ] (tests \d+(?:\n[#ℹ] [a-z]+ +\d+)*)", r"^1\.\.0\b"])
        .or_else(|| Tally::count(tap(output).into_iter().map(|(_, status)| status)))
}
