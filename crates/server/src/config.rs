//! The operator's `[server]` table.

use std::num::NonZeroU16;

use reprobot_record::report::IssueRef;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The repositories whose webhooks are served.
    pub repositories: Vec<RepositoryName>,
    /// The address at which maintainers open the dashboard, for links to runs.
    pub url: Option<url::Url>,
    /// How many investigations may run at once, on all machines together.
    pub investigations: NonZeroU16,
    /// How many investigations this machine may take. By default, all.
    pub workers: Option<u16>,
    /// How many triage requests this machine holds before it answers 429.
    pub runs_in_flight: NonZeroU16,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            repositories: Vec::new(),
            url: None,
            investigations: const { NonZeroU16::new(2).unwrap() },
            workers: None,
            // Each request holds two sockets, and a process may usually open 1,024 files.
            runs_in_flight: const { NonZeroU16::new(400).unwrap() },
        }
    }
}

/// `owner/name`, in lower case, since GitHub ignores case.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct RepositoryName(pub(crate) String);

impl TryFrom<String> for RepositoryName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if IssueRef::is_repository(&name) {
            Ok(Self(name.to_lowercase()))
        } else {
            Err(format!("expected `owner/name`, found `{name}`"))
        }
    }
}
