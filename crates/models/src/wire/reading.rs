//! A reply, as every format has it.

use reprobot_record::run::Target;
use serde_json::{Value, json};

use super::json::Json;
use crate::fault::Fault;
use crate::transcript::{Reply, ToolCall, Turn, Verbatim};
use crate::usage::Usage;

pub(super) struct Reading {
    pub text: String,
    pub calls: Vec<Call>,
    /// The turn as it must be sent back. Empty if the provider would refuse it.
    pub items: Vec<Value>,
    /// None if the reply gives no reason for its end.
    pub ending: Option<Ending>,
}

pub(super) struct Call {
    pub id: String,
    name: String,
    /// None if they are not JSON.
    args: Option<Value>,
}

pub(super) enum Ending {
    Finished,
    /// Cut off or malformed. The model may do better.
    Spoilt,
    /// The provider's filter ended the reply, and would end the next one too.
    Refused(String),
}

pub(crate) struct Answer {
    pub turn: Turn,
    pub usage: Usage,
    /// A refusal has status 200 and is billed, but nothing in it may be used.
    pub refusal: Option<Fault>,
}

impl Call {
    /// `args` is an object, or the text of one.
    pub fn new(id: &Value, name: &Value, args: &Value) -> Self {
        let args = match args {
            Value::String(text) if !text.trim().is_empty() => serde_json::from_str(text).ok(),
            Value::String(_) | Value::Null => Some(json!({})),
            args => Some(args.clone()),
        };
        Self { id: id.text().into(), name: name.text().into(), args }
    }
}

impl Reading {
    pub fn into_answer(self, author: Target, usage: Usage) -> Answer {
        let Self { text, calls, items, ending } = self;
        let call_ids: Vec<_> = calls.iter().map(|call| call.id.clone()).collect();
        let well_formed = |Call { name, args, .. }| {
            Some(ToolCall { args: args.filter(|it| it.is_object() && !name.is_empty())?, name })
        };
        let calls: Vec<_> = calls.into_iter().filter_map(well_formed).collect();
        let broken = calls.len() < call_ids.len() || matches!(ending, Some(Ending::Spoilt));
        // Providers refuse half a call, thinking that leads to nothing, and an empty turn.
        let is_blank = calls.is_empty() && text.trim().is_empty();
        let verbatim =
            (!broken && !is_blank && !items.is_empty()).then_some(Verbatim { items, call_ids });
        let refusal = match ending {
            Some(Ending::Refused(why)) => Some(Fault {
                status: Some(200),
                ..Fault::lasting(format!("it declined to answer: {why}"))
            }),
            _ => None,
        };
        let turn = Turn { author, reply: Reply { text, calls, broken }, verbatim };
        Answer { turn, usage, refusal }
    }
}
