//! The bot of one repository: who it is, and where it reads the project's settings.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reprobot_ecosystems::project::{PROJECT_FILE, Project};
use reprobot_record::report::{IssueRef, decode};
use tokio::sync::OnceCell;

use crate::http::Http;
use crate::issue::NewIssues;
use crate::mirror::{Mirror, TRUNK};
use crate::{Credentials, GitHubUrls, git};

/// A rate limit is worth waiting out, since giving up loses a paid-for run.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// The only holder of a write token. Call it for one event of an issue at a time.
pub struct Bot {
    pub(crate) http: Http,
    api: String,
    pub(crate) repository: String,
    /// The repository's page.
    pub(crate) url: String,
    checkout: Option<PathBuf>,
    pub(crate) workflow: Option<Workflow>,
    pub(crate) new_issues: Option<NewIssues>,
    login: OnceCell<String>,
}

/// The workflow run that the bot is a job of.
pub(crate) struct Workflow {
    pub run: u64,
    /// Signed in with the workflow's own token, which unlike an App's may cancel a run.
    pub actions: Option<Http>,
}

impl Bot {
    /// Makes no request. `repository` is `owner/name`.
    pub fn new(urls: &GitHubUrls, repository: &str, credentials: Credentials) -> Result<Self> {
        ensure!(
            IssueRef::is_repository(repository),
            "{repository:?} is not a repository; write OWNER/NAME"
        );
        Ok(Self {
            http: Http::new(&urls.api, repository, credentials, PATIENCE)?,
            repository: repository.into(),
            url: format!("{}/{repository}", urls.server),
            checkout: None,
            api: urls.api.clone(),
            workflow: None,
            new_issues: None,
            login: OnceCell::new(),
        })
    }

    /// Reads the project's config from a trusted checkout, if it is there, and spares a fetch.
    pub fn with_checkout(self, checkout: PathBuf) -> Self {
        Self { checkout: Some(checkout), ..self }
    }

    /// `token` is the workflow's own, with which `stop` cancels a run.
    pub fn in_workflow_run(self, run: u64, token: Option<&str>) -> Result<Self> {
        let http = |token| {
            Http::new(&self.api, &self.repository, Credentials::token(token, None), PATIENCE)
        };
        Ok(Self { workflow: Some(Workflow { run, actions: token.map(http).transpose()? }), ..self })
    }

    /// Lets new issues start runs, within these limits.
    pub fn with_new_issues(self, new_issues: Option<NewIssues>) -> Self {
        Self { new_issues, ..self }
    }

    pub fn workflow_run_page(&self) -> Option<String> {
        Some(format!("{}/actions/runs/{}", self.url, self.workflow.as_ref()?.run))
    }

    /// Makes `dir` a checkout of the default branch as it is now, with no credentials in it, and
    /// returns the commit. Calls for one folder must not overlap.
    pub async fn update_clone(&self, dir: &Path) -> Result<String> {
        tokio::fs::create_dir_all(dir).await.with_context(|| dir.display().to_string())?;
        let (remote, branch) = (self.remote(), self.http.default_branch().await?);
        let git = git::signed_in(dir, &remote, &self.token().await?);
        git.run(&["init", "--quiet", "--template="]).await?;
        let trunk = format!("+refs/heads/{branch}:{TRUNK}");
        git.run_remote(&["fetch", "--quiet", "--force", "--tags", &remote, &trunk]).await?;
        git.run(&["checkout", "--quiet", "--force", "--detach", TRUNK]).await?;
        git.run(&["rev-parse", "HEAD"]).await
    }

    pub(crate) async fn login(&self) -> Result<&str> {
        Ok(self.login.get_or_try_init(|| self.http.login()).await?)
    }

    /// The outer error is GitHub's, and may pass. The inner one is the file's.
    pub(crate) async fn project(&self) -> Result<Result<Project>> {
        let text = self.config_file(PROJECT_FILE).await?;
        Ok(text.map_or(Ok(Project::default()), |text| Project::parse(&text).context(PROJECT_FILE)))
    }

    /// A file of the checkout, else of the default branch.
    pub(crate) async fn config_file(&self, path: &str) -> Result<Option<String>> {
        let bytes = match self.checkout.as_ref().and_then(|dir| read_within(dir, path)) {
            Some(bytes) => Some(bytes),
            None => {
                let mirror = self.mirror().await?;
                mirror.fetch_tip(&self.http.default_branch().await?).await?;
                mirror.file(TRUNK, path).await?
            }
        };
        bytes.map(|bytes| decode(&bytes)).transpose().with_context(|| path.to_owned())
    }

    pub(crate) async fn mirror(&self) -> Result<Mirror> {
        Mirror::new(&self.remote(), &self.token().await?).await
    }

    pub(crate) fn remote(&self) -> String {
        format!("{}.git", self.url)
    }

    async fn token(&self) -> Result<String> {
        self.http.token().await?.context("there is no write token")
    }
}

/// A link may not lead out of `dir`, since a template is posted in public.
fn read_within(dir: &Path, path: &str) -> Option<Vec<u8>> {
    let (dir, file) = (dir.canonicalize().ok()?, dir.join(path).canonicalize().ok()?);
    file.starts_with(dir).then(|| std::fs::read(file).ok())?
}

pub fn mention(project: &Project) -> String {
    let name = project.github.mention.as_deref().map(|word| word.trim().trim_start_matches('@'));
    format!("@{}", name.filter(|name| !name.is_empty()).unwrap_or("reprobot"))
}
