//! The results of the test runners that cannot write a report, read from what they print.

use super::{Listed, Tests, distinct};
use crate::languages::ALL;

/// `None` unless a known runner lists its tests in `output`.
pub fn parse_printed(output: &str) -> Option<Tests> {
    let listed: Listed = ALL.iter().flat_map(|it| (it.printed_tests)(output)).collect();
    (!listed.is_empty()).then(|| distinct(listed))
}
