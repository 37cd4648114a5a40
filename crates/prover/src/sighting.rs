//! What one run of a reproduction shows, and how many runs it takes to be sure.

use reprobot_ecosystems::results::Tally;
use serde::Serialize;
use strum::Display;

/// How often a reproduction runs when it behaves the same each time.
pub const RUNS: u32 = 3;
/// How often it runs when it does not.
pub const INTERMITTENT_RUNS: u32 = 10;
/// One sighting could be chance.
pub const LEAST_SIGHTINGS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Sighting {
    Present,
    Gone,
    /// It would not build, failed without the symptom, or did not run its test.
    Unknown,
}

/// How many passes in a row show that a bug seen in `failures` of `runs` has gone.
///
/// The true rate is unknown, so this is Laplace's rule of succession: the chance that the unfixed
/// code would pass that often must be under 1%.
pub fn passes_needed(failures: u32, runs: u32) -> u32 {
    if failures == runs {
        return RUNS;
    }
    let (mut passes, mut luck) = (0, 1.0);
    while luck >= 0.01 {
        luck *= f64::from(runs - failures + passes + 1) / f64::from(runs + passes + 2);
        passes += 1;
    }
    passes.max(RUNS)
}

/// Whether a command that exited 0 ran the test that used to fail. Most runners count a skipped
/// test, or none at all, as success. Each tally is what the runner printed, if there was one.
pub fn ran_its_test(failing: Option<Tally>, now: Option<Tally>) -> bool {
    match (failing, now) {
        (Some(failing), None) => failing.failed == 0,
        (None, None) => true,
        (None, Some(now)) => now.passed > 0,
        (Some(failing), Some(now)) => {
            now.passed > failing.passed || (now.passed > 0 && now.skipped <= failing.skipped)
        }
    }
}

/// What a shell prints when its child dies of a signal. It prints nothing for its last command.
pub fn death_notice(exit_code: i32) -> Option<&'static str> {
    Some(match exit_code - 128 {
        4 => "Illegal instruction (core dumped), SIGILL",
        5 => "Trace/breakpoint trap (core dumped), SIGTRAP",
        6 => "Aborted (core dumped), SIGABRT",
        7 => "Bus error (core dumped), SIGBUS",
        8 => "Floating point exception (core dumped), SIGFPE",
        9 => "Killed, SIGKILL",
        11 => "Segmentation fault (core dumped), SIGSEGV",
        13 => "Broken pipe, SIGPIPE",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rarer_bug_needs_more_passes() {
        let needed = [10, 9, 5, 2].map(|failures| passes_needed(failures, 10));
        assert_eq!(needed, [3, 4, 10, 37]);
        for failures in 2..10 {
            let pass_rate = 1.0 - f64::from(failures) / 10.0;
            assert!(pass_rate.powi(passes_needed(failures, 10) as i32) < 0.01);
        }
    }

    #[test]
    fn a_test_that_was_skipped_or_never_ran_has_not_passed() {
        let tally = |passed, failed, skipped| Some(Tally { passed, failed, skipped });
        let failing = tally(4, 1, 2);
        assert!(ran_its_test(failing, tally(5, 0, 2)));
        assert!(ran_its_test(failing, tally(5, 0, 3)), "the fix added a test that a filter skips");
        assert!(ran_its_test(failing, tally(2, 0, 0)), "an older commit has fewer tests");
        assert!(!ran_its_test(failing, tally(4, 0, 3)));
        assert!(!ran_its_test(failing, tally(0, 0, 0)));
        assert!(!ran_its_test(failing, None));
        assert!(!ran_its_test(None, tally(0, 0, 1)));
        assert!(ran_its_test(None, None));
    }
}
