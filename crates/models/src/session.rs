//! One run's calls: its budget, its record of attempts, and the way from one model to the next.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reprobot_rules::event::{Event, Events};
use reprobot_rules::record::{
    Accounting, AttemptOutcome, ErrorCode, Policy, Requested, RouteAttempt, Routing, RunError,
    Target,
};
use reprobot_rules::redact::Redacted;
use reprobot_rules::stage::{Role, Stage};
use serde_json::Value;
use tokio::time::Instant;

use crate::budget::{Budget, Charge, Hold, Ledger};
use crate::fault::Fault;
use crate::model::Model;
use crate::router::{Router, Routes};
use crate::transcript::{BYTES_PER_TOKEN, Reply, Transcript};
use crate::usage::sum_of_known;
use crate::wire::{Answer, Request};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const COOLDOWN: Duration = Duration::from_secs(30);
/// Enough for a verdict and the reasoning before it. Less is reserved, so more runs fit at once.
const VERDICT_TOKENS: u64 = 4_096;
const OUTPUT_BYTES_KEPT: usize = 16_000;

pub struct SessionOptions {
    pub run_id: String,
    /// The role that the run cannot do without. Its route is checked before anything is spent.
    pub role: Role,
    /// A dry run calls nothing, so it needs neither a model nor a key.
    pub dry_run: bool,
    pub requested: Requested,
    /// This and `max_cost_usd` can only lower the operator's limits.
    pub timeout: Option<Duration>,
    pub max_cost_usd: Option<f64>,
    /// Without one, there is no daily limit.
    pub ledger: Option<Arc<dyn Ledger>>,
    pub events: Events,
}

impl SessionOptions {
    pub fn new(run_id: impl Into<String>, role: Role) -> Self {
        Self {
            run_id: run_id.into(),
            role,
            dry_run: false,
            requested: Requested::default(),
            timeout: None,
            max_cost_usd: None,
            ledger: None,
            events: Events::ignored(),
        }
    }
}

#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    router: Router,
    policy: Policy,
    budget: Budget,
    events: Events,
    routes: Mutex<Routes>,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    routing: Routing,
    /// None until a call is answered.
    accounting: Option<Accounting>,
    last_output: Option<Redacted>,
}

/// How long a model is waited for before it is given up.
#[derive(Clone, Copy)]
struct Patience {
    retries: u32,
    longest_wait: Duration,
}

impl Patience {
    fn new(has_fallback: bool, has_work_to_lose: bool) -> Self {
        let (retries, seconds) = match (has_fallback, has_work_to_lose) {
            (true, _) => (2, 10),
            (false, false) => (2, 120),
            (false, true) => (6, 120),
        };
        Self { retries, longest_wait: Duration::from_secs(seconds) }
    }

    /// The wait before trying again, after `retried` retries. None to give up.
    fn wait(self, fault: &Fault, retried: u32) -> Option<Duration> {
        let backoff = (FIRST_BACKOFF * 2u32.pow(retried)).mul_f64(rand::random_range(0.75..1.25));
        let wait = fault.retry_after.unwrap_or(backoff);
        (fault.passing && retried < self.retries && wait <= self.longest_wait).then_some(wait)
    }
}

impl Session {
    pub(crate) fn new(
        router: Router,
        routes: Routes,
        policy: Policy,
        options: SessionOptions,
    ) -> Self {
        let budget = Budget::new(router.limits(), &options);
        let routing = Routing { requested: options.requested, ..Routing::default() };
        let log = Mutex::new(Log { routing, ..Log::default() });
        Self(Arc::new(Shared {
            router,
            policy,
            budget,
            events: options.events,
            routes: Mutex::new(routes),
            log,
        }))
    }

    /// Takes over the record of a run that was interrupted, so that its limits still hold.
    pub fn resume(&self, routing: Routing, accounting: Accounting) {
        let spent = Charge {
            usd: accounting.cost_usd.unwrap_or(0.0),
            tokens: accounting.total_tokens.unwrap_or(0),
        };
        self.0.budget.carry_over(spent);
        let accounting = routing.resolved.is_some().then_some(accounting);
        *self.0.log.lock().unwrap() = Log { routing, accounting, last_output: None };
    }

