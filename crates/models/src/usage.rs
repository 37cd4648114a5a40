//! The four APIs' reports of usage, brought to one meaning.

use serde_json::Value;

use crate::config::Api;

/// `input` includes the cached tokens, and `output` the reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
    /// What the provider says that it charged.
    pub usd: Option<f64>,
}

impl Usage {
    pub fn read(api: Api, body: &Value) -> Self {
        let usage = &body[if api == Api::Gemini { "usageMetadata" } else { "usage" }];
        // No real count comes near 32 bits, and within them no sum overflows.
        let count = |path: &str| usage.pointer(path)?.as_u64().filter(|count| count >> 32 == 0);
        let usd = usage["cost"].as_f64().filter(|usd| *usd >= 0.0);
        let openai = |input: &str, output: &str| Self {
            input: count(input),
            // xAI and Gemini leave reasoning out of the output here, but not out of the total.
            output: count(output).map(|visible| {
                let rest = || count("/total_tokens")?.checked_sub(count(input)?);
                visible.max(rest().unwrap_or(0))
            }),
            cache_read: count(&format!("{input}_details/cached_tokens")),
            cache_write: count(&format!("{input}_details/cache_write_tokens")),
            usd,
        };
        match api {
            Api::Openai => openai("/prompt_tokens", "/completion_tokens"),
            Api::OpenaiResponses => openai("/input_tokens", "/output_tokens"),
            Api::Anthropic => {
                let cache_read = count("/cache_read_input_tokens");
                let cache_write = count("/cache_creation_input_tokens");
                let cached = cache_read.unwrap_or(0) + cache_write.unwrap_or(0);
                let input = count("/input_tokens").map(|fresh| fresh + cached);
                Self { input, output: count("/output_tokens"), cache_read, cache_write, usd }
            }
            Api::Gemini => Self {
                input: count("/promptTokenCount"),
                output: sum_of_known(count("/candidatesTokenCount"), count("/thoughtsTokenCount")),
                cache_read: count("/cachedContentTokenCount"),
                cache_write: None,
                usd,
            },
        }
    }

    /// The counts, if the provider gave both input and output.
    pub fn tokens(self) -> Option<Tokens> {
        Some(Tokens {
            input: self.input?,
            output: self.output?,
            cache_read: self.cache_read.unwrap_or(0),
            cache_write: self.cache_write.unwrap_or(0),
        })
    }
}

pub(crate) fn sum_of_known(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.into_iter().chain(b).reduce(|a, b| a + b)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_api_counts_cached_input_and_reasoning_in_its_totals() {
        let replies = [
            (
                Api::Openai,
                json!({"usage": {"prompt_tokens": 100, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 60}}}),
            ),
            (
                Api::Openai,
                json!({"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 130, "prompt_tokens_details": {"cached_tokens": 60}}}),
            ),
            (
                Api::OpenaiResponses,
                json!({"usage": {"input_tokens": 100, "output_tokens": 30, "input_tokens_details": {"cached_tokens": 60}}}),
            ),
            (
                Api::Anthropic,
                json!({"usage": {"input_tokens": 15, "output_tokens": 30, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 25}}),
            ),
            (
                Api::Gemini,
                json!({"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 20, "cachedContentTokenCount": 60}}),
            ),
        ];
        for (api, body) in replies {
            let tokens = Usage::read(api, &body).tokens().unwrap();
            assert_eq!((tokens.input, tokens.output, tokens.cache_read), (100, 30, 60), "{api:?}");
        }
    }

    #[test]
    fn what_is_missing_or_absurd_is_unknown() {
        let absurd =
            json!({"usage": {"input_tokens": u64::MAX, "output_tokens": -1, "cost": -2.0}});
        for body in [json!({}), json!({"usage": null}), json!({"usage": {}}), absurd] {
            assert_eq!(Usage::read(Api::Anthropic, &body), Usage::default());
        }
    }
}
