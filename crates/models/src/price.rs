//! What tokens cost, and the snapshot of a public price list.

use crate::config::Effort;
use crate::usage::Tokens;

const SNAPSHOT: &str = include_str!("../data/prices.txt");

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

impl Price {
    pub const FREE: Self = Self { input: 0.0, output: 0.0, cache_read: 0.0, cache_write: 0.0 };
    /// For a paid model whose price is unknown: that of the snapshot's dearest Claude.
    pub const CAUTIOUS: Self =
        Self { input: 10.0, output: 50.0, cache_read: 1.0, cache_write: 12.5 };

    pub fn of(self, tokens: Tokens) -> f64 {
        let fresh = tokens.input.saturating_sub(tokens.cache_read + tokens.cache_write);
        let millionths = fresh as f64 * self.input
            + tokens.cache_read as f64 * self.cache_read
            + tokens.cache_write as f64 * self.cache_write
            + tokens.output as f64 * self.output;
        millionths / 1e6
    }

    /// The most that a call of this size can cost: nothing is read from the cache, and all is written.
    pub fn at_most(self, input: u64, output: u64) -> f64 {
        self.of(Tokens { input, output, cache_read: 0, cache_write: input })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub price: Price,
    pub context_tokens: u64,
    pub max_output_tokens: u64,
    pub efforts: Vec<Effort>,
}

pub(crate) fn listing(name: &str) -> Option<Listing> {
    let line = SNAPSHOT.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
    let (numbers, efforts) = line.rsplit_once(' ')?;
    let numbers: Vec<f64> = numbers.split(' ').map_while(|number| number.parse().ok()).collect();
    let [input, output, cache_read, cache_write, context, max_output] = numbers.try_into().ok()?;
    Some(Listing {
        price: Price { input, output, cache_read, cache_write },
        context_tokens: context as u64,
        max_output_tokens: max_output as u64,
        efforts: efforts.split(',').filter_map(|effort| effort.parse().ok()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_snapshot_is_a_listing() {
        for line in SNAPSHOT.lines().filter(|line| !line.starts_with('#')) {
            let found = listing(line.split(' ').next().unwrap()).expect(line);
            assert!(found.price.cache_write >= found.price.input, "{line}");
            assert!(found.context_tokens > 0 && found.max_output_tokens > 0, "{line}");
        }
        assert!(listing("anthropic/claude").is_none(), "a prefix of a name is not a name");
    }

    #[test]
    fn cached_tokens_are_charged_once_at_their_own_rate() {
        let price = Price { input: 4.0, output: 20.0, cache_read: 0.5, cache_write: 5.0 };
        let tokens = Tokens {
            input: 4_000_000,
            output: 500_000,
            cache_read: 2_000_000,
            cache_write: 1_000_000,
        };
        assert_eq!(price.of(tokens), 4.0 + 1.0 + 5.0 + 10.0);
        assert_eq!(price.at_most(4_000_000, 500_000), 30.0);
    }
}