    pub fn accounting(&self) -> Accounting {
        let runtime_ms = self.0.budget.started.elapsed().as_millis() as u64;
        Accounting { runtime_ms, ..self.0.log.lock().unwrap().accounting.unwrap_or_default() }
    }

    pub fn routing(&self) -> Routing {
        self.0.log.lock().unwrap().routing.clone()
    }

    pub fn last_output(&self) -> Option<Redacted> {
        self.0.log.lock().unwrap().last_output.clone()
    }

    pub fn policy(&self) -> Policy {
        self.0.policy
    }

    pub fn events(&self) -> &Events {
        &self.0.events
    }

    pub fn deadline(&self) -> Instant {
        self.0.budget.deadline()
    }

    /// Runs `work` until the deadline, after which the error is a timeout.
    pub async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, RunError>>,
    ) -> Result<T, RunError> {
        let result = tokio::time::timeout_at(self.deadline(), work).await;
        result.unwrap_or_else(|_| Err(self.0.budget.out_of_time()))
    }

    /// The model that the next call of `role` would go to.
    pub fn first_choice(&self, role: Role) -> Option<Target> {
        self.next_model(role).map(|model| model.target.clone())
    }

    /// The bytes of prompt that fit every model of `role`.
    pub fn prompt_room(&self, role: Role) -> usize {
        let tokens = self.route(role).iter().map(|model| model.input_room()).min();
        (tokens.unwrap_or(0) * BYTES_PER_TOKEN) as usize
    }

    pub fn is_full(&self, stage: Stage, transcript: &Transcript) -> bool {
        self.next_model(stage.role()).is_some_and(|model| transcript.tokens() > model.input_room())
    }

    /// The limit that is so near that the next call should be the last.
    pub fn shortage(&self, stage: Stage, transcript: &Transcript) -> Option<RunError> {
        let price = self.next_model(stage.role())?.price().unwrap_or_default();
        self.0.budget.shortage(price, transcript.tokens())
    }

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
            let patience = Patience::new(candidates.peek().is_some(), transcript.has_replies());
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
            Role::Classify | Role::Triage => model.max_output_tokens.min(VERDICT_TOKENS),
            Role::Investigate | Role::Fix => model.max_output_tokens,
        };
        let mut retried = 0;
        loop {
            let hold = self
                .0
                .budget
                .reserve(model.price().unwrap_or_default(), transcript.tokens(), output)
                .await?;
            let request = Request {
                model,
                endpoint,
                stage,
                transcript,
                schema,
                max_output_tokens: hold.output_tokens,
            };
            let (fault, error) = match self.attempt(&request, hold).await {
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
    ) -> Result<Answer, (Fault, RunError)> {
        let Request { model, stage, endpoint, .. } = *request;
        let started = Instant::now();
        let give_up = self.deadline().min(started + endpoint.timeout);
        let result = tokio::time::timeout_at(give_up, self.0.router.client().call(request)).await;
        let took = started.elapsed();
        match result.unwrap_or_else(|_| {
            Err(Fault::unanswered(ErrorCode::Timeout, "no answer in time", true))
        }) {
            Ok(answer) => {
                model.health.succeeded(took);
                self.note_attempt(stage, model, AttemptOutcome::Succeeded, Some(200), took, None);
                self.account(request, &answer, took, hold);
                Ok(answer)
            }
            Err(fault) => {
                if !fault.billable {
                    hold.settle(Charge::default());
                }
                // One run's short deadline says nothing of the model.
                if fault.is_the_models() && Instant::now() < self.deadline() {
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
        }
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

    fn route(&self, role: Role) -> Vec<Arc<Model>> {
        self.0.routes.lock().unwrap()[&role].clone()
    }

    fn next_model(&self, role: Role) -> Option<Arc<Model>> {
        self.route(role).into_iter().min_by_key(|model| model.health.is_cooling())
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
