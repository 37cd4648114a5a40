//! Picks the project's own frames out of a stack trace.

use indexmap::IndexSet;
use regex::Regex;
use reprobot_record::claims::Location;

use crate::languages::ALL;
use crate::pattern::pattern;

const MAX_FRAMES: usize = 10;

/// The frames that are in `tracked` files of the checkout at `root`, innermost first.
pub fn frames(output: &str, root: &str, tracked: &[String]) -> Vec<Location> {
    let languages = ALL.iter().map(|ecosystem| ecosystem.pasted());
    let all = languages.filter(|language| !language.frames.is_empty()).flat_map(|language| {
        let mut places = places(&pattern(&format!("(?m){}", language.frames.join("|"))), output);
        if language.outermost_first {
            places.reverse();
        }
        places
    });
    let own = all.map(|(path, line)| {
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
