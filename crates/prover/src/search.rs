//! Which commit to try next, when looking for the one that brought a bug or took it away.

use std::collections::{BTreeMap, HashSet};

use reprobot_record::commit::Commit;

use crate::Sighting;

/// How many commits back to look next for one without the bug. Distance 0 has it.
///
/// The steps grow. Where results turn unknown, the feature probably did not exist yet, and if it
/// ever worked that was just after: so that gap is searched too.
pub fn look_back(seen: &BTreeMap<usize, Sighting>, oldest: usize) -> Option<usize> {
    let present =
        seen.iter().rfind(|(_, sighting)| **sighting == Sighting::Present).map_or(0, |(at, _)| *at);
    let unknown: Vec<usize> = seen.range(present + 1..).map(|(at, _)| *at).collect();
    let deepest = unknown.last().copied().unwrap_or(present);
    let further = (deepest < oldest).then(|| (deepest * 4).clamp(1, oldest));
    let between =
        unknown.first().filter(|first| **first > present + 1).map(|first| present.midpoint(*first));
    if unknown.len() < 2 { further.or(between) } else { between.or(further) }
}

/// The next commit to test among `ranked`, which lists the best halving point first.
pub fn next_suspect<'a>(ranked: &'a [Commit], tried: &HashSet<Commit>) -> Option<&'a Commit> {
    let untried: Vec<_> = ranked.iter().filter(|commit| !tried.contains(*commit)).collect();
    if !tried.contains(ranked.first()?) {
        return ranked.first();
    }
    // The neighbours of an unbuildable commit tend to be unbuildable, so scatter, by the golden ratio.
    let place = (tried.len() as f64 * 0.618_034).fract() * untried.len() as f64;
    untried.get(place as usize).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The distances tried in a history of 1,000 commits, up to the first without the bug.
    fn tried(truth: impl Fn(usize) -> Sighting) -> Vec<usize> {
        let (mut seen, mut order) = (BTreeMap::new(), Vec::new());
        while let Some(at) = look_back(&seen, 1000) {
            order.push(at);
            if *seen.entry(at).or_insert(truth(at)) == Sighting::Gone {
                break;
            }
        }
        order
    }

    #[test]
    fn a_bug_as_old_as_the_repository_takes_few_steps() {
        assert_eq!(tried(|_| Sighting::Present), [1, 4, 16, 64, 256, 1000]);
    }

    #[test]
    fn a_short_spell_of_working_code_is_found() {
        let history = |at| match at {
            ..40 => Sighting::Present,
            40..42 => Sighting::Gone,
            _ => Sighting::Unknown,
        };
        assert_eq!(tried(history), [1, 4, 16, 64, 256, 40]);
    }

    #[test]
    fn the_search_ends_when_nothing_older_builds() {
        assert_eq!(tried(|_| Sighting::Unknown), [1, 4, 16, 64, 256, 1000]);
    }
}
