//! The body of a response, read within limits: whole, or as server-sent events.

use std::error::Error as _;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use reprobot_record::run::ErrorCode;
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::{Decoder, LinesCodec};

use crate::fault::Fault;

/// The limit of a whole reply, and of one event. A reply of 128,000 tokens has under 1 MiB.
const DOCUMENT_MIB: usize = 8;
/// A stream may wrap each token in some 300 bytes.
const STREAM_MIB: usize = 64;

pub(super) struct Body<'a> {
    response: Response,
    longest_silence: Duration,
    received: &'a AtomicU64,
    unread: BytesMut,
    lines: LinesCodec,
    has_ended: bool,
    said_done: bool,
}

impl<'a> Body<'a> {
    /// Sends the request. A status other than success is a fault.
    pub async fn of(
        request: RequestBuilder,
        longest_silence: Duration,
        received: &'a AtomicU64,
    ) -> Result<Self, Fault> {
        let mut body = Self {
            response: within(longest_silence, request.send()).await?,
            longest_silence,
            received,
            unread: BytesMut::new(),
            lines: LinesCodec::new(),
            has_ended: false,
            said_done: false,
        };
        let status = body.response.status();
        if status.is_success() {
            return Ok(body);
        }
        // The status says what matters, even if its explanation breaks off.
        let _ = body.read_to_end().await;
        let text = String::from_utf8_lossy(&body.unread);
        Err(Fault::of_response(status.as_u16(), body.response.headers(), &text))
    }

    pub fn is_stream(&self) -> bool {
        let kind = self.response.headers().get(CONTENT_TYPE);
        kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
    }

    /// Whether the stream held `[DONE]`, the last event of Chat Completions.
    pub fn said_done(&self) -> bool {
        self.said_done
    }

    /// Null if the body is not JSON.
    pub async fn json(&mut self) -> Result<Value, Fault> {
        self.read_to_end().await?;
        Ok(serde_json::from_slice(&self.unread).unwrap_or_default())
    }

    /// The data of the next event. Every format repeats an event's name in it.
    pub async fn next_event(&mut self) -> Result<Option<Value>, Fault> {
        while let Some(data) = self.next_data().await? {
            match data.trim() {
                "" => {}
                "[DONE]" => self.said_done = true,
                // To pass over it would silently change the text of a command.
                data => return serde_json::from_str(data).map(Some).map_err(|_| garbled()),
            }
        }
        Ok(None)
    }

    async fn next_data(&mut self) -> Result<Option<String>, Fault> {
        let mut data = String::new();
        while let Some(line) = self.next_line().await? {
            if line.is_empty() {
                return Ok(Some(data));
            }
            data.extend(line.strip_prefix("data:"));
            check_size(data.len(), DOCUMENT_MIB)?;
        }
        Ok(Some(data).filter(|data| !data.is_empty()))
    }

    async fn next_line(&mut self) -> Result<Option<String>, Fault> {
        while !self.has_ended {
            match self.lines.decode(&mut self.unread).map_err(|_| garbled())? {
                None => self.read_more().await?,
                line => return Ok(line),
            }
        }
        self.lines.decode_eof(&mut self.unread).map_err(|_| garbled())
    }

    async fn read_to_end(&mut self) -> Result<(), Fault> {
        while !self.has_ended {
            self.read_more().await?;
        }
        Ok(())
    }

    async fn read_more(&mut self) -> Result<(), Fault> {
        let Some(chunk) = within(self.longest_silence, self.response.chunk()).await? else {
            self.has_ended = true;
            return Ok(());
        };
        self.unread.extend_from_slice(&chunk);
        let earlier = self.received.fetch_add(chunk.len() as u64, Ordering::Relaxed);
        check_size(self.unread.len(), DOCUMENT_MIB)?;
        check_size(earlier as usize + chunk.len(), STREAM_MIB)
    }
}

fn check_size(bytes: usize, limit_mib: usize) -> Result<(), Fault> {
    if bytes <= limit_mib << 20 {
        return Ok(());
    }
    let detail = format!("the reply passed the limit of {limit_mib} MiB");
    Err(Fault { billable: true, ..Fault::lasting(detail) })
}

fn garbled() -> Fault {
    Fault::unanswered(ErrorCode::ProviderError, "an event of the stream is not JSON", true)
}

async fn within<T>(
    limit: Duration,
    step: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Fault> {
    let Ok(result) = tokio::time::timeout(limit, step).await else {
        let detail = format!("silent for {} s (timeout_seconds)", limit.as_secs());
        return Err(Fault::unanswered(ErrorCode::Timeout, detail, true));
    };
    result.map_err(|error| {
        let was_sent = !error.is_connect();
        Fault::unanswered(ErrorCode::ProviderError, with_causes(error), was_sent)
    })
}

/// Leaves out the URL, whose query may hold a key.
pub(super) fn with_causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    match std::iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}
