//! The hidden first line of the bot's comments.

use reprobot_record::redact::Redacted;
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
    /// The maintainer's decision behind it, which holds for its retries too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directive: Option<Redacted>,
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
        // Otherwise its text could end the HTML comment, or pass for a mention or a reference.
        let escape = |json: String, c: char| json.replace(c, &format!("\\u{:04x}", u32::from(c)));
        format!("{OPEN}{}{CLOSE}\n{body}", "<>@#".chars().fold(json, escape))
    }

    /// What a marked comment says.
    pub fn text_under(body: &str) -> &str {
        body.split_once('\n').unwrap_or_default().1
    }

    pub fn state(&self) -> Option<State> {
        match *self {
            Self::Report { state, .. } => Some(state),
            Self::Answer { state, .. } => state,
        }
    }
}
