//! Which reports are shown to be one bug: they crash alike, or one's fix mends the other.

use std::collections::HashMap;

use reprobot_ecosystems::snippet;
use reprobot_record::claims::Location;
use reprobot_record::commit::Commit;
use reprobot_record::findings::Findings;

use crate::issue::Issue;

/// The words with which code fails on purpose.
const RAISING: [&str; 5] = ["raise", "throw", "panic", "assert", "unreachable"];

/// What makes two failures the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Crash {
    /// Line numbers mean nothing across commits.
    commit: Commit,
    error: String,
    /// As `path:line`, innermost first.
    pub frames: Vec<String>,
}

impl Crash {
    /// `source` is the line of code at the innermost frame.
    pub fn of(findings: &Findings, source: &str) -> Option<Self> {
        let proof = findings.proof.as_ref()?;
        let symptom = || findings.reproduction.as_ref()?.symptom.as_ref().map(|it| it.to_string());
        let error = snippet::error_in(&proof.before.output).or_else(symptom)?;
        let frames = telling_frames(&findings.frames, source);
        (!frames.is_empty()).then(|| Self { commit: proof.commit.clone(), error, frames })
    }
}

/// Many bugs can end in one shared line, so its callers count too: the nearest in another file, and
/// the very next one if the line raises on purpose.
fn telling_frames(frames: &[Location], source: &str) -> Vec<String> {
    let mut words = source.split(|c: char| !c.is_alphanumeric());
    let depth = if words.any(|word| RAISING.contains(&word)) { 2 } else { 1 };
    let client = frames.iter().find(|frame| frame.path != frames[0].path);
    let telling = frames.iter().take(depth).chain(client);
    telling.map(|Location { path, line }| format!("{path}:{line}")).collect()
}

/// For each issue, the place of the first of those that are one bug with it.
pub fn firsts(issues: &[Issue]) -> Vec<usize> {
    let mut links = vec![Vec::new(); issues.len()];
    let mut first_to_crash = HashMap::new();
    for (place, issue) in issues.iter().enumerate() {
        let alike = issue.crash().map(|crash| *first_to_crash.entry(crash).or_insert(place));
        for &other in alike.iter().chain(&issue.mended_by) {
            links[place].push(other);
            links[other].push(place);
        }
    }
    let mut firsts = vec![None; issues.len()];
    for first in 0..issues.len() {
        let mut reached = vec![first];
        while let Some(place) = reached.pop() {
            if firsts[place].is_none() {
                firsts[place] = Some(first);
                reached.append(&mut links[place]);
            }
        }
    }
    firsts.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_modules_that_misuse_one_helper_have_two_bugs() {
        let via = |client: &str| {
            let at = |path: &str| Location { path: path.to_owned().try_into().unwrap(), line: 1 };
            telling_frames(&[at("list.py"), at("list.py"), at(client)], "items.index(item)")
        };
        assert_ne!(via("indent.py"), via("align.py"));
    }

    #[test]
    fn a_chain_of_evidence_leads_to_the_lowest_number() {
        let mended_by = [vec![], vec![3], vec![3, 4], vec![], vec![], vec![]];
        let issues = mended_by.map(|mended_by| Issue { mended_by, ..Issue::default() });
        assert_eq!(firsts(&issues), [0, 1, 1, 1, 1, 5]);
    }
}
