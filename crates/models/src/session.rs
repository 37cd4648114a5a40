//! One run's share of the router: its routes, its budget and its record of calls.

mod attempt;
mod call;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reprobot_record::event::Events;
use reprobot_record::redact::Redacted;
use reprobot_record::run::{Accounting, Policy, Requested, Routing, RunError, Target};
use reprobot_record::stage::{Role, Stage};
use tokio::time::Instant;

use crate::budget::{Budget, Charge, Ledger};
use crate::model::Model;
use crate::price::Price;
use crate::router::{Router, Routes};
use crate::transcript::{BYTES_PER_TOKEN, Transcript};
use crate::usage::Tokens;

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
    run_id: String,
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
            run_id: options.run_id,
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
        let tokens = Tokens {
            input: accounting.input_tokens.unwrap_or(0),
            output: accounting.output_tokens.unwrap_or(0),
            cache_read: accounting.cached_input_tokens.unwrap_or(0),
            cache_write: 0,
        };
        let model = routing.resolved.as_ref().and_then(|target| self.0.router.model(target));
        let budgeted = model.map_or(Price::CAUTIOUS, Model::budgeted_price).of(tokens);
        let spent = Charge {
            usd: accounting.cost_usd.unwrap_or(budgeted),
            tokens: accounting.total_tokens.unwrap_or(0),
        };
        self.0.budget.carry_over(spent, Duration::from_millis(accounting.runtime_ms));
        let accounting = routing.resolved.is_some().then_some(accounting);
        *self.0.log.lock().unwrap() = Log { routing, accounting, last_output: None };
    }

    pub fn accounting(&self) -> Accounting {
        let runtime_ms = self.0.budget.runtime().as_millis() as u64;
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
        let price = self.next_model(stage.role())?.budgeted_price();
        self.0.budget.shortage(price, transcript.tokens(), transcript.most_tokens())
    }

    fn route(&self, role: Role) -> Vec<Arc<Model>> {
        self.0.routes.lock().unwrap()[&role].clone()
    }

    fn next_model(&self, role: Role) -> Option<Arc<Model>> {
        self.route(role).into_iter().min_by_key(|model| model.health.is_cooling())
    }
}
