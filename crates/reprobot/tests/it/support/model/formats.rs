//! A scripted reply in each wire format, whole and as a stream. The vendors' SDKs vouch for both:
//! see `routing/vendors.rs`.

use serde_json::{Value, json};

/// The whole reply and its events, in the format that `path` asks for. `completion` is the reply
/// in Chat Completions, and `turn` makes its ids and signatures unique.
pub fn render(path: &str, completion: Value, turn: usize) -> (Value, Vec<Value>) {
    let (whole, events): (Value, fn(&Value) -> Vec<Value>) = match path {
        _ if path.ends_with("/responses") => (response(&completion, turn), response_events),
        _ if path.ends_with("/messages") || path.ends_with("awPredict") => {
            (message(&completion, turn), message_events)
        }
        _ if path.ends_with("enerateContent") => (candidates(&completion, turn), candidate_events),
        _ => (completion, chunks),
    };
    let events = events(&whole);
    (whole, events)
}

pub fn event_stream(events: &[Value]) -> String {
    let write = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\r\n\r\n"),
    };
    let is_chat = events.iter().any(|event| event["object"] == "chat.completion.chunk");
    events.iter().map(write).chain(is_chat.then(|| "data: [DONE]\n\n".into())).collect()
}

/// What a completion says.
struct Said<'a> {
    text: Option<&'a str>,
    /// Id, name and arguments.
    calls: Vec<[&'a str; 3]>,
    is_cut: bool,
    input_tokens: &'a Value,
    output_tokens: &'a Value,
}

