//! Which models may serve each role, and which of them a request has asked for.

use std::collections::HashMap;
use std::sync::Arc;

use reprobot_record::run::{Accounting, Policy, Requested, Target};
use reprobot_record::stage::Role;

use crate::config::{Config, ConfigError, Limits};
use crate::model::Model;
use crate::price::Price;
use crate::provider::Env;
use crate::session::{Session, SessionOptions};
use crate::wire::Client;
use crate::{health, ollama};

/// Investigate comes first, since the others default to its list.
const ROLES: [Role; 4] = [Role::Investigate, Role::Classify, Role::Fix, Role::Triage];

pub(crate) type Routes = HashMap<Role, Vec<Arc<Model>>>;

#[derive(Clone)]
pub struct Router(Arc<Shared>);

struct Shared {
    /// Every model that the operator has named, anywhere.
    models: Vec<Arc<Model>>,
    routes: Routes,
    policy: Policy,
    limits: Limits,
    client: Client,
}

/// A request for a route that does not exist or cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct RouteError(String);

impl Router {
    /// `model` is the `--model` flag, which serves every role.
    pub fn new(
        config: Config,
        env: impl Fn(&str) -> Option<String>,
        model: Option<&str>,
    ) -> Result<Self, ConfigError> {
        // Actions passes an unset secret as an empty variable, and a pasted key may end in a newline.
        let env = |name: &str| Some(env(name)?.trim().to_owned()).filter(|value| !value.is_empty());
        let mut roster = Roster { config: &config, env: &env, models: Vec::new() };
        let listed = ROLES.iter().flat_map(|role| config.routing.list(*role));
        // Full names come first, so that a bare one can refer to any of them.
        for name in config.models.keys().chain(listed.filter(|name| name.contains('/'))) {
            roster.enrol(name)?;
        }

        let mut routes = Routes::new();
        for role in ROLES {
            let variable = format!("REPROBOT_{}_MODEL", role.to_string().to_uppercase());
            let chosen = model
                .map(String::from)
                .or_else(|| env(&variable))
                .or_else(|| env("REPROBOT_MODEL"));
            let names: Vec<&str> = match &chosen {
                Some(names) => names.split(',').map(str::trim).collect(),
                None => config.routing.list(role).iter().map(String::as_str).collect(),
            };
            let route = match names.is_empty() {
                true => routes.get(&Role::Investigate).cloned().unwrap_or_default(),
                false => {
                    names.into_iter().map(|name| roster.enrol(name)).collect::<Result<_, _>>()?
                }
            };
            routes.insert(role, route);
        }
        Ok(Self(Arc::new(Shared {
            models: roster.models,
            routes,
            policy: config.routing.policy,
            limits: config.limits,
            client: Client::default(),
        })))
    }

    pub fn has_model(&self, role: Role) -> bool {
        !self.0.routes[&role].is_empty()
    }

    /// The models of `role`, as listed.
    pub fn targets(&self, role: Role) -> Vec<Target> {
        self.0.routes[&role].iter().map(|model| model.target.clone()).collect()
    }

    /// Whether no model of `role` counts against a dollar limit.
    pub fn is_free(&self, role: Role) -> bool {
        self.0.routes[&role].iter().all(|model| model.budgeted_price() == Price::FREE)
    }

    /// What this usage of `target` counts for against a dollar limit. `None` if it was not reported.
    pub fn budgeted_usd(&self, target: &Target, usage: Accounting) -> Option<f64> {
        Some(
            self.model(target)?.budgeted_price().at_most(usage.input_tokens?, usage.output_tokens?),
        )
    }

    /// What limits `target` without stopping it, with the remedy.
    pub fn advice(&self, target: &Target) -> Vec<String> {
        self.model(target).map(Model::advice).unwrap_or_default()
    }

    /// Asks a local server for the context of each role's first model, so that the first prompt is
    /// cut to fit. A server that is down is reported by the call that needs it.
    pub async fn measure_contexts(&self) {
        let firsts: Vec<_> = self.0.routes.values().filter_map(|route| route.first()).collect();
        for model in
            self.0.models.iter().filter(|it| firsts.iter().any(|first| Arc::ptr_eq(first, it)))
        {
            let _ = ollama::measure(self.client(), model).await;
        }
    }

    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// Finds, without a call, whatever would keep one of these roles from working.
    pub fn check(&self, roles: &[Role]) -> Result<(), ConfigError> {
        roles.iter().try_for_each(|role| self.check_route(*role, &self.0.routes[role]))
    }

