//! Carries out a plan. Any step may be the last before a crash, so each is safe to repeat.

use anyhow::{Context, Result};
use reprobot_record::paths::relative_path;

use crate::api::login;
use crate::bot::{Bot, Plan, mention};
use crate::issue::{Effect, Issue, Marker, Notice, Offer, Post, State, TRIGGER, fix_branch};
use crate::wording::{Audience, PullRequest, proof_in};

impl Bot {
    /// Makes the plan's writes. Once the work that it calls for has begun, do not apply it again.
    pub async fn apply(&self, plan: &Plan) -> Result<()> {
        // Adding a label creates it too, only without its colour and description.
        if plan.work().is_some()
            && let Err(error) = self.http.create_labels().await
        {
            tracing::warn!("the labels were not created: {error}");
        }
        for effect in &plan.effects {
            match (effect, plan.issue) {
                (Effect::Sweep, _) => self.sweep(&[]).await?,
                (Effect::Investigate(_), _) | (_, None) => {}
                (Effect::RemoveTrigger, Some(issue)) => {
                    self.http.remove_label(issue, TRIGGER).await?
                }
                (Effect::Label(state), Some(issue)) => self.label(issue, *state).await?,
                (Effect::DeleteBranches, Some(issue)) => self.delete_branches(issue).await?,
                (&Effect::Answer { to, from, notice }, Some(issue)) => {
                    if let Some(issue) = self.thread_in(issue, from).await? {
                        self.answer(&issue, to, from, notice).await?;
                    }
                }
                (Effect::OpenPullRequest { confirmations }, Some(issue)) => {
                    if let Some(issue) = self.thread_in(issue, State::AwaitingReporter).await? {
                        self.confirm(&issue, confirmations).await?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Finishes starting a run whose plan may have been cut short. False if none is under way.
    pub async fn resume_start(&self, issue: u64) -> Result<bool> {
        if self.state(issue).await? != Some(State::Reproducing) {
            return Ok(false);
        }
        self.label(issue, Some(State::Reproducing)).await?;
        self.http.remove_label(issue, TRIGGER).await?;
        Ok(true)
    }

    /// Adds before it removes, so that the issue is never without a state.
    pub(crate) async fn label(&self, number: u64, state: Option<State>) -> Result<()> {
        let Some(issue) = self.http.issue(number).await?.map(Issue::from) else { return Ok(()) };
        if let Some(state) = state.filter(|state| !issue.has_label(state.label())) {
            self.http.add_label(number, state.label()).await?;
        }
        let stale: Vec<State> = issue.states().filter(|other| Some(*other) != state).collect();
        // The label that counts goes last.
        for other in stale.into_iter().rev() {
            self.http.remove_label(number, other.label()).await?;
        }
        Ok(())
    }

    /// Comments first: a label that announces a comment must not be there before it.
    pub(crate) async fn post(&self, issue: &Issue, marker: &Marker, text: &str) -> Result<()> {
        let after = issue.posts.last().map_or(0, |post| post.id);
        let posted = self.http.comment(issue.number, &marker.on(text), after).await?;
        let (author, expected) = (login(posted.user), self.login().await?);
        if !author.eq_ignore_ascii_case(expected) {
            tracing::warn!(
                "the bot comments as {author}, not {expected}, and will not know its own comments; \
                 set REPROBOT_BOT_LOGIN={author}"
            );
        }
        self.label(issue.number, marker.state()).await
    }

    pub(crate) fn audience<'a>(&'a self, issue: &'a Issue, mention: &'a str) -> Audience<'a> {
        Audience {
            issue: issue.number,
            reporter: &issue.reporter,
            mention,
            log: self.log.as_deref(),
        }
    }

    /// `None` if the issue has left `state`, since a plan may be applied late.
    async fn thread_in(&self, number: u64, state: State) -> Result<Option<Issue>> {
        Ok(self
            .thread(number)
            .await?
            .filter(|issue| issue.is_open && issue.has_label(state.label())))
    }

    async fn answer(&self, issue: &Issue, to: u64, from: State, notice: Notice) -> Result<()> {
        if let Some(marker) = issue.answer_to(to) {
            return self.label(issue.number, marker.state()).await;
        }
        let mention = mention(&self.project().await.unwrap_or_default());
        let marker = Marker::Answer { to, from, state: notice.leads(from) };
        self.post(issue, &marker, &self.audience(issue, &mention).notice(notice)).await
    }

    async fn confirm(&self, issue: &Issue, confirmations: &[u64]) -> Result<()> {
        let posts: Vec<&Post> =
            issue.posts.iter().filter(|post| confirmations.contains(&post.id)).collect();
        let Some(last) = posts.last() else { return Ok(()) };
        if let Some(marker) = issue.answer_to(last.id) {
            return self.label(issue.number, marker.state()).await;
        }
        let Some((offer, ask)) = issue.offer().filter(|(_, ask)| ask.id < last.id) else {
            return Ok(());
        };

        let words: Vec<&str> = posts.iter().map(|post| post.body.trim()).collect();
        let branch = fix_branch(issue.number);
        let tip = self.mirror().await?.branches().await?.remove(&branch);
        let notice = match (tip, self.http.open_pull_request(&branch).await?) {
            (None, _) => Notice::BranchGone,
            (Some(tip), _) if tip != offer.commit => Notice::BranchMoved,
            (_, Some(pull_request)) => Notice::Opened { pull_request },
            (_, None) => Notice::Opened {
                pull_request: self.open(issue, offer, ask, last, &words.join("\n\n")).await?,
            },
        };
        self.answer(issue, last.id, State::AwaitingReporter, notice).await
    }

    async fn open(
        &self,
        issue: &Issue,
        offer: &Offer,
        ask: &Post,
        last: &Post,
        words: &str,
    ) -> Result<u64> {
        let pull_request = PullRequest {
            issue: issue.number,
            commit: &offer.commit,
            confirmed_by: &last.author,
            confirmation: words,
            confirmation_url: &format!(
                "{}/issues/{}#issuecomment-{}",
                self.url, issue.number, last.id
            ),
            proof: proof_in(&ask.body).unwrap_or_default(),
        };
        let settings = self.project().await?.github;
        let body = match &settings.pr_template {
            Some(path) => self.templated(&pull_request, path).await.unwrap_or_else(|error| {
                tracing::warn!("pr_template {path:?} was not used: {error:#}");
                pull_request.body()
            }),
            None => pull_request.body(),
        };
        let (branch, base) = (fix_branch(issue.number), self.http.default_branch().await?);
        self.http.create_pull_request(&branch, &base, &offer.title, &body, settings.draft).await.context(
            "the pull request could not be opened; with a workflow's own token, turn on \"Allow GitHub \
             Actions to create and approve pull requests\" in the repository's settings, and run this again",
        )
    }

    async fn templated(&self, pull_request: &PullRequest<'_>, path: &str) -> Result<String> {
        let path = relative_path(path, "").context("it lies outside the repository")?;
        let template = self.config_file(&path).await?.context("there is no such file")?;
        Ok(pull_request.body_from(&template)?)
    }
}
