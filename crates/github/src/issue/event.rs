//! The events that concern the bot, out of all that GitHub sends.

use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::command::Command;
use super::{Marker, TRIGGER};

/// It holds no one's raw text, so it may be stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Event {
    /// The trigger label was added. `at` tells one time from the next.
    Labelled {
        issue: u64,
        by: String,
        at: String,
    },
    Dispatched {
        issue: u64,
        by: String,
        directive: Option<Redacted>,
    },
    Commented {
        issue: u64,
        by: String,
        comment: u64,
    },
    Closed {
        issue: u64,
    },
    Daily,
}

impl Event {
    /// Reads the payload of a webhook or a workflow run. `None` if it can call for nothing.
    pub fn parse(name: &str, payload: &Value) -> Option<Self> {
        let login = |holder: &Value| holder["login"].as_str().map(String::from);
        // Pull requests are issues too, to these events.
        let subject = &payload["issue"];
        let issue = subject["number"].as_u64().filter(|_| subject["pull_request"].is_null());
        match (name, payload["action"].as_str()) {
            ("issues", Some("labeled")) => {
                payload["label"]["name"]
                    .as_str()
                    .filter(|name| name.eq_ignore_ascii_case(TRIGGER))?;
                let at = subject["updated_at"].as_str().unwrap_or_default().into();
                Some(Self::Labelled { issue: issue?, by: login(&payload["sender"])?, at })
            }
            ("issues", Some("closed")) => Some(Self::Closed { issue: issue? }),
            ("issue_comment", Some("created")) => {
                let comment = &payload["comment"];
                let by = login(&comment["user"])?;
                let body = comment["body"].as_str().unwrap_or_default();
                let may_matter = is_in_triage(subject)
                    || Command::may_be_in(body)
                    || login(&subject["user"]).as_ref() == Some(&by);
                (may_matter && Marker::of(body).is_none()).then_some(())?;
                Some(Self::Commented { issue: issue?, by, comment: comment["id"].as_u64()? })
            }
            ("workflow_dispatch", _) => {
                let inputs = &payload["inputs"];
                let directive = inputs["directive"].as_str().filter(|text| !text.trim().is_empty());
                Some(Self::Dispatched {
                    issue: ["issue", "issue_number"]
                        .iter()
                        .find_map(|name| number(&inputs[name]))?,
                    by: login(&payload["sender"])?,
                    directive: directive.map(Redacted::new),
                })
            }
            ("schedule", _) => Some(Self::Daily),
            _ => None,
        }
    }

    pub fn issue(&self) -> Option<u64> {
        match *self {
            Self::Labelled { issue, .. }
            | Self::Dispatched { issue, .. }
            | Self::Commented { issue, .. }
            | Self::Closed { issue } => Some(issue),
            Self::Daily => None,
        }
    }

    /// Names the run that this event started, so that its report is posted once.
    pub fn run_key(&self, run_id: Option<&str>) -> String {
        let identity = serde_json::to_vec(&(self, run_id)).expect("an event is plain data");
        hex::encode(&Sha256::digest(identity)[..8])
    }
}

/// By the payload's labels, which may be out of date.
fn is_in_triage(issue: &Value) -> bool {
    let mut labels = issue["labels"].as_array().into_iter().flatten();
    labels.any(|label| label["name"].as_str().is_some_and(|name| name.starts_with("triage/")))
}

/// An input is text, as a person typed it.
fn number(input: &Value) -> Option<u64> {
    input.as_u64().or_else(|| input.as_str()?.trim().trim_start_matches('#').parse().ok())
}
