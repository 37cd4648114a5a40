//! The body of a request for a triage. The doc comments become the OpenAPI document.

use std::time::Duration;

use reprobot_record::report::{self, IssueRef, Report};
use reprobot_record::run::{Policy, Requested};
use reprobot_runner::{Tracker, TriageRequest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::{Position, Url};

use crate::refusal::Refusal;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(example = example())]
#[schemars(extend("anyOf" = [{"required": ["issueUrl"]}, {"required": ["githubExport"]}]))]
pub struct RunRequest {
    mode: RequestedMode,
    /// A GitHub issue or pull request. Required unless `githubExport` names one.
    #[schemars(regex(pattern = r"^https?://[^/]+/[^/]+/[^/]+/(issues|pull)/[0-9]+"))]
    issue_url: Option<String>,
    /// The report. Unless the run is dry, this or `githubExport` is required.
    recorded_context: Option<RecordedContext>,
    /// An issue from the REST API or `gh`, at the root or under `issue`, with `comments`.
    github_export: Option<Map<String, Value>>,
    /// Record the prompt and the route, and call nothing.
    #[schemars(extend("default" = true))]
    dry_run: Option<bool>,
    /// Use only this configured provider's models.
    provider: Option<String>,
    /// Use only this configured model, named with or without its provider.
    model: Option<String>,
    routing_policy: Option<Policy>,
    /// Covers retries and fallbacks.
    // To JSON Schema, 5000.0 is an integer too.
    #[schemars(with = "Option<u64>", range(min = 1, max = 120_000), extend("default" = 60_000))]
    timeout_ms: Option<f64>,
    /// May lower the operator's limit for one run, never raise it.
    #[schemars(range(min = 0))]
    max_cost_usd: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("enum" = ["recorded-triage"]))]
struct RequestedMode;

impl TryFrom<String> for RequestedMode {
    type Error = &'static str;

    fn try_from(mode: String) -> Result<Self, Self::Error> {
        if mode == "recorded-triage" { Ok(Self) } else { Err("must be `recorded-triage`") }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct RecordedContext {
    title: Option<String>,
    body: Option<String>,
    comments: Option<Vec<RecordedComment>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RecordedComment {
    author: Option<String>,
    body: Option<String>,
    is_bot: Option<bool>,
}

fn example() -> Value {
    json!({
        "mode": "recorded-triage",
        "issueUrl": "https://github.com/acme/cart/issues/7",
        "recordedContext": {"title": "Totals are off by a cent", "body": "Add 0.10 and 0.20."},
        "dryRun": false,
    })
}

fn invalid(field: &str, why: impl std::fmt::Display) -> Refusal {
    Refusal::invalid(format!("{field}: {why}"))
}

/// Reads and checks a body. `github_url` is the Enterprise server, if there is one.
pub fn parse(body: &[u8], github_url: &str) -> Result<TriageRequest, Refusal> {
    let text = report::decode(body).map_err(|error| invalid("the body", error))?;
    let fields: Map<String, Value> = serde_json::from_str(&text)
        .map_err(|error| invalid("the body is not a JSON object", error))?;
    let request: RunRequest =
        serde_path_to_error::deserialize(Value::Object(fields)).map_err(Refusal::invalid)?;
    request.check(github_url)
}

impl RunRequest {
    fn check(self, github_url: &str) -> Result<TriageRequest, Refusal> {
        let RequestedMode = self.mode;
        let dry_run = self.dry_run.unwrap_or(true);
        let timeout = match self.timeout_ms.unwrap_or(60_000.0) {
            ms @ 1.0..=120_000.0 if ms.fract() == 0.0 => Duration::from_millis(ms as u64),
            _ => return Err(invalid("timeoutMs", "expected a whole number from 1 to 120000")),
        };
        if self.max_cost_usd.is_some_and(|usd| usd < 0.0) {
            return Err(invalid("maxCostUsd", "expected 0 or more"));
        }

        let read = |field, value: Option<Value>| {
            value.map(Report::from_json).transpose().map_err(|error| invalid(field, error))
        };
        let export = read("githubExport", self.github_export.map(Value::Object))?;
        let context = read("recordedContext", self.recorded_context.map(|it| json!(it)))?;
        let url = self.issue_url.or_else(|| export.as_ref()?.url.clone());
        let url = url.ok_or_else(|| invalid("issueUrl", "required unless githubExport has one"))?;
        let (url, issue) = address(&url, github_url).ok_or_else(|| {
            invalid(
                "issueUrl",
                format!("expected an address like {github_url}/OWNER/NAME/issues/7"),
            )
        })?;
        let report = context.or(export).or(dry_run.then(Report::default)).ok_or_else(|| {
            invalid("recordedContext", "this or githubExport is required; the issue is not fetched")
        })?;

        Ok(TriageRequest {
            report: Report {
                created_at: None,
                url: Some(url),
                repository: Some(issue.repository),
                number: Some(issue.number),
                ..report
            },
            tracker: Tracker::default(),
            dry_run,
            requested: Requested {
                provider: self.provider,
                model: self.model,
                routing_policy: self.routing_policy,
            },
            timeout: Some(timeout),
            max_cost_usd: self.max_cost_usd,
        })
    }
}

/// The address without the parts that may carry credentials, and the issue that it names.
fn address(url: &str, github_url: &str) -> Option<(String, IssueRef)> {
    let issue = IssueRef::parse(url)?;
    let servers = [github_url, "https://github.com", "https://www.github.com"];
    let path = &Url::parse(url).ok()?[Position::BeforePath..Position::AfterPath];
    servers.contains(&&*issue.server).then(|| (format!("{}{path}", issue.server), issue))
}
