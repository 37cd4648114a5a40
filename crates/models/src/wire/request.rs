//! A transcript as genai's request, with what each API needs for its cache and its reasoning.

use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, ContentPart, JsonSpec, MessageContent,
    ReasoningEffort, ToolChoice, ToolResponse,
};
use genai::resolver::AuthData;
use genai::{ModelIden, ServiceTarget};
use reprobot_record::stage::Stage;
use serde_json::{Value, json};

use crate::config::{Api, Effort};
use crate::model::Model;
use crate::provider::Endpoint;
use crate::transcript::{Message, Transcript};

/// Anthropic refuses a smaller budget.
const LEAST_THINKING_TOKENS: u64 = 1_024;
/// What Gemini takes in place of a signature, on a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub run_id: &'a str,
    pub model: &'a Model,
    pub endpoint: &'a Endpoint,
    pub stage: Stage,
    pub transcript: &'a Transcript,
    /// The schema of a reply in plain JSON, for a model that will not call tools.
    pub schema: Option<&'a Value>,
    pub max_output_tokens: u64,
}

impl Request<'_> {
    /// The address and every header are given, so genai looks up no key or endpoint of its own.
    pub(super) fn target(&self) -> ServiceTarget {
        let Endpoint { api, url, headers, model, .. } = self.endpoint;
        let adapter = match api {
            Api::Openai => AdapterKind::OpenAI,
            Api::OpenaiResponses => AdapterKind::OpenAIResp,
            Api::Anthropic => AdapterKind::Anthropic,
            Api::Gemini => AdapterKind::Gemini,
        };
        let mut headers = headers.clone();
        headers.push(("x-reprobot-stage", self.stage.to_string()));
        ServiceTarget {
            model: ModelIden::new(adapter, model.as_str()),
            endpoint: genai::resolver::Endpoint::from_owned(url.as_str()),
            auth: AuthData::RequestOverride { url: url.to_string(), headers: headers.into() },
        }
    }

    pub(super) fn chat(&self) -> ChatRequest {
        let api = self.endpoint.api;
        let mut messages = self.messages();
        // A stage with nothing but its submit tool ends in one turn, and would never read the cache.
        if api == Api::Anthropic && self.transcript.tools.len() > 1 {
            // The system prompt, the end of the last request, and the end of this one. The
            // transcript's indices are one lower than those of `messages`.
            let last_reply = self
                .transcript
                .messages
                .iter()
                .rposition(|message| matches!(message, Message::Assistant { .. }));
            for index in [0, last_reply.unwrap_or(0), messages.len() - 1] {
                messages[index].options = Some(CacheControl::Ephemeral.into());
            }
        }
        let tools = self.transcript.tools.iter().map(|tool| {
            let tool = genai::chat::Tool::new(tool.name)
                .with_description(&tool.description)
                .with_schema(tool.schema.clone());
            // Responses would otherwise make every optional field required.
            if api == Api::OpenaiResponses { tool.with_strict(false) } else { tool }
        });
        let chat = ChatRequest::new(messages);
        if self.offers_tools() { chat.with_tools(tools) } else { chat }
    }

    /// Some Gemini models refuse a response schema beside tools.
    fn offers_tools(&self) -> bool {
        self.schema.is_none() || self.endpoint.api != Api::Gemini
    }

    fn messages(&self) -> Vec<ChatMessage> {
        let mut messages = vec![ChatMessage::system(self.transcript.system.as_str())];
        let mut call_ids = Vec::new();
        for (index, message) in self.transcript.messages.iter().enumerate() {
            messages.push(match message {
                Message::User(text) => self.user(text),
                Message::Image { .. } if !self.model.sees_images => {
                    self.user("[You cannot see images.]")
                }
                Message::Image { media_type, base64 } => {
                    ChatMessage::user(vec![ContentPart::from_binary_base64(
                        *media_type,
                        base64.clone(),
                        None,
                    )])
                }
                Message::Assistant { parts, author } => {
                    // Claude's signatures cover all that came before them, so pruning voids them.
                    let is_void =
                        index < self.transcript.pruned_at && author.model.contains("claude");
                    let is_own = *author == self.model.target && !is_void;
                    let content = MessageContent::from_parts(if is_own {
                        parts.clone()
                    } else {
                        portable(parts, index, self.endpoint)
                    });
                    call_ids =
                        content.tool_calls().iter().map(|call| call.call_id.clone()).collect();
                    ChatMessage::assistant(content)
                }
                Message::Results(results) => {
                    let responses = call_ids
                        .drain(..)
                        .zip(results)
                        .map(|(id, text)| ToolResponse::new(id, text));
                    responses.collect::<Vec<_>>().into()
                }
            });
        }
        messages
    }

    fn user(&self, text: &str) -> ChatMessage {
        if self.endpoint.api != Api::Anthropic {
            return ChatMessage::user(text);
        }
        // Always a block: genai would switch between string and block as the breakpoint moves on.
        ChatMessage::user(vec![ContentPart::from_custom(
            json!({"type": "text", "text": text}),
            None,
        )])
    }

    /// No sampling parameter and no forced tool: recent models refuse both.
    pub(super) fn options(&self) -> ChatOptions {
        let Endpoint { api, model, .. } = self.endpoint;
        let is_openai = matches!(api, Api::Openai | Api::OpenaiResponses);
        let extra_body = match api {
            // Nothing is stored at OpenAI, so reasoning must come back to us to be sent again.
            Api::OpenaiResponses if !is_without_reasoning(model) => {
                Some(json!({"include": ["reasoning.encrypted_content"]}))
            }
            Api::Openai
                if self.model.target.provider == "openrouter"
                    && model.starts_with("anthropic/") =>
            {
                Some(json!({"cache_control": {"type": "ephemeral"}}))
            }
            _ => None,
        };
        ChatOptions {
            max_tokens: Some(u32::try_from(self.max_output_tokens).unwrap_or(u32::MAX)),
            capture_raw_body: Some(true),
            reasoning_effort: self.effort(),
            // Without a key, genai turns off the cache of recent OpenAI models.
            prompt_cache_key: (is_openai && model.starts_with("gpt-")).then(|| self.run_id.into()),
            response_format: self
                .schema
                .map(|schema| JsonSpec::new(self.stage.submit_tool(), schema.clone()).into()),
            tool_choice: (self.schema.is_some() && self.offers_tools()).then_some(ToolChoice::None),
            extra_body,
            ..ChatOptions::default()
        }
    }

    fn effort(&self) -> Option<ReasoningEffort> {
        let Endpoint { api, model, .. } = self.endpoint;
        let Some(effort) = self.model.effort else {
            // Given none, genai takes one off the end of a name such as `mistral-medium` or
            // `qwen3-max`. Each of these stops that, and is not sent.
            return match api {
                Api::Openai | Api::OpenaiResponses => Some(ReasoningEffort::Budget(0)),
                Api::Anthropic if model.contains("claude") => None,
                Api::Anthropic | Api::Gemini => Some(ReasoningEffort::Zero),
            };
        };
        let (level, thinking_tokens) = match effort {
            Effort::None if *api == Api::Gemini => (ReasoningEffort::Budget(0), 0),
            Effort::None => (ReasoningEffort::Zero, 0),
            Effort::Low => (ReasoningEffort::Low, LEAST_THINKING_TOKENS),
            Effort::Medium => (ReasoningEffort::Medium, 8_000),
            Effort::High => (ReasoningEffort::High, 24_000),
            Effort::Max => (ReasoningEffort::Max, 24_000),
        };
        if *api != Api::Anthropic || !thinks_by_budget(model) {
            return Some(level);
        }
        // The budget must be below the output limit, and the answer needs room too.
        Some(match thinking_tokens.min(self.max_output_tokens / 2) {
            ..LEAST_THINKING_TOKENS => ReasoningEffort::Zero,
            tokens => ReasoningEffort::Budget(tokens as u32),
        })
    }
}

