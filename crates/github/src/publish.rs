//! Ends a run on its issue: the branches, then one comment, then the label.

use anyhow::{Context, Result};
use jiff::Timestamp;
use reprobot_bundle::Bundle;
use reprobot_record::findings::Outcome;
use reprobot_record::render::Links;

use crate::bot::Bot;
use crate::http::is_final;
use crate::issue::{Event, Issue, Marker, Offer, Purpose, State, Work};
use crate::parcel::{Parcel, Untrusted};
use crate::wording::{Delivery, RunReport};

/// A run that awaits its report.
pub(crate) struct Ending<'a> {
    pub issue: &'a Issue,
    /// Names the run in its report's marker.
    pub key: String,
    pub work: Work,
    pub watch: Option<&'a str>,
}

impl<'a> Ending<'a> {
    /// The run that the issue's comments announce, or else one of which nothing is known.
    pub fn of(issue: &'a Issue, key: String) -> Self {
        match issue.live_run().and_then(|(_, post)| post.marker.as_ref()) {
            Some(Marker::Started { work, watch, .. }) => {
                Self { issue, key, work: work.clone(), watch: watch.as_deref() }
            }
            _ => {
                let is_in_review = issue.open_pull().is_some();
                Self { issue, key, work: Work { is_in_review, ..Work::default() }, watch: None }
            }
        }
    }

    /// Where the issue goes if the run has no new fix to offer, and would otherwise lead to `state`.
    fn state_or(&self, state: State) -> State {
        match self.work.from {
            from if self.work.is_in_review => from.unwrap_or(State::Verified),
            Some(from) if self.work.keeps_the_fix() => from,
            _ => state,
        }
    }

    fn marker(&self, state: State, offer: Option<Offer>) -> Marker {
        // One copy of the directive is all that a comment has room for.
        let directive = self.work.directive.clone().filter(|_| offer.is_none());
        let work = (!self.work.event.is_empty()).then(|| Work { directive, ..self.work.clone() });
        Marker::Report { run: self.key.clone(), state, offer, work }
    }
}

impl Bot {
    /// Reports the run that `event` started, and returns the comment if it posted one.
    ///
    /// `bundle` is untrusted: `Ok(None)` if the run left none, or else why it could not be read. The
    /// issue comes from the event, and what may be done to it from GitHub.
    pub async fn publish(
        &self,
        event: &Event,
        bundle: Result<Option<Bundle>, String>,
    ) -> Result<Option<String>> {
        let Some(issue) = self.thread_of(event).await? else { return Ok(None) };
        if !issue.is_running() {
            // Someone has taken the label off.
            if issue.live_run().is_some_and(|(work, _)| work.event == event.run_key(None)) {
                self.retire_starts(&issue).await;
            }
            return Ok(None);
        }
        if !issue.is_open {
            return self.settle(&issue, None).await.map(|()| None);
        }

        let record = bundle.as_ref().ok().and_then(Option::as_ref).map(|bundle| &bundle.record);
        let key = event.run_key(record.map(|record| &*record.run_id));
        if let Some((post, state)) = issue.report_of(&key) {
            if issue.live_run().is_none()
                && self
                    .run_started(issue.number)
                    .await?
                    .is_none_or(|start| start <= post.created_at)
            {
                return self.settle(&issue, Some(state)).await.map(|()| None);
            }
            // A later run is under way. Only a run without an id can share this one's key.
            if record.is_some() {
                return Ok(None);
            }
        }
        let mut ending = Ending::of(&issue, key);
        if issue.live_run().is_none() {
            let Some(work) = self.unannounced(&issue, event).await? else { return Ok(None) };
            ending.work = Work { is_in_review: ending.work.is_in_review, ..work };
        } else if ending.work.event != event.run_key(None) {
            return Ok(None);
        }

        let report = match &bundle {
            Ok(Some(bundle)) => self.outcome(&ending, bundle).await.map_err(|why| Some(why.0)),
            Ok(None) => Err(None),
            Err(why) => Err(Some(why.clone())),
        };
        let (marker, text) = match report {
            Ok(report) => report,
            Err(why) => self.failure(&ending, why.as_deref()).await,
        };
        self.end_run(&ending, &marker, &text).await?;
        Ok(Some(text))
    }

