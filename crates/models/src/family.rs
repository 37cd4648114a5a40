//! What a model's name says of it, whoever hosts it.

use crate::config::Effort::{self, High, Low, Max, Medium};
use crate::price::{self, Listing};

/// For an alias such as `gemini-flash-latest`.
const NEWEST: (u32, u32) = (u32::MAX, 0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Vendor {
    Anthropic,
    Openai,
    Google,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Family {
    pub vendor: Vendor,
    version: (u32, u32),
    /// The vendor's own name for the model, without a host's prefix.
    name: String,
    /// What the snapshot says of that name. Another host may charge another price.
    pub listing: Option<Listing>,
}

impl Family {
    pub fn of(model: &str) -> Self {
        let after = |name: &'_ str, prefix| name.rsplit(prefix).next().unwrap_or(name).to_owned();
        let name = ["/", "anthropic.", "openai."]
            .into_iter()
            .fold(model.to_lowercase(), |name, prefix| after(&name, prefix));
        let (vendor, listed_under, version) = match name.split('-').collect::<Vec<_>>()[..] {
            ["claude", ..] => (Vendor::Anthropic, "anthropic", version(&name)),
            ["gemini", ..] => (Vendor::Google, "gemini", version(&name)),
            ["gpt", "oss", ..] => (Vendor::Other, "", NEWEST),
            ["gpt", ..] => (Vendor::Openai, "openai", version(&name)),
            // These reason, and take what gpt-5 takes.
            ["o1" | "o3" | "o4", ..] => (Vendor::Openai, "openai", (5, 0)),
            _ => (Vendor::Other, "", NEWEST),
        };
        let listing = price::listing(&format!("{listed_under}/{name}"));
        Self { vendor, version, name, listing }
    }

    /// Whether it is of a generation that reasons, and writes replies of 64,000 tokens.
    pub fn is_modern(&self) -> bool {
        match self.vendor {
            Vendor::Anthropic => self.version >= (4, 5),
            Vendor::Openai => self.version >= (5, 0) && !self.name.ends_with("chat-latest"),
            Vendor::Google => self.version >= (2, 5),
            Vendor::Other => false,
        }
    }

    /// Whether it takes a number of thinking tokens, where later models take a level.
    pub fn thinks_by_budget(&self) -> bool {
        match self.vendor {
            Vendor::Anthropic => self.version < (4, 6),
            Vendor::Google => self.version < (3, 0),
            Vendor::Openai | Vendor::Other => true,
        }
    }

    /// Whether OpenAI refuses it, or its tools, on Chat Completions.
    pub fn needs_responses(&self, effort: Option<Effort>) -> bool {
        let since = if effort.is_some() { (5, 4) } else { (5, 6) };
        let is_responses_only = self.name.contains("-codex") || self.name.contains("-pro");
        self.vendor == Vendor::Openai && (self.version >= since || is_responses_only)
    }

    /// The level nearest to `wanted` that the model takes. None if it does not reason.
    pub fn effort(&self, wanted: Effort) -> Option<Effort> {
        let levels = match (&self.listing, self.vendor) {
            (Some(listing), _) => &listing.efforts[..],
            (None, Vendor::Other) => return Some(wanted),
            (None, Vendor::Openai) if !self.is_modern() => &[],
            (None, Vendor::Anthropic) if self.thinks_by_budget() => return Some(wanted),
            (None, Vendor::Anthropic) => &[Low, Medium, High, Max],
            (None, _) => &[Low, Medium, High],
        };
        let distance = |a: Effort, b: Effort| (a as u8).abs_diff(b as u8);
        levels.iter().copied().min_by_key(|it| (distance(*it, wanted), distance(*it, Medium)))
    }
}

/// The first number of the name, and the next unless it is a date.
fn version(name: &str) -> (u32, u32) {
    let mut words = name
        .split(['-', '.', '@', ':'])
        .skip_while(|word| !word.starts_with(|first: char| first.is_ascii_digit()));
    let major = words.next().and_then(|word| word.trim_end_matches('o').parse().ok());
    let minor = words.next().filter(|word| word.len() <= 2).and_then(|word| word.parse().ok());
    major.map_or(NEWEST, |major| (major, minor.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_known_under_each_hosts_name_for_it() {
        let cases = [
            ("claude-sonnet-5-6", Vendor::Anthropic, (5, 6)),
            ("us.anthropic.claude-haiku-4-5-20251001-v1:0", Vendor::Anthropic, (4, 5)),
            ("claude-sonnet-4@20250514", Vendor::Anthropic, (4, 0)),
            ("anthropic/claude-opus-4.6", Vendor::Anthropic, (4, 6)),
            ("openai.gpt-5.6-sol", Vendor::Openai, (5, 6)),
            ("gpt-4o-2024-08-06", Vendor::Openai, (4, 0)),
            ("o3-mini", Vendor::Openai, (5, 0)),
            ("gemini-flash-latest", Vendor::Google, NEWEST),
            ("openai/gpt-oss-120b", Vendor::Other, NEWEST),
            ("qwen3-claude-distill", Vendor::Other, NEWEST),
        ];
        for (name, vendor, version) in cases {
            let family = Family::of(name);
            assert_eq!((family.vendor, family.version), (vendor, version), "{name}");
        }
    }

    #[test]
    fn an_effort_becomes_the_nearest_that_the_model_takes() {
        let cases = [
            ("claude-sonnet-5", Effort::None, Some(Effort::None)),
            ("claude-sonnet-5-5", Effort::None, Some(Low)),
            ("claude-sonnet-9", Effort::None, Some(Low)),
            ("claude-opus-4-6", Effort::Xhigh, Some(High)),
            ("gpt-5", Effort::None, Some(Effort::Minimal)),
            ("gpt-5.6", Effort::Minimal, Some(Low)),
            ("gpt-5.6", Max, Some(Effort::Xhigh)),
            ("gpt-6-astra", Max, Some(Max)),
            ("gpt-5-pro", Low, Some(High)),
            ("gpt-4.1", High, None),
            ("gemini-2.5-pro", Effort::None, Some(Effort::Minimal)),
            ("gemini-3.8-flash", Effort::None, Some(Low)),
            ("qwen3-max", Max, Some(Max)),
        ];
        for (name, wanted, sent) in cases {
            assert_eq!(Family::of(name).effort(wanted), sent, "{name} {wanted}");
        }
    }
}
