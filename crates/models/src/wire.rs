//! One HTTP call to one model, through genai.

mod request;

use std::error::Error as _;
use std::sync::OnceLock;
use std::time::Duration;

use genai::chat::{ChatResponse, ContentPart, StopReason};
use genai::webc;
use reprobot_record::run::ErrorCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

pub(crate) use self::request::Request;
use crate::config::Api;
use crate::fault::Fault;
use crate::provider::Endpoint;
use crate::transcript::{Reply, ToolCall};
use crate::usage::Usage;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Where each API says why its reply ended.
const STOP_REASON: [&str; 4] = [
    "/choices/0/finish_reason",
    "/incomplete_details/reason",
    "/stop_reason",
    "/candidates/0/finishReason",
];
/// The provider's filter ended the reply, and would end the next one too.
const REFUSED: [&str; 6] =
    ["content_filter", "refusal", "SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];
/// The reply is unfit for use, but the model may do better.
const SPOILT: [&str; 3] = ["schema_enforcement_failed", "MALFORMED_FUNCTION_CALL", "RECITATION"];

/// Loading the system's certificates is slow, so it waits for the first HTTPS call.
#[derive(Default)]
pub(crate) struct Client {
    plain: OnceLock<Result<genai::Client, String>>,
    secure: OnceLock<Result<genai::Client, String>>,
}

pub(crate) struct Answer {
    pub reply: Reply,
    /// The reply as it must be sent back.
    pub parts: Vec<ContentPart>,
    pub usage: Usage,
    /// A refusal has status 200 and is billed, but nothing in it may be used.
    pub refusal: Option<Fault>,
}

impl Client {
    pub async fn call(&self, request: &Request<'_>) -> Result<Answer, Fault> {
        let api = request.endpoint.api;
        let client = self.client_for(request.endpoint)?;
        match client.exec_chat(request.target(), request.chat(), Some(&request.options())).await {
            Ok(mut response) => {
                let body = response.captured_raw_body.take().unwrap_or_default();
                check_body(api, &body)?;
                Ok(answer(api, response, &body))
            }
            // Mostly a tool call whose arguments are not JSON, which the model can mend.
            Err(genai::Error::ChatResponseGeneration { response_body, .. }) => {
                check_body(api, &response_body)?;
                let reply = Reply { broken: true, ..Reply::default() };
                Ok(Answer {
                    parts: sendable(Vec::new(), &reply),
                    reply,
                    usage: Usage::read(api, &response_body),
                    refusal: refusal(&response_body),
                })
            }
            Err(genai::Error::WebModelCall { webc_error, .. }) => Err(web_fault(webc_error)),
            Err(error) => Err(lasting(error.to_string())),
        }
    }

    fn client_for(&self, endpoint: &Endpoint) -> Result<&genai::Client, Fault> {
        let secure = endpoint.url.scheme() == "https";
        let client = if secure { &self.secure } else { &self.plain }.get_or_init(|| {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("reprobot/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                // A redirect would carry the key's header to another host.
                .redirect(reqwest::redirect::Policy::none());
            let builder = if secure { builder } else { builder.tls_certs_only([]) };
            let http = builder.build().map_err(with_causes)?;
            genai::Client::builder().with_reqwest(http).build().map_err(|error| error.to_string())
        });
        client.as_ref().map_err(|error| lasting(error.clone()))
    }
}

/// Gateways report some failures with status 200, and a wrong address may answer with anything.
fn check_body(api: Api, body: &Value) -> Result<(), Fault> {
    if let Some(failed) = [body, &body["choices"][0]].iter().find(|it| !it["error"].is_null()) {
        let status = failed["error"]["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        return Err(Fault::of_response(
            status.unwrap_or(502),
            &HeaderMap::new(),
            &failed.to_string(),
        ));
    }
    if let Some(reason) = body["promptFeedback"]["blockReason"].as_str() {
        return Err(lasting(format!("the prompt was blocked: {reason}")));
    }
    let reply = match api {
        Api::Openai => "/choices/0/message",
        Api::OpenaiResponses => "/output",
        Api::Anthropic => "/content",
        Api::Gemini => "/candidates/0",
    };
    body.pointer(reply).map(drop).ok_or_else(not_a_reply)
}

fn answer(api: Api, response: ChatResponse, body: &Value) -> Answer {
    let calls = response.content.tool_calls().into_iter();
    let reply = Reply {
        text: response.content.texts().join("\n"),
        calls: calls
            .map(|call| ToolCall { name: call.fn_name.clone(), args: call.fn_arguments.clone() })
            .collect(),
        broken: matches!(response.stop_reason, Some(StopReason::MaxTokens(_)))
            || SPOILT.contains(&stop_reason(body)),
    };
    let mut parts = response.content.into_parts();
    // Servers that send this field want it back, and some of the others refuse it.
    if let Some(reasoning) = body["choices"][0]["message"]["reasoning_content"].as_str() {
        parts.push(ContentPart::ReasoningContent(reasoning.into()));
    }
    Answer {
        parts: sendable(parts, &reply),
        reply,
        usage: Usage::read(api, body),
        refusal: refusal(body),
    }
}

fn stop_reason(body: &Value) -> &str {
    STOP_REASON.iter().find_map(|path| body.pointer(path)?.as_str()).unwrap_or_default()
}

fn refusal(body: &Value) -> Option<Fault> {
    let reason = Some(stop_reason(body)).filter(|reason| REFUSED.contains(reason))?;
    let reason = body["stop_details"]["explanation"].as_str().unwrap_or(reason);
    Some(Fault { status: Some(200), ..lasting(format!("it declined to answer: {reason}")) })
}

/// Providers refuse blank text, and a message with neither text nor calls.
fn sendable(mut parts: Vec<ContentPart>, reply: &Reply) -> Vec<ContentPart> {
    if reply.calls.is_empty() && reply.text.trim().is_empty() {
        return vec![ContentPart::Text("(no reply)".into())];
    }
    parts.retain(|part| !matches!(part, ContentPart::Text(text) if text.trim().is_empty()));
    parts
}

fn web_fault(error: webc::Error) -> Fault {
    match error {
        webc::Error::ResponseFailedStatus { status, body, headers } => {
            Fault::of_response(status.as_u16(), &headers, &body)
        }
        webc::Error::Reqwest(error) => {
            let was_sent = !error.is_connect();
            Fault::unanswered(ErrorCode::ProviderError, with_causes(error), was_sent)
        }
        _ => not_a_reply(),
    }
}

fn not_a_reply() -> Fault {
    Fault::unanswered(
        ErrorCode::ProviderError,
        "the answer is not a model's reply: check `api` and `base_url`",
        false,
    )
}

fn lasting(detail: String) -> Fault {
    Fault { passing: false, ..Fault::unanswered(ErrorCode::ProviderError, detail, false) }
}

/// Leaves out the URL, whose query may hold a key.
fn with_causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    match std::iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}