fn said(completion: &Value) -> Said<'_> {
    let (choice, usage) = (&completion["choices"][0], &completion["usage"]);
    let calls = items(&choice["message"]["tool_calls"]).map(|call| {
        [&call["id"], &call["function"]["name"], &call["function"]["arguments"]]
            .map(|it| it.as_str().unwrap())
    });
    Said {
        text: choice["message"]["content"].as_str(),
        calls: calls.collect(),
        is_cut: choice["finish_reason"] == "length",
        input_tokens: &usage["prompt_tokens"],
        output_tokens: &usage["completion_tokens"],
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn halves(text: &Value) -> [&str; 2] {
    let text = text.as_str().unwrap();
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn with(object: &Value, changes: Value) -> Value {
    let mut object = object.as_object().unwrap().clone();
    object.extend(changes.as_object().unwrap().clone());
    object.into()
}

fn parsed(arguments: &str) -> Value {
    serde_json::from_str(arguments).unwrap()
}

fn chunks(whole: &Value) -> Vec<Value> {
    let choice = &whole["choices"][0];
    let mut deltas = vec![json!({"role": "assistant"})];
    for (field, value) in choice["message"].as_object().unwrap() {
        if field != "role" && value.is_string() {
            deltas.extend(halves(value).map(|piece| json!({field: piece})));
        }
    }
    for (index, call) in items(&choice["message"]["tool_calls"]).enumerate() {
        let [first, second] = halves(&call["function"]["arguments"]);
        let function = with(&call["function"], json!({"arguments": first}));
        let start = with(call, json!({"index": index, "function": function}));
        let end = json!({"index": index, "function": {"arguments": second}});
        deltas.extend([start, end].map(|piece| json!({"tool_calls": [piece]})));
    }
    let pieces = deltas.into_iter().map(|delta| json!([{"index": 0, "delta": delta}]));
    let end = json!([{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]);
    let head = with(whole, json!({"object": "chat.completion.chunk", "choices": []}));
    let chunk = |choices| with(&head, json!({"choices": choices, "usage": null}));
    pieces.chain([end]).map(chunk).chain([head.clone()]).collect()
}

/// Signed thinking stands before each call, as newer Claude models write it.
fn message(completion: &Value, turn: usize) -> Value {
    let said = said(completion);
    let mut content = Vec::from_iter(said.text.map(|text| json!({"type": "text", "text": text})));
    for [id, name, arguments] in &said.calls {
        content.extend([
            json!({"type": "thinking", "thinking": " Hmm. ", "signature": format!("signed-{id}")}),
            json!({"type": "redacted_thinking", "data": format!("sealed-{id}")}),
            json!({"type": "tool_use", "id": id, "name": name, "input": parsed(arguments)}),
        ]);
    }
    let finished = if said.calls.is_empty() { "end_turn" } else { "tool_use" };
    json!({
        "id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": content, "stop_reason": if said.is_cut { "max_tokens" } else { finished },
        "usage": {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens},
    })
}

fn message_events(whole: &Value) -> Vec<Value> {
    let usage = with(&whole["usage"], json!({"output_tokens": 1}));
    let start = with(whole, json!({"content": [], "stop_reason": null, "usage": usage}));
    let mut events =
        vec![json!({"type": "message_start", "message": start}), json!({"type": "ping"})];
    for (index, block) in items(&whole["content"]).enumerate() {
        let pieces = |kind, field: &str, text| {
            halves(text).map(|piece| json!({"type": kind, field: piece})).to_vec()
        };
        let input = block["input"].to_string().into();
        let (blanks, deltas) = match block["type"].as_str().unwrap() {
            "text" => (json!({"text": ""}), pieces("text_delta", "text", &block["text"])),
            "tool_use" => {
                (json!({"input": {}}), pieces("input_json_delta", "partial_json", &input))
            }
            "thinking" => {
                let mut deltas = pieces("thinking_delta", "thinking", &block["thinking"]);
                deltas.push(json!({"type": "signature_delta", "signature": block["signature"]}));
                (json!({"thinking": "", "signature": ""}), deltas)
            }
            _ => (json!({}), Vec::new()),
        };
        let block = with(block, blanks);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        for delta in deltas {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": whole["stop_reason"]});
    let usage = json!({"input_tokens": null, "output_tokens": whole["usage"]["output_tokens"]});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn response(completion: &Value, turn: usize) -> Value {
    let said = said(completion);
    let reasoning = json!({
        "type": "reasoning", "id": format!("rs_{turn}"), "summary": [],
        "encrypted_content": format!("sealed-{turn}"),
    });
    let message = json!({
        "type": "message", "id": format!("msg_{turn}"), "role": "assistant", "status": "completed",
        "phase": if said.calls.is_empty() { "final_answer" } else { "commentary" },
        "content": [{"type": "output_text", "text": said.text.unwrap_or("Next."), "annotations": []}],
    });
    let calls = said.calls.iter().map(|[id, name, arguments]| {
        json!({
            "type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name,
            "arguments": arguments, "status": "completed",
        })
    });
    json!({
        "id": format!("resp_{turn}"), "object": "response", "created_at": 0, "model": "scripted",
        "status": if said.is_cut { "incomplete" } else { "completed" }, "error": null,
        "incomplete_details": said.is_cut.then(|| json!({"reason": "max_output_tokens"})),
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        "output": Value::from_iter([reasoning, message].into_iter().chain(calls)),
        "usage": {
            "input_tokens": said.input_tokens, "output_tokens": said.output_tokens,
            "total_tokens": completion["usage"]["total_tokens"],
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    })
}

fn response_events(whole: &Value) -> Vec<Value> {
    let start = with(whole, json!({"status": "in_progress", "output": [], "usage": null}));
    let mut events = vec![json!({"type": "response.created", "response": start})];
    for (index, item) in items(&whole["output"]).enumerate() {
        let event = |kind: &str, fields| {
            with(&json!({"type": format!("response.{kind}"), "output_index": index}), fields)
        };
        let (blanks, pieces) = match item["type"].as_str().unwrap() {
            "function_call" => (json!({"arguments": ""}), halves(&item["arguments"]).to_vec()),
            "reasoning" => (json!({"encrypted_content": "unfinished"}), Vec::new()),
            _ => (json!({"content": []}), Vec::new()),
        };
        events.push(event("output_item.added", json!({"item": with(item, blanks)})));
        for piece in pieces {
            let fields = json!({"item_id": item["id"], "delta": piece});
            events.push(event("function_call_arguments.delta", fields));
        }
        events.push(event("output_item.done", json!({"item": item})));
    }
    let end = format!("response.{}", whole["status"].as_str().unwrap());
    events.push(json!({"type": end, "response": whole}));
    let numbered = |(number, event)| with(event, json!({"sequence_number": number}));
    events.iter().enumerate().map(numbered).collect()
}

/// The first call bears the signature, or else an empty text at the end.
fn candidates(completion: &Value, turn: usize) -> Value {
    let said = said(completion);
    let mut parts = Vec::from_iter(said.text.map(|text| json!({"text": text})));
    let signed = parts.len();
    parts.extend(said.calls.iter().map(|[id, name, arguments]| {
        json!({"functionCall": {"id": id, "name": name, "args": parsed(arguments)}})
    }));
    parts.resize(parts.len().max(signed + 1), json!({"text": ""}));
    parts[signed]["thoughtSignature"] = format!("Sign{turn:04}").into();
    let reason = if said.is_cut { "MAX_TOKENS" } else { "STOP" };
    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": {
            "promptTokenCount": said.input_tokens, "candidatesTokenCount": said.output_tokens,
        },
    })
}

fn candidate_events(whole: &Value) -> Vec<Value> {
    let candidate = &whole["candidates"][0];
    let pieces =
        items(&candidate["content"]["parts"]).flat_map(|part| match part["text"].as_str() {
            Some("") | None => vec![part.clone()],
            Some(_) => halves(&part["text"]).map(|piece| json!({"text": piece})).to_vec(),
        });
    let chunk = |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    let mut events: Vec<_> = pieces.map(chunk).collect();
    let last = events.last_mut().unwrap();
    last["candidates"][0]["finishReason"] = candidate["finishReason"].clone();
    last["usageMetadata"] = whole["usageMetadata"].clone();
    events
}
