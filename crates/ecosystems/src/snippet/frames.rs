//! Picks the project's own frames out of a stack trace.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use reprobot_record::claims::Location;

const MAX_FRAMES: usize = 10;

/// Python's tracebacks and pytest's list the innermost frame last.
const OUTERMOST_FIRST: &str = r#"(?m)^\s*File "([^"\n]+)", line (\d+)|^(\S+\.py):(\d+): "#;

/// Node's and Rust's `at`, where Rust panicked, and Go's indented paths.
const INNERMOST_FIRST: &str = r"(?m)^\s*at (?:.* \(|async )?([^\s()]+?):(\d+):\d+\)?(?: \{)?$|panicked at (?:'.*', )?(\S+?):(\d+)|^\t(\S+\.go):(\d+)";

/// The frames that are in `tracked` files of the checkout at `root`, innermost first.
pub fn frames(output: &str, root: &str, tracked: &[String]) -> Vec<Location> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [OUTERMOST_FIRST, INNERMOST_FIRST].map(|it| Regex::new(it).expect("the patterns are fixed"))
    });
    let [outermost_first, innermost_first] = PATTERNS.each_ref().map(|it| places(it, output));
    let own = outermost_first.into_iter().rev().chain(innermost_first).map(|(path, line)| {
        let path = path.trim_start_matches("file://");
        let path = path.strip_prefix(root).map_or(path, |rest| rest.trim_start_matches('/'));
        (path.trim_start_matches("./"), line)
    });
    let distinct: IndexSet<_> = own.collect();
    let own = distinct.into_iter().filter(|(path, _)| tracked.iter().any(|file| file == path));
    let locations = own
        .filter_map(|(path, line)| Some(Location { path: path.to_owned().try_into().ok()?, line }));
    locations.take(MAX_FRAMES).collect()
}

fn places<'a>(pattern: &Regex, output: &'a str) -> Vec<(&'a str, u32)> {
    let places = pattern.captures_iter(output).filter_map(|groups| {
        let (_, [path, line]) = groups.extract();
        Some((path, line.parse().ok()?))
    });
    places.collect()
}
