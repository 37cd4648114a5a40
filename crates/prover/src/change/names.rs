//! Tells a test that shows a bug from one that only misses a name which the change brings.

use std::collections::HashSet;

use reprobot_ecosystems::results::TestId;
use reprobot_git::Changes;

/// How compilers and runtimes say that a name, or a file, does not exist.
const MISSING: [&str; 21] = [
    "cannot import name",
    "No module named",
    "has no attribute",
    "unexpected keyword argument",
    "is not defined",
    "is not a function",
    "is not a constructor",
    "does not provide an export",
    "has no exported member",
    "Cannot find module",
    "error[E0",
    "undefined: ",
    "has no field or method",
    "unknown field",
    " symbol: ",
    "undefined reference to",
    "implicit declaration of",
    "undefined method",
    "command not found",
    "No such file or directory",
    "no such file or directory",
];

/// The words that a change's product code has, and that the same files lacked before it.
pub struct NewNames(HashSet<String>);

impl NewNames {
    pub fn between(old: &Changes, new: &Changes) -> Self {
        Self::of(&text_of(old), &text_of(new))
    }

    pub fn of(old: &str, new: &str) -> Self {
        let known: HashSet<_> = words(old).chain(MISSING.into_iter().flat_map(words)).collect();
        Self(words(new).filter(|word| !known.contains(word)).map(String::from).collect())
    }

    /// Each new name that `output` complains of, with the last of `tests` that it had mentioned by then.
    pub fn missed<'a>(
        &self,
        output: &'a str,
        tests: &[&'a TestId],
    ) -> Vec<(&'a str, Option<&'a str>)> {
        let titles: HashSet<_> = tests.iter().map(|test| title(test)).collect();
        let (mut missed, mut current) = (Vec::new(), None);
        for line in output.lines() {
            let mentioned = titles.iter().filter(|title| line.contains(**title));
            current = mentioned.max_by_key(|title| title.len()).copied().or(current);
            if MISSING.iter().any(|complaint| line.contains(complaint)) {
                let name = named_in(line).find(|name| self.0.contains(*name));
                missed.extend(name.map(|name| (name, current)));
            }
        }
        missed
    }
}

/// The part of a test's name that its runner prints above a failure.
pub fn title(test: &TestId) -> &str {
    test.without_parameters().rsplit(" > ").next().unwrap_or_default()
}

/// The names in a complaint. Most runtimes quote them, which sets them apart from its prose.
fn named_in(line: &str) -> impl Iterator<Item = &str> {
    let is_quote = |letter| matches!(letter, '\'' | '"' | '`');
    let parts = line.split(is_quote).skip(usize::from(line.contains(is_quote))).step_by(2);
    parts.flat_map(words).filter(|word| !word.ends_with("Error"))
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| word.len() > 2)
}

/// The paths and the contents of the files that exist.
fn text_of(files: &Changes) -> String {
    let files = files.iter().filter_map(|(path, file)| Some((path, file.as_ref()?)));
    files
        .map(|(path, file)| format!("{path}\n{}\n", String::from_utf8_lossy(file.bytes())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_missed_only_if_it_is_new_and_complained_of() {
        let new = "def clamp(x): raise TypeError('module is empty')";
        for output in [
            "E   AttributeError: module 'a' has no attribute 'clamp'",
            "TypeError: a.clamp is not a function",
            "error[E0425]: cannot find function `clamp` in crate `a`",
            "[ERROR]   symbol:   method clamp(int)",
        ] {
            assert_eq!(NewNames::of("", new).missed(output, &[]), [("clamp", None)]);
            assert_eq!(NewNames::of("# TODO: clamp", new).missed(output, &[]), []);
        }
        assert_eq!(NewNames::of("", new).missed("assert clamp(1) == 2", &[]), []);
    }
}
