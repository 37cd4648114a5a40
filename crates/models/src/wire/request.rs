//! A request, as every format has it. None sets a sampling parameter or forces a tool: recent
//! models refuse both.

use std::borrow::Cow;

use reprobot_record::stage::Stage;
use serde_json::Value;

use crate::config::Effort;
use crate::family::Vendor;
use crate::model::Model;
use crate::provider::Endpoint;
use crate::transcript::{Message, ToolCall, Transcript, Turn, Verbatim};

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

/// A message of the transcript, as this request's model may be told it.
pub(super) enum Entry<'a> {
    User(&'a str),
    Image {
        media_type: &'a str,
        base64: &'a str,
    },
    /// The model's own turn, as it came.
    Verbatim(&'a [Value]),
    /// A turn without what only its author accepts: signed reasoning, and its style of call id.
    Retold {
        text: Option<&'a str>,
        calls: Vec<(CallId<'a>, &'a ToolCall)>,
    },
    Results(Vec<(CallId<'a>, &'a ToolCall, &'a str)>),
}

/// Borrowed if the provider gave it, and owned if it is made up.
pub(super) type CallId<'a> = Cow<'a, str>;

impl<'a> Request<'a> {
    pub(super) fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        let mut open_calls = Vec::new();
        self.transcript.messages.iter().enumerate().map(move |(index, message)| match message {
            Message::User(text) => Entry::User(text),
            Message::Image { .. } if !self.model.sees_images => {
                Entry::User("[You cannot see images.]")
            }
            Message::Image { media_type, base64 } => Entry::Image { media_type, base64 },
            Message::Assistant(turn) => {
                let (verbatim, calls) = (self.verbatim(index, turn), &turn.reply.calls);
                let id = |number: usize| match verbatim {
                    Some(verbatim) => CallId::from(&verbatim.call_ids[number]),
                    // Nine letters or digits is the one form that every provider takes.
                    None => format!("c{index:05}{number:03}").into(),
                };
                open_calls = (0..calls.len()).map(id).zip(calls).collect();
                let text = Some(turn.reply.text.as_str()).filter(|text| !text.trim().is_empty());
                match verbatim {
                    Some(verbatim) => Entry::Verbatim(&verbatim.items),
                    None => Entry::Retold {
                        text: text.or(calls.is_empty().then_some("(no reply)")),
                        calls: open_calls.clone(),
                    },
                }
            }
            Message::Results(results) => {
                let answered = open_calls.drain(..).zip(results);
                Entry::Results(answered.map(|((id, call), text)| (id, call, &**text)).collect())
            }
        })
    }

    fn verbatim(&self, index: usize, turn: &'a Turn) -> Option<&'a Verbatim> {
        // Claude's signatures cover all that came before them, so pruning voids them.
        let is_void =
            index < self.transcript.pruned_at && self.model.family.vendor == Vendor::Anthropic;
        turn.verbatim.as_ref().filter(|_| turn.author == self.model.target && !is_void)
    }

    /// An effort, for a model that takes a number of tokens. The answer needs room too.
    pub(super) fn thinking_budget(&self, effort: Effort) -> u64 {
        let tokens = match effort {
            Effort::None => 0,
            Effort::Minimal | Effort::Low => 1_024,
            Effort::Medium => 8_000,
            Effort::High | Effort::Xhigh | Effort::Max => 24_000,
        };
        tokens.min(self.max_output_tokens / 2)
    }

    /// OpenAI sends requests with one key to one cache. Other servers may refuse the field.
    pub(super) fn prompt_cache_key(&self) -> Option<&str> {
        let is_gpt = self.model.family.vendor == Vendor::Openai;
        (is_gpt && self.endpoint.model.starts_with("gpt-")).then_some(self.run_id)
    }
}
