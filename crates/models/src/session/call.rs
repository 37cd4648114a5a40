//! The way of one call: from a model to its retries to the next model.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use reprobot_record::run::{AttemptOutcome, ErrorCode, RunError};
use reprobot_record::stage::{Role, Stage};
use serde_json::Value;
use tokio::time::Instant;

use super::Session;
use super::attempt::Failure;
use crate::budget::SMALLEST_REPLY_TOKENS;
use crate::fault::Fault;
use crate::model::Model;
use crate::ollama;
use crate::patience::{Patience, Stake};
use crate::transcript::{Reply, Transcript};
use crate::wire::{Answer, Request};

const COOLDOWN: Duration = Duration::from_secs(30);
/// The first try at a verdict gets only this much. Less is reserved, so more runs fit at once.
const VERDICT_TOKENS: u64 = 4_096;
/// A shorter wait for a retry is not worth a line of progress.
const NOTABLE_WAIT: Duration = Duration::from_secs(1);

impl Session {
    /// Gets the next reply and adds it to `transcript`. With a `schema`, asks for JSON of that shape
    /// in place of a tool call.
    pub async fn call(
        &self,
        stage: Stage,
        transcript: &mut Transcript,
        schema: Option<&Value>,
    ) -> Result<Reply, RunError> {
        let (mut candidates, stake) = (VecDeque::from(self.candidates(stage)), self.stake());
        let (mut last_error, mut left_early) = (None, None);
        while let Some(model) = candidates.pop_front() {
            let patience = Patience { has_fallback: !candidates.is_empty(), stake };
            let Failure { fault, error } =
                match self.call_with_retries(&model, stage, transcript, schema, patience).await? {
                    Ok(answer) => return self.accept(stage, &model, answer, transcript),
                    Err(failure) => failure,
                };
            // A conversation can be pruned, which is better than a change of model.
            if fault.code == ErrorCode::ContextOverflow && transcript.has_replies() {
                return Err(error);
            }
            match (patience.has_fallback, fault.passing) {
                (true, true) if stake.is_some() => left_early = left_early.or(Some(model)),
                // The fallbacks are of no use, so the model that was left for them is waited for.
                (false, false) => candidates.extend(left_early.take()),
                _ => {}
            }
            last_error = Some(error);
        }
        let no_model = || format!("no model is named for {}", stage.role());
        Err(last_error.unwrap_or_else(|| RunError::new(ErrorCode::UnknownModel, no_model())))
    }

    fn accept(
        &self,
        stage: Stage,
        model: &Arc<Model>,
        Answer { turn, usage, .. }: Answer,
        transcript: &mut Transcript,
    ) -> Result<Reply, RunError> {
        // An investigation stops at its next call, and may still prove what this one claims. A
        // triage has no next call, and must not pass for one that kept its limit.
        if stage == Stage::Triage {
            self.0.budget.check_kept()?;
        }
        let reply = turn.reply.clone();
        transcript.hear(turn, usage.tokens().map(|tokens| tokens.input + tokens.output));
        self.prefer(stage.role(), model);
        Ok(reply)
    }

    /// The outer error ends the run. The inner one is this model's, and another may do better.
    async fn call_with_retries(
        &self,
        model: &Model,
        stage: Stage,
        transcript: &Transcript,
        schema: Option<&Value>,
        patience: Patience,
    ) -> Result<Result<Answer, Failure>, RunError> {
        let endpoint = match &model.endpoint {
            Ok(endpoint) => endpoint,
            Err(error) => {
                let fault = Fault::lasting(&error.0);
                let error = RunError::new(ErrorCode::BadCredentials, &error.0);
                return Ok(Err(Failure { fault, error }));
            }
        };
        let (budget, run_id, mut retried) = (&self.0.budget, &self.0.run_id, 0);
        loop {
            let room = async { Ok(self.room_for_reply(model, stage, transcript).await) };
            let failure = match self.in_time(room).await? {
                Ok(output) => {
                    let (price, input) = (model.budgeted_price(), transcript.most_tokens());
                    let hold = budget.reserve(price, input, output).await?;
                    let max_output_tokens = hold.output_tokens;
                    let request = Request {
                        run_id,
                        model,
                        endpoint,
                        stage,
                        transcript,
                        schema,
                        max_output_tokens,
                    };
                    match self.attempt(&request, hold, patience).await {
                        Ok(answer) => return Ok(Ok(answer)),
                        Err(failure) => failure,
                    }
                }
                Err(fault) => self.fail(stage, model, fault, Duration::ZERO),
            };
            if Instant::now() >= self.deadline() {
                return Err(budget.out_of_time());
            }
            if !self.wait_to_retry(model, &failure, patience.wait(&failure.fault, retried)).await {
                return Ok(Err(failure));
            }
            retried += 1;
        }
    }

    /// How many tokens the reply may have, money aside.
    async fn room_for_reply(
        &self,
        model: &Model,
        stage: Stage,
        transcript: &Transcript,
    ) -> Result<u64, Fault> {
        // Boxed, so that calls to other servers do not carry its state.
        Box::pin(ollama::measure(self.0.router.client(), model)).await?;
        let output = match stage.role() {
            Role::Classify | Role::Triage if !transcript.has_replies() => {
                model.max_output_tokens().min(VERDICT_TOKENS)
            }
            _ => model.max_output_tokens(),
        };
        if !model.endpoint.as_ref().is_ok_and(|endpoint| endpoint.ollama_root.is_some()) {
            return Ok(output);
        }
        // Other servers report an overflow themselves.
        match model.context_tokens().saturating_sub(transcript.tokens()) {
            ..SMALLEST_REPLY_TOKENS => Err(ollama::overflow(model.context_tokens())),
            room => Ok(output.min(room)),
        }
    }

    /// False if the model is given up.
    async fn wait_to_retry(
        &self,
        model: &Model,
        failure: &Failure,
        wait: Option<Duration>,
    ) -> bool {
        let Failure { fault, error } = failure;
        let Some(wait) = wait.filter(|wait| Instant::now() + *wait < self.deadline()) else {
            if fault.is_the_models() {
                model.health.cool_down(COOLDOWN.max(fault.retry_after.unwrap_or_default()));
            }
            return false;
        };
        if wait >= NOTABLE_WAIT {
            self.0.events.step(format!("Trying again in {} s: {}", wait.as_secs(), error.message));
        }
        tokio::time::sleep(wait).await;
        true
    }

    fn stake(&self) -> Option<Stake> {
        let budget = &self.0.budget;
        let was_answered = self.0.log.lock().unwrap().accounting.is_some();
        was_answered.then(|| Stake { usd: budget.spent_usd(), time: budget.runtime() })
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
