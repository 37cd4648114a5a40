//! Google's `generateContent`, on the Gemini API and on Vertex AI.

use serde_json::{Value, json};

use super::Format;
use super::json::Json;
use super::reading::{Call, Ending, Reading};
use super::request::{CallId, Entry, Request};
use crate::config::Effort;
use crate::family::Vendor;

/// What Gemini takes in place of a signature, on a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";
const FILTERS: [&str; 6] =
    ["SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "PUP_LIMITED_DISABLED"];

pub(super) struct GenerateContent;

impl Format for GenerateContent {
    fn write(&self, request: &Request) -> Value {
        let Request { model, transcript, .. } = request;
        let is_before_3 = model.family.vendor == Vendor::Google && model.family.thinks_by_budget();
        let mut body = json!({"systemInstruction": {"parts": [{"text": transcript.system}]}});
        body["contents"] = request.entries().map(|entry| write(entry, !is_before_3)).collect();
        let mut config = json!({"maxOutputTokens": request.max_output_tokens});
        if let Some(effort) = model.effort {
            config["thinkingConfig"] = thinking(request, effort);
        }
        // Some models refuse a response schema beside tools.
        if let Some(schema) = request.schema {
            config["responseMimeType"] = "application/json".into();
            config["responseJsonSchema"] = schema.clone();
        } else {
            let tools = transcript.tools.iter().map(|tool| {
                let (name, description) = (tool.name, &tool.description);
                json!({"name": name, "description": description, "parametersJsonSchema": tool.schema})
            });
            body["tools"] = json!([{"functionDeclarations": Value::from_iter(tools)}]);
        }
        body["generationConfig"] = config;
        body
    }

    fn fold(&self, reply: &mut Value, mut chunk: Value) {
        let mut candidates = chunk.remove("candidates");
        reply.grow(chunk);
        let Some(piece) = candidates.get_mut(0) else { return };
        let candidates = reply.field("candidates").items_mut();
        candidates.resize(1, Value::Null);
        let parts = candidates[0].field("content").field("parts").items_mut();
        for part in piece.remove("content").remove("parts").items_mut().drain(..) {
            // A signature belongs to its own part, so only plain text is joined.
            match parts.last_mut() {
                Some(last) if is_plain_text(last) && is_plain_text(&part) => last.grow(part),
                _ => parts.push(part),
            }
        }
        candidates[0].grow(piece.take());
    }

    fn read(&self, mut reply: Value) -> Option<Reading> {
        if let Some(reason) = reply["promptFeedback"]["blockReason"].as_str() {
            let ending = Some(Ending::Refused(format!("the prompt was blocked as {reason}")));
            return Some(Reading { text: String::new(), calls: vec![], items: vec![], ending });
        }
        let candidate = reply.pointer_mut("/candidates/0")?;
        let mut items = std::mem::take(candidate.field("content").field("parts").items_mut());
        items.retain(|part| *part != json!({"text": ""}));
        let spoken = items.iter().filter(|part| part["thought"] != true);
        let calls = (items.iter().filter_map(|part| part.get("functionCall")))
            .map(|call| Call::new(&call["id"], &call["name"], &call["args"]));
        let ending = candidate["finishReason"].as_str().map(|reason| match reason {
            "STOP" => Ending::Finished,
            _ if FILTERS.contains(&reason) => Ending::Refused(reason.into()),
            _ => Ending::Spoilt,
        });
        let text = spoken.map(|part| part["text"].text()).collect();
        Some(Reading { text, calls: calls.collect(), items, ending })
    }
}

fn write(entry: Entry, wants_signatures: bool) -> Value {
    let (role, parts) = match entry {
        Entry::User(text) => ("user", vec![json!({"text": text})]),
        Entry::Image { media_type, base64 } => {
            ("user", vec![json!({"inlineData": {"mimeType": media_type, "data": base64}})])
        }
        Entry::Verbatim(parts) => ("model", parts.to_vec()),
        Entry::Retold { text, calls } => {
            let calls = calls.into_iter().map(|(_, call)| {
                let mut part = json!({"functionCall": {"name": call.name, "args": call.args}});
                if wants_signatures {
                    part["thoughtSignature"] = UNSIGNED.into();
                }
                part
            });
            ("model", text.map(|text| json!({"text": text})).into_iter().chain(calls).collect())
        }
        Entry::Results(results) => {
            let results = results.into_iter().map(|(id, call, text)| {
                let mut response = json!({"name": call.name, "response": {"output": text}});
                // A call has an id only if Gemini gave it one.
                if matches!(id, CallId::Borrowed(id) if !id.is_empty()) {
                    response["id"] = id.into();
                }
                Value::from_iter([("functionResponse", response)])
            });
            ("user", results.collect())
        }
    };
    Value::from_iter([("role", Value::from(role)), ("parts", parts.into())])
}

fn thinking(request: &Request, effort: Effort) -> Value {
    match request.model.family.thinks_by_budget() {
        true => json!({"thinkingBudget": request.thinking_budget(effort)}),
        false => json!({"thinkingLevel": effort.to_string().to_uppercase()}),
    }
}

fn is_plain_text(part: &Value) -> bool {
    part["text"].is_string() && part.as_object().is_some_and(|fields| fields.len() == 1)
}
