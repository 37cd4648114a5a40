//! Secrets that can be known by their shape.
//!
//! One pass finds the rules' keywords, and only a rule whose keyword is present is ever compiled.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

const SOURCES: [&str; 2] =
    [include_str!("../../data/gitleaks-secrets.txt"), include_str!("../../data/own-secrets.txt")];
/// Where a token can start: also after an escape, as in JSON, a URL or coloured output.
const START: &str = r"(?:\b|_|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]{0,12}m)(";

static RULES: LazyLock<RuleSet> = LazyLock::new(RuleSet::load);

struct RuleSet {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    rule_of_keyword: Vec<usize>,
}

struct Rule {
    name: &'static str,
    kind: Kind,
    least_entropy: f64,
    pattern: &'static str,
    regex: OnceLock<Regex>,
}

/// The kinds are described in `own-secrets.txt`.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Token,
    Shape,
    Guess,
}

pub(super) fn find(text: &str, places: &mut Vec<Range<usize>>) {
    let text = text.as_bytes();
    for rule in RULES.mentioned_in(text) {
        let is_secret = |place: &Range<usize>| {
            let value = &text[place.clone()];
            rule.kind != Kind::Guess
                || (value.iter().any(u8::is_ascii_digit) && rule.is_random(value))
        };
        places.extend(rule.matches(text).filter(is_secret));
    }
}

pub(super) fn name_token(text: &str) -> Option<&'static str> {
    let text = text.as_bytes();
    let mut tokens = RULES.mentioned_in(text).filter(|rule| rule.kind == Kind::Token);
    tokens
        .find(|rule| rule.matches(text).any(|place| rule.is_random(&text[place])))
        .map(|rule| rule.name)
}

/// Patterns are ASCII, which keeps them small and quick to compile.
pub(super) fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the tests compile every pattern")
}

impl RuleSet {
    fn load() -> Self {
        let (mut rules, mut keywords, mut rule_of_keyword) = (Vec::new(), Vec::new(), Vec::new());
        for line in
            SOURCES.iter().flat_map(|source| source.lines()).filter(|line| !line.starts_with('#'))
        {
            let (rule, words) = Rule::parse(line).expect("the tests read every rule");
            keywords.extend(words.split(','));
            rule_of_keyword.resize(keywords.len(), rules.len());
            rules.push(rule);
        }
        let mut builder = AhoCorasick::builder();
        let keywords =
            builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(keywords);
        Self { rules, keywords: keywords.expect("far from the size limit"), rule_of_keyword }
    }

    fn mentioned_in(&self, text: &[u8]) -> impl Iterator<Item = &Rule> {
        let mut mentioned = vec![false; self.rules.len()];
        for keyword in self.keywords.find_overlapping_iter(text) {
            mentioned[self.rule_of_keyword[keyword.pattern()]] = true;
        }
        self.rules.iter().zip(mentioned).filter_map(|(rule, mentioned)| mentioned.then_some(rule))
    }
}

impl Rule {
    /// The rule, and its keywords.
    fn parse(line: &'static str) -> Option<(Self, &'static str)> {
        let [name, kind, entropy, keywords, pattern] =
            line.splitn(5, ' ').collect::<Vec<_>>().try_into().ok()?;
        let (kind, least_entropy) = (kind.parse().ok()?, entropy.parse().ok()?);
        Some((Self { name, kind, least_entropy, pattern, regex: OnceLock::new() }, keywords))
    }

    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| compile(&self.pattern.replace(r"\b(", START)))
    }

    /// Each match runs on to the end of its word: a token may be longer than its rule knows.
    fn matches<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut word_end = 0;
        self.regex().captures_iter(text).filter_map(move |groups| {
            let secret = groups.iter().skip(1).flatten().next()?;
            word_end = word_end.max(secret.end());
            word_end +=
                text[word_end..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            Some(secret.start()..word_end)
        })
    }

    /// By Shannon entropy, in bits a byte, which a word or a placeholder lacks.
    fn is_random(&self, value: &[u8]) -> bool {
        let value = &value[..value.len().min(1_024)];
        let mut counts = [0u32; 256];
        value.iter().for_each(|byte| counts[usize::from(*byte)] += 1);
        let shares = counts
            .iter()
            .filter(|count| **count > 0)
            .map(|count| f64::from(*count) / value.len() as f64);
        shares.map(|share| -share * share.log2()).sum::<f64>() >= self.least_entropy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_compiles_and_marks_its_secret() {
        assert!(RULES.rules.len() > 200);
        for rule in &RULES.rules {
            assert!(rule.regex().captures_len() > 1, "{}", rule.name);
        }
    }
}
