//! Reading a request's body, within limits of size and time.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::refusal::{Code, Refusal};

const READ_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn read(body: Body, limit: usize) -> Result<Vec<u8>, Refusal> {
    let mut too_large = body.size_hint().lower() > limit as u64;
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let collect = async {
        while !too_large && let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk?);
            too_large = bytes.len() > limit;
        }
        Ok::<_, axum::Error>(())
    };
    if !matches!(timeout(READ_TIMEOUT, collect).await, Ok(Ok(()))) {
        return Err(Refusal::invalid("the body did not arrive in full"));
    }
    if too_large {
        // Many clients read no answer until they have sent everything, and would see only a reset.
        tokio::spawn(timeout(Duration::from_secs(5), chunks.for_each(async |_| ())));
        let message = format!("the body is over the limit of {limit} bytes");
        return Err(Refusal::new(Code::TooLarge, message));
    }
    Ok(bytes)
}
