//! Issues as they stand on GitHub, for the command line.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use reprobot_git::Git;
use reprobot_record::report::{IssueRef, Report, ReportError};
use reqwest::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::api::Label;
use crate::credentials::{Credentials, Kind};
use crate::http::{Http, none_on};
use crate::urls::{GITHUB_COM, GitHubUrls};
use crate::variable;

/// Short, because a person at a terminal is waiting.
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(5);
/// Few, since GitHub limits concurrent requests.
const READS_AT_ONCE: usize = 4;

type Listed = Result<Report, ReportError>;

/// Fetches an issue with all its comments, with `GITHUB_TOKEN` or `GH_TOKEN` if one is set.
pub async fn fetch_report(issue: &IssueRef) -> anyhow::Result<Report> {
    let repository =
        GitHubRepository { server: issue.server.clone(), name: issue.repository.clone() };
    repository.http(Credentials::reader())?.report(&issue.repository, issue.number).await
}

#[derive(Debug, PartialEq)]
pub struct GitHubRepository {
    server: String,
    /// `owner/name`
    pub name: String,
}

impl GitHubRepository {
    /// `GITHUB_REPOSITORY`, else the `origin` remote of the checkout.
    pub async fn of(checkout: &Path) -> anyhow::Result<Self> {
        if let Some(name) = variable("GITHUB_REPOSITORY") {
            ensure!(
                IssueRef::is_repository(&name),
                "GITHUB_REPOSITORY is {name:?}; it must be OWNER/NAME"
            );
            return Ok(Self { server: GitHubUrls::from_env().server, name });
        }
        let origin = Git::at(checkout).run(&["config", "remote.origin.url"]).await.ok();
        origin.as_deref().and_then(Self::parse).context(
            "the repository has no `origin` remote on GitHub; add one, or set GITHUB_REPOSITORY=OWNER/NAME",
        )
    }

    pub fn issue(self, number: u64) -> IssueRef {
        IssueRef { server: self.server, repository: self.name, number }
    }

    /// One read of the REST API. `path` follows `/repos/OWNER/NAME`.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        Ok(self.http(Credentials::reader())?.get(path).await?)
    }

    /// Every open issue with its comments, and the names of the repository's labels.
    pub async fn open_issues(&self) -> anyhow::Result<(Vec<Listed>, Vec<String>)> {
        let http = self.http(Credentials::reader())?;
        let labels: Vec<Label> = http.pages("/labels").await?;
        let labels = labels.iter().map(|label| label.name().to_owned()).collect();
        let issues = stream::iter(http.open_issues(usize::MAX).await?).map(async |issue| {
            let number = &issue["number"];
            let comments: Vec<Value> = match issue["comments"].as_u64() {
                Some(0) => Vec::new(),
                // It may have been deleted since it was listed.
                _ => none_on(
                    StatusCode::GONE,
                    http.pages(&format!("/issues/{number}/comments")).await,
                )?
                .unwrap_or_default(),
            };
            anyhow::Ok(Report::from_json(json!({"issue": issue, "comments": comments})))
        });
        Ok((issues.buffered(READS_AT_ONCE).try_collect().await?, labels))
    }

    /// Creates the bot's labels with the user's own token. False if the user has set no token.
    pub async fn create_labels(&self) -> anyhow::Result<bool> {
        let token =
            ["REPROBOT_WRITE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"].into_iter().find_map(variable);
        let Some(token) = token.filter(|_| self.configured_urls().is_some()) else {
            return Ok(false);
        };
        self.http(Credentials::token(&token, None))?.create_labels().await?;
        Ok(true)
    }

    /// Reads `https://host/owner/name.git`, `ssh://git@host/owner/name` or `git@host:owner/name`.
    fn parse(remote: &str) -> Option<Self> {
        let url = match remote.split_once(':')? {
            (host, path) if !path.starts_with("//") => format!("ssh://{host}/{path}"),
            _ => remote.to_owned(),
        };
        let url = Url::parse(&url).ok()?;
        let server = match (url.scheme(), url.host_str()?) {
            ("https" | "http", _) => url.origin().ascii_serialization(),
            // An alias from the user's SSH config, such as `github.com-work`.
            (_, host)
                if host == "ssh.github.com"
                    || host.starts_with("github.com-")
                    || !host.contains('.') =>
            {
                GITHUB_COM.into()
            }
            (_, host) => format!("https://{host}"),
        };
        let path = url.path().trim_matches('/');
        let name = path.strip_suffix(".git").unwrap_or(path).to_owned();
        IssueRef::is_repository(&name).then_some(Self { server, name })
    }

    /// The user's tokens are for the GitHub that they configured. No other host may see them.
    fn configured_urls(&self) -> Option<GitHubUrls> {
        let urls = GitHubUrls::from_env();
        let server = if urls.server.starts_with("http") { &urls.server } else { GITHUB_COM };
        let serves_api = format!("{}/", urls.api).starts_with(&format!("{}/", self.server));
        (self.server == urls.server || self.server == server || serves_api).then_some(urls)
    }

    fn http(&self, credentials: Credentials) -> anyhow::Result<Http> {
        let (urls, credentials) = match self.configured_urls() {
            Some(urls) => (urls, credentials),
            None => (GitHubUrls::new(&self.server, None), Credentials(Kind::Anonymous)),
        };
        Ok(Http::new(&urls.api, &self.name, credentials, LONGEST_RETRY_WAIT)?)
    }
}

impl Http {
    /// The `most` newest, as GitHub lists them, which is without their comments.
    pub(crate) async fn open_issues(&self, most: usize) -> anyhow::Result<Vec<Value>> {
        let mut issues: Vec<Value> = self.pages_up_to("/issues?state=open", most).await?;
        issues.retain(|issue| issue["pull_request"].is_null());
        Ok(issues)
    }

    pub(crate) async fn report(&self, repository: &str, number: u64) -> anyhow::Result<Report> {
        let path = format!("/issues/{number}");
        let Some(issue): Option<Value> = none_on(StatusCode::NOT_FOUND, self.get(&path).await)?
        else {
            bail!(
                "GitHub shows no issue {number} in {repository}; for a private repository set \
                 GITHUB_TOKEN, and for an Enterprise server GITHUB_SERVER_URL too"
            );
        };
        let comments: Vec<Value> = self.pages(&format!("{path}/comments")).await?;
        let report = Report::from_json(json!({"issue": issue, "comments": comments}))?;
        Ok(Report { repository: Some(repository.into()), number: Some(number), ..report })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_read_in_each_of_its_forms() {
        let remotes = [
            ("https://user:secret@github.com/acme/cart.git/", GITHUB_COM),
            ("git@github.com:acme/cart.git", GITHUB_COM),
            ("work:acme/cart", GITHUB_COM),
            ("ssh://git@ssh.github.com:443/acme/cart", GITHUB_COM),
            ("git@git.example.test:acme/cart.git", "https://git.example.test"),
        ];
        for (remote, server) in remotes {
            let expected = GitHubRepository { server: server.into(), name: "acme/cart".into() };
            assert_eq!(GitHubRepository::parse(remote), Some(expected), "{remote}");
        }
        for remote in ["../cart", "file:///acme/cart.git", "https://example.test/a/b/c"] {
            assert_eq!(GitHubRepository::parse(remote), None, "{remote}");
        }
    }
}
