//! Requests to GitHub's REST API: pages, and when to try again.

mod identity;

use std::time::Duration;

use jiff::Timestamp;
use reprobot_record::render::text::one_line;
use reqwest::header::{ACCEPT, HeaderMap, LINK};
use reqwest::{Client, ClientBuilder, Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Mutex;

use self::identity::InstallationToken;
use crate::credentials::{Credentials, Kind};

const BACKOFF_MS: [u64; 5] = [200, 600, 2_000, 6_000, 18_000];

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    message: String,
    pub status: Option<StatusCode>,
    /// The least time to wait before a retry. `None` if the fault is permanent.
    pub retry_after: Option<Duration>,
}

impl ApiError {
    fn permanent(message: String) -> Self {
        Self { message, status: None, retry_after: None }
    }

    pub fn is(&self, status: StatusCode) -> bool {
        self.status == Some(status) && self.retry_after.is_none()
    }
}

/// Whether GitHub has refused, so that no later try will do better.
pub fn is_final(error: &anyhow::Error) -> bool {
    error.downcast_ref::<ApiError>().is_some_and(|refusal| refusal.retry_after.is_none())
}

pub type Result<T> = std::result::Result<T, ApiError>;

/// Turns the answer `status` into `None`.
pub fn none_on<T>(status: StatusCode, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is(status) => Ok(None),
        result => result.map(Some),
    }
}

pub struct Http {
    client: Client,
    api: String,
    repository: String,
    credentials: Kind,
    minted: Mutex<Option<InstallationToken>>,
    /// A request that GitHub asks to delay for longer fails instead.
    longest_retry_wait: Duration,
}

pub fn client_builder(url: &str) -> ClientBuilder {
    let builder = Client::builder()
        .user_agent(concat!("reprobot/", env!("CARGO_PKG_VERSION")))
        .timeout(Duration::from_secs(60));
    // Loading the system's certificates takes longer than all the rest of an idle plan.
    if url.starts_with("http://") { builder.tls_certs_only([]) } else { builder }
}

impl Http {
    pub fn new(
        api: &str,
        repository: &str,
        credentials: Credentials,
        longest_retry_wait: Duration,
    ) -> reqwest::Result<Self> {
        Ok(Self {
            client: client_builder(api).build()?,
            api: api.into(),
            repository: repository.into(),
            credentials: credentials.0,
            minted: Mutex::default(),
            longest_retry_wait,
        })
    }

    pub fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    /// Sends a request that is safe to repeat. `path` follows `/repos/OWNER/NAME`.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T> {
        self.retrying(|_| self.once(method.clone(), path, body)).await
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, None).await
    }

    pub async fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.pages_up_to(path, usize::MAX).await
    }

    /// Reads no further page once it has `enough` items.
    pub async fn pages_up_to<T: DeserializeOwned>(
        &self,
        path: &str,
        enough: usize,
    ) -> Result<Vec<T>> {
        let joiner = if path.contains('?') { '&' } else { '?' };
        let mut all = Vec::new();
        for page in 1.. {
            let path = format!("{path}{joiner}per_page=100&page={page}");
            let (items, headers): (Vec<T>, _) =
                self.retrying(|_| self.send_to_repository(Method::GET, &path, None)).await?;
            all.extend(items);
            if all.len() >= enough
                || !header(&headers, LINK.as_str())
                    .is_some_and(|links| links.contains("rel=\"next\""))
            {
                break;
            }
        }
        Ok(all)
    }

    /// Makes something at most once. A request that failed may still have taken effect, so `find`
    /// looks for its result before each new try.
    pub async fn create<T, F>(&self, path: &str, body: &Value, find: impl Fn() -> F) -> Result<T>
    where
        T: DeserializeOwned,
        F: Future<Output = Result<Option<T>>>,
    {
        let find = &find;
        self.retrying(|is_retry| async move {
            if is_retry && let Some(made) = find().await? {
                return Ok(made);
            }
            self.once(Method::POST, path, Some(body)).await
        })
        .await
    }

    async fn retrying<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn(bool) -> F,
    ) -> Result<T> {
        let mut result = attempt(false).await;
        for backoff in BACKOFF_MS.map(Duration::from_millis) {
            let Err(error) = &result else { break };
            let wait = error.retry_after.map(|least| least.max(backoff));
            let Some(wait) = wait.filter(|wait| *wait <= self.longest_retry_wait) else { break };
            tracing::warn!("{error}; trying again in {:.1} s", wait.as_secs_f32());
            tokio::time::sleep(wait).await;
            result = attempt(true).await;
        }
        result
    }

    async fn once<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T> {
        Ok(self.send_to_repository(method, path, body).await?.0)
    }

    async fn send_to_repository<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<(T, HeaderMap)> {
        let path = format!("/repos/{}{path}", self.repository);
        let mut result = self.send(self.token().await?.as_deref(), method, &path, body).await;
        if let Err(error) = &mut result
            && error.is(StatusCode::UNAUTHORIZED)
            && self.minted.lock().await.take().is_some()
        {
            // The token was revoked, and the next try mints another.
            error.retry_after = Some(Duration::ZERO);
        }
        result
    }

    async fn send<T: DeserializeOwned>(
        &self,
        token: Option<&str>,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<(T, HeaderMap)> {
        let what = format!("{method} {}{path}", self.api);
        let mut request = self.client.request(method, format!("{}{path}", self.api));
        request = request.header(ACCEPT, "application/vnd.github+json");
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let unanswered = |error: reqwest::Error| ApiError {
            retry_after: (!error.is_builder()).then_some(Duration::ZERO),
            ..ApiError::permanent(format!("{what}: {:#}", anyhow::Error::from(error.without_url())))
        };
        let response = request.send().await.map_err(unanswered)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let bytes = response.bytes().await.map_err(unanswered)?;
        if !status.is_success() {
            return Err(refusal(&what, status, &headers, &bytes));
        }
        match serde_json::from_slice(if bytes.is_empty() { b"null" } else { &bytes }) {
            Ok(value) => Ok((value, headers)),
            Err(why) => {
                Err(ApiError::permanent(format!("{what}: the answer is not GitHub's: {why}")))
            }
        }
    }
}

#[derive(Deserialize)]
pub struct Account {
    pub login: String,
}

fn refusal(what: &str, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> ApiError {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let reasons =
        [&body["message"], &body["errors"][0]["message"]].into_iter().filter_map(Value::as_str);
    let reason = one_line(&reasons.collect::<Vec<_>>().join(": "));
    let number = |name| header(headers, name)?.parse::<i64>().ok();
    let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let told = number("retry-after").or(reset.map(|at| at - Timestamp::now().as_second() + 1));
    let seconds = match status.as_u16() {
        408 | 500.. => told.or(Some(0)),
        // A secondary limit may name no time, and GitHub then asks for a minute.
        429 => told.or(Some(60)),
        403 => told.or(reason.contains("rate limit").then_some(60)),
        _ => None,
    };
    ApiError {
        message: format!("{what}: {status}: {reason}"),
        status: Some(status),
        retry_after: seconds.map(|seconds| Duration::from_secs(seconds.max(0) as u64)),
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
