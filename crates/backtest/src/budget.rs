//! One budget, shared by runs that overlap.

/// Less than this buys no model call.
const LEAST_USD: f64 = 0.01;

pub(crate) struct Budget {
    /// What is neither spent nor promised to a run.
    pub free_usd: f64,
    /// The operator's limit for one run.
    pub run_usd: f64,
}

impl Budget {
    /// Sets aside what one more run may spend. A run gets less than its full limit only when no
    /// other is under way, since that one may yet give some back.
    pub fn reserve(&mut self, others_running: bool) -> Option<f64> {
        let allowance = self.free_usd.min(self.run_usd);
        let is_enough = allowance == self.run_usd || (!others_running && allowance >= LEAST_USD);
        is_enough.then(|| {
            self.free_usd -= allowance;
            allowance
        })
    }

    pub fn settle(&mut self, allowance: f64, spent: f64) {
        self.free_usd += allowance - spent;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_runs_never_hold_more_than_the_budget() {
        let mut budget = Budget { free_usd: 8.0, run_usd: 5.0 };
        assert_eq!(budget.reserve(false), Some(5.0));
        assert_eq!(budget.reserve(true), None);
        budget.settle(5.0, 4.0);
        assert_eq!(budget.reserve(false), Some(4.0));
        budget.settle(4.0, 4.0);
        assert_eq!(budget.reserve(false), None);
    }
}
