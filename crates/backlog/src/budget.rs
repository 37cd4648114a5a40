//! One budget for all of a pass's runs.

use reprobot_models::Router;
use reprobot_record::run::RunRecord;

/// Triages run side by side only while each can be given this much.
const AMPLE_FOR_TRIAGE_USD: f64 = 0.25;
const TRIAGES_AT_ONCE: usize = 8;

pub struct Budget {
    /// `None` if the models are free.
    left_usd: Option<f64>,
    router: Router,
    /// `None` once a call has had an unknown cost.
    pub spent_usd: Option<f64>,
}

/// What one run may spend, if that is less than the operator's limit.
pub type Allowance = Option<f64>;

impl Budget {
    pub fn new(left_usd: Option<f64>, router: Router) -> Self {
        Self { left_usd, router, spent_usd: Some(0.0) }
    }

    pub fn half(&self) -> f64 {
        self.left_usd.unwrap_or(0.0) / 2.0
    }

    pub fn has_more_than(&self, usd: f64) -> bool {
        self.left_usd.is_none_or(|left| left > usd)
    }

    /// How many triages may run at once.
    pub fn width(&self) -> usize {
        let affordable =
            self.left_usd.map_or(usize::MAX, |it| (it / AMPLE_FOR_TRIAGE_USD) as usize);
        affordable.clamp(1, TRIAGES_AT_ONCE)
    }

    /// For each of `runs` that overlap.
    pub fn allowance(&self, runs: usize) -> Allowance {
        self.left_usd
            .map(|left| left / runs as f64)
            .filter(|share| *share < self.router.limits().run_usd())
    }

    pub fn charge(&mut self, record: &RunRecord, allowance: Allowance) {
        let Some(model) = &record.routing.resolved else { return };
        let cost = record.accounting.cost_usd;
        self.spent_usd = self.spent_usd.zip(cost).map(|(spent, cost)| spent + cost);
        // A provider that reports no usage may have charged for all that the run was allowed.
        let charged = cost
            .or(self.router.budgeted_usd(model, record.accounting))
            .or(allowance)
            .unwrap_or(self.router.limits().run_usd());
        self.left_usd = self.left_usd.map(|left| left - charged);
    }
}
