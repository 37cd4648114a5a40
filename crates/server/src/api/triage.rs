//! `POST /api/issue-agent/runs`

use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use reprobot_record::report::MAX_REPORT_BYTES;
use reprobot_record::run::{self, RunRecord};
use reprobot_runner::Triage;
use reprobot_store::{IdempotencyKey, KeyUse};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;

use super::{RUNS, find, request};
use crate::refusal::{Code, Refusal};
use crate::{App, Shared, body};

/// Redacting more than this takes long enough to hold up other requests.
const LARGE_BODY: usize = 100_000;

pub async fn create(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let permit = app.triage_permits.clone().try_acquire_owned().map_err(|_| {
        let limit = app.config.runs_in_flight;
        Refusal::new(Code::TooManyRuns, format!("{limit} runs are in flight; try again shortly"))
    })?;
    let body = body::read(body, MAX_REPORT_BYTES).await?;
    let key = idempotency_key(&headers, &body);
    let is_large = body.len() > LARGE_BODY;
    let prepare = {
        let app = app.clone();
        move || {
            let request = request::parse(&body, &app.github_url)?;
            app.runner.prepare_triage(request).map_err(Refusal::invalid)
        }
    };
    let triage = if is_large { tokio::task::spawn_blocking(prepare).await? } else { prepare() }?;

    // From here the run has a task of its own, so a client that hangs up cannot strand it.
    let (early, accepted) = oneshot::channel();
    let early = prefers_async(&headers).then_some(early);
    let run = tokio::spawn({
        let app = app.clone();
        async move {
            let _permit = permit;
            carry_out(&app, triage, key, early).await
        }
    });
    let record = match accepted.await {
        Ok(record) => record,
        Err(_) => run.await??,
    };
    Ok(answer(record))
}

/// Sends the record to `early`, if there is one, as soon as it is durable.
async fn carry_out(
    app: &App,
    triage: Triage,
    key: Option<IdempotencyKey>,
    early: Option<oneshot::Sender<RunRecord>>,
) -> Result<RunRecord, Refusal> {
    match triage.accept(key).await? {
        None => {
            if let Some(early) = early {
                _ = early.send(triage.record().clone());
            }
            let record = triage.run().await?;
            app.metrics.count(&record);
            Ok(record)
        }
        Some(KeyUse::SameRequest { run_id }) => loop {
            let record = find(&app.runner.store, &run_id).await?;
            if record.state.is_terminal() || early.is_some() {
                break Ok(record);
            }
            // The first request may be on another machine, so only the store can tell.
            tokio::time::sleep(Duration::from_millis(100)).await;
        },
        Some(KeyUse::OtherRequest) => {
            Err(Refusal::new(Code::Conflict, "Idempotency-Key: it was used with another body"))
        }
    }
}

fn answer(record: RunRecord) -> Response {
    let status = match record.state {
        run::State::Accepted | run::State::Running => StatusCode::ACCEPTED,
        run::State::Succeeded => StatusCode::OK,
        run::State::Failed => StatusCode::BAD_GATEWAY,
        run::State::TimedOut => StatusCode::GATEWAY_TIMEOUT,
        run::State::BudgetStopped => StatusCode::PAYMENT_REQUIRED,
    };
    let location = [(header::LOCATION, format!("{RUNS}/{}", record.run_id))];
    (status, location, Json(record)).into_response()
}

fn idempotency_key(headers: &HeaderMap, body: &[u8]) -> Option<IdempotencyKey> {
    let key = headers.get("idempotency-key").filter(|key| !key.is_empty())?;
    let digest = |bytes: &[u8]| hex::encode(Sha256::digest(bytes));
    Some(IdempotencyKey { key_sha256: digest(key.as_bytes()), request_sha256: digest(body) })
}

fn prefers_async(headers: &HeaderMap) -> bool {
    let values = headers.get_all("prefer").iter().filter_map(|value| value.to_str().ok());
    values
        .flat_map(|value| value.split(','))
        .any(|it| it.trim().eq_ignore_ascii_case("respond-async"))
}
