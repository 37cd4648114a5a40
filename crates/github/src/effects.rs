//! Carries out a plan. Any step may be the last before a crash, so each is safe to repeat.

use anyhow::Result;
use reqwest::StatusCode;

use crate::api::login;
use crate::bot::{Bot, mention};
use crate::issue::{
    Effect, Event, Issue, Marker, Notice, Place, Purpose, Source, State, TRIGGER, Work,
};
use crate::planning::Plan;
use crate::wording::{self, Audience};

impl Bot {
    /// Makes the plan's writes. Once the work that it calls for has begun, do not apply it again.
    ///
    /// `watch` is the page on which that work can be followed.
    pub async fn apply(&self, event: &Event, plan: &Plan, watch: Option<&str>) -> Result<()> {
        // Adding a label creates it too, only without its colour and description.
        if plan.work().is_some()
            && let Err(error) = self.http.create_labels().await
        {
            tracing::warn!("the labels were not created: {error}");
        }
        for effect in &plan.effects {
            if *effect == Effect::Sweep {
                self.sweep(&[]).await?;
            // Read anew each time, since a plan may be applied late, or again.
            } else if let Some(issue) = self.thread_of(event).await? {
                self.carry_out(effect, &issue, watch).await?;
            }
        }
        Ok(())
    }

    /// Whether an earlier try has begun to apply `plan`, so that deciding anew would decide otherwise.
    pub async fn is_starting(&self, plan: &Plan) -> Result<bool> {
        let Some((number, work)) = plan.work() else { return Ok(false) };
        let Some(issue) = self.thread(number).await? else { return Ok(false) };
        Ok(match issue.live_run() {
            Some((live, _)) => issue.is_running() && live.event == work.event,
            None if work.purpose == Purpose::Recheck => {
                issue.open_pull().is_some()
                    && issue.reports().all(|post| post.place == Place::Issue)
            }
            None => issue.is_running(),
        })
    }

    async fn carry_out(&self, effect: &Effect, issue: &Issue, watch: Option<&str>) -> Result<()> {
        match effect {
            Effect::RemoveTrigger => Ok(self.http.remove_label(issue.number, TRIGGER).await?),
            Effect::RefuseTrigger { event, notice } => self.refuse(issue, event, notice).await,
            Effect::Label(state) => self.settle(issue, *state).await,
            Effect::Answer { to, place, from, notice } => {
                self.answer(issue, *place, to, *from, notice).await
            }
            Effect::PassOver(comments) => self.pass_over(issue, comments).await,
            Effect::OpenPullRequest { confirmations } => self.confirm(issue, confirmations).await,
            Effect::Investigate(work) => self.announce(issue, work, watch).await,
            Effect::Cancel => self.cancel(issue).await,
            Effect::DeleteBranches => self.delete_branches(issue.number).await,
            Effect::Sweep => self.sweep(&[]).await,
        }
    }

    /// Comments first: a label that announces a comment must not be there before it.
    pub(crate) async fn answer(
        &self,
        issue: &Issue,
        place: Place,
        to: &[Source],
        from: Option<State>,
        notice: &Notice,
    ) -> Result<()> {
        let state = notice.leads(from);
        let has_left = from.is_some_and(|from| !issue.has_label(from.label()));
        if state != from && has_left {
            return Ok(());
        }
        let marker = Marker::answer(to.into(), from, state);
        let is_posted = match to.last() {
            Some(source) => issue.answer_to(*source).is_some(),
            None => issue.recent_answers().any(|(_, posted)| *posted == marker),
        };
        if !is_posted {
            self.post(issue, place, &marker, &self.audience(issue).await.notice(notice)).await?;
            if *notice == Notice::TakenBack && place == Place::Issue {
                self.warn_reviewers(issue, &marker).await;
            }
        }
        if state == from { Ok(()) } else { self.settle(issue, state).await }
    }

    async fn warn_reviewers(&self, issue: &Issue, marker: &Marker) {
        let text = self.audience(issue).await.taken_back();
        if let Err(error) = self.post(issue, Place::Pull, marker, &text).await {
            tracing::warn!("the pull request was not told: {error:#}");
        }
    }

    async fn refuse(&self, issue: &Issue, event: &str, notice: &Notice) -> Result<()> {
        let marker = Marker::Refusal { event: event.into() };
        if issue.marked().any(|(_, posted)| *posted == marker) {
            return Ok(());
        }
        self.post(issue, Place::Issue, &marker, &self.audience(issue).await.refusal(notice)).await
    }

