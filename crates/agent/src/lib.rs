//! A model at work on a stage: the conversation, its loop and its tools.

mod conversation;
mod repetition;
mod schema;
mod stage;
mod tools;
mod trial;

pub use reprobot_models::Image;

pub use conversation::{Conversation, ask};
pub use stage::OpenStage;
pub use tools::{NoTools, ToolOutput, ToolSpec, Toolbox, parse_args};
pub use trial::try_model;
