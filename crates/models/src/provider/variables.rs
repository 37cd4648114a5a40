//! What an endpoint takes from the environment, and the headers that the operator adds.

use reprobot_record::redact::hold_secret;
use reprobot_record::run::Target;
use reqwest::header::{HeaderMap, HeaderValue};

use super::Env;
use crate::config::{ConfigError, ProviderConfig};

const WORKSPACE: &str = "ANTHROPIC_WORKSPACE_ID";

/// The environment, with errors that name the model and the variable but never its value.
pub(super) struct Variables<'a> {
    pub env: Env<'a>,
    pub target: &'a Target,
}

impl Variables<'_> {
    /// A key or an id.
    pub fn word(&self, name: &str) -> Result<String, ConfigError> {
        let value = self.get(name)?;
        let is_word = value.bytes().all(|byte| byte.is_ascii_graphic());
        is_word.then_some(value).ok_or_else(|| unsendable(name, "a space or another character"))
    }

    fn header_value(&self, name: &str) -> Result<HeaderValue, ConfigError> {
        self.get(name)?.try_into().map_err(|_| unsendable(name, "a character"))
    }

    fn get(&self, name: &str) -> Result<String, ConfigError> {
        (self.env)(name).ok_or_else(|| {
            ConfigError(format!(
                "{} needs the environment variable {name}: set it, or name another model",
                self.target
            ))
        })
    }
}

fn unsendable(variable: &str, what: &str) -> ConfigError {
    ConfigError(format!("{variable} holds {what} that cannot be sent: set it again"))
}

/// The headers that the operator asks for.
pub(super) fn more_headers(
    table: &ProviderConfig,
    variables: &Variables,
) -> Result<HeaderMap, ConfigError> {
    let mut headers = HeaderMap::new();
    if let Some(id) = &table.workspace_id {
        headers.insert("anthropic-workspace-id", id.0.clone());
    } else if variables.target.provider == "anthropic" && variables.get(WORKSPACE).is_ok() {
        headers.insert("anthropic-workspace-id", variables.header_value(WORKSPACE)?);
    }
    for (name, value) in &table.headers {
        if ["auth", "key", "secret", "token"].iter().any(|word| name.0.as_str().contains(word)) {
            hold_credential(&value.0);
        }
        headers.insert(&name.0, value.0.clone());
    }
    for (name, variable) in &table.headers_env {
        let value = variables.header_value(&variable.0)?;
        hold_credential(&value);
        headers.insert(&name.0, value);
    }
    Ok(headers)
}

/// A server that echoes `Bearer TOKEN` may leave the scheme out.
fn hold_credential(value: &HeaderValue) {
    value.to_str().into_iter().filter_map(|value| value.rsplit(' ').next()).for_each(hold_secret);
}
