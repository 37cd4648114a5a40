//! Where a provider is, which API it speaks, and how it takes a key.

mod variables;

use std::time::Duration;

use reprobot_record::redact::hold_secret;
use reprobot_record::run::Target;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, IntoHeaderName};
use url::Url;

use self::variables::{Variables, more_headers};
use crate::config::{Api, Config, ConfigError, ProviderConfig};

/// Looks up an environment variable. A blank one is unset.
pub(crate) type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

const CLOUDFLARE: &str = "cloudflare-ai-gateway";
const OLLAMA_PORT: u16 = 11_434;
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
        let named = self
            .providers
            .values()
            .flat_map(|provider| provider.api_key_env.iter().chain(provider.headers_env.values()));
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
    pub headers: HeaderMap,
    /// The model, as this endpoint names it.
    pub model: String,
    pub streams: bool,
    /// The longest silence.
    pub timeout: Duration,
    /// Reached over plain HTTP with nothing that could be a credential, so nobody can be billed.
    pub is_local: bool,
    /// Vertex AI names the model in the address, and the API's version in the body.
    pub is_claude_on_vertex: bool,
    /// Where Ollama's own API is, if Ollama runs the model.
    pub ollama_root: Option<Url>,
}

impl Endpoint {
    /// `needs_responses` is for a model that OpenAI does not serve on Chat Completions.
    pub fn new(
        target: &Target,
        needs_responses: bool,
        config: &Config,
        env: Env,
    ) -> Result<Self, ConfigError> {
        let name = target.provider.as_str();
        let table = config.providers.get(name).cloned().unwrap_or_default();
        let built_in = BUILT_IN.iter().find(|provider| provider.0 == name);
        let lacks = |key| ConfigError(format!("[providers.{name}] needs `{key}`"));
        let variables = Variables { env, target };

        let api = match (table.api, name) {
            (Some(api), _) => api,
            (None, "openai" | CLOUDFLARE) if needs_responses => Api::OpenaiResponses,
            // What stands in for OpenAI at another address may not speak Responses.
            (None, "openai") if table.base_url.is_some() => Api::Openai,
            (None, _) => built_in.ok_or_else(|| lacks("api"))?.1,
        };
        let url = match &table.base_url {
            Some(url) => url.0.clone(),
            None => built_in.ok_or_else(|| lacks("base_url"))?.2.parse().expect("a valid URL"),
        };
        let key_variable = table.api_key_env.as_ref().map(|name| name.0.as_str());
        let key_variable = key_variable.or(built_in.and_then(|provider| provider.3));
        let key = key_variable.map(|name| variables.word(name)).transpose()?;
        key.as_deref().into_iter().chain(url.password()).for_each(hold_secret);

        let timeout = table.timeout_seconds.map_or(DEFAULT_TIMEOUT_SECONDS, u32::from);
        let headers = more_headers(&table, &variables)?;
        let is_bare = url.scheme() == "http" && url.username().is_empty() && url.query().is_none();
        let mut endpoint = Self {
            api,
            headers: HeaderMap::new(),
            model: target.model.clone(),
            streams: table.stream.unwrap_or(true),
            timeout: Duration::from_secs(timeout.into()),
            is_local: is_bare && key.is_none() && headers.is_empty(),
            is_claude_on_vertex: ends_in(&url, "/publishers/anthropic"),
            ollama_root: ollama_root(target, &url),
            url,
        };
        match key {
            Some(key) if name == CLOUDFLARE => {
                endpoint.through_cloudflare(&table, &key, &variables)?
            }
            Some(key) => {
                let header = table.api_key_header.map_or_else(|| key_header(api), |name| name.0);
                let scheme = if header == AUTHORIZATION { "Bearer " } else { "" };
                endpoint.set(header, format!("{scheme}{key}"));
            }
            None => {}
        }
        endpoint.add_api_details();
        endpoint.headers.extend(headers);
        Ok(endpoint)
    }

