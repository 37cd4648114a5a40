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
pub(crate) const SMALLEST_REPLY_TOKENS: u64 = 400;
/// A longer reply is allowed only while money is plentiful, since all of it must be reserved.
const ORDINARY_REPLY_TOKENS: u64 = 16_000;
/// What a call that breaks off is taken to have written: at once, and then each second.
const UNSEEN_TOKENS: (u64, u64) = (4_096, 250);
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
            hold.reservation = ledger.reserve(hold.reserved.usd, self.day_usd).await?;
            if hold.reservation.is_none() && hold.output_tokens > ORDINARY_REPLY_TOKENS {
                drop(hold);
                return Box::pin(self.reserve(price, input, ORDINARY_REPLY_TOKENS)).await;
            } else if hold.reservation.is_none() {
                return Err(stop(format!("the daily limit of ${} (limits.day_usd)", self.day_usd)));
            }
        }
        // From here on the request may be sent, so a run that is dropped may have paid for it.
        hold.charge = None;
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
        let affordable =
            |usd: f64| if price.output > 0.0 { (usd * 1e6 / price.output) as u64 } else { output };
        // A small daily limit could otherwise never hold even one reservation.
        let half_a_day = (self.day_usd - price.at_most(input, 0)) / 2.0;
        let ordinary = affordable(spare_usd.min(half_a_day)).min(ORDINARY_REPLY_TOKENS);
        // Room for a long reply must not crowd out the runs beside this one.
        let by_money = ordinary.max(affordable((spare_usd / 2.0).min(self.day_usd / 20.0)));
        let output_tokens = output.min(by_tokens).min(by_money).max(smallest);
        let reserved =
            Charge { usd: price.at_most(input, output_tokens), tokens: input + output_tokens };
        total.usd += reserved.usd;
        total.tokens += reserved.tokens;
        Ok(Hold {
            budget: self,
            output_tokens,
            price,
            reserved,
            charge: Some(Charge::default()),
            reservation: None,
            since: Instant::now(),
        })
    }

    pub fn spent_usd(&self) -> f64 {
        self.spending.lock().unwrap().total.usd
    }

    /// Fails if a provider has charged past the run's limit, which takes more than was reserved.
    pub fn check_kept(&self) -> Result<(), RunError> {
        let (spent, limit) = (self.spent_usd(), self.limit.usd);
        // Sums of dollars are not exact.
        if spent <= limit + 1e-9 {
            return Ok(());
        }
        let message = format!(
            "the provider charged more than the request allowed for: ${spent:.6} in all, past the \
             run's limit of ${limit}"
        );
        Err(RunError::new(ErrorCode::BudgetExceeded, message))
    }

    /// The limit that is so near that a call of about `input` tokens, and at worst `most_input`,
    /// should be the last.
    pub fn shortage(&self, price: Price, input: u64, most_input: u64) -> Option<RunError> {
        let Spending { total, last_call, slowest_call, .. } = *self.spending.lock().unwrap();
        // There must be room for a call like the last one, and then for the worst case of another.
        let next = Charge {
            usd: last_call.usd + price.at_most(input.saturating_sub(last_call.tokens), 0),
            tokens: last_call.tokens.max(input),
        };
        let usd =
            next.usd * MARGIN + price.at_most(most_input, SUBMISSION_TOKENS).max(last_call.usd);
        let tokens =
            (next.tokens as f64 * MARGIN) as u64 + next.tokens.max(most_input) + SUBMISSION_TOKENS;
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

/// A reservation. Dropped without [`Hold::settle`], it is charged the most that the call can have
/// cost in its time.
pub(crate) struct Hold<'a> {
    budget: &'a Budget,
    pub output_tokens: u64,
    price: Price,
    reserved: Charge,
    charge: Option<Charge>,
    reservation: Option<Settle>,
    since: Instant,
}

impl Hold<'_> {
    pub fn settle(mut self, charge: Charge) {
        self.charge = Some(charge);
    }

    fn worst_case_so_far(&self) -> Charge {
        let written = UNSEEN_TOKENS.0 + UNSEEN_TOKENS.1 * self.since.elapsed().as_secs();
        let unwritten = self.output_tokens.saturating_sub(written);
        Charge {
            usd: self.reserved.usd - self.price.at_most(0, unwritten),
            tokens: self.reserved.tokens - unwritten,
        }
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let charge = self.charge.unwrap_or_else(|| self.worst_case_so_far());
        if let Some(settle) = self.reservation.take() {
            settle(charge.usd);
        }
        let mut spending = self.budget.spending.lock().unwrap();
        spending.total.usd = spending.total.usd - self.reserved.usd + charge.usd;
        spending.total.tokens = spending.total.tokens - self.reserved.tokens + charge.tokens;
        spending.last_call = charge;
        spending.slowest_call = spending.slowest_call.max(self.since.elapsed());
    }
}
