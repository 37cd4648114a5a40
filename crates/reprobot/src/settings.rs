//! The operator's side of the configuration: their file, their environment and their data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, anyhow};
use reprobot_github::variable;
use reprobot_models::{Config, Limits, ModelConfig, ProviderConfig, Router, RoutingConfig};
use reprobot_record::redact::hold_secret;
use reprobot_record::report::decode;
use reprobot_runner::{Retention, Runner, Sandboxing};
use reprobot_sandbox::Host;
use reprobot_store::{Location, Store};
use serde::Deserialize;
use tokio::sync::OnceCell;

/// The variables that hold secrets, besides the providers' keys.
const SECRET_VARIABLES: [&str; 7] = [
    "REPROBOT_API_TOKEN",
    "REPROBOT_WEBHOOK_SECRET",
    "REPROBOT_WRITE_TOKEN",
    "APP_PRIVATE_KEY",
    "AGENT_GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_TOKEN",
];

#[derive(clap::Args)]
pub struct Settings {
    /// The operator's config file [default: reprobot/config.toml in your config folder]
    #[arg(long, global = true, env = "REPROBOT_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[arg(skip)]
    operator: OnceLock<Operator>,
    #[arg(skip)]
    store: OnceCell<Store>,
}

/// The operator's file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Operator {
    providers: BTreeMap<String, ProviderConfig>,
    models: BTreeMap<String, ModelConfig>,
    routing: RoutingConfig,
    limits: Limits,
    retention: Retention,
    pub sandbox: reprobot_sandbox::Settings,
    pub server: reprobot_server::Config,
    pub new_issues: Option<reprobot_github::NewIssues>,
}

impl Settings {
    /// Reads the operator's file, once, and registers every secret in the environment.
    pub fn operator(&self) -> anyhow::Result<&Operator> {
        if let Some(operator) = self.operator.get() {
            return Ok(operator);
        }
        let operator =
            self.config_path().map(|path| Operator::read(&path)).transpose()?.unwrap_or_default();
        operator.hold_secrets();
        Ok(self.operator.get_or_init(|| operator))
    }

    /// The file that was named, else the one in the user's config folder if it exists.
    pub fn config_path(&self) -> Option<PathBuf> {
        let usual = || Some(user_folder("XDG_CONFIG_HOME", ".config")?.join("config.toml"));
        self.config.clone().or_else(|| usual().filter(|path| path.exists()))
    }

    /// Where runs and caches are kept.
    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        let dir = path_variable("REPROBOT_DATA_DIR")
            .or_else(|| user_folder("XDG_DATA_HOME", ".local/share"));
        Ok(std::path::absolute(
            dir.context("there is no home folder to keep runs in: set REPROBOT_DATA_DIR")?,
        )?)
    }

    /// `model` is the `--model` flag.
    pub fn router(&self, model: Option<&str>) -> anyhow::Result<Router> {
        Ok(Router::new(self.operator()?.model_config(), |name| env::var(name).ok(), model)?)
    }

    /// Opened once, however many calls need it.
    pub async fn store(&self) -> anyhow::Result<Store> {
        self.store.get_or_try_init(|| self.open_store()).await.cloned()
    }

    async fn open_store(&self) -> anyhow::Result<Store> {
        // Reading the operator's file registers the database's password.
        self.operator()?;
        let (location, place) = match variable("REPROBOT_DATABASE_URL") {
            Some(url) => (Location::Postgres(url), "REPROBOT_DATABASE_URL".into()),
            None => (Location::Folder(self.data_dir()?), self.data_dir()?.display().to_string()),
        };
        Store::open(&location).await.with_context(|| format!("cannot keep runs at {place}"))
    }

    /// `model` is the `--model` flag.
    pub async fn runner(&self, model: Option<&str>) -> anyhow::Result<Runner> {
        let (router, retention) = (self.router(model)?, self.operator()?.retention);
        router.measure_contexts().await;
        let runner = Runner { router, store: self.store().await?, retention, sandboxing: None };
        runner.forget_old_runs().await?;
        Ok(runner)
    }

    /// This machine, once it has been shown to run a sandbox.
    pub async fn host(&self) -> anyhow::Result<Host> {
        let settings = self.operator()?.sandbox.clone();
        Ok(Host::open(settings, &self.data_dir()?, self.config_path().as_slice()).await?)
    }

    /// A runner that can also investigate.
    pub async fn investigator(&self, model: Option<&str>) -> anyhow::Result<Runner> {
        let (runner, host) = tokio::try_join!(self.runner(model), self.host())?;
        let sandboxing = Sandboxing { host, github_token: variable("AGENT_GH_TOKEN") };
        Ok(Runner { sandboxing: Some(sandboxing), ..runner })
    }
}

impl Operator {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let file = path.display();
        let bytes =
            fs::read(path).with_context(|| format!("cannot read the config file {file}"))?;
        let text = decode(&bytes).with_context(|| file.to_string())?;
        // The error's own display quotes the line, which may hold a pasted key.
        toml::from_str(&text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = before.split(|byte| *byte == b'\n').count();
            anyhow!("{file}, line {line}: {}", error.message())
        })
    }

    fn model_config(&self) -> Config {
        Config {
            providers: self.providers.clone(),
            models: self.models.clone(),
            routing: self.routing.clone(),
            limits: self.limits,
        }
    }

    fn hold_secrets(&self) {
        let config = self.model_config();
        let secrets =
            config.key_variables().chain(SECRET_VARIABLES).filter_map(|name| env::var(name).ok());
        secrets.for_each(|secret| hold_secret(&secret));
        let database =
            env::var("REPROBOT_DATABASE_URL").ok().and_then(|url| url::Url::parse(&url).ok());
        database.iter().filter_map(url::Url::password).for_each(hold_secret);
    }
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// reprobot's part of an XDG base directory.
fn user_folder(variable: &str, under_home: &str) -> Option<PathBuf> {
    let base = path_variable(variable).or_else(|| Some(env::home_dir()?.join(under_home)))?;
    Some(base.join("reprobot"))
}
