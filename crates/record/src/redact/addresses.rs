//! E-mail addresses and the credentials in URLs, told apart from the code that looks like them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::patterns::compile;

/// The second form is a password with a raw `/` or `#`, which a port and a path must not pass for.
static URL_CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    compile(r#"://(?:([^\s/?#"'`<>]+)@|([\w.%-]*:\d*[^\s\d/?#@"'`<>][^\s@"'`<>]*)@)"#)
});

/// The first form skips an escape, as in the `\n@pytest.fixture` of a JSON string.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let letter = r"(?:[a-z0-9]|[\xC3-\xD1][\x80-\xBF])";
    compile(&format!(
        r"(?i)\\[nrt]|({letter}(?:{letter}|[._%+-]){{0,63}}@(?:[a-z0-9-]+\.)+[a-z]{{2,}})\b"
    ))
});

/// Git's user, a version, an image's scale, a matrix product, and a file.
static NOT_AN_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"^git@|@(?:v?\d+\.[\dx]|\dx\.|(?:self|this|np)\.)|\.(?:[cm]?js|json|ts|css|png|jpg|svg|tgz|patch|service)$",
    )
});

pub(super) fn find(text: &str, places: &mut Vec<Range<usize>>) {
    if !text.contains('@') {
        return;
    }
    let marked = |regex: &'static Regex| {
        regex
            .captures_iter(text.as_bytes())
            .filter_map(|groups| groups.iter().skip(1).flatten().next())
    };
    let credentials: Vec<_> = marked(&URL_CREDENTIALS)
        .filter(|found| found.as_bytes() != b"git")
        .map(|found| found.range())
        .collect();
    for found in marked(&ADDRESS).filter(|found| !NOT_AN_ADDRESS.is_match(found.as_bytes())) {
        // The end of a URL's password and its host look like an address, but the host may stay.
        let at = found.start() + found.as_bytes().iter().take_while(|byte| **byte != b'@').count();
        let is_in_url = credentials.binary_search_by_key(&at, |place| place.end).is_ok();
        if !is_in_url && !text[found.end()..].starts_with('(') {
            places.push(found.range());
        }
    }
    places.extend(credentials);
}
