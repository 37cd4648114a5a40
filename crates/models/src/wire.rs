//! One HTTP call to one model, in any of the four wire formats.
//!
//! Replies stay JSON values, since a turn must go back with every field that it came with, known
//! or not. A stream is folded into the reply that would have come whole, so there is one reader.

mod body;
mod chat;
mod gemini;
mod json;
mod messages;
mod reading;
mod request;
mod responses;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use reprobot_record::run::ErrorCode;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use url::{Host, Url};

use self::body::Body;
pub(crate) use self::reading::Answer;
use self::reading::Reading;
pub(crate) use self::request::Request;
use crate::config::Api;
use crate::fault::Fault;
use crate::provider::Endpoint;
use crate::usage::Usage;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A stream opens with up to this many events before the model has written anything.
const OPENING_EVENTS: usize = 3;

trait Format: Sync {
    fn write(&self, request: &Request) -> Value;

    /// Adds one event of a stream to the reply so far, which starts as null.
    fn fold(&self, reply: &mut Value, event: Value);

    /// None if this is not a reply in the format.
    fn read(&self, reply: Value) -> Option<Reading>;
}

fn format(api: Api) -> &'static dyn Format {
    match api {
        Api::Openai => &chat::ChatCompletions,
        Api::OpenaiResponses => &responses::Responses,
        Api::Anthropic => &messages::Messages,
        Api::Gemini => &gemini::GenerateContent,
    }
}

/// Loading the system's certificates is slow, so it waits for the first HTTPS call.
#[derive(Default)]
pub(crate) struct Client {
    /// By whether the address is HTTPS, and whether it is on this machine.
    clients: [[OnceLock<Result<reqwest::Client, String>>; 2]; 2],
}

impl Client {
    /// `received` counts the bytes of the reply as they arrive.
    pub async fn call(&self, request: &Request<'_>, received: &AtomicU64) -> Result<Answer, Fault> {
        let Request { endpoint, stage, model, .. } = *request;
        let format = format(endpoint.api);
        let post = self
            .request(Method::POST, endpoint, endpoint.url.clone())?
            .header("x-reprobot-stage", stage.to_string())
            .json(&format.write(request));
        let mut body = Body::of(post, endpoint.timeout, received).await?;
        // Some servers and gateways answer whole, whatever was asked.
        let (reply, is_whole) = match body.is_stream() {
            true => (fold(format, &mut body).await?, body.said_done()),
            false => (body.json().await?, true),
        };
        if let Some(fault) = Fault::reported_in(&reply) {
            return Err(fault);
        }
        let usage = Usage::read(endpoint.api, &reply);
        let unusable =
            |detail, billable| Fault::unanswered(ErrorCode::ProviderError, detail, billable);
        match format.read(reply) {
            Some(reading) if is_whole || reading.ending.is_some() => {
                Ok(reading.into_answer(model.target.clone(), usage))
            }
            _ if is_whole => Err(unusable(
                "the answer is not a model's reply: check `api` and `base_url`",
                false,
            )),
            _ => Err(unusable("the stream ended before the reply did", true)),
        }
    }

    /// A request to the endpoint's server that costs nothing: a POST with a body, else a GET.
    pub async fn fetch(
        &self,
        endpoint: &Endpoint,
        url: Url,
        body: Option<Value>,
    ) -> Result<Value, Fault> {
        let request = match body {
            Some(body) => self.request(Method::POST, endpoint, url)?.json(&body),
            None => self.request(Method::GET, endpoint, url)?,
        };
        Body::of(request, endpoint.timeout, &AtomicU64::default()).await?.json().await
    }

    fn request(
        &self,
        method: Method,
        endpoint: &Endpoint,
        url: Url,
    ) -> Result<RequestBuilder, Fault> {
        let (secure, loopback) = (url.scheme() == "https", is_loopback(&url));
        let client = self.clients[usize::from(secure)][usize::from(loopback)].get_or_init(|| {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("reprobot/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                // A redirect would carry the key's header to another host.
                .redirect(reqwest::redirect::Policy::none());
            let builder = if secure { builder } else { builder.tls_certs_only([]) };
            // What is meant for a local model must not leave the machine.
            let builder = if loopback { builder.no_proxy() } else { builder };
            builder.build().map_err(body::with_causes)
        });
        let client = client.as_ref().map_err(Fault::lasting)?;
        Ok(client.request(method, url).headers(endpoint.headers.clone()))
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

async fn fold(format: &dyn Format, body: &mut Body<'_>) -> Result<Value, Fault> {
    let (mut reply, mut count) = (Value::Null, 0);
    while let Some(event) = body.next_event().await? {
        if let Some(fault) = Fault::reported_in(&event) {
            return Err(Fault { billable: count > OPENING_EVENTS, ..fault });
        }
        format.fold(&mut reply, event);
        count += 1;
    }
    Ok(reply)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use rand::rngs::StdRng;
    use serde_json::json;

    use super::*;

    /// A value of any shape, made of the words that the formats look for.
    fn nonsense(random: &mut StdRng, depth: u32) -> Value {
        let word =
            |random: &mut StdRng, words: &'static str| words.split(' ').choose(random).unwrap();
        let keys = "type choices delta message tool_calls function arguments index content text \
                    reasoning_details usage content_block partial_json response item output \
                    candidates parts functionCall";
        let kinds = "message_start content_block_start content_block_delta message_delta tool_use \
                     response.output_item.done response.completed function_call message {";
        match random.random_range(0..if depth == 0 { 3 } else { 8 }) {
            0 => Value::Null,
            1 => json!(random.random_range(0..2)),
            2 => json!(word(random, kinds)),
            3 | 4 => json!([nonsense(random, depth - 1)]),
            _ => (0..5)
                .map(|_| (word(random, keys), nonsense(random, depth - 1)))
                .collect::<Vec<_>>()
                .into_iter()
                .chain([("type", json!(word(random, kinds)))])
                .collect(),
        }
    }

    #[test]
    fn no_stream_of_json_makes_a_format_panic() {
        let mut random = StdRng::seed_from_u64(1);
        for api in [Api::Openai, Api::OpenaiResponses, Api::Anthropic, Api::Gemini] {
            let mut replies_read = 0;
            for _ in 0..150 {
                let mut reply = Value::Null;
                (0..20).for_each(|_| format(api).fold(&mut reply, nonsense(&mut random, 4)));
                replies_read += format(api).read(reply).iter().count();
                format(api).read(nonsense(&mut random, 5));
            }
            assert!(replies_read > 0, "{api:?} was never reached");
        }
    }
}
