//! Where a provider is, which API it speaks, and how it takes a key.

use std::time::Duration;

use reprobot_record::redact::hold_secret;
use reprobot_record::run::Target;
use url::Url;

use crate::config::{Api, Config, ConfigError, ProviderConfig};

/// Looks up an environment variable. A blank one is unset.
pub(crate) type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

const CLOUDFLARE: &str = "cloudflare-ai-gateway";
const DEFAULT_TIMEOUT_SECONDS: u32 = 600;

/// Name, API, base URL and the variable that holds the key.
#[rustfmt::skip]
const BUILT_IN: [(&str, Api, &str, Option<&str>); 6] = [
    ("anthropic", Api::Anthropic, "https://api.anthropic.com/v1", Some("ANTHROPIC_API_KEY")),
    ("openai", Api::OpenaiResponses, "https://api.openai.com/v1", Some("OPENAI_API_KEY")),
    ("gemini", Api::Gemini, "https://generativelanguage.googleapis.com/v1beta", Some("GEMINI_API_KEY")),
    ("openrouter", Api::Openai, "https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")),
    ("ollama", Api::Openai, "http://127.0.0.1:11434/v1", None),
    (CLOUDFLARE, Api::Openai, "https://gateway.ai.cloudflare.com/v1", Some("CLOUDFLARE_API_KEY")),
];

impl Config {
    /// Every variable that may hold a provider's key, whether or not that provider is in use.
    pub fn key_variables(&self) -> impl Iterator<Item = &str> {
        let named = self.providers.values().filter_map(|provider| provider.api_key_env.as_ref());
        named.map(|name| name.0.as_str()).chain(BUILT_IN.iter().filter_map(|provider| provider.3))
    }

    pub(crate) fn provider_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.providers.keys().map(String::as_str).collect();
        names.extend(BUILT_IN.map(|provider| provider.0));
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// All that is needed to call one model. It holds a key, so it is not `Debug`.
pub(crate) struct Endpoint {
    pub api: Api,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    /// The model, as this endpoint names it.
    pub model: String,
    pub timeout: Duration,
}

impl Endpoint {
    pub fn new(target: &Target, config: &Config, env: Env) -> Result<Self, ConfigError> {
        let name = target.provider.as_str();
        let table = config.providers.get(name).cloned().unwrap_or_default();
        let built_in = BUILT_IN.iter().find(|provider| provider.0 == name);
        let lacks = |key| ConfigError(format!("[providers.{name}] needs `{key}`"));
        let variable = |variable: &str| {
            let value = env(variable).ok_or_else(|| {
                ConfigError(format!("{target} needs the environment variable {variable}: set it, or name another model"))
            })?;
            match value.bytes().all(|byte| byte.is_ascii_graphic()) {
                true => Ok(value),
                false => Err(ConfigError(format!(
                    "{variable} holds a space or another character that cannot be sent: set it again"
                ))),
            }
        };

        let api = match (table.api, built_in) {
            (Some(api), _) => api,
            // What stands in for OpenAI at another address seldom speaks Responses.
            (None, Some(("openai", ..))) if table.base_url.is_some() => Api::Openai,
            (None, built_in) => built_in.ok_or_else(|| lacks("api"))?.1,
        };
        let url = match &table.base_url {
            Some(url) => url.0.clone(),
            None => built_in.ok_or_else(|| lacks("base_url"))?.2.parse().expect("a valid URL"),
        };
        let key_variable = table.api_key_env.as_ref().map(|name| name.0.as_str());
        let key =
            key_variable.or(built_in.and_then(|provider| provider.3)).map(variable).transpose()?;
        key.as_deref().into_iter().chain(url.password()).for_each(hold_secret);

        let timeout = table.timeout_seconds.map_or(DEFAULT_TIMEOUT_SECONDS, u32::from);
        let timeout = Duration::from_secs(timeout.into());
        let mut endpoint =
            Self { api, url, headers: Vec::new(), model: target.model.clone(), timeout };
        match key {
            Some(key) if name == CLOUDFLARE => {
                endpoint.through_cloudflare(&table, &key, variable)?
            }
            key => endpoint.headers.extend(key.map(|key| key_header(api, key))),
        }
        endpoint.add_api_details();
        Ok(endpoint)
    }

