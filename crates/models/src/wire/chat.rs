//! OpenAI's Chat Completions, which most other servers speak too.

use serde_json::{Value, json};

use super::Format;
use super::json::{Json, texts};
use super::reading::{Call, Ending, Reading};
use super::request::{Entry, Request};
use crate::family::Vendor;

pub(super) struct ChatCompletions;

impl Format for ChatCompletions {
    fn write(&self, request: &Request) -> Value {
        let Request { model, endpoint, transcript, .. } = request;
        let system = json!({"role": "system", "content": transcript.system});
        let tools = transcript.tools.iter().map(|tool| {
            json!({"type": "function", "function": {
                "name": tool.name, "description": tool.description, "parameters": tool.schema,
            }})
        });
        let mut body = json!({"model": endpoint.model});
        body["messages"] = [system].into_iter().chain(request.entries().flat_map(write)).collect();
        body["tools"] = tools.collect();
        // OpenAI's reasoning models refuse the old name, and many servers ignore the new one.
        let is_openai = model.family.vendor == Vendor::Openai && model.family.is_modern();
        body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] =
            request.max_output_tokens.into();
        if endpoint.streams {
            body["stream"] = true.into();
            body["stream_options"] = json!({"include_usage": true});
        }
        if let Some(effort) = model.effort {
            body["reasoning_effort"] = effort.to_string().into();
        }
        if let Some(key) = request.prompt_cache_key() {
            body["prompt_cache_key"] = key.into();
        }
        if model.target.provider == "openrouter" && model.family.vendor == Vendor::Anthropic {
            body["cache_control"] = json!({"type": "ephemeral"});
        }
        if let Some(schema) = request.schema {
            let format = json!({"name": request.stage.submit_tool(), "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
            body["tool_choice"] = "none".into();
        }
        body
    }

    fn fold(&self, reply: &mut Value, mut chunk: Value) {
        if chunk["usage"].is_object() {
            *reply.field("usage") = chunk.remove("usage");
        }
        let Some(piece) = chunk.pointer_mut("/choices/0") else { return };
        let choices = reply.field("choices").items_mut();
        choices.resize(1, Value::Null);
        if !piece["finish_reason"].text().is_empty() {
            *choices[0].field("finish_reason") = piece.remove("finish_reason");
        }
        let (message, mut delta) = (choices[0].field("message"), piece.remove("delta"));
        for call in delta.remove("tool_calls").items_mut().drain(..) {
            fold_call(message.field("tool_calls").items_mut(), call);
        }
        for detail in delta.remove("reasoning_details").items_mut().drain(..) {
            fold_reasoning(message.field("reasoning_details").items_mut(), detail);
        }
        message.grow(delta);
    }

    fn read(&self, mut reply: Value) -> Option<Reading> {
        let mut message = reply.pointer_mut("/choices/0/message")?.take();
        let text = match &message["content"] {
            Value::Array(parts) => texts(parts, "text").collect(),
            content => content.text().to_owned(),
        };
        let calls: Vec<_> = (message["tool_calls"].items().iter())
            .map(|it| Call::new(&it["id"], &it["function"]["name"], &it["function"]["arguments"]))
            .collect();
        let ending = match (reply["choices"][0]["finish_reason"].text(), message["refusal"].text())
        {
            (reason @ "content_filter", "") => Some(Ending::Refused(reason.into())),
            ("length" | "error", "") => Some(Ending::Spoilt),
            ("", "") => None,
            (_, "") => Some(Ending::Finished),
            (_, refusal) => Some(Ending::Refused(refusal.into())),
        };
        make_sendable(&mut message);
        let has_ids = calls.iter().all(|call| !call.id.is_empty());
        Some(Reading { text, calls, items: Vec::from_iter(has_ids.then_some(message)), ending })
    }
}

fn write(entry: Entry) -> Vec<Value> {
    match entry {
        Entry::User(text) => vec![json!({"role": "user", "content": text})],
        Entry::Image { media_type, base64 } => {
            let image = json!({"url": format!("data:{media_type};base64,{base64}")});
            vec![json!({"role": "user", "content": [{"type": "image_url", "image_url": image}]})]
        }
        Entry::Verbatim(message) => message.to_vec(),
        Entry::Retold { text, calls } => {
            let mut message = json!({"role": "assistant", "content": text.unwrap_or_default()});
            for (id, call) in calls {
                let function = json!({"name": call.name, "arguments": call.args.to_string()});
                let call = json!({"id": id, "type": "function", "function": function});
                message["tool_calls"].items_mut().push(call);
            }
            vec![message]
        }
        Entry::Results(results) => (results.into_iter())
            .map(|(id, _, text)| json!({"role": "tool", "content": text, "tool_call_id": id}))
            .collect(),
    }
}

/// Some servers give every call the same index, or none. A new name and id then start a new call.
fn fold_call(calls: &mut Vec<Value>, piece: Value) {
    let is_named = !piece["function"]["name"].text().is_empty();
    let starts_another = |call: &Value| {
        let has_other_id = !piece["id"].text().is_empty() && piece["id"] != call["id"];
        is_named && (has_other_id || piece["index"].is_null())
    };
    match calls.iter_mut().rfind(|call| call["index"] == piece["index"]) {
        Some(call) if !starts_another(call) => call.grow(piece),
        _ => calls.push(piece),
    }
}

/// OpenRouter streams a block of reasoning in pieces, of which the last has the signature. Their
/// `index` does not tell blocks apart.
fn fold_reasoning(blocks: &mut Vec<Value>, piece: Value) {
    let is_open = |block: &Value| {
        block["type"] == piece["type"]
            && block["type"] != "reasoning.encrypted"
            && block["signature"].text().is_empty()
    };
    match blocks.last_mut() {
        Some(block) if is_open(block) => block.grow(piece),
        _ => blocks.push(piece),
    }
}

/// Takes out what belongs only in a reply, and adds what a request must have.
fn make_sendable(message: &mut Value) {
    *message.field("role") = "assistant".into();
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
        fields.entry("content").or_insert("".into());
    }
    for call in message.get_mut("tool_calls").map(Json::items_mut).into_iter().flatten() {
        call.remove("index");
        *call.field("type") = "function".into();
        let arguments = call.field("function").field("arguments");
        if arguments.text().trim().is_empty() {
            *arguments =
                if arguments.is_object() { arguments.to_string() } else { "{}".into() }.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent_back(deltas: Value) -> Value {
        let mut reply = Value::Null;
        for delta in deltas.items() {
            ChatCompletions.fold(&mut reply, json!({"choices": [{"delta": delta}]}));
        }
        ChatCompletions.read(reply).unwrap().items.remove(0)
    }

    #[test]
    fn calls_are_told_apart_however_a_server_numbers_them() {
        let start = |index: Value, id| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": "bash", "arguments": "{"}}]});
        let end = |index: Value| json!({"tool_calls": [{"index": index, "id": "", "function": {"arguments": "}"}}]});
        let (zero, one, none) = (|| json!(0), || json!(1), || Value::Null);
        let streams = [
            json!([start(zero(), "a"), start(one(), "b"), end(zero()), end(one())]),
            json!([start(zero(), "a"), end(zero()), start(zero(), "b"), end(zero())]),
            json!([start(none(), "a"), end(none()), start(none(), "b"), end(none())]),
        ];
        let call = |id| json!({"id": id, "type": "function", "function": {"name": "bash", "arguments": "{}"}});
        for stream in streams {
            assert_eq!(sent_back(stream)["tool_calls"], json!([call("a"), call("b")]));
        }
    }

    #[test]
    fn openrouters_pieces_of_reasoning_go_back_as_whole_blocks() {
        let piece = |mut block: Value| {
            block.grow(json!({"index": 0}));
            block
        };
        let text = |text, signature| {
            piece(json!({"type": "reasoning.text", "text": text, "signature": signature}))
        };
        let sealed = |data| piece(json!({"type": "reasoning.encrypted", "data": data}));
        let pieces = [
            text("Le", ""),
            text("t", ""),
            text("", "s1"),
            text("So", "s2"),
            sealed("x"),
            sealed("y"),
        ];
        let message = sent_back(pieces.map(|it| json!({"reasoning_details": [it]})).into());
        let whole = json!([text("Let", "s1"), text("So", "s2"), sealed("x"), sealed("y")]);
        assert_eq!(message["reasoning_details"], whole);
    }
}
