//! Ends a run on its issue: the branches, then one comment, then the label.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use reprobot_bundle::Bundle;
use reprobot_record::render::Links;

use crate::bot::{Bot, mention};
use crate::deliver::{Parcel, Untrusted};
use crate::http::ApiError;
use crate::issue::{Event, Facts, Issue, Marker, Offer, State, may_have_started_run};
use crate::wording::{Delivery, RunReport};

/// The marker that keeps it shares a comment's room with the report.
const MAX_DIRECTIVE_BYTES: usize = 2_000;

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
        let Some(number) = event.issue() else { return Ok(None) };
        let Some(issue) =
            self.thread(number).await?.filter(|issue| issue.state() == Some(State::Reproducing))
        else {
            return Ok(None);
        };
        if !issue.is_open {
            return self.label(number, None).await.map(|()| None);
        }

        let run_id =
            bundle.as_ref().ok().and_then(Option::as_ref).map(|bundle| &*bundle.record.run_id);
        let key = event.run_key(run_id);
        if let Some((post, state)) = issue.report_of(&key) {
            if self.run_started(number).await?.is_none_or(|start| start <= post.created_at) {
                return self.label(number, Some(state)).await.map(|()| None);
            }
            // A later run is under way. Only a run without an id can share this one's key.
            if run_id.is_some() {
                return Ok(None);
            }
        }
        if !self.may_have_started(&issue, event).await? {
            return Ok(None);
        }

        let (marker, text) = match bundle {
            Ok(Some(bundle)) => match self.outcome(&issue, event, &key, &bundle).await {
                Ok(report) => report,
                Err(Untrusted(why)) => self.failure(&issue, key, Some(&why)),
            },
            Ok(None) => self.failure(&issue, key, None),
            Err(why) => self.failure(&issue, key, Some(&why)),
        };
        self.end_run(&issue, &marker, &text).await?;
        Ok(Some(text))
    }

    pub(crate) async fn run_started(&self, issue: u64) -> Result<Option<Timestamp>> {
        Ok(self
            .http
            .labelling(issue, State::Reproducing.label())
            .await?
            .map(|added| added.created_at))
    }

    pub(crate) fn failure(
        &self,
        issue: &Issue,
        run: String,
        why: Option<&str>,
    ) -> (Marker, String) {
        let audience = self.audience(issue, "");
        let text = why.map_or_else(|| audience.no_result(), |why| audience.bad_result(why));
        (Marker::Report { run, state: State::Failed, offer: None }, text)
    }

    pub(crate) async fn end_run(&self, issue: &Issue, marker: &Marker, text: &str) -> Result<()> {
        let posted = self.post(issue, marker, text).await;
        let refusal = posted.as_ref().err().and_then(|error| error.downcast_ref::<ApiError>());
        if refusal.is_some_and(|refusal| refusal.retry_after.is_none()) {
            // No later try will do better, as on a locked issue, and the issue must not stay stuck.
            self.label(issue.number, Some(State::Failed)).await?;
        }
        posted.context("the run could not be reported")
    }

    async fn may_have_started(&self, issue: &Issue, event: &Event) -> Result<bool> {
        let mut facts = Facts::default();
        loop {
            match may_have_started_run(issue, event, &facts) {
                Ok(answer) => return Ok(answer),
                Err(need) => {
                    self.learn(issue, need, &mut facts, &|| bail!("publishing calls no model"))
                        .await?
                }
            }
        }
    }

    async fn outcome(
        &self,
        issue: &Issue,
        event: &Event,
        key: &str,
        bundle: &Bundle,
    ) -> Result<(Marker, String), Untrusted> {
        let (retries, directive) = match (event, issue.offer()) {
            (Event::Commented { .. }, Some((offer, _))) => {
                (offer.retries + 1, offer.directive.clone())
            }
            // The record is believed only here, where a maintainer did give one.
            (Event::Commented { .. }, None) => {
                (0, bundle.record.findings().and_then(|findings| findings.directive.clone()))
            }
            (Event::Dispatched { directive, .. }, _) => (0, directive.clone()),
            _ => (0, None),
        };
        let parcel = Parcel::new(issue.number, bundle, retries)?;
        let project = self.project().await;
        let shipped = self.deliver(&parcel, &project).await?;

        let (state, offer) = match &shipped.fix {
            Some(Delivery::Pushed(pushed)) => {
                let offer = Offer {
                    commit: pushed.commit.clone(),
                    title: pushed.title.clone(),
                    retries,
                    directive: directive.map(|words| words.shortened(MAX_DIRECTIVE_BYTES)),
                };
                (State::AwaitingReporter, Some(offer))
            }
            Some(_) => (State::Reproduced, None),
            None => (parcel.outcome.into(), None),
        };
        let text = self.audience(issue, &mention(&project.unwrap_or_default())).run(&RunReport {
            key,
            record: &bundle.record,
            attachments: &bundle.attachments,
            links: Links { repository: Some(self.url.clone()), artifacts: shipped.artifacts },
            delivery: shipped.fix,
        });
        Ok((Marker::Report { run: key.into(), state, offer }, text))
    }
}
