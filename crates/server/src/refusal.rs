//! The answer to a request that is not carried out.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use reprobot_record::redact::Redacted;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Refusal {
    pub error: ErrorDetail,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct ErrorDetail {
    pub code: Code,
    /// Names the field at fault, if there is one.
    pub message: Redacted,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Code {
    InvalidRequest,
    Unauthorized,
    NotFound,
    MethodNotAllowed,
    Conflict,
    TooLarge,
    TooManyRuns,
    Internal,
    StoreUnavailable,
}

impl Refusal {
    /// The message may quote the request, so it is redacted and cut.
    pub fn new(code: Code, message: impl AsRef<str>) -> Self {
        Self { error: ErrorDetail { code, message: Redacted::new(message).shortened(2_000) } }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(Code::InvalidRequest, message.to_string())
    }

    pub fn no_such_run() -> Self {
        Self::new(Code::NotFound, "there is no run with that id")
    }

    fn internal(error: impl std::fmt::Display) -> Self {
        tracing::error!("{error}");
        Self::new(Code::Internal, "reprobot met a fault of its own; the server's log says where")
    }

    pub fn status(&self) -> StatusCode {
        match self.error.code {
            Code::InvalidRequest => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::TooManyRuns => StatusCode::TOO_MANY_REQUESTS,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Code::StoreUnavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.error.code {
            Code::Unauthorized => Some((header::WWW_AUTHENTICATE, "Bearer")),
            Code::TooManyRuns => Some((header::RETRY_AFTER, "1")),
            Code::StoreUnavailable => Some((header::RETRY_AFTER, "5")),
            _ => None,
        };
        let advice = advice.map(|(name, value)| [(name, HeaderValue::from_static(value))]);
        (self.status(), advice, Json(self)).into_response()
    }
}

impl From<reprobot_store::Error> for Refusal {
    fn from(error: reprobot_store::Error) -> Self {
        // The cause may name hosts and files, and some callers show no token.
        tracing::error!("{error}");
        Self::new(Code::StoreUnavailable, "the run store is unavailable; the server's log says why")
    }
}

impl From<tokio::task::JoinError> for Refusal {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}

impl From<prometheus::Error> for Refusal {
    fn from(error: prometheus::Error) -> Self {
        Self::internal(error)
    }
}
