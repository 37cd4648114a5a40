//! The `--budget-usd` of a command that makes many runs.

use anyhow::Result;
use reprobot_models::Router;
use reprobot_record::stage::Role;

const DEFAULT_USD: f64 = 25.0;

/// Checks that each role has a model, and returns what they may spend. `None` if all are free.
pub fn for_roles(router: &Router, roles: &[Role], chosen: Option<f64>) -> Result<Option<f64>> {
    router.check(roles)?;
    let is_free = roles.iter().all(|role| router.is_free(*role));
    Ok((!is_free).then_some(chosen.unwrap_or(DEFAULT_USD)))
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse().ok().filter(|usd: &f64| usd.is_finite() && *usd > 0.0);
    amount.ok_or("it must be a number above 0")
}

pub fn dollars_or_zero(text: &str) -> Result<f64, &'static str> {
    if text.parse() == Ok(0.0) { Ok(0.0) } else { dollars(text).or(Err("it must be 0 or more")) }
}
