//! The JSON API.

mod openapi;
mod query;
mod request;
mod triage;

use std::sync::Arc;

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::openapi::OpenApi;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use reprobot_record::run::{Mode, RunRecord};
use reprobot_record::stage::Role;
use reprobot_store::{Queue, Store};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::metrics::Reading;
use crate::refusal::{Code, Refusal};
use crate::{App, Shared};
pub use query::RunsQuery;

const RUNS: &str = "/api/issue-agent/runs";
const RUN: &str = "/api/issue-agent/runs/{runId}";
const CANCEL: &str = "/api/issue-agent/runs/{runId}/cancel";

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let (router, document) = openapi::documented(|| {
        ApiRouter::new()
            .api_route(
                RUNS,
                get_with(list, openapi::list).post_with(triage::create, openapi::create),
            )
            .api_route(RUN, get_with(show, openapi::show))
            .api_route(CANCEL, post_with(cancel, openapi::cancel))
            .api_route("/metrics", get_with(metrics, openapi::metrics))
            .route("/openapi.json", get(openapi_document))
            .route_layer(middleware::from_fn_with_state(app.clone(), require_token))
            .api_route("/healthz", get_with(health, openapi::health))
    });
    router.layer(Extension(Arc::new(document)))
}

async fn openapi_document(Extension(document): Extension<Arc<OpenApi>>) -> Response {
    Json(&*document).into_response()
}

async fn require_token(State(app): Shared, request: Request, next: Next) -> Response {
    if app.token.is_sent_in(request.headers()) {
        return next.run(request).await;
    }
    let message = "send the server's token in the header `Authorization: Bearer TOKEN`";
    Refusal::new(Code::Unauthorized, message).into_response()
}

/// The run that the path names.
pub struct RunInPath(pub RunRecord);

impl FromRequestParts<Arc<App>> for RunInPath {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Refusal> {
        let path = Path::<String>::from_request_parts(parts, app).await;
        let Path(run_id) = path.map_err(|_| Refusal::no_such_run())?;
        Ok(Self(find(&app.runner.store, &run_id).await?))
    }
}

async fn find(store: &Store, run_id: &str) -> Result<RunRecord, Refusal> {
    store.get(run_id).await?.ok_or_else(Refusal::no_such_run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunList {
    ok: bool,
    /// Whether a model is configured for triage. Without one, only dry runs are taken.
    enabled: bool,
    /// The modes that a request may name.
    supported_modes: [Mode; 1],
    /// Newest first.
    #[schemars(with = "Vec<RunRecord>")]
    runs: Vec<Box<RawValue>>,
    /// Send it as `cursor` for the next page. Null on the last one.
    next_cursor: Option<String>,
}

async fn list(State(app): Shared, uri: Uri) -> Result<Json<RunList>, Refusal> {
    let query = RunsQuery::parse(uri.query().unwrap_or_default())?;
    let page = app.runner.store.list(&query.filter()?, query.limit()?).await?;
    Ok(Json(RunList {
        ok: true,
        enabled: app.runner.router.has_model(Role::Triage),
        supported_modes: [Mode::RecordedTriage],
        runs: page.runs,
        next_cursor: page.next.map(|cursor| cursor.to_string()),
    }))
}

async fn show(RunInPath(record): RunInPath) -> Json<RunRecord> {
    Json(record)
}

async fn cancel(State(app): Shared, RunInPath(record): RunInPath) -> Result<Response, Refusal> {
    if app.runner.store.cancel(&record.run_id).await? {
        Ok((StatusCode::ACCEPTED, Json(record)).into_response())
    } else {
        Err(Refusal::new(Code::Conflict, "the run has already ended"))
    }
}

#[derive(Serialize, JsonSchema)]
struct Health {
    ok: bool,
}

async fn health(State(app): Shared) -> Result<Json<Health>, Refusal> {
    app.runner.store.check_health().await?;
    Ok(Json(Health { ok: true }))
}

async fn metrics(State(app): Shared) -> Result<Response, Refusal> {
    let store = &app.runner.store;
    let in_flight =
        usize::from(app.config.runs_in_flight.get()) - app.triage_permits.available_permits();
    let mut readings = vec![Reading {
        name: "triages_in_flight",
        help: "Triage requests that this process holds.",
        value: in_flight as f64,
    }];
    // The rest of the metrics matter most when the store is down.
    if let Ok(value) = store.committed_today_usd().await {
        readings.push(Reading { name: "today_usd", help: "Spent or reserved today.", value });
    }
    for (queue, name, help) in [
        (Queue::Events, "events_open", "Deliveries and reports that are waiting or being handled."),
        (Queue::Runs, "investigations_open", "Investigations that are waiting or running."),
    ] {
        if let Ok(lanes) = store.open_lanes(queue).await {
            readings.push(Reading { name, help, value: lanes.len() as f64 });
        }
    }
    let kind = [(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")];
    Ok((kind, app.metrics.render(&readings)?).into_response())
}
