//! How long a failing model is borne with.

use std::time::Duration;

use reprobot_record::run::ErrorCode;

use crate::fault::Fault;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// With their backoff, these last about ten minutes.
const MOST_RETRIES: u32 = 26;
/// A model is not left for a fallback any sooner than this.
const FAIR_WAIT: Duration = Duration::from_secs(20);

/// What a run would lose by failing now.
#[derive(Clone, Copy)]
pub(crate) struct Stake {
    pub usd: f64,
    pub time: Duration,
}

impl Stake {
    /// Six, and one more for each 25 cents and each half minute.
    fn retries(self) -> u32 {
        MOST_RETRIES.min((6.0 + self.usd * 4.0 + self.time.as_secs_f64() / 30.0) as u32)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Patience {
    pub has_fallback: bool,
    /// None until a call of the run has been answered.
    pub stake: Option<Stake>,
}

impl Patience {
    /// How much of the run's time one reply may take. A model that hangs must leave some over.
    pub fn share_of(self, time_left: Duration) -> Duration {
        let share = (time_left * 2 / 3).max(FAIR_WAIT).min(time_left);
        if self.has_fallback { share } else { time_left }
    }

    /// The wait before trying again, after `retried` retries. None to give the model up.
    pub fn wait(self, fault: &Fault, retried: u32) -> Option<Duration> {
        let (retries, longest_seconds) = match (self.has_fallback, self.stake) {
            (true, _) if fault.code == ErrorCode::Timeout => (0, 0),
            (true, _) => (2, 10),
            (false, None) => (2, 120),
            (false, Some(stake)) => (stake.retries(), 600),
        };
        let backoff = (FIRST_BACKOFF * 2u32.pow(retried)).min(LONGEST_BACKOFF);
        let wait = fault.retry_after.unwrap_or(backoff.mul_f64(rand::random_range(0.75..1.25)));
        let is_bearable = retried < retries && wait <= Duration::from_secs(longest_seconds);
        (fault.passing && is_bearable).then_some(wait)
    }
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderMap;

    use super::*;

    #[test]
    fn the_more_a_run_has_spent_the_longer_an_outage_it_outlasts() {
        let outage = Fault::of_response(529, &HeaderMap::new(), "");
        let seconds = |stake: Option<(f64, u64)>| {
            let stake = stake.map(|(usd, time)| Stake { usd, time: Duration::from_secs(time) });
            let patience = Patience { has_fallback: false, stake };
            let waits = (0..).map_while(|retried| patience.wait(&outage, retried));
            waits.sum::<Duration>().as_secs()
        };
        assert_eq!(seconds(None), 0);
        assert!((11..20).contains(&seconds(Some((0.01, 1)))));
        assert!((90..160).contains(&seconds(Some((1.0, 1)))));
        assert!((450..760).contains(&seconds(Some((0.0, 3_000)))));
    }

    #[test]
    fn a_model_that_hangs_leaves_time_for_its_fallback() {
        let seconds = |has_fallback, left| {
            Patience { has_fallback, stake: None }.share_of(Duration::from_secs(left)).as_secs()
        };
        assert_eq!([seconds(true, 60), seconds(true, 5), seconds(false, 60)], [40, 5, 60]);
    }
}
