//! What a failed call means: its code, and whether and when to try again.

use std::time::Duration;

use jiff::Timestamp;
use reprobot_record::run::ErrorCode;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

const SPENT_QUOTA: [&str; 8] = [
    "insufficient_quota",
    "billing_hard_limit",
    "spend_limit",
    "usage_limit_exceeded",
    "credit_balance",
    "credit balance is too low",
    "api usage limits",
    // Gemini names the quota, as in GenerateRequestsPerDayPerProjectPerModel.
    "perday",
];
const OVERFLOW: [&str; 8] = [
    "context_length_exceeded",
    "maximum context length",
    "prompt is too long",
    "exceed context limit",
    "exceed_context_size_error",
    "exceeds the context window",
    "exceeds the maximum number of tokens",
    "request_too_large",
];
/// The status that goes with an error inside a reply of status 200, by a word of its type or code.
const STATUS_OF_KIND: [(&str, u16); 9] = [
    ("overloaded", 529),
    ("rate_limit", 429),
    ("quota", 429),
    ("authentication", 401),
    ("permission", 403),
    ("not_found", 404),
    ("context_length", 400),
    ("invalid", 400),
    ("policy", 400),
];
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

#[derive(Debug)]
pub(crate) struct Fault {
    pub code: ErrorCode,
    pub status: Option<u16>,
    /// Not yet redacted.
    pub detail: String,
    /// Whether the same request may succeed in a moment.
    pub passing: bool,
    pub retry_after: Option<Duration>,
    /// Whether the provider may have done the work, and so may charge for it.
    pub billable: bool,
}

impl Fault {
    /// A call that got no usable answer.
    pub fn unanswered(code: ErrorCode, detail: impl Into<String>, billable: bool) -> Self {
        Self {
            code,
            status: None,
            detail: detail.into(),
            passing: true,
            retry_after: None,
            billable,
        }
    }

    /// A call that would fail in the same way again.
    pub fn lasting(detail: impl Into<String>) -> Self {
        Self { passing: false, ..Self::unanswered(ErrorCode::ProviderError, detail, false) }
    }

    /// Once a stream has begun, and behind some gateways, a failure comes with status 200.
    pub fn reported_in(reply: &Value) -> Option<Self> {
        let holders = [reply, &reply["choices"][0], &reply["response"]];
        let nested = holders.into_iter().map(|it| &it["error"]).find(|error| !error.is_null());
        let error = nested.or((reply["type"] == "error").then_some(reply))?;
        let kind = format!("{} {}", error["type"], error["code"]);
        let by_kind = || STATUS_OF_KIND.iter().find(|it| kind.contains(it.0)).map(|it| it.1);
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let body = json!({"error": error}).to_string();
        Some(Self::of_response(status.or_else(by_kind).unwrap_or(502), &HeaderMap::new(), &body))
    }

    pub fn of_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let lowercase = body.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lowercase.contains(phrase));
        let (code, passing) = match status {
            402 => (ErrorCode::QuotaExhausted, false),
            400 | 403 | 429 if mentions(&SPENT_QUOTA) => (ErrorCode::QuotaExhausted, false),
            429 => (ErrorCode::RateLimited, true),
            401 | 403 => (ErrorCode::BadCredentials, false),
            400 if mentions(&["api_key_invalid"]) => (ErrorCode::BadCredentials, false),
            404 => (ErrorCode::UnknownModel, false),
            400 if mentions(&["model_not_found", "not a valid model", "no such model"]) => {
                (ErrorCode::UnknownModel, false)
            }
            413 => (ErrorCode::ContextOverflow, false),
            400 if mentions(&OVERFLOW) => (ErrorCode::ContextOverflow, false),
            _ => (ErrorCode::ProviderError, matches!(status, 408 | 500..)),
        };
        let message = message(&json).unwrap_or_else(|| "no reason given".into());
        let remedy = match code {
            ErrorCode::ContextOverflow => {
                "; set the model's `context_tokens` in the operator's config"
            }
            _ if mentions(&["anthropic-workspace-id"]) => "; set the provider's `workspace_id`",
            _ if mentions(&["use /v1/responses"]) => {
                "; set the provider's `api` to `openai-responses`"
            }
            _ => "",
        };
        Self {
            code,
            status: Some(status),
            detail: format!("HTTP {status}: {message}{remedy}"),
            passing: passing && headers.get("x-should-retry").is_none_or(|it| it != "false"),
            retry_after: retry_after(headers, &json),
            billable: false,
        }
    }

    /// Whether it says something of the model, and not only of this one request.
    pub fn is_the_models(&self) -> bool {
        match self.code {
            ErrorCode::ContextOverflow => false,
            ErrorCode::ProviderError => self.passing,
            _ => true,
        }
    }
}

