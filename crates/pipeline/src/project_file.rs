//! Lets a model finish a project file that detection could not.

use anyhow::Result;
use reprobot_agent::{Conversation, ToolSpec};
use reprobot_ecosystems::project::{Area, Project};
use reprobot_git::Changes;
use reprobot_models::Session;
use reprobot_record::stage::{Stage, Submission};
use reprobot_sandbox::{Network, REPO, TOOLS};
use reprobot_workspace::Checkout;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::prompts;
use crate::tools::Tools;

const INSTRUCTIONS: &str = "Find what the project needs, and call submit_project.";

/// Submit the project file, to be tried.
#[derive(Deserialize, JsonSchema)]
struct ProjectFile {
    /// The whole file, as TOML.
    file: String,
}

impl Submission for ProjectFile {
    const STAGE: Stage = Stage::Setup;
}

/// A project that does not work yet.
pub struct Unfinished<'a> {
    pub project: &'a Project,
    /// What came of trying it.
    pub complaint: &'a str,
    /// The repository with no set-up, in which the model looks around.
    pub checkout: &'a Checkout,
    pub registries: &'a [String],
}

impl Unfinished<'_> {
    /// The first project of the model's about which `judge` has no complaint.
    pub async fn finish(
        &self,
        session: Session,
        mut judge: impl AsyncFnMut(&Project) -> Option<String>,
    ) -> Result<Option<Project>> {
        let context = json!({
            "repo": REPO,
            "tools": TOOLS,
            "hosts": self.registries,
            "file": self.project.to_toml(),
            "complaint": self.complaint,
        });
        let network = Network::Only(self.registries.to_vec());
        let shell = self.checkout.shell_with(network, &Changes::new()).await??;
        let tools = Tools { shell, area: Area::default() };
        let system = prompts::render("setup", &context)?;
        let mut conversation =
            Conversation::new(session, system, tools, [ToolSpec::submit::<ProjectFile>()]);
        let mut stage = conversation.begin::<ProjectFile>(INSTRUCTIONS);
        while let Some(ProjectFile { file }) = stage.next_submission().await? {
            match Project::parse(&file).map(without_policy) {
                Err(fault) => stage.reject(fault.to_string()),
                Ok(project) => match judge(&project).await {
                    Some(complaint) => stage.reject(complaint),
                    None => return Ok(Some(project)),
                },
            }
        }
        Ok(None)
    }
}

/// Leaves out what only a maintainer may decide, such as the hosts that later runs may reach.
fn without_policy(project: Project) -> Project {
    let Project { setup, build, format, env, tools, services, checks, areas, .. } = project;
    Project { setup, build, format, env, tools, services, checks, areas, ..Project::default() }
}
