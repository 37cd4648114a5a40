//! What a value looks like: words, code, a placeholder or noise.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::patterns::compile;

/// What people write in place of a secret, and what programs say of one.
const ORDINARY_WORDS: &str = "a access account admin again an and any anything api app are \
    argument array auth bar base be bearer blank bool boolean buffer bytes cannot change changed \
    changeit changeme client confirm correct credential credentials current data database db \
    default demo denied disabled do does dummy empty enabled enter env error example expired \
    failed fake false field filtered foo for forbidden forgot from goes guest hash hashed here \
    hidden id in include incorrect input insert int invalid is jwt key keys lm local localhost \
    masked match me missing mock must my mysql name needed new nil no none not null number \
    object of off ok old ollama omit omitted on only option optional or origin pass passphrase \
    passwd password passwords placeholder please postgres private prompt provided pw pwd real \
    redacted redis refresh removed replace required reset root same sample secret secrets secure \
    self set sk snip some str string studio super test testing text the this to todo token true \
    type unauthorized undefined unknown unset unused user username valid value varchar with \
    wrong yes your";
const EXAMPLE_MARKS: [&str; 4] = ["example", "sample", "dummy", "placeholder"];
/// The random parts of the keys that Stripe and GitHub print in their own documentation.
const DOCUMENTED: [&str; 2] = ["4eC39HqLyjWDarjtT1zdp7dc", "16C7e42F292c6912E7710c838347Ae178B4a"];

static ORDINARY: LazyLock<HashSet<&str>> = LazyLock::new(|| ORDINARY_WORDS.split(' ').collect());

/// A variable, a template's field, a mask, a path, an address or a name: the secret is somewhere else.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) \$[{(] | \{\{ | \#\{ | \*\*\* | \.\.\. | \xE2\x80[\xA2\xA6] | \[REDACTED
        | ^\$(?:[A-Z_][A-Z\d_]*|[A-Za-z_:.]+)$ | ^%(?:\w+%|\(?\w*\)?[sv])$ | ^\{[\w.!\[\]]*\}?$
        | ^<[^>]*>?$ | ^\[[A-Za-z\x20_-]*\]?$ | ^[A-Z]+(?:_[A-Z]+)+$ | ^![A-Za-z]+$
        | ^(?:~|\.\.?)?/[a-z._-]+(?:/|$) | ^/Users/ | ^[A-Z]:(?:[\\/]|$) | ^[a-z]+:// | \]\(https?: | ^arn:
        | \.(?:pem|key|crt|json|txt|ya?ml)$ | ^[~^]?v?\d+\.\d+\.\d+
        | ^[a-z][\w.-]*(?:[_.-](?:key|token|secret|password)|Key|Token|Secret|Password)$",
    )
});

/// A collection, a call, an index, a generic type, a member or a name in snake case.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) ^[\[{] | ^[$@&*!(:]*
        (?: [A-Za-z_][\w.:$?]*[A-Za-z_\d]!?[(\[<]
          | [a-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+[!?]?$
          | [A-Za-z_]+(?:(?:\.|::)[A-Za-z_]+)+$
          | _*[a-z]+\d*(?:_+[a-z]+\d*)+$ )",
    )
});

/// The runs of letters in `text`, with camel case taken apart.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let capitals = rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let small = rest[capitals..].bytes().take_while(u8::is_ascii_lowercase).count();
        // The last capital of `APIKey` begins the next word.
        let length = if capitals > 1 && small > 0 { capitals - 1 } else { capitals + small };
        let word;
        (word, rest) = rest.split_at(length);
        (length > 0).then_some(word)
    })
}

fn is_ordinary_word(word: &str) -> bool {
    ORDINARY.contains(word.to_ascii_lowercase().as_str())
}

pub(super) fn has_ordinary_word(value: &str) -> bool {
    words(value).any(|word| word.len() > 1 && is_ordinary_word(word))
}

/// Whether `value` is made of ordinary words and filler alone, as `not-needed` and `sk-xxxx` are.
pub(super) fn is_ordinary(value: &str) -> bool {
    let is_filler = |word: &str| word.bytes().all(|byte| byte.eq_ignore_ascii_case(&b'x'));
    value.chars().all(|c| c.is_ascii_alphabetic() || " _-.:*".contains(c))
        && words(value).all(|word| is_filler(word) || is_ordinary_word(word))
}

/// Whether `value` only marks the place of a secret.
pub(super) fn is_placeholder(value: &str) -> bool {
    is_ordinary(value) || REFERENCE.is_match(value.as_bytes())
}

/// Whether a token of a vendor's shape was made up for documentation.
pub(super) fn is_example(token: &str) -> bool {
    let lowercase = token.to_ascii_lowercase();
    EXAMPLE_MARKS.iter().any(|mark| lowercase.contains(mark))
        || DOCUMENTED.iter().any(|documented| token.ends_with(documented))
}

pub(super) fn is_code(value: &str) -> bool {
    // A generated password may hold a bracket or a full stop too, but no words.
    let has_words = |code: &str| {
        !is_noise(code) || words(code).any(|word| word.len() >= 5 && can_be_spoken(word))
    };
    CODE.find(value.as_bytes())
        .is_some_and(|code| code.len() < 8 || has_words(&value[code.range()]))
}

/// Whether `value` was drawn from the whole keyboard. By chance it may hold a space or a `${`.
pub(super) fn is_generated(value: &str) -> bool {
    let symbols: String = value.matches(|c: char| c.is_ascii_punctuation()).collect();
    variety(value) >= 30 && variety(&symbols) >= 10 && is_noise(value) && !value.contains("://")
}

/// How many different characters `value` has.
pub(super) fn variety(value: &str) -> usize {
    value.chars().collect::<HashSet<_>>().len()
}

/// Whether a program, and not a person, seems to have chosen `value`: much of it cannot be spoken.
pub(super) fn is_noise(value: &str) -> bool {
    let spoken: usize = words(value).filter(|word| can_be_spoken(word)).map(str::len).sum();
    let all = value.bytes().filter(u8::is_ascii_alphanumeric).count();
    // Words between separators are a name, whatever numbers and abbreviations stand among them.
    let parts = value.split(['-', '_', '.', '/', ':', ' ']);
    let is_plain = |part: &str| part.len() <= 3 || part.bytes().all(|byte| byte.is_ascii_digit());
    let is_name = parts.into_iter().all(|part| is_plain(part) || can_be_spoken(part));
    spoken * 3 < all * 2 && !is_name
}

fn can_be_spoken(word: &str) -> bool {
    let is_vowel = |c: char| "aeiouy".contains(c.to_ascii_lowercase());
    let vowels = word.chars().filter(|c| is_vowel(*c)).count();
    let rare = word.chars().filter(|c| "jqxz".contains(c.to_ascii_lowercase())).count();
    word.len() >= 3
        && word.bytes().all(|byte| byte.is_ascii_alphabetic())
        && words(word).count() <= word.len().div_ceil(4)
        && vowels * 6 >= word.len()
        && rare * 4 <= word.len()
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}
