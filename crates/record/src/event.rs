//! What a run tells its watchers as it happens: the terminal, the store and the dashboard.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::findings::{Execution, Refusal};
use crate::redact::Redacted;
use crate::run::{Accounting, Target};
use crate::stage::Stage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Event {
    /// A model begins a stage.
    Stage {
        stage: Stage,
    },
    /// The program begins work of its own, such as set-up or a proof.
    Step {
        title: Redacted,
    },
    /// A model call is taking a while. `bytes` of its reply have arrived.
    ModelBusy {
        seconds: u64,
        bytes: u64,
    },
    /// One answered model call. `output` is its prose and its tool calls.
    ModelCall {
        stage: Stage,
        target: Target,
        accounting: Accounting,
        output: Redacted,
    },
    CommandStarted {
        command: Redacted,
    },
    Command {
        command: Redacted,
        execution: Execution,
    },
    Refused(Refusal),
}

/// The wording of [`Event::ModelBusy`].
pub fn model_busy(seconds: u64, bytes: u64) -> String {
    match bytes.div_ceil(1_000) {
        0 => format!("waiting for the model: {seconds} s"),
        kilobytes => format!("the model is answering: {seconds} s, {kilobytes} kB"),
    }
}

/// Where a run sends its events. The listener must not block.
#[derive(Clone)]
pub struct Events(Arc<dyn Fn(Event) + Send + Sync>);

impl Events {
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    pub fn ignored() -> Self {
        Self::new(drop)
    }

    pub fn emit(&self, event: Event) {
        (self.0)(event);
    }

    pub fn step(&self, title: impl AsRef<str>) {
        self.emit(Event::Step { title: Redacted::new(title) });
    }
}
