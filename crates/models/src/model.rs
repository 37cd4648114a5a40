//! One model that the operator has named: its endpoint, its price and its sizes.

use reprobot_record::run::Target;

use crate::config::{Api, Config, ConfigError, Effort, ModelConfig};
use crate::health::Health;
use crate::price::{self, Price};
use crate::provider::{self, Endpoint, Env};
use crate::usage::Usage;

const DEFAULT_CONTEXT_TOKENS: u64 = 128_000;
/// Each turn pays for the whole context, so a larger one is used only where the operator asks.
const LARGEST_DEFAULT_CONTEXT_TOKENS: u64 = 200_000;
const DEFAULT_OUTPUT_TOKENS: u64 = 16_000;

pub(crate) struct Model {
    pub target: Target,
    /// A missing key matters only once the model is needed.
    pub endpoint: Result<Endpoint, ConfigError>,
    configured_price: Option<Price>,
    listed_price: Option<Price>,
    pub quality: f64,
    context_tokens: u64,
    pub max_output_tokens: u64,
    pub effort: Option<Effort>,
    pub sees_images: bool,
    pub health: Health,
}

impl Model {
    pub fn new(target: Target, config: &Config, env: Env) -> Result<Self, ConfigError> {
        let table = config.models.get(&target.to_string()).cloned().unwrap_or_default();
        let listing = price::listing(&provider::listed_name(&target));
        let endpoint = Endpoint::new(&target, config, env);
        let api = endpoint.as_ref().ok().map(|endpoint| endpoint.api);
        let listed_context =
            listing.map(|listing| listing.context_tokens.min(LARGEST_DEFAULT_CONTEXT_TOKENS));
        let context_tokens = table
            .context_tokens
            .map(u64::from)
            .or(listed_context)
            .unwrap_or(DEFAULT_CONTEXT_TOKENS);
        let listed_output = listing.map_or(u64::MAX, |listing| listing.max_output_tokens);
        let default_output =
            DEFAULT_OUTPUT_TOKENS.min(listed_output).min(context_tokens.div_ceil(4));
        let listed_price = listing.map(|listing| listing.price);
        Ok(Self {
            configured_price: configured_price(&target, &table, api, listed_price)?,
            listed_price,
            quality: table.quality.map_or(0.0, f64::from),
            context_tokens,
            max_output_tokens: table.max_output_tokens.map_or(default_output, u64::from),
            effort: table.reasoning_effort,
            sees_images: table.images.unwrap_or(true),
            health: Health::default(),
            target,
            endpoint,
        })
    }

    pub fn price(&self) -> Option<Price> {
        self.configured_price.or(self.listed_price)
    }

    /// By the operator's price, else the provider's own figure, else the snapshot.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        let by = |price: Option<Price>| Some(price?.of(usage.tokens()?));
        by(self.configured_price).or(usage.usd).or_else(|| by(self.listed_price))
    }

    /// How large a request may be and still leave room for the reply.
    pub fn input_room(&self) -> u64 {
        self.context_tokens.saturating_sub(self.max_output_tokens).max(self.context_tokens / 2)
    }

    /// Why `limit`, which is in dollars, cannot hold for this model.
    pub fn check_priced(&self, limit: &str) -> Result<(), ConfigError> {
        let target = &self.target;
        self.price().map(drop).ok_or_else(|| {
            ConfigError(format!(
                "{limit} is set, but {target} has no price: give it input_usd_per_mtok and \
                 output_usd_per_mtok under [models.\"{target}\"], or drop the limit"
            ))
        })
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
