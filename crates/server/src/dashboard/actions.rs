//! What a maintainer can do from a run's page.

use axum::Form;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use reprobot_record::redact::Redacted;
use reprobot_record::run::{Mode, RunRecord};
use serde::Deserialize;

use super::Page;
use super::sign_in::csrf_token;
use crate::api::RunInPath;
use crate::refusal::{Code, Refusal};
use crate::service::Service;
use crate::token::constant_time_eq;
use crate::{App, Shared};

const MAX_DIRECTIVE_BYTES: usize = 20_000;

#[derive(Deserialize)]
pub struct Sent {
    proof: String,
    #[serde(default)]
    directive: String,
}

impl Sent {
    fn check(&self, app: &App, run: Result<RunInPath, Refusal>) -> Result<RunRecord, Refusal> {
        let RunInPath(run) = run?;
        if !constant_time_eq(&csrf_token(&app.token, &run.run_id), &self.proof) {
            return Err(Refusal::invalid("that form did not come from this run's page"));
        }
        Ok(run)
    }
}

pub async fn cancel(
    State(app): Shared,
    run: Result<RunInPath, Refusal>,
    Form(sent): Form<Sent>,
) -> Page {
    let RunRecord { run_id, .. } = sent.check(&app, run)?;
    app.runner.store.cancel(&run_id).await?;
    Ok(Redirect::to(&format!("/runs/{run_id}?cancelling")).into_response())
}

pub async fn again(
    State(app): Shared,
    run: Result<RunInPath, Refusal>,
    Form(sent): Form<Sent>,
) -> Page {
    let run = sent.check(&app, run)?;
    let (service, repository, issue) = served_issue(&app, &run)
        .ok_or_else(|| Refusal::invalid("this server does not serve that run's repository"))?;
    let directive = sent.directive.trim();
    if directive.len() > MAX_DIRECTIVE_BYTES {
        return Err(
            Refusal::new(Code::TooLarge, "a directive may have 20,000 bytes at most").into()
        );
    }
    let directive = (!directive.is_empty()).then(|| Redacted::new(directive));
    match service.request(&repository, issue, directive).await {
        Ok(()) => Ok(Redirect::to(&format!("/runs/{}?requested", run.run_id)).into_response()),
        Err(why) => {
            Err(Refusal::new(Code::Conflict, format!("no run was started: {why:#}")).into())
        }
    }
}

/// The issue that `run` investigated, if this server can investigate it again.
pub fn served_issue<'a>(app: &'a App, run: &RunRecord) -> Option<(&'a Service, String, u64)> {
    let (service, repository) = (app.service.as_deref()?, run.repository.as_ref()?.to_lowercase());
    let is_served = run.mode == Mode::Investigate && service.serves(&repository);
    is_served.then_some((service, repository, run.issue_number?))
}
