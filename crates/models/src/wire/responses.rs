//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::Format;
use super::json::{Json, texts};
use super::reading::{Call, Ending, Reading};
use super::request::{Entry, Request};
use crate::family::Vendor;

pub(super) struct Responses;

impl Format for Responses {
    fn write(&self, request: &Request) -> Value {
        let Request { model, endpoint, transcript, .. } = request;
        let system = json!({"role": "system", "content": transcript.system});
        // A strict tool would make every optional field required.
        let tools = transcript.tools.iter().map(|tool| {
            json!({
                "type": "function", "name": tool.name, "description": tool.description,
                "parameters": tool.schema, "strict": false,
            })
        });
        let mut body = json!({
            "model": endpoint.model, "stream": endpoint.streams, "store": false,
            "max_output_tokens": request.max_output_tokens,
        });
        body["input"] = [system].into_iter().chain(request.entries().flat_map(write)).collect();
        body["tools"] = tools.collect();
        // Nothing is stored at OpenAI, so reasoning must come here to be sent again. A model that
        // does not reason refuses this.
        if model.family.vendor != Vendor::Openai || model.family.is_modern() {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if let Some(effort) = model.effort {
            body["reasoning"] = json!({"effort": effort.to_string()});
        }
        if let Some(key) = request.prompt_cache_key() {
            body["prompt_cache_key"] = key.into();
        }
        if let Some(schema) = request.schema {
            let name = request.stage.submit_tool();
            body["text"]["format"] =
                json!({"type": "json_schema", "name": name, "schema": schema, "strict": false});
            body["tool_choice"] = "none".into();
        }
        body
    }

    /// Each item comes once more when it is whole, so its pieces are not needed.
    fn fold(&self, reply: &mut Value, mut event: Value) {
        match event.remove("type").text() {
            "response.output_item.done" => {
                reply.field("output").items_mut().push(event.remove("item"));
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                let items = reply.remove("output");
                *reply = event.remove("response");
                if !items.is_null() {
                    *reply.field("output") = items;
                }
            }
            _ => {}
        }
    }

    fn read(&self, mut reply: Value) -> Option<Reading> {
        let Value::Array(items) = reply.remove("output") else { return None };
        let of_type = |kind| items.iter().filter(move |item| item["type"] == kind);
        let contents = || of_type("message").map(|message| message["content"].items());
        let text: Vec<_> = contents().flat_map(|parts| texts(parts, "output_text")).collect();
        let calls = of_type("function_call")
            .map(|call| Call::new(&call["call_id"], &call["name"], &call["arguments"]));
        let refusal = contents().flatten().find_map(|part| part["refusal"].as_str());
        let filter = reply["incomplete_details"]["reason"].as_str();
        let ending = match refusal.or(filter.filter(|reason| *reason == "content_filter")) {
            Some(why) => Some(Ending::Refused(why.into())),
            None if reply["status"] == "completed" => Some(Ending::Finished),
            None => reply["status"].as_str().map(|_| Ending::Spoilt),
        };
        Some(Reading { text: text.join("\n"), calls: calls.collect(), items, ending })
    }
}

fn write(entry: Entry) -> Vec<Value> {
    match entry {
        Entry::User(text) => vec![json!({"role": "user", "content": text})],
        Entry::Image { media_type, base64 } => {
            let url = format!("data:{media_type};base64,{base64}");
            let image = json!({"type": "input_image", "image_url": url, "detail": "auto"});
            vec![json!({"role": "user", "content": [image]})]
        }
        Entry::Verbatim(items) => items.to_vec(),
        Entry::Retold { text, calls } => {
            let calls = calls.into_iter().map(|(id, call)| {
                let (name, arguments) = (&call.name, call.args.to_string());
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
            });
            let message = text.map(|text| json!({"role": "assistant", "content": text}));
            message.into_iter().chain(calls).collect()
        }
        Entry::Results(results) => (results.into_iter())
            .map(|(id, _, it)| json!({"type": "function_call_output", "call_id": id, "output": it}))
            .collect(),
    }
}
