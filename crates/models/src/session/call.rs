//! The way of one call: from a model to its retries to the next model, all on the record.

use std::sync::Arc;
use std::time::Duration;

use reprobot_record::event::Event;
use reprobot_record::redact::Redacted;
use reprobot_record::run::{Accounting, AttemptOutcome, ErrorCode, RouteAttempt, RunError};
use reprobot_record::stage::{Role, Stage};
use serde_json::Value;
use tokio::time::Instant;

use super::Session;
use crate::budget::{Charge, Hold};
use crate::fault::{Fault, Patience};
use crate::model::Model;
use crate::transcript::{BYTES_PER_TOKEN, Reply, Transcript};
use crate::usage::sum_of_known;
use crate::wire::{Answer, Request};

const COOLDOWN: Duration = Duration::from_secs(30);
/// The first try at a verdict gets only this much. Less is reserved, so more runs fit at once.
const VERDICT_TOKENS: u64 = 4_096;
const OUTPUT_BYTES_KEPT: usize = 16_000;

impl Session {
    /// Gets the next reply and adds it to `transcript`. With a `schema`, asks for JSON of that shape
    /// in place of a tool call.
    pub async fn call(
        &self,
        stage: Stage,
        transcript: &mut Transcript,
        schema: Option<&Value>,
    ) -> Result<Reply, RunError> {
        let mut last_error = None;
        let mut candidates = self.candidates(stage).into_iter().peekable();
        while let Some(model) = candidates.next() {
            let patience = Patience {
                has_fallback: candidates.peek().is_some(),
                has_work_to_lose: transcript.has_replies(),
            };
            match self.call_with_retries(&model, stage, transcript, schema, patience).await? {
                Ok(answer) => {
                    let tokens = answer.usage.tokens().map(|tokens| tokens.input + tokens.output);
                    transcript.hear(answer.parts, model.target.clone(), tokens);
                    self.prefer(stage.role(), &model);
                    return Ok(answer.reply);
                }
                // A conversation can be pruned, which is better than a change of model.
                Err(error)
                    if error.code == ErrorCode::ContextOverflow && transcript.has_replies() =>
                {
                    return Err(error);
                }
                Err(error) => last_error = Some(error),
            }
        }
        let no_model = || {
            RunError::new(
                ErrorCode::UnknownModel,
                format!("no model is named for {}", stage.role()),
            )
        };
        Err(last_error.unwrap_or_else(no_model))
    }

    /// The outer error ends the run. The inner one is this model's, and another may do better.
    async fn call_with_retries(
        &self,
        model: &Model,
        stage: Stage,
        transcript: &Transcript,
        schema: Option<&Value>,
        patience: Patience,
    ) -> Result<Result<Answer, RunError>, RunError> {
        let endpoint = match &model.endpoint {
            Ok(endpoint) => endpoint,
            Err(error) => return Ok(Err(RunError::new(ErrorCode::BadCredentials, &error.0))),
        };
        let output = match stage.role() {
            Role::Classify | Role::Triage if !transcript.has_replies() => {
                model.max_output_tokens.min(VERDICT_TOKENS)
            }
            _ => model.max_output_tokens,
        };
        let mut retried = 0;
        loop {
            let hold = self
                .0
                .budget
                .reserve(model.price().unwrap_or_default(), transcript.tokens(), output)
                .await?;
            let request = Request {
                run_id: &self.0.run_id,
                model,
                endpoint,
                stage,
                transcript,
                schema,
                max_output_tokens: hold.output_tokens,
            };
            let (fault, error) = match self.attempt(&request, hold, patience).await {
                Ok(answer) => return Ok(Ok(answer)),
                Err(_) if Instant::now() >= self.deadline() => {
                    return Err(self.0.budget.out_of_time());
                }
                Err(failure) => failure,
            };
            match patience
                .wait(&fault, retried)
                .filter(|wait| Instant::now() + *wait < self.deadline())
            {
                Some(wait) => tokio::time::sleep(wait).await,
                None => {
                    if fault.is_the_models() {
                        model.health.cool_down(COOLDOWN.max(fault.retry_after.unwrap_or_default()));
                    }
                    return Ok(Err(error));
                }
            }
            retried += 1;
        }
    }

    /// Makes one call, and enters it in the budget, the model's health and the record.
    async fn attempt(
        &self,
        request: &Request<'_>,
        hold: Hold<'_>,
        patience: Patience,
    ) -> Result<Answer, (Fault, RunError)> {
        let Request { model, stage, endpoint, .. } = *request;
        let started = Instant::now();
        let give_up = started + patience.share_of(self.deadline() - started).min(endpoint.timeout);
        let result = tokio::time::timeout_at(give_up, self.0.router.client().call(request)).await;
        let took = started.elapsed();
        let fault = match result {
            Ok(Ok(mut answer)) => {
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
            Ok(Err(fault)) => {
                if !fault.billable {
                    hold.settle(Charge::default());
                }
                fault
            }
            Err(_) => Fault::unanswered(ErrorCode::Timeout, "no answer in time", true),
        };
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
        Err((fault, error))
    }

    fn account(&self, request: &Request, answer: &Answer, took: Duration, hold: Hold) {
        let (Request { model, stage, transcript, .. }, usage) = (*request, answer.usage);
        let mut output = answer.reply.text.clone();
        for call in &answer.reply.calls {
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
        let estimate = model.price().unwrap_or_default().at_most(input, written);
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

    fn note_attempt(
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

    /// The models to try. Those that are cooling down come last, as better than none.
    fn candidates(&self, stage: Stage) -> Vec<Arc<Model>> {
        let (mut ready, mut cooling) = (Vec::new(), Vec::<Arc<Model>>::new());
        for model in self.route(stage.role()) {
            if model.health.is_cooling() {
                cooling.push(model);
                continue;
            }
            for passed in cooling.iter().filter(|_| ready.is_empty()) {
                self.note_attempt(
                    stage,
                    passed,
                    AttemptOutcome::CoolingDown,
                    None,
                    Duration::ZERO,
                    None,
                );
            }
            ready.push(model);
        }
        [ready, cooling].concat()
    }

    /// A run stays with the model that answered, which has its conversation in the cache.
    fn prefer(&self, role: Role, model: &Arc<Model>) {
        if let Some(route) = self.0.routes.lock().unwrap().get_mut(&role) {
            route.sort_by_key(|other| !Arc::ptr_eq(other, model));
        }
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
