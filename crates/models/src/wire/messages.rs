//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::Format;
use super::json::{Json, texts};
use super::reading::{Call, Ending, Reading};
use super::request::{Entry, Request};
use crate::config::Effort;

/// Anthropic refuses a smaller budget.
const LEAST_THINKING_TOKENS: u64 = 1_024;

pub(super) struct Messages;

impl Format for Messages {
    fn write(&self, request: &Request) -> Value {
        let Request { endpoint, transcript, .. } = request;
        let tools = transcript.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
        });
        let mut body = match endpoint.is_claude_on_vertex {
            true => json!({"anthropic_version": "vertex-2023-10-16"}),
            false => json!({"model": endpoint.model}),
        };
        body["max_tokens"] = request.max_output_tokens.into();
        body["stream"] = endpoint.streams.into();
        body["tools"] = tools.collect();
        body["system"] = json!([text_block(&transcript.system)]);
        body["messages"] = request.entries().map(write).collect();
        // A stage with nothing but its submit tool ends in one turn, and would never read the cache.
        if transcript.tools.len() > 1 {
            set_breakpoints(&mut body);
        }
        if let Some(effort) = request.model.effort {
            body.grow(thinking(request, effort));
        }
        if let Some(schema) = request.schema {
            body["output_config"]["format"] =
                json!({"type": "json_schema", "schema": closed(schema.clone())});
            body["tool_choice"] = json!({"type": "none"});
        }
        body
    }

    fn fold(&self, reply: &mut Value, mut event: Value) {
        match event.remove("type").text() {
            "message_start" => *reply = event.remove("message"),
            "content_block_start" => {
                reply.field("content").items_mut().push(event.remove("content_block"));
            }
            "content_block_delta" => {
                let mut delta = event.remove("delta");
                delta.remove("type");
                let index = event["index"].as_u64().unwrap_or(0) as usize;
                if let Some(block) = reply.field("content").get_mut(index) {
                    block.grow(delta);
                }
            }
            "message_delta" => {
                reply.grow(event.remove("delta"));
                reply.field("usage").grow(event.remove("usage"));
            }
            _ => {}
        }
    }

    fn read(&self, mut reply: Value) -> Option<Reading> {
        let Value::Array(mut items) = reply.remove("content") else { return None };
        let text = texts(&items, "text").collect::<Vec<_>>().join("\n");
        // Claude writes blank text now and then, and refuses to be sent any.
        items.retain(|block| block["type"] != "text" || !block["text"].text().trim().is_empty());
        let mut calls = Vec::new();
        for block in items.iter_mut().filter(|block| block["type"] == "tool_use") {
            let streamed = block.remove("partial_json");
            if !streamed.text().is_empty() {
                block["input"] = serde_json::from_str(streamed.text()).unwrap_or(streamed);
            }
            calls.push(Call::new(&block["id"], &block["name"], &block["input"]));
        }
        let ending = reply["stop_reason"].as_str().map(|reason| match reason {
            "refusal" => Ending::Refused(why_refused(&reply["stop_details"])),
            "max_tokens" | "model_context_window_exceeded" | "schema_enforcement_failed" => {
                Ending::Spoilt
            }
            _ => Ending::Finished,
        });
        Some(Reading { text, calls, items, ending })
    }
}

fn write(entry: Entry) -> Value {
    let (role, blocks) = match entry {
        Entry::User(text) => ("user", vec![text_block(text)]),
        Entry::Image { media_type, base64 } => {
            let source = json!({"type": "base64", "media_type": media_type, "data": base64});
            ("user", vec![json!({"type": "image", "source": source})])
        }
        Entry::Verbatim(blocks) => ("assistant", blocks.to_vec()),
        Entry::Retold { text, calls } => {
            let calls = calls.into_iter().map(|(id, call)| {
                json!({"type": "tool_use", "id": id, "name": call.name, "input": call.args})
            });
            ("assistant", text.map(text_block).into_iter().chain(calls).collect())
        }
        Entry::Results(results) => {
            let results = results.into_iter().map(
                |(id, _, text)| json!({"type": "tool_result", "tool_use_id": id, "content": text}),
            );
            ("user", results.collect())
        }
    };
    Value::from_iter([("role", Value::from(role)), ("content", blocks.into())])
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// After the system prompt, at the end of the last request, and at the end of this one.
fn set_breakpoints(body: &mut Value) {
    let mark = |blocks: &mut Value| {
        if let Some(block) = blocks.items_mut().last_mut() {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
    };
    mark(&mut body["system"]);
    let messages = body["messages"].items_mut();
    let last_reply = messages.iter().rposition(|message| message["role"] == "assistant");
    for end in last_reply.into_iter().chain([messages.len()]) {
        if let Some(message) = messages[..end].last_mut() {
            mark(&mut message["content"]);
        }
    }
}

fn thinking(request: &Request, effort: Effort) -> Value {
    match (request.model.family.thinks_by_budget(), request.thinking_budget(effort)) {
        (true, ..LEAST_THINKING_TOKENS) => json!({}),
        (true, tokens) => json!({"thinking": {"type": "enabled", "budget_tokens": tokens}}),
        _ if effort == Effort::None => json!({"thinking": {"type": "disabled"}}),
        _ => {
            json!({"thinking": {"type": "adaptive"}, "output_config": {"effort": effort.to_string()}})
        }
    }
}

/// Anthropic takes a response schema only if each object in it forbids other fields.
fn closed(mut schema: Value) -> Value {
    if let Some(items) = schema.get_mut("items") {
        *items = closed(items.take());
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(|property| *property = closed(property.take()));
        schema["additionalProperties"] = false.into();
    }
    schema
}

fn why_refused(details: &Value) -> String {
    let category = details["category"].as_str().unwrap_or("no category");
    match details["explanation"].as_str() {
        Some(explanation) => format!("{category}: {explanation}"),
        None => category.into(),
    }
}
