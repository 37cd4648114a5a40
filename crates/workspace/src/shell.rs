//! A sandbox that knows the project: how to build it, serve it, and see what has changed in it.

use std::ops::Deref;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use reprobot_ecosystems::project::ONLY;
use reprobot_git::{File, path};
use reprobot_record::event::Event;
use reprobot_record::redact::Redacted;
use reprobot_sandbox::{Command, Found, Network, Output, REPO, Sandbox, Workspace};

use crate::server::Server;
use crate::services::{Started, Which};
use crate::{Codebase, browser, excerpt};

/// For the project's own commands. The run's time limit usually comes first.
const PROJECT_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Shell {
    pub sandbox: Sandbox,
    pub(crate) codebase: Codebase,
    pub(crate) server: Option<Server>,
    pub(crate) services: Started,
}

impl Shell {
    pub(crate) async fn open(
        codebase: &Codebase,
        workspace: &Workspace,
        network: Network,
    ) -> Result<Self> {
        let mut sandbox = workspace.start(network).await?;
        let calm = [("CI", "true"), ("NO_COLOR", "1"), ("PAGER", "cat")];
        let calm = calm.into_iter().chain(reprobot_ecosystems::variables());
        sandbox.env.extend(calm.map(|(name, value)| (name.into(), value.into())));
        sandbox.env.extend(browser::env());
        let known = sandbox.env.clone();
        let value_of = |name: &str| {
            if name == "PWD" { Some(REPO) } else { known.get(name).map(String::as_str) }
        };
        for (name, value) in &codebase.project.env {
            let value = shellexpand::env_with_context_no_errors(value, value_of);
            sandbox.env.insert(name.clone(), value.into_owned());
        }
        Ok(Self { sandbox, codebase: codebase.clone(), server: None, services: Started::new() })
    }

    pub async fn close(mut self) {
        // If the sandbox is lost, its services have gone with it.
        let _ = self.stop_services().await;
        self.sandbox.stop().await;
    }

    /// Runs a command of the model's or the project's, in view of the run's watchers.
    pub async fn run(&mut self, command: Command) -> Result<Output> {
        self.run_with(Which::All, command).await
    }

    async fn run_with(&mut self, services: Which, command: Command) -> Result<Output> {
        if let Some(failure) = self.start_services(services).await? {
            return Ok(failure);
        }
        let shown = Redacted::new(command.script());
        self.codebase.events.emit(Event::CommandStarted { command: shown.clone() });
        let mut output = self.sandbox.run(command).await?;
        for host in output.blocked_hosts.clone() {
            output.note(&format!(
                "[reprobot blocked a connection to {host}: it is not an allowed host, or has a private address]"
            ));
        }
        self.codebase
            .blocked_hosts
            .lock()
            .unwrap()
            .extend(output.blocked_hosts.iter().map(|host| Redacted::new(host).to_string()));
        self.codebase
            .events
            .emit(Event::Command { command: shown, execution: excerpt::execution(&output) });
        Ok(output)
    }

    /// Runs a command of reprobot's own, which should not fail, and returns what it printed.
    pub async fn run_internal(&mut self, command: Command) -> Result<String> {
        let output = self.sandbox.run(command).await?;
        ensure!(
            output.succeeded(),
            "a step in the workspace failed ({}): {}",
            output.end,
            excerpt::of(&output)
        );
        Ok(path::to_text(output.bytes()))
    }

    /// Runs one of the project's commands, if it has that one.
    async fn run_step(&mut self, title: &str, script: Option<String>) -> Result<Option<Output>> {
        let Some(script) = script else { return Ok(None) };
        self.codebase.events.step(title);
        self.run_with(Which::Engines, project_command(&script)).await.map(Some)
    }

    pub(crate) async fn set_up(&mut self) -> Result<Option<Output>> {
        self.reset_services().await?;
        self.run_step("Setting up", self.codebase.project.setup.clone()).await
    }

    /// Returns the output of the build, if it failed.
    pub async fn build(&mut self) -> Result<Option<Output>> {
        self.run_step("Building", self.codebase.project.build.clone()).await.map(failure)
    }

    /// The formatter may take other files than `paths` too.
    pub async fn format(&mut self, paths: &[&str]) -> Result<()> {
        let script = self.codebase.project.format.clone();
        let script = script.map(|whole| narrowed(&whole, paths).unwrap_or(whole));
        self.run_step("Formatting", script).await.map(drop)
    }

    /// The content of a regular file, if there is one at `path`.
    pub async fn read(&mut self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        Ok(match self.sandbox.read(path, limit).await? {
            Found::File(File::Regular { content, .. }) => Some(content),
            _ => None,
        })
    }

    pub(crate) async fn write_text(&mut self, path: &str, text: &str) -> Result<()> {
        let written = self.sandbox.write(path, Some(&File::plain(text))).await?;
        written.map_err(|why| anyhow!("cannot write {path} in the workspace: {why}"))
    }
}

/// A command from the project's settings.
pub fn project_command(script: &str) -> Command {
    Command::new(script).strict().timeout(PROJECT_TIMEOUT)
}

/// `script`, told to take only `paths`. `None` if it cannot be.
pub fn narrowed(script: &str, paths: &[&str]) -> Option<String> {
    // The list is split into words by the shell.
    let is_plain = |path: &&str| path.chars().all(|it| it.is_alphanumeric() || "/._-".contains(it));
    let list = Vec::from_iter(paths.iter().map(|path| format!("{REPO}/{path}"))).join(" ");
    (script.contains(ONLY) && !paths.is_empty() && paths.iter().all(is_plain))
        .then(|| format!("export {ONLY}='{list}'\n{script}"))
}

pub(crate) fn failure(step: Option<Output>) -> Option<Output> {
    step.filter(|output| !output.succeeded())
}

pub fn null_joined<'a, P>(paths: impl IntoIterator<Item = &'a P>) -> Vec<u8>
where
    P: Deref<Target = str> + 'a,
{
    paths.into_iter().flat_map(|path| [path, "\0"]).flat_map(path::to_bytes).collect()
}

pub(crate) fn null_separated(list: &str) -> Vec<String> {
    list.split_terminator('\0').map(String::from).collect()
}
