//! One try at one model, entered in the budget, the model's health and the record.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use reprobot_record::event::Event;
use reprobot_record::redact::Redacted;
use reprobot_record::run::{Accounting, AttemptOutcome, ErrorCode, RouteAttempt, RunError};
use reprobot_record::stage::Stage;
use tokio::time::Instant;

use super::Session;
use crate::budget::{Charge, Hold};
use crate::fault::Fault;
use crate::model::Model;
use crate::patience::Patience;
use crate::transcript::BYTES_PER_TOKEN;
use crate::usage::{Tokens, sum_of_known};
use crate::wire::{Answer, Request};

const OUTPUT_BYTES_KEPT: usize = 16_000;
const FIRST_PROGRESS: Duration = Duration::from_secs(3);
/// The gap between two reports of progress grows from the first of these to the second.
const PROGRESS_GAPS: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(60));

/// A fault, and how the record words it.
pub(super) struct Failure {
    pub fault: Fault,
    pub error: RunError,
}

impl Session {
    pub(super) async fn attempt(
        &self,
        request: &Request<'_>,
        hold: Hold<'_>,
        patience: Patience,
    ) -> Result<Answer, Failure> {
        let Request { model, stage, .. } = *request;
        let (started, received) = (Instant::now(), AtomicU64::default());
        let result = tokio::select! {
            biased;
            result = self.0.router.client().call(request, &received) => result,
            () = tokio::time::sleep(patience.share_of(self.deadline() - started)) => {
                Err(Fault::unanswered(ErrorCode::Timeout, "no answer in time", true))
            }
            never = self.show_progress(started, &received) => match never {},
        };
        let took = started.elapsed();
        let fault = match result {
            Ok(mut answer) => {
                self.account(request, &answer, took, hold);
                let Some(refusal) = answer.refusal.take() else {
                    model.health.succeeded(took);
                    self.note_attempt(
                        stage,
                        model,
                        AttemptOutcome::Succeeded,
                        Some(200),
                        took,
                        None,
                    );
                    return Ok(answer);
                };
                refusal
            }
            Err(fault) => {
                if !fault.billable {
                    hold.settle(Charge::default());
                }
                fault
            }
        };
        Err(self.fail(stage, model, fault, took))
    }

    pub(super) fn fail(
        &self,
        stage: Stage,
        model: &Model,
        fault: Fault,
        took: Duration,
    ) -> Failure {
        if Instant::now() >= self.deadline() {
            model.health.outlasted(took);
        } else if fault.is_the_models() {
            model.health.failed();
        }
        let message = Redacted::new(format!("{}: {}", model.target, fault.detail));
        let error = RunError { code: fault.code, message: message.shortened(600) };
        self.note_attempt(
            stage,
            model,
            AttemptOutcome::Failed,
            fault.status,
            took,
            Some(error.clone()),
        );
        Failure { fault, error }
    }

    async fn show_progress(&self, started: Instant, received: &AtomicU64) -> Infallible {
        tokio::time::sleep(FIRST_PROGRESS).await;
        loop {
            let (seconds, bytes) = (started.elapsed().as_secs(), received.load(Ordering::Relaxed));
            self.0.events.emit(Event::ModelBusy { seconds, bytes });
            let gap = (started.elapsed() / 2).clamp(PROGRESS_GAPS.0, PROGRESS_GAPS.1);
            tokio::time::sleep(gap).await;
        }
    }

    fn account(&self, request: &Request, answer: &Answer, took: Duration, hold: Hold) {
        let (Request { model, stage, transcript, .. }, usage) = (*request, answer.usage);
        let mut output = answer.turn.reply.text.clone();
        for call in &answer.turn.reply.calls {
            output += &format!("\n{} {}", call.name, call.args);
        }
        let accounting = Accounting {
            input_tokens: usage.input,
            output_tokens: usage.output,
            total_tokens: usage.tokens().map(|tokens| tokens.input + tokens.output),
            cached_input_tokens: usage.cache_read,
            cost_usd: model.cost(usage),
            runtime_ms: took.as_millis() as u64,
        };
        // The limits hold even where the record must say null.
        let input = usage.input.unwrap_or(transcript.tokens());
        let written = usage.output.unwrap_or(output.len() as u64 / BYTES_PER_TOKEN);
        let cache_read = usage.cache_read.unwrap_or(0).min(input);
        let tokens = Tokens { input, output: written, cache_read, cache_write: input - cache_read };
        let estimate = model.budgeted_price().of(tokens);
        hold.settle(Charge {
            usd: accounting.cost_usd.unwrap_or(estimate),
            tokens: input + written,
        });

        let output = Redacted::new(output.trim_start()).shortened(OUTPUT_BYTES_KEPT);
        {
            let mut log = self.0.log.lock().unwrap();
            log.accounting =
                Some(log.accounting.map_or(accounting, |total| add(total, accounting)));
            log.routing.resolved = Some(model.target.clone());
            log.last_output = Some(output.clone());
        }
        self.0.events.emit(Event::ModelCall {
            stage,
            target: model.target.clone(),
            accounting,
            output,
        });
    }

    pub(super) fn note_attempt(
        &self,
        stage: Stage,
        model: &Model,
        outcome: AttemptOutcome,
        status: Option<u16>,
        took: Duration,
        error: Option<RunError>,
    ) {
        let (target, duration_ms) = (model.target.clone(), took.as_millis() as u64);
        let attempt = RouteAttempt { stage, target, outcome, status, duration_ms, error };
        self.0.log.lock().unwrap().routing.attempts.push(attempt);
    }
}

/// A sum with an unknown part is unknown. Providers leave out a cached count of 0, though.
fn add(total: Accounting, call: Accounting) -> Accounting {
    let sum = |a: Option<u64>, b: Option<u64>| Some(a? + b?);
    Accounting {
        input_tokens: sum(total.input_tokens, call.input_tokens),
        output_tokens: sum(total.output_tokens, call.output_tokens),
        total_tokens: sum(total.total_tokens, call.total_tokens),
        cached_input_tokens: sum_of_known(total.cached_input_tokens, call.cached_input_tokens),
        cost_usd: total.cost_usd.zip(call.cost_usd).map(|(a, b)| a + b),
        runtime_ms: total.runtime_ms + call.runtime_ms,
    }
}
