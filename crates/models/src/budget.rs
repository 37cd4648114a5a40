//! Money, tokens and time. The worst case of each call is reserved before it and settled after.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use reprobot_record::run::{ErrorCode, RunError};
use tokio::time::Instant;

use crate::config::Limits;
use crate::price::Price;
use crate::session::SessionOptions;

/// A call that cannot afford a reply of this size is not made.
const SMALLEST_REPLY_TOKENS: u64 = 400;
/// What is kept back for a submission.
const SUBMISSION_TOKENS: u64 = 1_500;
/// How much dearer or slower than the last a call is allowed to turn out.
const MARGIN: f64 = 1.5;

/// The day's spending, shared by all runs.
pub trait Ledger: Send + Sync {
    /// Sets `usd` aside, unless that and all that is spent or reserved today would pass the limit.
    fn reserve(&self, usd: f64, day_limit: f64) -> BoxFuture<'_, Result<Option<Settle>, RunError>>;
}

/// Replaces a reservation with the dollars that were spent. It must not block.
pub type Settle = Box<dyn FnOnce(f64) + Send>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Charge {
    pub usd: f64,
    pub tokens: u64,
}

pub(crate) struct Budget {
    limit: Charge,
    day_usd: f64,
    ledger: Option<Arc<dyn Ledger>>,
    time: Duration,
    started: Instant,
    spending: Mutex<Spending>,
}

#[derive(Clone, Copy, Default)]
struct Spending {
    /// Settled calls, and the worst case of those in flight.
    total: Charge,
    last_call: Charge,
    slowest_call: Duration,
    /// The time that the run took before it was resumed.
    earlier_time: Duration,
}

impl Budget {
    pub fn new(limits: Limits, options: &SessionOptions) -> Self {
        let usd = limits.run_usd().min(options.max_cost_usd.unwrap_or(f64::INFINITY));
        Self {
            limit: Charge { usd, tokens: limits.run_tokens() },
            day_usd: limits.day_usd(),
            ledger: options.ledger.clone(),
            time: limits.run_time().min(options.timeout.unwrap_or(Duration::MAX)),
            started: Instant::now(),
            spending: Mutex::default(),
        }
    }

    pub fn deadline(&self) -> Instant {
        self.started + self.time.saturating_sub(self.spending.lock().unwrap().earlier_time)
    }

    pub fn runtime(&self) -> Duration {
        self.spending.lock().unwrap().earlier_time + self.started.elapsed()
    }

    /// Counts what a run had spent before it was resumed.
    pub fn carry_over(&self, total: Charge, earlier_time: Duration) {
        *self.spending.lock().unwrap() = Spending { total, earlier_time, ..Spending::default() };
    }

    /// Reserves a call of `input` tokens. Its reply may get less than `output`, if little is left.
    pub async fn reserve(
        &self,
        price: Price,
        input: u64,
        output: u64,
    ) -> Result<Hold<'_>, RunError> {
        if Instant::now() >= self.deadline() {
            return Err(self.out_of_time());
        }
        let mut hold = self.reserve_for_run(price, input, output)?;
        if let Some(ledger) = &self.ledger {
            let reservation = ledger.reserve(hold.reserved.usd, self.day_usd).await?;
            let refusal = || stop(format!("the daily limit of ${} (limits.day_usd)", self.day_usd));
            hold.reservation = Some(reservation.ok_or_else(refusal)?);
        }
        // From here on the request may be sent, so a run that is dropped has paid for it.
        hold.charge = hold.reserved;
        Ok(hold)
    }

    fn reserve_for_run(&self, price: Price, input: u64, output: u64) -> Result<Hold<'_>, RunError> {
        let total = &mut self.spending.lock().unwrap().total;
        let smallest = SMALLEST_REPLY_TOKENS.min(output);
        let by_tokens = self.limit.tokens.saturating_sub(total.tokens + input);
        if by_tokens < smallest {
            return Err(self.out_of_tokens());
        }
        let spare_usd = self.limit.usd - total.usd - price.at_most(input, 0);
        if spare_usd < price.at_most(0, smallest) {
            return Err(self.out_of_money());
        }
        // A small daily limit could otherwise never hold even one reservation.
        let reply_usd = spare_usd.min(self.day_usd / 2.0);
        let by_money =
            if price.output > 0.0 { (reply_usd * 1e6 / price.output) as u64 } else { output };
        let output_tokens = output.min(by_tokens).min(by_money).max(smallest);
        let reserved =
            Charge { usd: price.at_most(input, output_tokens), tokens: input + output_tokens };
        total.usd += reserved.usd;
        total.tokens += reserved.tokens;
        Ok(Hold {
            budget: self,
            output_tokens,
            reserved,
            charge: Charge::default(),
            reservation: None,
            since: Instant::now(),
        })
    }

    /// The limit that is so near that a call of `input` tokens should be the last.
    pub fn shortage(&self, price: Price, input: u64) -> Option<RunError> {
        let Spending { total, last_call, slowest_call, .. } = *self.spending.lock().unwrap();
        // There must be room for a call like the last one, and then for the worst case of another.
        let next = Charge {
            usd: last_call.usd + price.at_most(input.saturating_sub(last_call.tokens), 0),
            tokens: last_call.tokens.max(input),
        };
        let usd = next.usd * MARGIN + price.at_most(input, SUBMISSION_TOKENS).max(last_call.usd);
        let tokens = (next.tokens as f64 * (MARGIN + 1.0)) as u64 + SUBMISSION_TOKENS;
        let time = (self.time / 20).max(slowest_call.mul_f64(MARGIN + 1.0)).min(self.time / 3);
        if total.usd + usd > self.limit.usd {
            Some(self.out_of_money())
        } else if total.tokens + tokens > self.limit.tokens {
            Some(self.out_of_tokens())
        } else {
            (Instant::now() + time >= self.deadline()).then(|| self.out_of_time())
        }
    }

    pub fn out_of_time(&self) -> RunError {
        let seconds = self.time.as_millis() as f64 / 1000.0;
        RunError::new(ErrorCode::Timeout, format!("the run reached its time limit of {seconds} s"))
    }

    fn out_of_money(&self) -> RunError {
        stop(format!(
            "the run's limit of ${} (limits.run_usd, or a lower maxCostUsd)",
            self.limit.usd
        ))
    }

    fn out_of_tokens(&self) -> RunError {
        stop(format!("the run's limit of {} tokens (limits.run_tokens)", self.limit.tokens))
    }
}

fn stop(limit: String) -> RunError {
    RunError::new(ErrorCode::BudgetExceeded, format!("another model call could pass {limit}"))
}

/// A reservation. Dropped without [`Hold::settle`], it is spent in full.
pub(crate) struct Hold<'a> {
    budget: &'a Budget,
    pub output_tokens: u64,
    reserved: Charge,
    charge: Charge,
    reservation: Option<Settle>,
    since: Instant,
}

impl Hold<'_> {
    pub fn settle(mut self, charge: Charge) {
        self.charge = charge;
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        if let Some(settle) = self.reservation.take() {
            settle(self.charge.usd);
        }
        let mut spending = self.budget.spending.lock().unwrap();
        spending.total.usd = spending.total.usd - self.reserved.usd + self.charge.usd;
        spending.total.tokens = spending.total.tokens - self.reserved.tokens + self.charge.tokens;
        spending.last_call = self.charge;
        spending.slowest_call = spending.slowest_call.max(self.since.elapsed());
    }
}