/// On Anthropic's API, these take a number of thinking tokens and no effort.
fn thinks_by_budget(model: &str) -> bool {
    !model.contains("claude") || model.contains("haiku-4-5") || model.contains("sonnet-4-5")
}

/// These refuse a request for encrypted reasoning.
fn is_without_reasoning(model: &str) -> bool {
    model.starts_with("gpt-3") || model.starts_with("gpt-4") || model.ends_with("chat-latest")
}

/// A reply without what only its author accepts: signed reasoning, and its style of call id.
fn portable(parts: &[ContentPart], message_index: usize, reader: &Endpoint) -> Vec<ContentPart> {
    let wants_signature = reader.api == Api::Gemini && !reader.model.starts_with("gemini-2");
    let keep = |(index, part): (usize, &ContentPart)| match part {
        ContentPart::Text(_) => Some(part.clone()),
        ContentPart::ToolCall(call) => Some(ContentPart::ToolCall(genai::chat::ToolCall {
            // Nine letters or digits is the one form that every provider takes.
            call_id: format!("c{message_index:05}{index:03}"),
            thought_signatures: wants_signature.then(|| vec![UNSIGNED.into()]),
            ..call.clone()
        })),
        _ => None,
    };
    parts.iter().enumerate().filter_map(keep).collect()
}
