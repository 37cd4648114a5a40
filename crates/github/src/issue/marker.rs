//! The hidden first line of the bot's comments.

use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};

use super::{Source, State, Work};

const OPEN: &str = "<!-- reprobot ";
const CLOSE: &str = " -->";

/// Markers outlive releases, so this format only ever grows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Marker {
    /// The start of a run. The comment goes once the run has been reported.
    Started {
        work: Work,
        /// The page on which to watch it.
        watch: Option<String>,
        workflow_run: Option<u64>,
    },
    /// The end of a run.
    Report {
        run: String,
        state: State,
        #[serde(skip_serializing_if = "Option::is_none")]
        offer: Option<Offer>,
        #[serde(skip_serializing_if = "Option::is_none")]
        work: Option<Work>,
    },
    /// An answer, which moved the issue `from` one state to another, or to the same.
    Answer {
        #[serde(deserialize_with = "Source::one_or_more")]
        to: Vec<Source>,
        from: Option<State>,
        state: Option<State>,
        /// The reporter's later comments that a model read, and that called for nothing.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        passed_over: Vec<u64>,
    },
    /// Why the trigger label of this event started nothing.
    Refusal { event: String },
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

    pub fn answer(to: Vec<Source>, from: Option<State>, state: Option<State>) -> Self {
        Self::Answer { to, from, state, passed_over: Vec::new() }
    }

    pub fn is_of_a_run(&self) -> bool {
        matches!(self, Self::Started { .. } | Self::Report { .. })
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refusal { .. })
    }

    pub fn work(&self) -> Option<&Work> {
        match self {
            Self::Started { work, .. } => Some(work),
            Self::Report { work, .. } => work.as_ref(),
            Self::Answer { .. } | Self::Refusal { .. } => None,
        }
    }

    /// What the comment is the answer to.
    pub fn answers(&self) -> &[Source] {
        match self {
            Self::Answer { to, .. } => to,
            _ => self.work().map_or(&[], |work| &work.to),
        }
    }

    pub fn passed_over(&self) -> &[u64] {
        match self {
            Self::Answer { passed_over, .. } => passed_over,
            _ => &[],
        }
    }
}
