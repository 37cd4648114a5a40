//! Secrets that can be known by their shape.
//!
//! One pass finds the rules' keywords, and only a rule whose keyword is present is ever compiled.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use super::values::{is_example, is_noise, is_placeholder};

const SOURCES: [&str; 2] =
    [include_str!("../../data/gitleaks-secrets.txt"), include_str!("../../data/own-secrets.txt")];
/// Where a token can start: also after an escape, as in JSON, a URL or coloured output.
const START: &str = r"(?:\b|_|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]{0,12}m)(";

static RULES: LazyLock<RuleSet> = LazyLock::new(RuleSet::load);
static WORD: LazyLock<Regex> = LazyLock::new(|| compile("[A-Za-z0-9]{2,}"));

struct RuleSet {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    rule_of_keyword: Vec<usize>,
}

struct Rule {
    name: &'static str,
    kind: Kind,
    least_entropy: f64,
    keywords: &'static str,
    pattern: &'static str,
    regex: OnceLock<Regex>,
}

/// The kinds are described in `own-secrets.txt`.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Token,
    Shape,
    Password,
    Guess,
}

pub(super) fn find(text: &str, places: &mut Vec<Range<usize>>) {
    for rule in RULES.mentioned_in(text) {
        places.extend(rule.matches(text).filter(|place| rule.accepts(&text[place.clone()])));
    }
}

/// The tokens that can be nothing but secrets, each with the name of its rule.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    RULES.mentioned_in(text).filter(|rule| rule.kind == Kind::Token).flat_map(move |rule| {
        let is_real = move |token: &str| rule.is_random(token) && !is_example(token);
        let real = rule.matches(text).filter(move |place| is_real(&text[place.clone()]));
        real.map(|place| (rule.name, place))
    })
}

/// The parts of `secret` that its rules spell out, and so are the same in every secret of its kind.
pub(super) fn fixed_parts(secret: &str) -> Vec<Range<usize>> {
    let has_shape = |rule: &&Rule| {
        matches!(rule.kind, Kind::Token | Kind::Shape) && rule.matches(secret).next().is_some()
    };
    let lowercase = secret.to_ascii_lowercase();
    let mut parts = Vec::new();
    for rule in RULES.mentioned_in(secret).filter(has_shape) {
        let keywords = rule
            .keywords
            .split(',')
            .filter_map(|keyword| lowercase.find(keyword).map(|at| at..at + keyword.len()));
        let words = WORD.find_iter(secret.as_bytes()).map(|word| word.range());
        parts.extend(
            keywords.chain(words.filter(|word| rule.pattern.contains(&secret[word.clone()]))),
        );
    }
    parts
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
            let rule = Rule::parse(line).expect("the tests read every rule");
            keywords.extend(rule.keywords.split(','));
            rule_of_keyword.resize(keywords.len(), rules.len());
            rules.push(rule);
        }
        let mut builder = AhoCorasick::builder();
        let keywords =
            builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(keywords);
        Self { rules, keywords: keywords.expect("far from the size limit"), rule_of_keyword }
    }

    fn mentioned_in(&self, text: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        let mut mentioned = vec![false; self.rules.len()];
        for keyword in self.keywords.find_overlapping_iter(text) {
            mentioned[self.rule_of_keyword[keyword.pattern()]] = true;
        }
        self.rules.iter().zip(mentioned).filter_map(|(rule, mentioned)| mentioned.then_some(rule))
    }
}

impl Rule {
    fn parse(line: &'static str) -> Option<Self> {
        let [name, kind, entropy, keywords, pattern] =
            line.splitn(5, ' ').collect::<Vec<_>>().try_into().ok()?;
        let (kind, least_entropy) = (kind.parse().ok()?, entropy.parse().ok()?);
        Some(Self { name, kind, least_entropy, keywords, pattern, regex: OnceLock::new() })
    }

    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| compile(&self.pattern.replace(r"\b(", START)))
    }

    /// Each match runs on to the end of its word: a token may be longer than its rule knows.
    fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut word_end = 0;
        self.regex().captures_iter(text.as_bytes()).filter_map(move |groups| {
            let secret = groups.iter().skip(1).flatten().next()?;
            word_end = text.ceil_char_boundary(word_end.max(secret.end()));
            word_end += text[word_end..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            Some(text.floor_char_boundary(secret.start())..word_end)
        })
    }

    fn accepts(&self, value: &str) -> bool {
        match self.kind {
            Kind::Token | Kind::Shape => true,
            Kind::Password => !is_placeholder(value),
            Kind::Guess => {
                value.contains(|c: char| c.is_ascii_digit())
                    && self.is_random(value)
                    && is_noise(value)
            }
        }
    }

    /// By Shannon entropy, in bits a byte, which a word or a placeholder lacks.
    fn is_random(&self, value: &str) -> bool {
        let value = &value.as_bytes()[..value.len().min(1_024)];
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
