//! The project's services, inside a shell's sandbox.
//!
//! Their data is in the tree, so each view of it starts from what set-up left. They start with the
//! first command that could need them.

use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use reprobot_ecosystems::project::{PROJECT_FILE, Project};
use reprobot_ecosystems::services::{Engine, Service};
use reprobot_sandbox::{Command, End, HOME, Network, Output, Visited};

use crate::Shell;

const START_TIMEOUT: Duration = Duration::from_secs(180);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// The services that a shell has tried to start, each with its process while it has one.
pub(crate) type Started = IndexMap<String, Option<i32>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Which {
    /// For set-up and the build, before which the project's own commands could not run.
    Engines,
    All,
}

/// On the host's own network, a migration would find the host's database at the service's port.
pub(crate) fn setup_network(project: &Project) -> Network {
    if project.services.is_empty() { Network::Host } else { Network::Any(Visited::default()) }
}

impl Shell {
    /// Starts those that were not tried yet, and returns the log of one that does not come up.
    pub(crate) async fn start_services(&mut self, which: Which) -> Result<Option<Output>> {
        let project = self.codebase.project.clone();
        // The project's own commands come last, since they may need the engines.
        let (engines, own): (Vec<_>, Vec<_>) =
            project.services.iter().partition(|(_, service)| service.engine.is_some());
        for (name, service) in
            engines.into_iter().chain(own.into_iter().filter(|_| which == Which::All))
        {
            if !self.services.contains_key(name)
                && let Some(mut log) = self.start_service(name, service).await?
            {
                log.note(&format!("[the service `{name}` does not start: mend [services.{name}] in {PROJECT_FILE}]"));
                return Ok(Some(log));
            }
        }
        Ok(None)
    }

    async fn start_service(&mut self, name: &str, service: &Service) -> Result<Option<Output>> {
        let place = self.codebase.project.services.get_index_of(name).unwrap_or_default();
        let call = |functions: &str| {
            let script =
                format!("{}\n{}\n{functions}", include_str!("services/common.sh"), script(service));
            let own = [
                ("DATA", format!("{}/{place}", data_folder())),
                ("PORT", service.port().unwrap_or_default().to_string()),
            ];
            let env =
                service.env.iter().map(|(name, value)| (name.as_str(), value.clone())).chain(own);
            let command = Command::new(r#"exec env -- "${@:2}" /bin/bash -c "$1""#).arg(script);
            env.fold(command, |command, (name, value)| command.arg(format!("{name}={value}")))
        };
        let started = self.sandbox.run(call("start").timeout(Duration::ZERO).background()).await?;
        let End::StillRunning { pid } = started.end else {
            self.services.insert(name.into(), None);
            return Ok(Some(started.into_failure()));
        };
        self.services.insert(name.into(), Some(pid));
        let waited = self.sandbox.run(call(&format!("await {pid}")).timeout(START_TIMEOUT)).await?;
        if waited.succeeded() {
            return Ok(None);
        }
        let log = self.sandbox.run(Command::new(r#"cat "$1""#).arg(started.log)).await?;
        Ok(Some(log.into_failure()))
    }

    /// Lets each service write its data out, so that the next start has nothing to recover.
    pub(crate) async fn stop_services(&mut self) -> Result<()> {
        for (name, pid) in std::mem::take(&mut self.services).into_iter().rev() {
            let Some(pid) = pid else { continue };
            let signal = match self.codebase.project.services[&name].engine {
                // On TERM it would wait for its clients to leave.
                Some(Engine::Postgresql) => "INT",
                Some(_) => "TERM",
                None => "KILL",
            };
            let stop =
                Command::new(r#"kill -"$1" -- "-$2"; while kill -0 "$2"; do sleep 0.01; done"#);
            self.sandbox.run(stop.arg(signal).arg(pid.to_string()).timeout(STOP_TIMEOUT)).await?;
        }
        Ok(())
    }

    /// Empties every service, so that set-up's migrations never meet another commit's schema.
    pub(crate) async fn reset_services(&mut self) -> Result<()> {
        if !self.codebase.project.services.is_empty() {
            self.stop_services().await?;
            self.run_internal(Command::new(r#"rm -rf "$1""#).arg(data_folder())).await?;
        }
        Ok(())
    }
}

fn data_folder() -> String {
    format!("{HOME}/services")
}

/// Defines the functions that `common.sh` calls.
fn script(service: &Service) -> String {
    match service.engine {
        Some(Engine::Postgresql) => include_str!("services/postgresql.sh").into(),
        Some(Engine::Mysql) => include_str!("services/mysql.sh").into(),
        Some(Engine::Redis) => include_str!("services/redis.sh").into(),
        None => format!("serve() {{\n{}\n}}", service.run.as_deref().unwrap_or_default()),
    }
}
