//! Opens the pull request of a confirmed fix.

use anyhow::{Context, Result};
use reprobot_record::paths::relative_path;

use crate::bot::Bot;
use crate::http::is_final;
use crate::issue::{Issue, Notice, Offer, Place, Post, Source, State, fix_branch};
use crate::mirror::TRUNK;
use crate::wording::{PullRequest, is_template, proof_in};

impl Bot {
    pub(crate) async fn confirm(&self, issue: &Issue, confirmations: &[u64]) -> Result<()> {
        let posts: Vec<&Post> =
            issue.posts.iter().filter(|post| confirmations.contains(&post.id)).collect();
        let (Some(last), Some((offer, ask))) = (posts.last(), issue.offer()) else { return Ok(()) };
        if !issue.is_open || !issue.has_label(State::AwaitingReporter.label()) || ask.id > last.id {
            return Ok(());
        }
        let tip = self.mirror().await?.branches().await?.remove(&fix_branch(issue.number));
        let outcome = match (tip, issue.open_pull()) {
            (_, Some(pull)) => Ok(Notice::Opened { pull_request: pull.number }),
            (None, _) => Ok(Notice::BranchGone),
            (Some(tip), _) if tip != offer.commit => Ok(Notice::BranchMoved),
            _ => self.open(issue, offer, ask, &posts).await,
        };
        let notice = match &outcome {
            Ok(notice) => notice.clone(),
            Err(error) if is_final(error) => Notice::NotOpened(format!("{error:#}").into()),
            Err(_) => return outcome.map(drop),
        };
        let to: Vec<Source> = posts.iter().map(|post| post.source()).collect();
        self.answer(issue, Place::Issue, &to, Some(State::AwaitingReporter), &notice).await?;
        // What the plan has next rests on the pull request.
        outcome.map(drop).context("the pull request could not be opened")
    }

    async fn open(
        &self,
        issue: &Issue,
        offer: &Offer,
        ask: &Post,
        yeses: &[&Post],
    ) -> Result<Notice> {
        let last = yeses.last().context("no one has confirmed the fix")?;
        let words: Vec<&str> = yeses.iter().map(|post| post.body.trim()).collect();
        let pull_request = PullRequest {
            issue: issue.number,
            commit: &offer.commit,
            confirmed_by: &last.author,
            confirmation: &words.join("\n\n"),
            confirmation_url: &self.audience(issue).await.address_of(last),
            proof: proof_in(&ask.body).unwrap_or_default(),
        };
        let settings = self.project().await??.github;
        let body = match &settings.pr_template {
            Some(path) => self.templated(&pull_request, path).await,
            None => self.in_the_repositorys_template(&pull_request).await,
        };
        let body = body.unwrap_or_else(|error| {
            tracing::warn!("the pull request's template was not used: {error:#}");
            pull_request.body()
        });
        let (branch, base) = (fix_branch(issue.number), self.http.default_branch().await?);
        let opened =
            self.http.create_pull_request(&branch, &base, &offer.title, &body, settings.draft);
        Ok(Notice::Opened { pull_request: opened.await? })
    }

    async fn templated(&self, pull_request: &PullRequest<'_>, path: &str) -> Result<String> {
        let path = relative_path(path, "").context("it lies outside the repository")?;
        let template =
            self.config_file(&path).await?.with_context(|| format!("there is no {path}"))?;
        Ok(pull_request.body_from(&template)?)
    }

    async fn in_the_repositorys_template(&self, pull_request: &PullRequest<'_>) -> Result<String> {
        let mirror = self.mirror().await?;
        mirror.fetch_tip(&self.http.default_branch().await?).await?;
        let list = ["ls-tree", "--name-only", TRUNK, "--", ".github/", ".", "docs/"];
        let Some(path) =
            mirror.git.run(&list).await?.lines().find(|it| is_template(it)).map(String::from)
        else {
            return Ok(pull_request.body());
        };
        let template = mirror.file(TRUNK, &path).await?.unwrap_or_default();
        Ok(pull_request.body_within(&String::from_utf8_lossy(&template))?)
    }
}
