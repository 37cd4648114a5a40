//! Reads an issue's conversation from GitHub.

use anyhow::Result;
use reprobot_record::report::{Comment, Report};

use crate::api::{IssueData, login};
use crate::bot::Bot;
use crate::issue::{
    Event, Issue, Marker, Place, Post, Pull, PullState, Source, State, TRIGGER, Work, fix_branch,
    issue_of_fix_branch,
};

impl Bot {
    /// Names the issue of a comment on a pull request, if that pull request is from a fix branch.
    pub async fn locate(&self, event: Event) -> Result<Event> {
        if let Event::PullCommented { pull, comment, .. } = event
            && let Some(issue) = issue_of_fix_branch(&self.http.pull(pull).await?.head.r#ref)
            && self.http.pull_from(&fix_branch(issue)).await?.is_some_and(|own| own.number == pull)
        {
            return Ok(Event::OnPull { issue, pull, source: Source::Comment(comment) });
        }
        Ok(event)
    }

    /// The report to investigate: the issue as it stands, with the bot's earlier analysis.
    pub async fn report(&self, issue: u64, work: &Work) -> Result<Report> {
        let mut report = self.http.report(&self.repository, issue).await?;
        let bot = self.login().await?;
        report.comments.retain_mut(|comment| {
            let marker =
                Marker::of(&comment.body).filter(|_| comment.author.eq_ignore_ascii_case(bot));
            if marker.is_some() {
                comment.body = crate::wording::for_a_later_run(&comment.body).to_owned();
                comment.is_bot = true;
            }
            !matches!(marker, Some(Marker::Started { .. }))
        });
        if work.retries > 0 {
            let body = crate::wording::REJECTION_NOTE.into();
            report.comments.push(Comment { author: bot.into(), body, is_bot: true });
        }
        Ok(report)
    }

    pub async fn state(&self, issue: u64) -> Result<Option<State>> {
        Ok(self.http.issue(issue).await?.and_then(|issue| Issue::from(issue).state()))
    }

    /// The number of the bot's open pull request for the issue.
    pub async fn pull_request(&self, issue: u64) -> Result<Option<u64>> {
        Ok(self.http.open_pull_from(&fix_branch(issue)).await?.map(|pull| pull.number))
    }

    /// The newest open issues, without their comments. A run can do without them.
    pub async fn open_reports(&self) -> Vec<Report> {
        const ENOUGH: usize = 500;
        let issues = self.http.open_issues(ENOUGH).await;
        let issues =
            issues.inspect_err(|error| tracing::warn!("cannot list the open issues: {error}"));
        issues.into_iter().flatten().flat_map(Report::from_json).collect()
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

    /// The conversation that `event` is in.
    pub(crate) async fn thread_of(&self, event: &Event) -> Result<Option<Issue>> {
        match (event.issue(), event) {
            (Some(issue), _) => self.thread(issue).await,
            (None, &Event::PullCommented { pull, .. }) => Ok(Some(Issue {
                number: pull,
                is_pull_request: true,
                is_locked: Pull::from(self.http.pull(pull).await?).is_locked,
                posts: self.posts(pull, Place::Issue).await?,
                ..Issue::default()
            })),
            (None, _) => Ok(None),
        }
    }

    /// The issue with its comments, and with its pull request's.
    pub(crate) async fn thread(&self, number: u64) -> Result<Option<Issue>> {
        let Some(mut issue) = self.http.issue(number).await?.map(Issue::from) else {
            return Ok(None);
        };
        issue.posts = self.posts(number, Place::Issue).await?;
        issue.pull = self.http.pull_from(&fix_branch(number)).await?.map(Pull::from);
        if let Some(pull) = &mut issue.pull {
            issue.posts.extend(self.posts(pull.number, Place::Pull).await?);
            issue.posts.sort_by_key(|post| post.id);
            if pull.state != PullState::Merged {
                pull.reviews = self.http.reviews(pull.number).await?;
            }
        }
        Ok(Some(issue))
    }

    async fn posts(&self, number: u64, place: Place) -> Result<Vec<Post>> {
        let bot = self.login().await?;
        let posts = self.http.comments(number).await?.into_iter().map(|comment| {
            let (author, body) = (login(comment.user), comment.body.unwrap_or_default());
            let marker = Marker::of(&body).filter(|_| author.eq_ignore_ascii_case(bot));
            Post { id: comment.id, place, author, body, created_at: comment.created_at, marker }
        });
        Ok(posts.collect())
    }
}

impl From<IssueData> for Issue {
    fn from(issue: IssueData) -> Self {
        Self {
            number: issue.number,
            is_open: issue.state == "open",
            is_locked: issue.locked,
            reporter: login(issue.user),
            labels: issue.labels.iter().map(|label| label.name().to_owned()).collect(),
            ..Self::default()
        }
    }
}
