//! Tells a test that a change rewrites from one that it takes away.
//!
//! Names cannot: a rewritten test is often renamed, or is named after the value that it expects. So
//! the old files are run with their lines replaced and deleted but none added, and the tests counted.

use std::time::{Duration, Instant};

use reprobot_git::File;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// After it, the difference is only coarser.
const DIFF_TIME: Duration = Duration::from_secs(5);

/// `new`, without the lines that it adds to `old` in place of none.
pub fn without_additions(old: &[u8], new: &File) -> File {
    let File::Regular { content, executable } = new else { return new.clone() };
    let [old, new] =
        [old, content].map(|text| Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n')));
    let deadline = Some(Instant::now() + DIFF_TIME);
    let steps = capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
    let kept = steps.iter().filter(|step| step.tag() != DiffTag::Insert);
    let content = kept.flat_map(|step| new[step.new_range()].concat()).collect();
    File::Regular { content, executable: *executable }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_replaced_or_deleted_changes() {
        let rewritten =
            without_additions(b"a\nb\nc\nd\ne\n", &File::plain("new\na\nB\nc\ne\nmore\n"));
        assert_eq!(rewritten.bytes(), b"a\nB\nc\ne\n");
    }
}
