//! The model's tools. Each of them acts inside the sandbox; none touches the host.
//!
//! The doc comments of the argument types are what the model reads.

mod cut;
mod files;

use std::time::Duration;

use anyhow::Result;
use reprobot_agent::{ToolOutput, ToolSpec, Toolbox, parse_args};
use reprobot_ecosystems::project::Area;
use reprobot_record::claims::{Diagnosis, Reproduction};
use reprobot_record::redact::mask_held_secrets;
use reprobot_record::run::RunError;
use reprobot_sandbox::{Command, End};
use reprobot_workspace::{SERVER_TIMEOUT, Shell, excerpt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::run_error;

const DEFAULT_SECONDS: u32 = 120;
const MAX_SECONDS: u32 = 1800;
/// Long enough to see a background command fail at once.
const BACKGROUND_GLANCE: Duration = Duration::from_millis(500);

pub(crate) struct Tools {
    pub shell: Shell,
    pub area: Area,
}

/// Run a command in a new shell at the repository root, with no input. Long output is cut, and kept in a file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Bash {
    command: String,
    /// Default 120.
    timeout_seconds: Option<u32>,
    /// Leave it running, as for a server.
    #[serde(default)]
    background: bool,
}

/// Rebuild the project and restart its server, to see your changes at $APP_URL.
#[derive(Deserialize, JsonSchema)]
struct RestartServer {}

fn usual_specs() -> Vec<ToolSpec> {
    vec![
        ToolSpec::of::<Bash>("bash"),
        ToolSpec::of::<files::Read>("read"),
        ToolSpec::of::<files::Search>("search"),
        ToolSpec::of::<files::Edit>("edit"),
        ToolSpec::of::<files::Write>("write"),
    ]
}

/// The tools that a model is offered as it starts to reproduce a report.
pub fn investigation_tools() -> Vec<ToolSpec> {
    let submit = [ToolSpec::submit::<Reproduction>(), ToolSpec::submit::<Diagnosis>()];
    usual_specs().into_iter().chain(submit).collect()
}

impl Toolbox for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let restart =
            self.area.serve.as_ref().map(|_| ToolSpec::of::<RestartServer>("restart_server"));
        usual_specs().into_iter().chain(restart).collect()
    }

    async fn call(&mut self, name: &str, args: Value) -> Result<ToolOutput, RunError> {
        let output = match self.dispatch(name, args).await {
            Ok(output) => output.map_err(run_error)?,
            Err(bad_arguments) => bad_arguments.into(),
        };
        Ok(ToolOutput { text: mask_held_secrets(&output.text).into_owned(), ..output })
    }
}

impl Tools {
    async fn dispatch(&mut self, name: &str, args: Value) -> Result<Result<ToolOutput>, String> {
        let shell = &mut self.shell;
        let text = match name {
            "bash" => parse_args::<Bash>(args)?.run(shell).await,
            "read" => return Ok(parse_args::<files::Read>(args)?.run(shell).await),
            "search" => parse_args::<files::Search>(args)?.run(shell).await,
            "edit" => parse_args::<files::Edit>(args)?.run(shell).await,
            "write" => parse_args::<files::Write>(args)?.run(shell).await,
            "restart_server" => parse_args::<RestartServer>(args)?.run(shell, &self.area).await,
            _ => return Err(format!("There is no tool `{name}`.")),
        };
        Ok(text.map(ToolOutput::from))
    }
}

impl Bash {
    async fn run(self, shell: &mut Shell) -> Result<String> {
        let seconds = self.timeout_seconds.unwrap_or(DEFAULT_SECONDS).clamp(1, MAX_SECONDS);
        let command = Command::new(self.command).keep(cut::CAPTURED_BYTES);
        let command = if self.background {
            command.timeout(BACKGROUND_GLANCE).background()
        } else {
            command.timeout(Duration::from_secs(seconds.into()))
        };
        let output = shell.run(command).await?;
        let ending = match output.end {
            End::Exited(0) => String::new(),
            End::TimedOut => format!("\n[timed out after {seconds} s, and was killed]"),
            End::StillRunning { .. } => {
                format!("\n[{}; its output goes to {}]", output.end, output.log)
            }
            end => format!("\n[{end}]"),
        };
        Ok(cut::head_and_tail(&output) + &ending)
    }
}

impl RestartServer {
    async fn run(self, shell: &mut Shell, area: &Area) -> Result<String> {
        if let Some(failure) = shell.build().await? {
            return Ok(format!("The build failed:\n{}", excerpt::of(&failure)));
        }
        let log = shell.serve(area, SERVER_TIMEOUT).await?;
        Ok(log.map_or("The server answers.".into(), |log| {
            format!("The server does not answer. Its log:\n{log}")
        }))
    }
}
