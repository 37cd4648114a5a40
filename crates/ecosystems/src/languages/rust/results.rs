//! Reads what `cargo test` prints.

use crate::pattern::pattern;
use crate::results::{Listed, Status, Tally, TestId, summed};

pub fn tests(output: &str) -> Listed {
    let (mut tests, mut suite) = (Listed::new(), String::new());
    for line in output.lines() {
        if let Some(target) = target(line) {
            suite = target;
        } else if let Some((name, status)) = test(line) {
            tests.push((TestId::new(&suite, name), status));
        }
    }
    tests
}

pub fn tally(output: &str) -> Option<Tally> {
    summed(
        output,
        &[
            r"^test result: \w+\. (\d+ passed; \d+ failed; \d+ ignored)",
            r"^ +Summary \[.*\] \S+ tests? run: (.*)",
        ],
    )
}

/// The executable's name and source, without its hash, which changes with the dependencies.
fn target(line: &str) -> Option<String> {
    let line = line.trim_start();
    if line.starts_with("Doc-tests ") {
        return Some(line.into());
    }
    let running = line.strip_prefix("Running ")?;
    let groups =
        pattern(r"^(?:unittests )?(?:(\S+) )?\(?\S*/(\w+)-[0-9a-f]+\)?$").captures(running)?;
    Some(format!("{} {}", &groups[2], groups.get(1).map_or("", |it| it.as_str())).trim_end().into())
}

fn test(line: &str) -> Option<(&str, Status)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let status = match result.split(',').next()? {
        "ok" => Status::Passed,
        "ignored" => Status::Skipped,
        "FAILED" => Status::Failed,
        _ => return None,
    };
    // A doc test is named by its line, which any edit above it moves.
    let name = name.split(" (line ").next()?;
    Some((name.trim_end_matches(" - should panic"), status))
}
