//! Picks the project's own frames out of a stack trace.

use indexmap::IndexSet;
use reprobot_record::claims::Location;

use crate::languages::ALL;
use crate::pattern::pattern;

const MAX_FRAMES: usize = 10;

/// The frames that are in `tracked` files of the checkout at `root`, innermost first.
pub fn frames(output: &str, root: &str, tracked: &[String]) -> Vec<Location> {
    let all: IndexSet<_> = ALL
        .iter()
        .map(|ecosystem| &ecosystem.pasted)
        .filter(|language| !language.frames.is_empty())
        .flat_map(|language| {
            let mut places = places(&language.frames.join("|"), output);
            if language.outermost_first {
                places.reverse();
            }
            places
        })
        .collect();
    let own = all.iter().filter_map(|(path, line)| Some((resolve(path, root, tracked)?, *line)));
    let locations = own
        .collect::<IndexSet<_>>()
        .into_iter()
        .filter_map(|(path, line)| Some(Location { path: path.to_owned().try_into().ok()?, line }));
    locations.take(MAX_FRAMES).collect()
}

fn places(frame: &str, output: &str) -> Vec<(String, u32)> {
    let frame = pattern(frame);
    let places = frame.captures_iter(output).filter_map(|groups| {
        let groups: Vec<_> = groups.iter().skip(1).flatten().map(|it| it.as_str()).collect();
        let [package @ .., path, line] = &groups[..] else { return None };
        Some((package.concat().replace('.', "/") + path, line.parse().ok()?))
    });
    places.collect()
}

/// A relative path may start at a build folder, a package or a source folder.
fn resolve<'a>(path: &str, root: &str, tracked: &'a [String]) -> Option<&'a str> {
    let path = path.trim_start_matches("file://");
    let inside = path.strip_prefix(root).and_then(|rest| rest.strip_prefix('/'));
    if inside.is_none() && path.starts_with('/') {
        return None;
    }
    let relative = inside.unwrap_or(path);
    let relative = relative.rsplit_once("../").map_or(relative, |it| it.1).trim_start_matches("./");
    let ending = format!("/{relative}");
    let mut longer = tracked.iter().filter(|file| inside.is_none() && file.ends_with(&ending));
    let exact = tracked.iter().find(|file| *file == relative);
    exact.or_else(|| longer.next().filter(|_| longer.next().is_none())).map(String::as_str)
}
