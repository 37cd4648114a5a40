//! Notices a model that goes round in circles.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use reprobot_models::ToolCall;

/// A turn that brings nothing new weighs more than one that repeats a call for a new result,
/// which may be a wait for a server or a walk through a page.
const NOTHING_NEW: u32 = 4;
const SAME_CALL: u32 = 1;
const WARN_AT: u32 = 2 * NOTHING_NEW;
const STOP_AT: u32 = 5 * NOTHING_NEW;

#[derive(Debug, PartialEq)]
pub(crate) enum Pace {
    Moving,
    Repeating,
    Stuck,
}

#[derive(Default)]
pub(crate) struct Repetition {
    seen: HashSet<u64>,
    last_calls: u64,
    weight: u32,
}

impl Repetition {
    pub fn observe(&mut self, calls: &[ToolCall], results: &[String]) -> Pace {
        let mut hasher = DefaultHasher::new();
        calls.iter().for_each(|call| (&call.name, &call.args).hash(&mut hasher));
        let same_calls =
            std::mem::replace(&mut self.last_calls, hasher.finish()) == hasher.finish();
        results.hash(&mut hasher);
        self.weight = match (self.seen.insert(hasher.finish()), same_calls) {
            (false, _) => self.weight + NOTHING_NEW,
            (true, true) => self.weight + SAME_CALL,
            (true, false) => 0,
        };
        match self.weight {
            ..WARN_AT => Pace::Moving,
            WARN_AT..STOP_AT => Pace::Repeating,
            _ => Pace::Stuck,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first letter of the verdict on each turn, given as a command and its output.
    fn verdicts(turns: impl IntoIterator<Item = (char, usize)>) -> String {
        let mut repetition = Repetition::default();
        let observe = |(command, output): (char, usize)| {
            let call = ToolCall { name: "bash".into(), args: command.to_string().into() };
            format!("{:?}", repetition.observe(&[call], &[output.to_string()])).remove(0)
        };
        turns.into_iter().map(observe).collect()
    }

    #[test]
    fn a_loop_is_warned_and_then_stopped() {
        assert_eq!(verdicts("aaaaaa".chars().zip([0; 6])), "MMRRRS");
        assert_eq!(verdicts("abababa".chars().zip([0; 7])), "MMMRRRS");
    }

    #[test]
    fn the_same_failing_test_after_each_new_edit_is_no_loop() {
        assert_eq!(verdicts("tatbtctdtetf".chars().zip([0; 12])), "M".repeat(12));
    }

    #[test]
    fn one_call_with_changing_output_is_borne_for_longer() {
        let verdicts = verdicts((0..21).map(|output| ('a', output)));
        assert_eq!(verdicts, format!("{}{}S", "M".repeat(8), "R".repeat(12)));
    }
}
