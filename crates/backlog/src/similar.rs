//! Finds the reports that read alike, by the cosine of their TF-IDF vectors.
//!
//! Each report is compared through a fixed number of its words, with a fixed number of others for
//! each word. So the work grows in step with the number of reports, even if they are all the same.

use std::collections::{BTreeMap, HashMap};

use reprobot_record::cut::head_and_tail;
use reprobot_record::report::Report;

const BYTES_READ: usize = 8_000;
const TITLE_WEIGHT: f64 = 3.0;
/// Only a report's most telling words are kept.
const WORDS_PER_REPORT: usize = 48;
/// A word leads to the earliest reports that have it, since those are the originals.
const REPORTS_PER_WORD: usize = 64;
const LEAST_LIKENESS: f64 = 0.25;
const MOST_MATCHES: usize = 3;

/// A word's number, and its weight.
type Vector = Vec<(usize, f64)>;

/// For each report, the places of those most like it, the closest first.
pub fn matches<'a>(reports: impl Iterator<Item = &'a Report>) -> Vec<Vec<usize>> {
    let (vectors, words) = vectors(reports);
    let mut postings = vec![Vec::new(); words];
    for (place, vector) in vectors.iter().enumerate() {
        for &(word, weight) in vector {
            if postings[word].len() < REPORTS_PER_WORD {
                postings[word].push((place, weight));
            }
        }
    }
    let closest = |(place, vector): (usize, &Vector)| {
        let mut likeness = HashMap::<usize, f64>::new();
        for &(word, weight) in vector {
            for &(other, its_weight) in &postings[word] {
                *likeness.entry(other).or_default() += weight * its_weight;
            }
        }
        likeness.retain(|other, likeness| *other != place && *likeness >= LEAST_LIKENESS);
        let closest = heaviest(likeness.into_iter().collect(), MOST_MATCHES);
        closest.into_iter().map(|(other, _)| other).collect()
    };
    vectors.iter().enumerate().map(closest).collect()
}

/// The places of all `others`, the one most like `report` first.
pub fn ranked(report: &Report, others: &[Report]) -> Vec<usize> {
    let (mut vectors, _) = vectors(others.iter().chain([report]));
    let own: HashMap<_, _> = vectors.pop().into_iter().flatten().collect();
    let likeness = |vector: &Vector| {
        vector.iter().filter_map(|(word, weight)| Some(weight * own.get(word)?)).sum()
    };
    let ranked = heaviest(vectors.iter().map(likeness).enumerate().collect(), others.len());
    ranked.into_iter().map(|(place, _)| place).collect()
}

/// Each report's vector, of length 1, and how many different words there are.
fn vectors<'a>(reports: impl Iterator<Item = &'a Report>) -> (Vec<Vector>, usize) {
    let mut numbers = HashMap::new();
    let counted = reports.map(|report| {
        let mut counts = BTreeMap::<usize, f64>::new();
        for (text, weight) in [(&report.title, TITLE_WEIGHT), (&report.body, 1.0)] {
            for word in words(&head_and_tail(text, BYTES_READ)) {
                let next = numbers.len();
                *counts.entry(*numbers.entry(word).or_insert(next)).or_default() += weight;
            }
        }
        Vector::from_iter(counts)
    });
    let counted: Vec<_> = counted.collect();

    let mut holders = vec![0.0; numbers.len()];
    counted.iter().flatten().for_each(|&(word, _)| holders[word] += 1.0);
    let total = counted.len() as f64;
    let weigh = |(word, count): (usize, f64)| {
        (word, (1.0 + count.ln()) * (1.0_f64 + total / holders[word]).ln())
    };
    let vectors = counted.into_iter().map(|counts| {
        let kept = heaviest(counts.into_iter().map(weigh).collect(), WORDS_PER_REPORT);
        let length = kept.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
        kept.iter().map(|(word, weight)| (*word, weight / length)).collect()
    });
    (vectors.collect(), numbers.len())
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let telling = words.filter(|word| word.len() > 2 && word.contains(char::is_alphabetic));
    telling.map(str::to_lowercase)
}

/// Ties go to the lower number, so that the result is the same every time.
fn heaviest(mut items: Vec<(usize, f64)>, count: usize) -> Vec<(usize, f64)> {
    items.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    items.truncate(count);
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(title: &str, body: &str) -> Report {
        Report { title: title.into(), body: body.into(), ..Report::default() }
    }

    #[test]
    fn a_shared_subject_matches_and_a_shared_template_does_not() {
        let form = |what: &str| format!("Describe the bug: {what}. Expected behaviour: it works.");
        let mut reports = vec![
            report("Coupon is applied twice", &form("the coupon comes off the total twice")),
            report("Login page is blank", &form("nothing shows in Safari")),
            report("The total has the coupon twice", &form("one coupon, applied twice")),
            report("", ""),
        ];
        reports.extend((0..30).map(|n| report(&format!("a{n}x b{n}x"), &form(&format!("c{n}x")))));
        let found = matches(reports.iter());
        assert_eq!(found[..3], [vec![2], vec![], vec![0]]);
        assert!(found[3..].iter().all(Vec::is_empty));
    }

    #[test]
    fn each_of_many_copies_finds_the_original() {
        let reports = vec![report("Coupon is applied twice", ""); 3 * REPORTS_PER_WORD];
        assert!(matches(reports.iter())[1..].iter().all(|found| found[0] == 0));
    }
}