    /// The gateway holds the providers' keys, so only its own token is sent.
    fn through_cloudflare(
        &mut self,
        table: &ProviderConfig,
        token: &str,
        variable: impl Fn(&str) -> Result<String, ConfigError>,
    ) -> Result<(), ConfigError> {
        let ids = || Ok((variable("CLOUDFLARE_ACCOUNT_ID")?, variable("CLOUDFLARE_GATEWAY_ID")?));
        let bearer = format!("Bearer {token}");
        let name = self.model.clone();
        let (upstream, model) = behind_gateway(&name);
        let (api, path, model) = match upstream {
            "anthropic" => (Api::Anthropic, "anthropic/v1", model),
            "openai" => (table.api.unwrap_or(Api::Openai), "openai", model),
            _ if table.base_url.is_some() => (Api::Openai, "compat", name.as_str()),
            _ => {
                let (account, gateway) = ids()?;
                self.url =
                    "https://api.cloudflare.com/client/v4/accounts".parse().expect("a valid URL");
                self.descend([&account, "ai", "v1"]);
                self.headers = vec![("authorization", bearer), ("cf-aig-gateway-id", gateway)];
                self.model = name.trim_start_matches("workers-ai/").to_owned();
                self.api = Api::Openai;
                return Ok(());
            }
        };
        if self.url.path().trim_end_matches('/').ends_with("/v1") {
            let (account, gateway) = ids()?;
            self.descend([account.as_str(), &gateway]);
        }
        self.descend(path.split('/'));
        self.headers = vec![("cf-aig-authorization", bearer)];
        (self.api, self.model) = (api, model.to_owned());
        Ok(())
    }

    fn add_api_details(&mut self) {
        match self.api {
            Api::Openai => self.descend(["chat", "completions"]),
            Api::OpenaiResponses => self.descend(["responses"]),
            Api::Gemini => self.descend(["models", &format!("{}:generateContent", self.model)]),
            Api::Anthropic => {
                // Anthropic's own SDKs take a base URL without the version.
                if !self.url.path().trim_end_matches('/').ends_with("/v1") {
                    self.descend(["v1"]);
                }
                self.descend(["messages"]);
                self.headers.push(("anthropic-version", "2023-06-01".into()));
            }
        }
    }

    fn descend<'a>(&mut self, segments: impl IntoIterator<Item = &'a str>) {
        self.url.path_segments_mut().expect("an HTTP URL").pop_if_empty().extend(segments);
    }
}

fn key_header(api: Api, key: String) -> (&'static str, String) {
    match api {
        Api::Openai | Api::OpenaiResponses => ("authorization", format!("Bearer {key}")),
        Api::Anthropic => ("x-api-key", key),
        Api::Gemini => ("x-goog-api-key", key),
    }
}

/// The provider behind Cloudflare's gateway, and its own name for the model.
fn behind_gateway(model: &str) -> (&str, &str) {
    match model.split_once('/') {
        Some(("@cf", _)) => ("workers-ai", model),
        Some(parts) => parts,
        None if model.starts_with("claude-") => ("anthropic", model),
        None => ("openai", model),
    }
}

/// The name of `target` in the price snapshot.
pub(crate) fn listed_name(target: &Target) -> String {
    if target.provider != CLOUDFLARE {
        return target.to_string();
    }
    match behind_gateway(&target.model) {
        ("workers-ai", model) => format!("cloudflare/{model}"),
        ("google" | "google-ai-studio", model) => format!("gemini/{model}"),
        (upstream, model) => format!("{upstream}/{model}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The address and the header names, where each variable holds its own name.
    fn endpoint(config: &str, name: &str) -> String {
        let (provider, model) = name.split_once('/').unwrap();
        let target = Target { provider: provider.into(), model: model.into() };
        let env = |name: &str| Some(name.replace("CLOUDFLARE_", ""));
        let endpoint = Endpoint::new(&target, &toml::from_str(config).unwrap(), &env).unwrap();
        let headers: Vec<_> = endpoint.headers.iter().map(|header| header.0).collect();
        format!("{} {} {}", endpoint.url, endpoint.model, headers.join(","))
    }

    #[test]
    fn built_in_providers_are_at_their_documented_addresses() {
        let cases = [
            ("anthropic/m", "https://api.anthropic.com/v1/messages m x-api-key,anthropic-version"),
            ("openai/m", "https://api.openai.com/v1/responses m authorization"),
            ("openrouter/a/m", "https://openrouter.ai/api/v1/chat/completions a/m authorization"),
            ("ollama/m:8b", "http://127.0.0.1:11434/v1/chat/completions m:8b "),
            (
                "gemini/m",
                "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent \
                 m x-goog-api-key",
            ),
            (
                "cloudflare-ai-gateway/claude-m",
                "https://gateway.ai.cloudflare.com/v1/ACCOUNT_ID/GATEWAY_ID/anthropic/v1/messages \
                 claude-m cf-aig-authorization,anthropic-version",
            ),
            (
                "cloudflare-ai-gateway/workers-ai/@cf/a/m",
                "https://api.cloudflare.com/client/v4/accounts/ACCOUNT_ID/ai/v1/chat/completions \
                 @cf/a/m authorization,cf-aig-gateway-id",
            ),
        ];
        for (name, expected) in cases {
            assert_eq!(endpoint("", name), expected);
        }
    }

    #[test]
    fn a_base_url_keeps_its_query_and_may_lack_anthropics_version() {
        let config = "[providers.p]\napi = 'anthropic'\nbase_url = 'https://example.test/a?v=1'";
        assert_eq!(
            endpoint(config, "p/m"),
            "https://example.test/a/v1/messages?v=1 m anthropic-version"
        );
    }
}