    fn check_route(&self, role: Role, route: &[Arc<Model>]) -> Result<(), ConfigError> {
        if route.is_empty() {
            return Err(ConfigError(format!(
                "no model is named for {role}: set REPROBOT_MODEL or pass --model, as in \
                 anthropic/claude-sonnet-5-5, or list one under [routing] in the operator's config"
            )));
        }
        route.iter().try_for_each(|model| model.endpoint.as_ref().map(drop).map_err(Clone::clone))
    }

    /// Starts the clock and the budget of one run.
    pub fn session(&self, options: SessionOptions) -> Result<Session, RouteError> {
        let policy = options.requested.routing_policy.unwrap_or(self.0.policy);
        let mut routes = Routes::new();
        for role in ROLES {
            routes.insert(role, health::order(self.narrow(role, &options.requested)?, policy));
        }
        if !options.dry_run {
            self.check_route(options.role, &routes[&options.role])
                .map_err(|error| RouteError(error.0))?;
        }
        Ok(Session::new(self.clone(), routes, policy, options))
    }

    pub(crate) fn model(&self, target: &Target) -> Option<&Model> {
        self.0.models.iter().map(Arc::as_ref).find(|model| model.target == *target)
    }

    pub(crate) fn client(&self) -> &Client {
        &self.0.client
    }

    /// The models that fit the request: those of the role's list, else any that is configured.
    fn narrow(&self, role: Role, requested: &Requested) -> Result<Vec<Arc<Model>>, RouteError> {
        let (models, route) = (&self.0.models, &self.0.routes[&role]);
        let (provider, name) = (requested.provider.as_deref(), requested.model.as_deref());
        if provider.is_none() && name.is_none() {
            return Ok(route.clone());
        }
        let of_provider =
            |model: &&Arc<Model>| provider.is_none_or(|name| name == model.target.provider);
        let fitting = |models: &[Arc<Model>]| {
            let named =
                |model: &&Arc<Model>| name.is_none_or(|name| answers_to(&model.target, name));
            let found: Vec<_> = models.iter().filter(of_provider).filter(named).cloned().collect();
            (!found.is_empty()).then_some(found)
        };
        fitting(route).or_else(|| fitting(models)).ok_or_else(|| {
            let offered = models.iter().filter(of_provider).map(|model| model.target.to_string());
            let (field, mut valid) = match offered.collect::<Vec<_>>() {
                none if none.is_empty() && provider.is_some() => {
                    ("provider", models.iter().map(|model| model.target.provider.clone()).collect())
                }
                offered => ("model", offered),
            };
            valid.sort();
            valid.dedup();
            let valid = if valid.is_empty() { "none".into() } else { valid.join(", ") };
            RouteError(format!("unknown {field}; the configured ones are: {valid}"))
        })
    }
}

/// Whether `name` is this model's, with or without its provider.
fn answers_to(target: &Target, name: &str) -> bool {
    name == target.model || name.split_once('/') == Some((&target.provider, &target.model))
}

/// Makes one [`Model`] for each name, so that all roles share its health.
struct Roster<'a> {
    config: &'a Config,
    env: Env<'a>,
    models: Vec<Arc<Model>>,
}

impl Roster<'_> {
    fn enrol(&mut self, name: &str) -> Result<Arc<Model>, ConfigError> {
        let providers = self.config.provider_names();
        let target = name
            .split_once('/')
            .filter(|(provider, model)| providers.contains(provider) && !model.is_empty())
            .map(|(provider, model)| Target { provider: provider.into(), model: model.into() });
        let known = self.models.iter().find(|model| match &target {
            Some(target) => *target == model.target,
            None => name == model.target.model,
        });
        if let Some(model) = known {
            return Ok(model.clone());
        }
        let target = target.ok_or_else(|| {
            ConfigError(format!(
                "unknown model `{name}`: write it as PROVIDER/MODEL, where PROVIDER is one of {}, \
                 or one that you add under [providers] in the operator's config",
                providers.join(", ")
            ))
        })?;
        let model = Arc::new(Model::new(target, self.config, self.env)?);
        self.models.push(model.clone());
        Ok(model)
    }
}
