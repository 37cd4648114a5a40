//! The context that Ollama gives a model. It depends on the machine, cannot be set over `/v1`, and
//! when it overflows Ollama drops the oldest messages without a word.

use reprobot_record::run::ErrorCode;
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::model::Model;
use crate::provider::Endpoint;
use crate::wire::Client;

/// What Ollama gives on the smallest machines.
const LEAST_CONTEXT_TOKENS: u64 = 4_096;

/// Notes the context of a model that Ollama serves. Any other model is left as it is.
pub(crate) async fn measure(client: &Client, model: &Model) -> Result<(), Fault> {
    let Ok(endpoint @ Endpoint { ollama_root: Some(_), .. }) = &model.endpoint else {
        return Ok(());
    };
    let served = served_context(client, endpoint).await?;
    let unless_configured = (!model.has_configured_context()).then_some(LEAST_CONTEXT_TOKENS);
    *model.served_context.lock().unwrap() = served.or(unless_configured);
    Ok(())
}

/// None if the server does not say, as behind a proxy that passes on only `/v1`.
async fn served_context(client: &Client, endpoint: &Endpoint) -> Result<Option<u64>, Fault> {
    let url = |name| endpoint.ollama_root.as_ref().and_then(|root| root.join(name).ok());
    let (Some(ps), Some(generate)) = (url("api/ps"), url("api/generate")) else { return Ok(None) };
    let loaded = match client.fetch(endpoint, ps.clone(), None).await {
        Ok(loaded) if loaded["models"].is_array() => loaded,
        Err(fault) if fault.status.is_none() => return Err(fault),
        _ => return Ok(None),
    };
    if let Some(tokens) = context_of(&endpoint.model, &loaded) {
        return Ok(Some(tokens));
    }
    // A request with no prompt only loads the model.
    let load = json!({"model": endpoint.model, "stream": false});
    client.fetch(endpoint, generate, Some(load)).await?;
    Ok(context_of(&endpoint.model, &client.fetch(endpoint, ps, None).await?))
}

fn context_of(name: &str, loaded: &Value) -> Option<u64> {
    let plain = |name: &str| name.trim_end_matches(":latest").to_lowercase();
    let is_it = |model: &&Value| model["name"].as_str().map(plain) == Some(plain(name));
    loaded["models"].as_array()?.iter().find(is_it)?["context_length"].as_u64().filter(|it| *it > 0)
}

pub(crate) fn too_small(tokens: u64) -> String {
    format!(
        "only {tokens} tokens of context can be counted on. Start Ollama with \
         OLLAMA_CONTEXT_LENGTH=64000, and if it is behind a proxy set the model's `context_tokens`"
    )
}

pub(crate) fn overflow(tokens: u64) -> Fault {
    let detail = format!("the request does not fit: {}", too_small(tokens));
    Fault { code: ErrorCode::ContextOverflow, ..Fault::lasting(detail) }
}
