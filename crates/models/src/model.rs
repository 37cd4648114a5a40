//! One model that the operator has named: its endpoint, its price and its sizes.

use std::sync::Mutex;

use reprobot_record::run::Target;

use crate::config::{Api, Config, ConfigError, Effort, ModelConfig};
use crate::family::Family;
use crate::health::Health;
use crate::price::{self, Price};
use crate::provider::{self, Endpoint, Env};
use crate::usage::Usage;

/// Context and output, for a model that the snapshot lacks.
const MODERN_SIZES: (u64, u64) = (200_000, 64_000);
const UNKNOWN_SIZES: (u64, u64) = (128_000, 16_000);
/// Each turn pays for the whole context, so a larger one is used only where the operator asks.
const LARGEST_DEFAULT_INPUT_TOKENS: u64 = 200_000;
const LARGEST_DEFAULT_OUTPUT_TOKENS: u64 = 128_000;
/// Below this, an investigation spends its turns on reading again what was pruned.
const SMALL_CONTEXT_TOKENS: u64 = 32_000;

pub(crate) struct Model {
    pub target: Target,
    pub family: Family,
    /// A missing key matters only once the model is needed.
    pub endpoint: Result<Endpoint, ConfigError>,
    configured_price: Option<Price>,
    listed_price: Option<Price>,
    pub quality: f64,
    configured_context: Option<u64>,
    configured_output: Option<u64>,
    default_sizes: (u64, u64),
    /// The context that the server last said it gives the model.
    pub served_context: Mutex<Option<u64>>,
    /// A level that the model takes.
    pub effort: Option<Effort>,
    pub sees_images: bool,
    pub health: Health,
}

impl Model {
    pub fn new(target: Target, config: &Config, env: Env) -> Result<Self, ConfigError> {
        let table = config.models.get(&target.to_string()).cloned().unwrap_or_default();
        let family = Family::of(&target.model);
        let effort = table.reasoning_effort.and_then(|wanted| family.effort(wanted));
        let endpoint = Endpoint::new(&target, family.needs_responses(effort), config, env);
        let api = endpoint.as_ref().ok().map(|endpoint| endpoint.api);
        let listing = price::listing(&provider::listed_name(&target));
        let default_sizes = match listing.as_ref().or(family.listing.as_ref()) {
            Some(listing) => (listing.context_tokens, listing.max_output_tokens),
            None if family.is_modern() => MODERN_SIZES,
            None => UNKNOWN_SIZES,
        };
        let listed_price = listing.map(|listing| listing.price);
        Ok(Self {
            configured_price: configured_price(&target, &table, api, listed_price)?,
            listed_price,
            quality: table.quality.map_or(0.0, f64::from),
            configured_context: table.context_tokens.map(u64::from),
            configured_output: table.max_output_tokens.map(u64::from),
            default_sizes,
            served_context: Mutex::default(),
            effort,
            sees_images: table.images.unwrap_or(true),
            health: Health::default(),
            target,
            family,
            endpoint,
        })
    }

    pub fn known_price(&self) -> Option<Price> {
        self.configured_price.or(self.listed_price)
    }

    /// The price by which the dollar limits hold.
    pub fn budgeted_price(&self) -> Price {
        let is_local = self.endpoint.as_ref().is_ok_and(|endpoint| endpoint.is_local);
        self.known_price().unwrap_or(if is_local { Price::FREE } else { Price::CAUTIOUS })
    }

    /// By the operator's price, else the provider's own figure, else the snapshot.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        let by = |price: Option<Price>| Some(price?.of(usage.tokens()?));
        by(self.configured_price).or(usage.usd).or_else(|| by(self.listed_price))
    }

    pub fn has_configured_context(&self) -> bool {
        self.configured_context.is_some()
    }

    pub fn context_tokens(&self) -> u64 {
        let served = *self.served_context.lock().unwrap();
        self.configured_context.into_iter().chain(served).min().unwrap_or(self.default_sizes.0)
    }

    pub fn max_output_tokens(&self) -> u64 {
        let default = LARGEST_DEFAULT_OUTPUT_TOKENS.min(self.default_sizes.1);
        self.configured_output.unwrap_or(default.min(self.context_tokens().div_ceil(4)))
    }

    /// How large a request may be and still leave room for the reply.
    pub fn input_room(&self) -> u64 {
        let context = self.context_tokens();
        let room = context.saturating_sub(self.max_output_tokens()).max(context / 2);
        room.min(self.configured_context.unwrap_or(LARGEST_DEFAULT_INPUT_TOKENS))
    }

    /// What limits the model without stopping it, with the remedy.
    pub fn advice(&self) -> Vec<String> {
        let Price { input, output, .. } = self.budgeted_price();
        let unpriced = (self.known_price().is_none() && output > 0.0).then(|| {
            format!(
                "its price is unknown, so budgets count ${input} for a million tokens in and \
                 ${output} out. Set input_usd_per_mtok and output_usd_per_mtok under \
                 [models.\"{}\"]",
                self.target
            )
        });
        let served = *self.served_context.lock().unwrap();
        let cramped = served.filter(|tokens| *tokens < SMALL_CONTEXT_TOKENS);
        unpriced.into_iter().chain(cramped.map(crate::ollama::too_small)).collect()
    }
}

fn configured_price(
    target: &Target,
    table: &ModelConfig,
    api: Option<Api>,
    listed: Option<Price>,
) -> Result<Option<Price>, ConfigError> {
    let cached = table.cached_input_usd_per_mtok;
    let (input, output) = match (table.input_usd_per_mtok, table.output_usd_per_mtok, cached) {
        (None, None, None) => return Ok(None),
        (Some(input), Some(output), _) => (f64::from(input), f64::from(output)),
        _ => {
            return Err(ConfigError(format!(
                "[models.\"{target}\"] has half a price: it needs both input_usd_per_mtok and output_usd_per_mtok"
            )));
        }
    };
    let (read, write) = if api == Some(Api::Anthropic) { (0.1, 1.25) } else { (1.0, 1.0) };
    // Recent OpenAI models charge more for a cache write too.
    let write = listed.filter(|it| it.input > 0.0).map_or(write, |it| it.cache_write / it.input);
    let cache_read = cached.map_or(input * read, f64::from);
    Ok(Some(Price { input, output, cache_read, cache_write: input * write }))
}
