//! The bot of one repository, and how it decides.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reprobot_ecosystems::project::{PROJECT_FILE, Project};
use reprobot_models::Session;
use reprobot_record::report::{Comment, IssueRef, Report, decode};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use crate::api::{IssueData, login};
use crate::git;
use crate::http::Http;
use crate::issue::{
    Decision, Effect, Event, Facts, Issue, Marker, Need, Post, State, TRIGGER, Work, decide,
    fix_branch,
};
use crate::mirror::{Mirror, TRUNK};
use crate::wording;
use crate::{Credentials, GitHubUrls, reading};

/// A rate limit is worth waiting out, since giving up loses a paid-for run.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// The only holder of a write token. Call it for one event of an issue at a time.
pub struct Bot {
    pub(crate) http: Http,
    repository: String,
    /// The repository's page.
    pub(crate) url: String,
    checkout: Option<PathBuf>,
    pub(crate) log: Option<String>,
    login: OnceCell<String>,
}

/// What an event calls for. It holds no one's raw text, so it may be stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub issue: Option<u64>,
    pub effects: Vec<Effect>,
    /// Why there are no effects.
    pub idle: Option<String>,
}

impl Plan {
    /// The issue to investigate once the plan has been applied.
    pub fn work(&self) -> Option<(u64, &Work)> {
        self.effects.iter().find_map(|effect| match effect {
            Effect::Investigate(work) => Some((self.issue?, work)),
            _ => None,
        })
    }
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
            log: None,
            login: OnceCell::new(),
        })
    }

    /// Reads the project's config from a trusted checkout, if it is there, and spares a fetch.
    pub fn with_checkout(self, checkout: PathBuf) -> Self {
        Self { checkout: Some(checkout), ..self }
    }

    /// Links the bot's comments to this workflow run.
    pub fn with_workflow_run(self, id: Option<u64>) -> Self {
        Self { log: id.map(|id| format!("{}/actions/runs/{id}", self.url)), ..self }
    }

    /// Decides, and writes nothing. `session` is called only if a model must read a comment.
    pub async fn decide(
        &self,
        event: &Event,
        session: impl Fn() -> Result<Session>,
    ) -> Result<Plan> {
        let plan = |decision| match decision {
            Decision::Act(effects) => Plan { issue: event.issue(), effects, idle: None },
            Decision::Rest(why) => {
                Plan { issue: event.issue(), effects: vec![], idle: Some(why.into()) }
            }
        };
        let Some(number) = event.issue() else {
            return Ok(plan(Decision::Act(vec![Effect::Sweep])));
        };
        let Some(mut issue) = self.http.issue(number).await?.map(Issue::from) else {
            return Ok(plan(Decision::Rest("that is not an issue")));
        };
        if matches!(event, Event::Commented { .. }) && issue.state().is_some() {
            issue.posts = self.posts(number).await?;
        }
        let mut facts = Facts::default();
        loop {
            match decide(&issue, event, &facts) {
                Ok(decision) => return Ok(plan(decision)),
                Err(need) => self.learn(&issue, need, &mut facts, &session).await?,
            }
        }
    }

    /// The report to investigate: the issue as it stands, with the bot's earlier analysis.
    pub async fn report(&self, issue: u64, work: &Work) -> Result<Report> {
        let mut report = self.http.report(&self.repository, issue).await?;
        let bot = self.login().await?;
        for comment in
            report.comments.iter_mut().filter(|comment| comment.author.eq_ignore_ascii_case(bot))
        {
            if Marker::of(&comment.body).is_some() {
                comment.body = Marker::text_under(&comment.body).to_owned();
                comment.is_bot = true;
            }
        }
        report.comments.extend(work.rejected.as_deref().map(|commit| Comment {
            author: bot.into(),
            body: wording::rejection_note(commit),
            is_bot: true,
        }));
        Ok(report)
    }

    pub async fn state(&self, issue: u64) -> Result<Option<State>> {
        Ok(self.http.issue(issue).await?.and_then(|issue| Issue::from(issue).state()))
    }

    /// An event for each open issue that still has the trigger label, as if it had just been added.
    pub async fn missed_triggers(&self) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for IssueData { number, .. } in self.http.issues_labelled(TRIGGER, "open").await? {
            events.extend(self.http.labelling(number, TRIGGER).await?.map(|added| {
                Event::Labelled {
                    issue: number,
                    by: login(added.actor),
                    at: added.created_at.to_string(),
                }
            }));
        }
        Ok(events)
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

    pub(crate) async fn learn(
        &self,
        issue: &Issue,
        need: Need,
        facts: &mut Facts,
        session: &impl Fn() -> Result<Session>,
    ) -> Result<()> {
        match need {
            Need::IsMaintainer(user) => {
                let is_maintainer = self.http.is_maintainer(&user).await?;
                facts.is_maintainer.insert(user, is_maintainer);
            }
            Need::Mention => facts.mention = Some(mention(&self.project().await?)),
            Need::OpenPullRequest => {
                let open = self.http.open_pull_request(&fix_branch(issue.number)).await?;
                facts.has_open_pull_request = Some(open.is_some());
            }
            Need::Reply(texts) => {
                facts.reply = Some(reading::reply(&session()?, issue, &texts).await?)
            }
            Need::Directive(words) => {
                facts.directive = Some(reading::directive(&session()?, issue, &words).await?);
            }
        }
        Ok(())
    }

    /// The issue with its whole thread.
    pub(crate) async fn thread(&self, number: u64) -> Result<Option<Issue>> {
        let Some(issue) = self.http.issue(number).await? else { return Ok(None) };
        Ok(Some(Issue { posts: self.posts(number).await?, ..issue.into() }))
    }

    async fn posts(&self, issue: u64) -> Result<Vec<Post>> {
        let bot = self.login().await?;
        let posts = self.http.comments(issue).await?.into_iter().map(|comment| {
            let (author, body) = (login(comment.user), comment.body.unwrap_or_default());
            let marker = Marker::of(&body).filter(|_| author.eq_ignore_ascii_case(bot));
            Post { id: comment.id, author, body, created_at: comment.created_at, marker }
        });
        Ok(posts.collect())
    }

    pub(crate) async fn login(&self) -> Result<&str> {
        Ok(self.login.get_or_try_init(|| self.http.login()).await?)
    }

    pub(crate) async fn project(&self) -> Result<Project> {
        let Some(text) = self.config_file(PROJECT_FILE).await? else {
            return Ok(Project::default());
        };
        Project::parse(&text).context(PROJECT_FILE)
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

impl From<IssueData> for Issue {
    fn from(issue: IssueData) -> Self {
        Self {
            number: issue.number,
            is_open: issue.state == "open",
            reporter: login(issue.user),
            labels: issue.labels.iter().map(|label| label.name().to_owned()).collect(),
            posts: Vec::new(),
        }
    }
}