fn message(body: &Value) -> Option<String> {
    let places = [
        "/error/message",
        "/0/error/message",
        "/errors/0/message",
        "/error/0/message",
        "/error",
        "/message",
        "/detail",
    ];
    let outer = places.iter().find_map(|path| body.pointer(path)?.as_str())?;
    // OpenRouter says only that a provider failed, and puts that provider's body here.
    let inner = match &body["error"]["metadata"]["raw"] {
        Value::String(raw) => {
            serde_json::from_str(raw).map_or_else(|_| Some(raw.clone()), |raw| message(&raw))
        }
        raw => message(raw),
    };
    Some(inner.map_or_else(|| outer.into(), |inner| format!("{outer}: {inner}")))
}

fn retry_after(headers: &HeaderMap, body: &Value) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let until = |date| {
        let date = jiff::fmt::rfc2822::parse(date).ok()?;
        Some(date.timestamp().duration_since(Timestamp::now()).as_secs_f64().max(0.0))
    };
    let in_gemini_body = || {
        let details = body["error"]["details"].as_array()?;
        details.iter().find_map(|detail| number(detail["retryDelay"].as_str()?.strip_suffix('s')?))
    };
    let seconds = header("retry-after-ms")
        .and_then(|millis| Some(number(millis)? / 1000.0))
        .or_else(|| header("retry-after").and_then(|text| number(text).or_else(|| until(text))))
        .or_else(in_gemini_body)?;
    Some(Duration::try_from_secs_f64(seconds).ok()?.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_providers_refusals_get_their_code() {
        use ErrorCode::*;
        let cases = [
            (429, r#"{"error":{"code":"rate_limit_exceeded"}}"#, RateLimited, true),
            (429, r#"{"error":{"code":"insufficient_quota"}}"#, QuotaExhausted, false),
            (
                429,
                r#"{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}"#,
                QuotaExhausted,
                false,
            ),
            (
                429,
                r#"{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}"#,
                QuotaExhausted,
                false,
            ),
            (
                429,
                r#"{"quotaId":"GenerateRequestsPerMinutePerProjectPerModel"}"#,
                RateLimited,
                true,
            ),
            (400, r#"{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}"#, BadCredentials, false),
            (
                400,
                r#"{"error":{"message":"prompt is too long: 210000 tokens"}}"#,
                ContextOverflow,
                false,
            ),
            (400, r#"{"error":{"type":"exceed_context_size_error"}}"#, ContextOverflow, false),
            (404, "", UnknownModel, false),
            (400, "{}", ProviderError, false),
            (529, "<html>", ProviderError, true),
        ];
        for (status, body, code, passing) in cases {
            let fault = Fault::of_response(status, &HeaderMap::new(), body);
            assert_eq!((fault.code, fault.passing), (code, passing), "{status} {body}");
        }
    }

    #[test]
    fn an_error_inside_a_stream_means_what_its_status_would() {
        use ErrorCode::*;
        let failed =
            |code| json!({"type": "response.failed", "response": {"error": {"code": code}}});
        let cases = [
            (json!({"type": "error", "error": {"type": "overloaded_error"}}), ProviderError, true),
            (json!({"type": "error", "code": "rate_limit_exceeded"}), RateLimited, true),
            (json!({"error": {"type": "insufficient_quota"}}), QuotaExhausted, false),
            (json!({"error": {"code": 503, "status": "UNAVAILABLE"}}), ProviderError, true),
            (failed("context_length_exceeded"), ContextOverflow, false),
            (failed("invalid_prompt"), ProviderError, false),
            (failed("server_error"), ProviderError, true),
        ];
        for (event, code, passing) in cases {
            let fault = Fault::reported_in(&event).unwrap();
            assert_eq!((fault.code, fault.passing), (code, passing), "{event}");
        }
        assert!(Fault::reported_in(&json!({"response": {"error": null}})).is_none());
    }

    #[test]
    fn openrouters_inner_error_is_shown() {
        let inner = json!({"error": {"message": "Too dear"}, "request_id": "r"});
        for raw in [json!("Too dear"), json!(inner.to_string()), inner] {
            let body = json!({"error": {"message": "Provider failed", "metadata": {"raw": raw}}});
            let fault = Fault::of_response(400, &HeaderMap::new(), &body.to_string());
            assert_eq!(fault.detail, "HTTP 400: Provider failed: Too dear");
        }
    }

    #[test]
    fn the_wait_is_read_in_each_of_its_forms() {
        let wait = |name: &'static str, value: &str| {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            Fault::of_response(429, &headers, "").retry_after
        };
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait("retry-after", "2"), Some(Duration::from_secs(2)));
        assert_eq!(wait("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert_eq!(wait("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"), Some(LONGEST_WAIT));
        for nonsense in ["-1", "NaN", "soon"] {
            assert_eq!(wait("retry-after", nonsense), None);
        }
        let gemini = r#"{"error":{"details":[{},{"retryDelay":"1.5s"}]}}"#;
        let fault = Fault::of_response(429, &HeaderMap::new(), gemini);
        assert_eq!(fault.retry_after, Some(Duration::from_millis(1500)));
    }
}
