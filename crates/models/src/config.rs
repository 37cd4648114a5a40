//! The operator's tables, as they are written.

use std::collections::{BTreeMap, HashMap};
use std::num::{NonZeroU32, NonZeroU64};
use std::str::FromStr;
use std::time::Duration;

use reprobot_record::run::Policy;
use reprobot_record::stage::Role;
use reqwest::header::{HeaderName, HeaderValue};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use strum::{Display, EnumString};
use url::Url;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub providers: BTreeMap<String, ProviderConfig>,
    pub models: BTreeMap<String, ModelConfig>,
    pub routing: RoutingConfig,
    pub limits: Limits,
}

/// A fault in the operator's config or environment, with its remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProviderConfig {
    pub(crate) api: Option<Api>,
    pub(crate) base_url: Option<BaseUrl>,
    pub(crate) api_key_env: Option<VariableName>,
    pub(crate) api_key_header: Option<Header<HeaderName>>,
    #[serde(default)]
    pub(crate) headers: HashMap<Header<HeaderName>, Header<HeaderValue>>,
    #[serde(default)]
    pub(crate) headers_env: HashMap<Header<HeaderName>, VariableName>,
    pub(crate) workspace_id: Option<Header<HeaderValue>>,
    pub(crate) stream: Option<bool>,
    pub(crate) timeout_seconds: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Api {
    Openai,
    OpenaiResponses,
    Anthropic,
    Gemini,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelConfig {
    pub(crate) input_usd_per_mtok: Option<Amount>,
    pub(crate) output_usd_per_mtok: Option<Amount>,
    pub(crate) cached_input_usd_per_mtok: Option<Amount>,
    pub(crate) quality: Option<Amount>,
    pub(crate) context_tokens: Option<NonZeroU64>,
    pub(crate) max_output_tokens: Option<NonZeroU64>,
    pub(crate) reasoning_effort: Option<Effort>,
    pub(crate) images: Option<bool>,
}

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoutingConfig {
    pub(crate) policy: Policy,
    classify: Vec<String>,
    investigate: Vec<String>,
    fix: Vec<String>,
    triage: Vec<String>,
}

impl RoutingConfig {
    pub(crate) fn list(&self, role: Role) -> &[String] {
        match role {
            Role::Classify => &self.classify,
            Role::Investigate => &self.investigate,
            Role::Fix => &self.fix,
            Role::Triage => &self.triage,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    run_usd: Option<Amount>,
    run_tokens: Option<NonZeroU64>,
    run_minutes: Option<Amount>,
    day_usd: Option<Amount>,
}

impl Limits {
    pub fn run_usd(&self) -> f64 {
        self.run_usd.map_or(5.0, f64::from)
    }

    pub fn run_tokens(&self) -> u64 {
        self.run_tokens.map_or(20_000_000, u64::from)
    }

    pub fn run_time(&self) -> Duration {
        Duration::from_secs_f64(self.run_minutes.map_or(60.0, f64::from) * 60.0)
    }

    pub fn day_usd(&self) -> f64 {
        self.day_usd.map_or(100.0, f64::from)
    }
}

/// A price, a limit or a rank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Amount(f64);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer).ok().filter(|it| (0.0..=1e9).contains(it));
        number.map(Self).ok_or_else(|| {
            D::Error::custom("expected a number from 0 to 1000000000, without quotes")
        })
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> Self {
        amount.0
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct BaseUrl(pub Url);

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or("expected an address that starts with http:// or https://")
    }
}

/// The name or the value of an HTTP header.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Header<T>(pub T);

impl<'de, T: FromStr> Deserialize<'de> for Header<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = String::deserialize(deserializer)?.parse().map(Self);
        parsed.map_err(|_| D::Error::custom("expected text that can be sent in an HTTP header"))
    }
}

/// Messages name the variable, so a key that was pasted in its place must not get this far.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct VariableName(pub String);

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name
            .then_some(Self(name))
            .ok_or("expected the name of an environment variable, not the key itself")
    }
}
