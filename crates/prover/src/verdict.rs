//! Proof that a citation is a real statement of the project's.

use std::ops::Range;

use reprobot_ecosystems::layout::{is_in_comment, is_prose};
use reprobot_record::claims::{Citation, Judgment, Review, Verdict};
use reprobot_record::paths::relative_path;
use reprobot_sandbox::REPO;
use reprobot_workspace::Checkout;

use crate::edit::bytes;
use crate::ruling::refuse;
use crate::{Proven, Result};

/// Fewer words than this state nothing. A script without spaces is counted by its characters.
const FEWEST_WORDS: usize = 3;
const FEWEST_UNSPACED_CHARACTERS: usize = 8;

/// Keeps the citations that are in the commit's docs or comments. `intended-behavior` needs one.
pub async fn prove(base: &Checkout, claim: &Review) -> Result<Proven<Verdict>> {
    let path_of = |citation: &Citation| relative_path(&citation.path, REPO).unwrap_or_default();
    let files = base.originals(claim.citations.iter().map(path_of).collect::<Vec<_>>()).await?;
    let (mut found, mut faults) = (Vec::new(), Vec::new());
    for citation in &claim.citations {
        let path = path_of(citation);
        let checked = match &files[&path] {
            None => Err("it is not a file of the base commit"),
            file => check(&citation.quote, &path, &String::from_utf8_lossy(bytes(file))),
        };
        match checked {
            Ok(()) => {
                found.push(Citation { path: path.try_into()?, quote: citation.quote.clone() })
            }
            Err(why) => {
                faults.push(format!("{:?} in `{}`: {why}.", &*citation.quote, citation.path))
            }
        }
    }
    if claim.verdict == Judgment::IntendedBehavior && found.is_empty() {
        faults.push("Copy a quote exactly, comment marks and all. If nothing states the intent, the verdict is not intended-behavior.".into());
        return refuse(
            "The verdict intended-behavior has no citation that is in the repository's docs or comments.",
            faults.join("\n"),
        );
    }
    Ok(Proven(Verdict { citations: found, ..claim.clone().into() }))
}

fn check(quote: &str, path: &str, text: &str) -> Result<(), &'static str> {
    let unspaced = quote.chars().filter(|letter| !letter.is_ascii()).count();
    if quote.split_whitespace().count() < FEWEST_WORDS && unspaced < FEWEST_UNSPACED_CHARACTERS {
        return Err("that is too short to state anything");
    }
    let places = places(quote, text);
    match places.iter().any(|place| is_prose(path) || is_in_comment(path, text, place.clone())) {
        true => Ok(()),
        false if places.is_empty() => Err("the file does not contain that"),
        false => Err("that is code or data, not a statement in docs or a comment"),
    }
}

/// Where `text` holds `quote`, however either is wrapped or indented.
fn places(quote: &str, text: &str) -> Vec<Range<usize>> {
    let words: Vec<_> = quote.split_whitespace().map(regex::escape).collect();
    let pattern = regex::Regex::new(&words.join(r"\s+"));
    pattern
        .map_or(Vec::new(), |pattern| pattern.find_iter(text).map(|found| found.range()).collect())
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn a_quote_may_be_rewrapped_but_not_reworded_or_trivial() {
        let is_cited =
            |quote| check(quote, "README.md", "Dates that do not\r\n   exist are skipped.").is_ok();
        assert!(is_cited("do not exist are skipped"));
        assert!(!is_cited("do not exist are ignored") && !is_cited("are skipped"));
    }

    #[test]
    fn in_code_only_a_comment_is_a_statement() {
        let code = "# The end is left out on purpose.\nreturn end - start if end else 0\n";
        assert_eq!(check("is left out on purpose", "spans.py", code), Ok(()));
        assert!(
            check("end - start if end", "spans.py", code).unwrap_err().contains("code or data")
        );
    }
}
