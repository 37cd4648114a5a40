//! `POST /webhooks/github`

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use reprobot_github::Event;
use serde_json::{Value, json};

use crate::refusal::{Code, Refusal};
use crate::token::{constant_time_eq, hmac_sha256};
use crate::{Shared, body};

/// Several times the largest event about an issue. Anyone can send this much before being refused.
const MAX_BYTES: usize = 2_000_000;

pub async fn receive(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let Some(service) = &app.service else {
        return Err(Refusal::new(Code::NotFound, "no repositories are listed under [server]"));
    };
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let body = body::read(body, MAX_BYTES).await?;
    let signature = format!("sha256={}", hmac_sha256(&service.webhook_secret, &body));
    if !constant_time_eq(&signature, header("x-hub-signature-256")) {
        let message =
            "X-Hub-Signature-256: it does not match REPROBOT_WEBHOOK_SECRET and this body";
        return Err(Refusal::new(Code::Unauthorized, message));
    }
    let (delivery, name) = (header("x-github-delivery"), header("x-github-event"));
    if !(1..=200).contains(&delivery.len()) {
        return Err(Refusal::invalid("X-GitHub-Delivery: expected the delivery's id"));
    }
    let payload = payload(&body).map_err(|error| Refusal::invalid(format!("the body: {error}")))?;

    let repository = payload["repository"]["full_name"].as_str().unwrap_or_default().to_lowercase();
    // These are addressed to a workflow, and may be any workflow's.
    let event = Event::parse(name, &payload)
        .filter(|event| !matches!(event, Event::Dispatched { .. } | Event::Daily))
        .filter(|event| service.takes_new_issues || !matches!(event, Event::Opened { .. }));
    let (status, outcome) = match event {
        None => (StatusCode::OK, "ignored: nothing to do"),
        Some(_) if !service.serves(&repository) => {
            (StatusCode::OK, "ignored: the repository is not listed under [server]")
        }
        Some(event) => {
            match service.accept(&format!("delivery {delivery}"), &repository, event).await? {
                true => (StatusCode::ACCEPTED, "accepted"),
                false => (StatusCode::OK, "already accepted"),
            }
        }
    };
    Ok((status, Json(json!({"status": outcome}))))
}

/// A repository's webhook sends a form unless it is told to send JSON.
fn payload(body: &[u8]) -> serde_json::Result<Value> {
    match url::form_urlencoded::parse(body).next().filter(|_| body.starts_with(b"payload=")) {
        Some((_, json)) => serde_json::from_str(&json),
        None => serde_json::from_slice(body),
    }
}