    /// What `event` asked of a run that no comment announces, since its start was cut short or an
    /// older release made it. `None` if the event cannot have started a run.
    async fn unannounced(&self, issue: &Issue, event: &Event) -> Result<Option<Work>> {
        let offer = issue.offer().filter(|(_, post)| {
            let moves = |marker: &Marker| matches!(marker, Marker::Answer { from, state, .. } if from != state);
            issue.last_report().is_some_and(|last| last.id == post.id)
                && !issue.recent_answers().any(|(_, marker)| moves(marker))
        });
        let (by, work) = match (event, offer) {
            (Event::Commented { by, .. }, Some((Offer { retries, directive, .. }, _))) => {
                let (purpose, directive) = (Purpose::Retry, directive.clone());
                (by, Work { purpose, retries: retries + 1, directive, ..Work::default() })
            }
            (Event::Dispatched { by, directive, .. }, _) => {
                (by, Work { directive: directive.clone(), ..Work::default() }.for_marker())
            }
            (Event::Commented { by, .. } | Event::Labelled { by, .. }, _) => (by, Work::default()),
            (
                Event::Opened { .. }
                | Event::Edited { .. }
                | Event::OnPull { .. }
                | Event::Requested { .. },
                _,
            ) => {
                return Ok(Some(Work::default()));
            }
            _ => return Ok(None),
        };
        Ok((*by == issue.reporter || self.http.is_maintainer(by).await?).then_some(work))
    }

    pub(crate) async fn run_started(&self, issue: u64) -> Result<Option<Timestamp>> {
        let added = self.http.labelling(issue, State::Reproducing.label()).await?;
        Ok(added.map(|added| added.created_at))
    }

    pub(crate) async fn failure(&self, ending: &Ending<'_>, why: Option<&str>) -> (Marker, String) {
        let text = self.audience(ending.issue).await.failure(&ending.work, why, ending.watch);
        (ending.marker(ending.state_or(State::Failed), None), text)
    }

    pub(crate) async fn end_run(
        &self,
        ending: &Ending<'_>,
        marker: &Marker,
        text: &str,
    ) -> Result<()> {
        let Ending { issue, work, .. } = ending;
        let posted = self.post(issue, work.place, marker, text).await;
        if posted.as_ref().is_err_and(is_final) {
            // As on an issue that has been locked meanwhile, which must not stay stuck.
            self.settle(issue, Some(ending.state_or(State::Failed))).await?;
        }
        posted.context("the run could not be reported")?;
        match (self.thread(issue.number).await?, marker) {
            (Some(issue), Marker::Report { state, .. }) => self.settle(&issue, Some(*state)).await,
            _ => Ok(()),
        }
    }

    async fn outcome(
        &self,
        ending: &Ending<'_>,
        bundle: &Bundle,
    ) -> Result<(Marker, String), Untrusted> {
        let Ending { issue, key, work, watch } = ending;
        let parcel = Parcel::new(issue.number, bundle)?;
        let shipped = self.deliver(&parcel, work).await?;
        let (state, offer) = match &shipped.fix {
            Some(Delivery::Pushed(pushed)) if !work.is_in_review => {
                let earlier = issue.offer().filter(|_| work.keeps_the_fix());
                let offer = Offer {
                    commit: pushed.commit.clone(),
                    title: pushed.title.clone(),
                    retries: work.retries,
                    directive: work.directive.clone().or_else(|| earlier?.0.directive.clone()),
                };
                (State::AwaitingReporter, Some(offer))
            }
            Some(_) => (ending.state_or(State::Reproduced), None),
            None if asks_the_reporter(&parcel) => (ending.state_or(State::NeedsInfo), None),
            None => (ending.state_or(parcel.outcome.into()), None),
        };
        let text = self.audience(issue).await.run(&RunReport {
            key,
            work,
            state,
            watch: *watch,
            record: &bundle.record,
            attachments: &bundle.attachments,
            links: Links { repository: Some(self.url.clone()), artifacts: shipped.artifacts },
            delivery: shipped.fix,
        });
        Ok((ending.marker(state, offer), text))
    }
}

fn asks_the_reporter(parcel: &Parcel) -> bool {
    parcel.outcome != Outcome::Failed && !parcel.findings.questions().is_empty()
}