    /// The gateway holds the providers' keys, so only its own token is sent.
    fn through_cloudflare(
        &mut self,
        table: &ProviderConfig,
        token: &str,
        variables: &Variables,
    ) -> Result<(), ConfigError> {
        let ids = || {
            Ok((variables.word("CLOUDFLARE_ACCOUNT_ID")?, variables.word("CLOUDFLARE_GATEWAY_ID")?))
        };
        let bearer = format!("Bearer {token}");
        let name = self.model.clone();
        let (upstream, model) = behind_gateway(&name);
        let (api, path, model) = match upstream {
            "anthropic" => (Api::Anthropic, "anthropic/v1", model),
            "openai" => (self.api, "openai", model),
            _ if table.base_url.is_some() => (Api::Openai, "compat", name.as_str()),
            _ => {
                let (account, gateway) = ids()?;
                self.url =
                    "https://api.cloudflare.com/client/v4/accounts".parse().expect("a valid URL");
                self.descend([&account, "ai", "v1"]);
                self.set(AUTHORIZATION, bearer);
                self.set("cf-aig-gateway-id", gateway);
                self.model = name.trim_start_matches("workers-ai/").to_owned();
                self.api = Api::Openai;
                return Ok(());
            }
        };
        if ends_in(&self.url, "/v1") {
            let (account, gateway) = ids()?;
            self.descend([account.as_str(), &gateway]);
        }
        self.descend(path.split('/'));
        self.set("cf-aig-authorization", bearer);
        (self.api, self.model) = (api, model.to_owned());
        Ok(())
    }

    fn add_api_details(&mut self) {
        match (self.api, self.streams) {
            (Api::Openai, _) => self.descend(["chat", "completions"]),
            (Api::OpenaiResponses, _) => self.descend(["responses"]),
            (Api::Gemini, false) => self.invoke("generateContent"),
            (Api::Gemini, true) => {
                self.invoke("streamGenerateContent");
                self.url.query_pairs_mut().append_pair("alt", "sse");
            }
            (Api::Anthropic, false) if self.is_claude_on_vertex => self.invoke("rawPredict"),
            (Api::Anthropic, true) if self.is_claude_on_vertex => self.invoke("streamRawPredict"),
            (Api::Anthropic, _) => {
                // Anthropic's own SDKs take a base URL without the version.
                if !ends_in(&self.url, "/v1") {
                    self.descend(["v1"]);
                }
                self.descend(["messages"]);
                self.set("anthropic-version", "2023-06-01".into());
            }
        }
    }

    /// Google's form of address.
    fn invoke(&mut self, method: &str) {
        self.descend(["models", &format!("{}:{method}", self.model)]);
    }

    fn descend<'a>(&mut self, segments: impl IntoIterator<Item = &'a str>) {
        self.url.path_segments_mut().expect("an HTTP URL").pop_if_empty().extend(segments);
    }

    fn set(&mut self, name: impl IntoHeaderName, value: String) {
        self.headers
            .insert(name, value.try_into().expect("variables are checked as they are read"));
    }
}

fn key_header(api: Api) -> HeaderName {
    match api {
        Api::Openai | Api::OpenaiResponses => AUTHORIZATION,
        Api::Anthropic => HeaderName::from_static("x-api-key"),
        Api::Gemini => HeaderName::from_static("x-goog-api-key"),
    }
}

/// Ollama's cloud models always have their whole context.
fn ollama_root(target: &Target, base_url: &Url) -> Option<Url> {
    let is_ollama = target.provider == "ollama" || base_url.port() == Some(OLLAMA_PORT);
    let is_cloud = target.model.ends_with("cloud") || base_url.host_str() == Some("ollama.com");
    (is_ollama && !is_cloud).then(|| {
        let mut root = base_url.clone();
        root.set_path(&format!(
            "{}/",
            base_url.path().trim_end_matches('/').trim_end_matches("/v1")
        ));
        root
    })
}

fn ends_in(url: &Url, path: &str) -> bool {
    url.path().trim_end_matches('/').ends_with(path)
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
        let env = |name: &str| {
            (name != "ANTHROPIC_WORKSPACE_ID").then(|| name.replace("CLOUDFLARE_", ""))
        };
        let endpoint =
            Endpoint::new(&target, false, &toml::from_str(config).unwrap(), &env).unwrap();
        let headers: Vec<_> = endpoint.headers.keys().map(HeaderName::as_str).collect();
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
                "https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent\
                 ?alt=sse \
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
