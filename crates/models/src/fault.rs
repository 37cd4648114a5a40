//! What a failed call means: its code, and whether and when to try again.

use std::time::Duration;

use jiff::Timestamp;
use reprobot_record::run::ErrorCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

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
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);
/// A model is not left for a fallback any sooner than this.
const FAIR_WAIT: Duration = Duration::from_secs(20);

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
        let message = [
            "/error/message",
            "/0/error/message",
            "/errors/0/message",
            "/error/0/message",
            "/error",
            "/message",
            "/detail",
        ]
        .iter()
        .find_map(|path| json.pointer(path)?.as_str());
        let remedy = match code {
            ErrorCode::ContextOverflow => {
                "; set the model's `context_tokens` in the operator's config"
            }
            _ => "",
        };
        Self {
            code,
            status: Some(status),
            detail: format!("HTTP {status}: {}{remedy}", message.unwrap_or("no reason given")),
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

/// What decides how long a failing model is borne with.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    pub has_fallback: bool,
    pub has_work_to_lose: bool,
}

impl Patience {
    /// How much of the run's time one reply may take. A model that hangs must leave some over.
    pub fn share_of(self, time_left: Duration) -> Duration {
        let share = (time_left * 2 / 3).max(FAIR_WAIT).min(time_left);
        if self.has_fallback { share } else { time_left }
    }

    /// The wait before trying again, after `retried` retries. None to give the model up.
    pub fn wait(self, fault: &Fault, retried: u32) -> Option<Duration> {
        let (retries, longest_seconds) = match (self.has_fallback, self.has_work_to_lose) {
            (true, _) if fault.code == ErrorCode::Timeout => (0, 0),
            (true, _) => (2, 10),
            (false, false) => (2, 120),
            (false, true) => (6, 120),
        };
        let backoff = (FIRST_BACKOFF * 2u32.pow(retried)).mul_f64(rand::random_range(0.75..1.25));
        let wait = fault.retry_after.unwrap_or(backoff);
        let is_bearable = retried < retries && wait <= Duration::from_secs(longest_seconds);
        (fault.passing && is_bearable).then_some(wait)
    }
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
    fn a_conversation_with_no_fallback_outlasts_an_outage_of_some_seconds() {
        let outage = Fault::of_response(503, &HeaderMap::new(), "");
        let patience = Patience { has_fallback: false, has_work_to_lose: true };
        let waits: Vec<_> = (0..).map_while(|retried| patience.wait(&outage, retried)).collect();
        assert!(waits.is_sorted() && waits.iter().sum::<Duration>() > Duration::from_secs(10));
    }

    #[test]
    fn a_model_that_hangs_leaves_time_for_its_fallback() {
        let seconds = |has_fallback, left| {
            let patience = Patience { has_fallback, has_work_to_lose: false };
            patience.share_of(Duration::from_secs(left)).as_secs()
        };
        assert_eq!([seconds(true, 60), seconds(true, 5), seconds(false, 60)], [40, 5, 60]);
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
