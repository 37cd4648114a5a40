//! A conversation with a model, in terms that fit every API.

use base64::prelude::{BASE64_STANDARD, Engine};
use reprobot_record::run::Target;
use serde_json::Value;

/// Fewer than most text has, so that estimates err on the high side.
pub(crate) const BYTES_PER_TOKEN: u64 = 2;
/// Providers scale an image down, so its tokens do not follow its file size.
const IMAGE_WEIGHT: usize = 2_000 * BYTES_PER_TOKEN as usize;
/// What a provider adds to a first request, such as its own instructions on tools.
const PREAMBLE_TOKENS: u64 = 1_000;
const MESSAGE_WEIGHT: usize = 32;
const PRUNED: &str = "[Old output was removed to save room. Run the tool again if you need it.]";
const REFUSED_IMAGE: &str = "[The picture could not be shown to you. Go on without it.]";

#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub name: &'static str,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub args: Value,
}

/// What a model answered.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// It stopped at the output limit, or the arguments of a call were not JSON.
    pub broken: bool,
}

pub(crate) struct Turn {
    pub author: Target,
    pub reply: Reply,
    /// None if no provider would take the turn back as it came.
    pub verbatim: Option<Verbatim>,
}

/// A turn in its author's format. It may hold signed reasoning, which is valid for no other model.
pub(crate) struct Verbatim {
    pub items: Vec<Value>,
    /// One for each call of the reply.
    pub call_ids: Vec<String>,
}

impl Turn {
    fn weight(&self) -> usize {
        let size = |value: &Value| value.to_string().len();
        let Reply { text, calls, .. } = &self.reply;
        match &self.verbatim {
            Some(verbatim) => verbatim.items.iter().map(size).sum(),
            None => text.len() + calls.iter().map(|call| size(&call.args)).sum::<usize>(),
        }
    }
}

pub(crate) enum Message {
    User(String),
    Image {
        media_type: &'static str,
        base64: String,
    },
    Assistant(Turn),
    /// One for each call of the message before, in its order.
    Results(Vec<String>),
}

impl Message {
    fn weight(&self) -> usize {
        MESSAGE_WEIGHT
            + match self {
                Self::User(text) => text.len(),
                Self::Image { .. } => IMAGE_WEIGHT,
                Self::Assistant(turn) => turn.weight(),
                Self::Results(results) => results.iter().map(String::len).sum(),
            }
    }

    fn prunable_weight(&self) -> usize {
        match self {
            Self::Image { .. } => IMAGE_WEIGHT - PRUNED.len(),
            Self::Results(results) => {
                results.iter().map(|text| text.len().saturating_sub(PRUNED.len())).sum()
            }
            _ => 0,
        }
    }

    fn prune(&mut self) {
        match self {
            Self::Image { .. } => *self = Self::User(PRUNED.into()),
            Self::Results(results) => {
                for text in results.iter_mut().filter(|text| text.len() > PRUNED.len()) {
                    *text = PRUNED.into();
                }
            }
            Self::User(_) | Self::Assistant(_) => {}
        }
    }
}

/// Short of pruning, it only grows at its end, so the provider's cache holds.
pub struct Transcript {
    pub(crate) system: String,
    pub(crate) tools: Vec<Tool>,
    pub(crate) messages: Vec<Message>,
    /// How many messages there were at the last pruning.
    pub(crate) pruned_at: usize,
    /// Roughly its size in bytes.
    weight: usize,
    /// The provider's count of tokens at the last reply, and the weight at that time.
    measured: (u64, usize),
}

impl Transcript {
    pub fn new(system: String, tools: Vec<Tool>) -> Self {
        let of_tool =
            |tool: &Tool| MESSAGE_WEIGHT + tool.description.len() + tool.schema.to_string().len();
        let weight = system.len() + tools.iter().map(of_tool).sum::<usize>();
        Self { system, tools, messages: Vec::new(), pruned_at: 0, weight, measured: (0, 0) }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.push(Message::User(text.into()));
    }

    pub fn show(&mut self, image: &Image) {
        let base64 = BASE64_STANDARD.encode(&image.bytes);
        self.push(Message::Image { media_type: image.media_type, base64 });
    }

    /// Answers each call of the last reply, in its order.
    pub fn answer(&mut self, results: Vec<String>) {
        self.push(Message::Results(results));
    }

    /// An estimate, on the high side, of the tokens that the next request will hold.
    pub fn tokens(&self) -> u64 {
        let (tokens, weight) = self.measured;
        tokens + (self.weight - weight) as u64 / BYTES_PER_TOKEN
    }

    /// The most tokens that the next request can hold: digits and rare characters take one a byte.
    pub(crate) fn most_tokens(&self) -> u64 {
        let (tokens, weight) = self.measured;
        tokens.max(PREAMBLE_TOKENS) + (self.weight - weight) as u64
    }

    /// Whether pruning would free enough to be worth the loss of the cache.
    pub fn is_worth_pruning(&self) -> bool {
        self.messages.iter().map(Message::prunable_weight).sum::<usize>() >= self.weight / 4
    }

    /// Removes the oldest tool output, aiming to halve the whole. False if there was none.
    pub fn prune(&mut self) -> bool {
        let before = self.weight;
        let is_reply = |message: &Message| matches!(message, Message::Assistant(_));
        let newest = self.messages.iter().rposition(is_reply).unwrap_or(0);
        let (old, new) = self.messages.split_at_mut(newest);
        // The newest output has not been read yet, so it goes only when nothing else can.
        let has_old_output = old.iter().any(|message| message.prunable_weight() > 0);
        for message in if has_old_output { old } else { new } {
            self.weight -= message.prunable_weight();
            message.prune();
            if self.weight <= before / 2 {
                break;
            }
        }
        self.has_shrunk_from(before)
    }

    /// Puts a note in the place of each image. False if there was none.
    pub fn drop_images(&mut self) -> bool {
        let before = self.weight;
        for message in self.messages.iter_mut().filter(|it| matches!(it, Message::Image { .. })) {
            *message = Message::User(REFUSED_IMAGE.into());
            self.weight -= IMAGE_WEIGHT - REFUSED_IMAGE.len();
        }
        self.has_shrunk_from(before)
    }

    fn has_shrunk_from(&mut self, before: usize) -> bool {
        if self.weight == before {
            return false;
        }
        let (tokens, weight) = self.measured;
        let kept = weight.min(self.weight);
        self.measured = (tokens * kept as u64 / weight.max(1) as u64, kept);
        self.pruned_at = self.messages.len();
        true
    }

    pub(crate) fn has_replies(&self) -> bool {
        self.messages.iter().any(|message| matches!(message, Message::Assistant(_)))
    }

    /// Adds a reply, after which the provider counted `tokens` in all.
    pub(crate) fn hear(&mut self, turn: Turn, tokens: Option<u64>) {
        self.push(Message::Assistant(turn));
        if let Some(tokens) = tokens {
            self.measured = (tokens, self.weight);
        }
    }

    fn push(&mut self, message: Message) {
        self.weight += message.weight();
        self.messages.push(message);
    }
}
