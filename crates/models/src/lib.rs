//! The one router for every model call, with its budgets and providers.
//!
//! A [`Router`] lasts for the process and knows the operator's models and their health. A
//! [`Session`] lasts for one run, and holds its budget and its record of attempts.

mod budget;
mod config;
mod family;
mod fault;
mod health;
mod model;
mod ollama;
mod patience;
mod price;
mod provider;
mod router;
mod session;
mod transcript;
mod usage;
mod wire;

pub use budget::{Ledger, Settle};
pub use config::{Config, ConfigError, Limits, ModelConfig, ProviderConfig, RoutingConfig};
pub use router::{RouteError, Router};
pub use session::{Session, SessionOptions};
pub use transcript::{Image, Reply, Tool, ToolCall, Transcript};
