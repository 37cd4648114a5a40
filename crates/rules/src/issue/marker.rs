//! The hidden first line of the bot's comments.

use serde::{Deserialize, Serialize};

use super::State;

const OPEN: &str = "<!-- reprobot ";
const CLOSE: &str = " -->";

/// Markers outlive releases, so this format only ever grows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Marker {
    /// The end of a run.
    Report {
        run: String,
        state: State,
        #[serde(skip_serializing_if = "Option::is_none")]
        offer: Option<Offer>,
    },
    /// The answer `to` a comment, which moved the issue `from` one state to another.
    Answer { to: u64, from: State, state: Option<State> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub commit: String,
    /// The title for its pull request.
    pub title: String,
    /// How many offers were turned down before this one.
    pub retries: u32,
}

impl Marker {
    /// Reads the first line only, since any later one may be someone else's text.
    pub fn of(body: &str) -> Option<Self> {
        let json = body.lines().next()?.strip_prefix(OPEN)?.strip_suffix(CLOSE)?;
        serde_json::from_str(json).ok()
    }

    /// `body`, with this marker.
    pub fn on(&self, body: &str) -> String {
        let json = serde_json::to_string(self).expect("a marker is plain data");
        // Otherwise a title could end the HTML comment.
        let json = json.replace('>', "\\u003e").replace('<', "\\u003c");
        format!("{OPEN}{json}{CLOSE}\n{body}")
    }

    pub fn state(&self) -> Option<State> {
        match *self {
            Self::Report { state, .. } => Some(state),
            Self::Answer { state, .. } => state,
        }
    }
}
