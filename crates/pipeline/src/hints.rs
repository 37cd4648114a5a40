//! Picks out of a repository, or a report, the few things that would cost a model a turn to find.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use reprobot_record::cut::head;
use reprobot_workspace::Checkout;

const NEAREST_TESTS: usize = 4;
const MOST_VERSIONS: usize = 8;
const LONGEST_FUNCTION: usize = 80;
/// Each side of a line whose function is too long, or that is in none.
const WINDOW: usize = 20;
const CONTROL_WORDS: &str = "if else elif elsif for foreach while do loop try catch except finally switch case match with return let";
const COMMON_WORDS: &str = "test tests spec src lib index the and main";

/// The test files whose names share the most words with `text`.
pub fn nearest_tests(tree: &Checkout, text: &str) -> Vec<String> {
    nearest(tree.files.keys().filter(|path| tree.project().is_test(path)), text)
}

fn nearest<'a>(paths: impl Iterator<Item = &'a String>, text: &str) -> Vec<String> {
    let mut mentions = HashMap::<_, usize>::new();
    words(text).for_each(|word| *mentions.entry(word).or_default() += 1);
    let weight = |part: &str| {
        words(part).map(|word| mentions.get(&word).map_or(0, |count| *count.min(&3))).sum::<usize>()
    };
    let score = |path: &String| {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let by_name = weight(name.split('.').next().unwrap_or(name));
        if by_name == 0 { 0 } else { 3 * by_name + weight(folder) }
    };
    let mut scored: Vec<_> = paths.map(|path| (score(path), path)).collect();
    // With so few, all are near.
    let is_few = scored.len() <= NEAREST_TESTS;
    scored.retain(|(score, _)| *score > 0 || is_few);
    scored.sort_by_key(|(score, path)| (Reverse(*score), path.len()));
    scored.into_iter().take(NEAREST_TESTS).map(|(_, path)| path.clone()).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
    let words = words
        .filter(|word| word.len() > 2 && !COMMON_WORDS.split(' ').any(|common| common == word));
    words.map(|word| {
        word.trim_start_matches("test").trim_end_matches("test").trim_end_matches('s').to_owned()
    })
}

/// The function that holds line `at`, with the comments above it. It goes by indentation, which
/// serves every language.
pub fn enclosing_function(lines: &[&str], at: usize) -> Range<usize> {
    let indent = |index: usize| lines[index].len() - lines[index].trim_start().len();
    let code = |index: usize| lines[index].trim();
    let continues = |index: usize| {
        code(index).is_empty()
            || code(index).starts_with([')', '{'])
            || code(index).starts_with("where")
    };
    let opens_function = |index: usize| {
        let first_word = code(index)
            .split(|letter: char| !letter.is_alphanumeric())
            .find(|word| !word.is_empty());
        let is_control =
            first_word.is_none_or(|word| CONTROL_WORDS.split(' ').any(|control| control == word));
        !is_control && (code(index).contains('(') || code(index).starts_with("def "))
    };
    let window = at.saturating_sub(WINDOW).min(lines.len())..(at + WINDOW).min(lines.len());
    if at >= lines.len() {
        return window;
    }
    let end_of = |start: usize| {
        let next = (start + 1..lines.len())
            .find(|index| !continues(*index) && indent(*index) <= indent(start));
        next.map_or(lines.len(), |next| {
            next + usize::from(code(next).starts_with('}') || code(next) == "end")
        })
    };
    let around = (at.saturating_sub(LONGEST_FUNCTION)..=at)
        .filter(|start| opens_function(*start) && !continues(*start));
    // The outermost, since a call that spans lines looks like a function too.
    let mut fitting = around
        .map(|start| start..end_of(start))
        .filter(|span| span.contains(&at) && (2..=LONGEST_FUNCTION).contains(&span.len()));
    let Some(Range { start, end }) = fitting.next() else { return window };
    let comments = (0..start)
        .rev()
        .take_while(|index| code(*index).starts_with(['/', '*', '#', '@']))
        .take(WINDOW)
        .count();
    start - comments..end
}

/// As much of `text` as fits, cut between paragraphs.
pub fn whole_paragraphs(text: &str, limit: usize) -> &str {
    let kept = head(text, limit);
    kept.rsplit_once("\n\n")
        .filter(|_| text.len() > limit)
        .map_or(kept, |(paragraphs, _)| paragraphs)
}

/// What looks like a version in `text`, in order.
pub fn versions_in(text: &str) -> Vec<String> {
    let tokens = text
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .map(|token| token.trim_matches('.'));
    let mut versions = Vec::new();
    for version in
        tokens.filter(|token| token.contains('.') && !token.contains("..")).map(String::from)
    {
        if versions.len() < MOST_VERSIONS && !versions.contains(&version) {
            versions.push(version);
        }
    }
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_found_whatever_its_language() {
        let python = "class A:\n    @cached\n    def f(\n        self,\n    ):\n        if x(1):\n            HERE\n        end()\n    def g(self):\n        pass";
        let rust = "impl A {\n    /// Doc.\n    fn f() {\n        call(\n            HERE,\n        );\n    }\n    fn g() {}\n}";
        let c = "int e;\nint f(void)\n{\n    HERE;\n}\nint g;";
        for (text, expected) in [(python, 1..8), (rust, 1..7), (c, 1..5), ("a\nHERE\nb", 0..3)] {
            let lines: Vec<_> = text.lines().collect();
            let at = lines.iter().position(|line| line.contains("HERE")).unwrap();
            assert_eq!(enclosing_function(&lines, at), expected, "{text}");
        }
        assert_eq!(enclosing_function(&["a"], 99), 1..1);
    }

    #[test]
    fn tests_are_near_by_their_names() {
        let paths = [
            "tests/test_dates.py",
            "a/DateTest.java",
            "tests/test_io.py",
            "tests/util.py",
            "dates/test_zone.py",
        ]
        .map(String::from);
        assert_eq!(
            nearest(paths.iter(), "A date is wrong"),
            ["a/DateTest.java", "tests/test_dates.py"]
        );
    }

    #[test]
    fn versions_are_listed_once() {
        assert_eq!(
            versions_in("In v1.2.0 (not 1.1), on Python 3.11. So 1.2.0... line 7."),
            ["1.2.0", "1.1", "3.11"]
        );
    }
}