    async fn pass_over(&self, issue: &Issue, comments: &[u64]) -> Result<()> {
        let Some((post, marker)) = issue.recent_answers().last() else { return Ok(()) };
        let mut marker = marker.clone();
        if let Marker::Answer { passed_over, .. } = &mut marker {
            // A later id stands for all before it.
            passed_over.extend(comments.last().filter(|id| !passed_over.contains(id)).copied());
        }
        Ok(self.http.edit_comment(post.id, &marker.on(Marker::text_under(&post.body))).await?)
    }

    async fn announce(&self, issue: &Issue, work: &Work, watch: Option<&str>) -> Result<()> {
        // A plan that release 0.1.0 stored names no event.
        if work.event.is_empty()
            || issue.live_run().is_some_and(|(live, _)| live.event == work.event)
        {
            return Ok(());
        }
        self.retire_starts(issue).await;
        let marker = Marker::Started {
            work: work.for_marker(),
            watch: watch.map(String::from),
            workflow_run: self.workflow.as_ref().map(|workflow| workflow.run),
        };
        self.post(issue, work.place, &marker, &self.audience(issue).await.started(work, watch))
            .await
    }

    /// The label already keeps the result from being published, so a failure here costs only money.
    async fn cancel(&self, issue: &Issue) -> Result<()> {
        if let Some((_, post)) = issue.live_run()
            && let Some(Marker::Started { workflow_run: Some(run), .. }) = post.marker
            && let Some(actions) = self.workflow.as_ref().and_then(|it| it.actions.as_ref())
            && let Err(error) = actions.cancel_workflow_run(run).await
        {
            tracing::warn!("the workflow run was not cancelled: {error}");
        }
        Ok(())
    }

    /// Moves the issue to `state`. Out of a run, no comment may go on saying that one is under way.
    pub(crate) async fn settle(&self, issue: &Issue, state: Option<State>) -> Result<()> {
        if state != Some(State::Reproducing) {
            self.retire_starts(issue).await;
        }
        self.label(issue.number, state).await
    }

    /// Deletes the comments that announced runs. One that is the only answer to a request is reworded.
    pub(crate) async fn retire_starts(&self, issue: &Issue) {
        for (post, marker) in issue.marked() {
            let Marker::Started { work, .. } = marker else { continue };
            let is_reported = issue.reports().any(|report| {
                report.marker.as_ref().is_some_and(|report| report.answers() == work.to)
            });
            let retired = if is_reported || work.to.is_empty() {
                self.http.delete_comment(post.id).await
            } else {
                let marker = Marker::answer(work.to.clone(), work.from, work.from);
                self.http.edit_comment(post.id, &marker.on(wording::CUT_SHORT)).await
            };
            if let Err(error) = retired {
                tracing::warn!("the comment that announced a run was left as it is: {error}");
            }
        }
    }

    /// Adds before it removes, so that the issue is never without a state.
    async fn label(&self, number: u64, state: Option<State>) -> Result<()> {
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

    pub(crate) async fn post(
        &self,
        issue: &Issue,
        place: Place,
        marker: &Marker,
        text: &str,
    ) -> Result<()> {
        let (body, after) = (marker.on(text), issue.posts.last().map_or(0, |post| post.id));
        let posted = match self.http.comment(issue.number_of(place), &body, after).await {
            // A token may be allowed to write on issues alone, and a run's result must not be lost.
            Err(error)
                if error.is(StatusCode::FORBIDDEN)
                    && place == Place::Pull
                    && marker.is_of_a_run() =>
            {
                self.http.comment(issue.number, &body, after).await?
            }
            posted => posted?,
        };
        let (author, expected) = (login(posted.user), self.login().await?);
        if !author.eq_ignore_ascii_case(expected) {
            tracing::warn!(
                "the bot comments as {author}, not {expected}, and will not know its own comments; \
                 set REPROBOT_BOT_LOGIN={author}"
            );
        }
        Ok(())
    }

    pub(crate) async fn audience<'a>(&'a self, issue: &'a Issue) -> Audience<'a> {
        let project = self.project().await.ok().and_then(Result::ok);
        Audience { issue, mention: mention(&project.unwrap_or_default()), repository: &self.url }
    }
}
