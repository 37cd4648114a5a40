//! The events that concern the bot, out of all that GitHub sends.

use jiff::Timestamp;
use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::command::Command;
use super::{Marker, Source, State, TRIGGER, issue_of_fix_branch};

/// It holds no one's raw text, so it may be stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(strum::EnumCount))]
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
    /// Asked for on the dashboard, whose token stands for a maintainer. `id` tells one time from the next.
    Requested {
        issue: u64,
        id: String,
        directive: Option<Redacted>,
    },
    Commented {
        issue: u64,
        by: String,
        comment: u64,
    },
    Opened {
        issue: u64,
    },
    Edited {
        issue: u64,
        by: String,
        at: Timestamp,
    },
    Closed {
        issue: u64,
    },
    /// A comment on some pull request. Its payload names no branch, so `Bot::locate` looks that up.
    PullCommented {
        pull: u64,
        by: String,
        comment: u64,
    },
    /// A comment or a review on a pull request from the issue's fix branch.
    OnPull {
        issue: u64,
        pull: u64,
        source: Source,
    },
    PullClosed {
        issue: u64,
        pull: u64,
    },
    PullReopened {
        issue: u64,
        pull: u64,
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
            ("issues", Some("opened")) => Some(Self::Opened { issue: issue? }),
            ("issues", Some("edited")) if has_label(subject, State::NeedsInfo.label()) => {
                let at = subject["updated_at"].as_str()?.parse().ok()?;
                Some(Self::Edited { issue: issue?, by: login(&payload["sender"])?, at })
            }
            ("issues", Some("closed")) => Some(Self::Closed { issue: issue? }),
            ("issue_comment", Some("created")) => {
                let (by, comment) =
                    (login(&payload["comment"]["user"])?, payload["comment"]["id"].as_u64()?);
                let body = payload["comment"]["body"].as_str().unwrap_or_default();
                let is_command = Command::may_be_in(body);
                let is_reply =
                    has_label(subject, "triage/") || login(&subject["user"]).as_ref() == Some(&by);
                match issue {
                    _ if Marker::of(body).is_some() => None,
                    Some(issue) if is_command || is_reply => {
                        Some(Self::Commented { issue, by, comment })
                    }
                    None if is_command => {
                        Some(Self::PullCommented { pull: subject["number"].as_u64()?, by, comment })
                    }
                    _ => None,
                }
            }
            ("pull_request_review", Some("submitted")) => {
                let (issue, pull) = fix_pull(payload)?;
                let source = Source::Review { review: payload["review"]["id"].as_u64()? };
                Some(Self::OnPull { issue, pull, source })
            }
            ("pull_request" | "pull_request_target", Some("closed")) => {
                fix_pull(payload).map(|(issue, pull)| Self::PullClosed { issue, pull })
            }
            ("pull_request" | "pull_request_target", Some("reopened")) => {
                fix_pull(payload).map(|(issue, pull)| Self::PullReopened { issue, pull })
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
            | Self::Requested { issue, .. }
            | Self::Commented { issue, .. }
            | Self::Opened { issue }
            | Self::Edited { issue, .. }
            | Self::Closed { issue }
            | Self::OnPull { issue, .. }
            | Self::PullClosed { issue, .. }
            | Self::PullReopened { issue, .. } => Some(issue),
            Self::PullCommented { .. } | Self::Daily => None,
        }
    }

    /// Names the run that this event started, so that its report is posted once.
    pub fn run_key(&self, run_id: Option<&str>) -> String {
        let identity = serde_json::to_vec(&(self, run_id)).expect("an event is plain data");
        hex::encode(&Sha256::digest(identity)[..8])
    }
}

/// By the payload's labels, which may be out of date.
fn has_label(issue: &Value, prefix: &str) -> bool {
    let mut labels = issue["labels"].as_array().into_iter().flatten();
    labels.any(|label| label["name"].as_str().is_some_and(|name| name.starts_with(prefix)))
}

/// The issue that a pull request's branch is named for, and the pull request's own number.
fn fix_pull(payload: &Value) -> Option<(u64, u64)> {
    let pull = &payload["pull_request"];
    Some((issue_of_fix_branch(pull["head"]["ref"].as_str()?)?, pull["number"].as_u64()?))
}

/// An input is text, as a person typed it.
fn number(input: &Value) -> Option<u64> {
    input.as_u64().or_else(|| input.as_str()?.trim().trim_start_matches('#').parse().ok())
}
