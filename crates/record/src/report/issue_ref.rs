//! The address of an issue.

use url::Url;

/// An issue or a pull request, on github.com or on an Enterprise server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IssueRef {
    /// Such as `https://github.com`.
    pub server: String,
    /// `owner/name`
    pub repository: String,
    pub number: u64,
}

impl IssueRef {
    /// Reads an address as a browser shows it, with any query, fragment or tab.
    pub fn parse(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "https" | "http"))?;
        let segments: Vec<&str> = url.path_segments()?.collect();
        let [owner, name, "issues" | "pull", number, ..] = segments[..] else { return None };
        let repository = format!("{owner}/{name}");
        let number = number.parse().ok().filter(|&number: &i64| number > 0)? as u64;
        Self::is_repository(&repository).then(|| Self {
            server: url.origin().ascii_serialization(),
            repository,
            number,
        })
    }

    /// Whether `text` is an `owner/name` that GitHub allows, and so is safe in a path or a URL.
    pub fn is_repository(text: &str) -> bool {
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..")
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name))
    }
}
