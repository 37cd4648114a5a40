//! How the labels look.

use crate::issue::{State, TRIGGER};

/// The name, colour and description of every label.
pub fn labels() -> impl Iterator<Item = [&'static str; 3]> {
    let states = State::ALL.iter().map(|state| {
        let (colour, description) = match state {
            State::Reproducing => ("fbca04", "reprobot is investigating"),
            State::AwaitingReporter => {
                ("1d76db", "A fix is pushed; the reporter is asked to try it")
            }
            State::NeedsInfo => ("c5def5", "The reporter has been asked for more"),
            State::Verified => ("0e8a16", "The fix is confirmed, and its pull request is open"),
            State::Reproduced => ("d93f0b", "Reproduced, with no fix on offer; needs a maintainer"),
            State::NotReproduced => ("d4c5f9", "reprobot could not show the reported behaviour"),
            State::Skipped => ("cfd3d7", "Not a bug report, or out of the sandbox's reach"),
            State::Failed => ("b60205", "reprobot could not finish, or gave up"),
            State::ByDesign => ("bfdadc", "It happens as reported, and looks intended"),
        };
        [state.label(), colour, description]
    });
    [[TRIGGER, "5319e7", "Ask reprobot to investigate"]].into_iter().chain(states)
}
