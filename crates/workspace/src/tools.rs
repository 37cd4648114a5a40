//! Gives a project's sandboxes the tools that it needs: the host's where they will do, else fetched.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::project::PROJECT_FILE;
use reprobot_ecosystems::tools::{Tool, Tools, Version, Versions};
use reprobot_record::commit::Commit;
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_sandbox::{Command, Host, Output, Toolset, find_program};

use crate::{Codebase, excerpt, project};

const PROBE_TIMEOUT: Duration = Duration::from_secs(60);
/// What a set-up is likely to use, when the project names no tools.
const USUAL_PROGRAMS: [&str; 6] = ["python3", "node", "go", "cargo", "java", "ruby"];

/// A tool that a project needs, and what a sandbox has of it.
pub struct Need<'a> {
    pub tool: Tool<'a>,
    pub versions: &'a Versions,
    pub found: Option<Found>,
}

pub struct Found {
    pub version: Version,
    /// Empty if `PATH` is trusted to lead there.
    program: PathBuf,
}

impl Found {
    /// The program's folder, if `PATH` leads to a version manager's stand-in for it.
    fn folder_behind_shim(&self) -> Option<String> {
        let on_path = find_program(self.program.file_name()?.to_str()?)?;
        let is_shim = on_path.canonicalize().ok()? != self.program.canonicalize().ok()?;
        Some(self.program.parent().filter(|_| is_shim)?.display().to_string())
    }
}

impl Need<'_> {
    pub fn is_fetched(&self, host: &Host) -> bool {
        host.toolset()
            .installations
            .iter()
            .any(|installation| installation.name == self.installation())
    }

    fn is_met(&self) -> bool {
        self.found.as_ref().is_some_and(|found| self.versions.allows(&found.version))
    }

    /// The name of the installation that would hold it.
    fn installation(&self) -> &str {
        self.tool.runs_on.unwrap_or(self.tool.name)
    }
}

/// Looks for each of `tools` as a command on `host` would.
pub async fn probe<'a>(host: &Host, tools: &'a Tools) -> Result<Vec<Need<'a>>> {
    if tools.is_empty() {
        return Ok(Vec::new());
    }
    let commands = tools.keys().map(|name| {
        let Tool { probe, locate, .. } = Tool::named(name);
        let script = format!("exec 2>/dev/null; echo \"$({locate})\"; {probe}");
        Command::new(script).arg(name).timeout(PROBE_TIMEOUT)
    });
    let outputs = host.probe(commands.collect()).await?;
    let need = |((name, versions), output): ((&'a String, _), Output)| {
        let text = output.text();
        let found =
            text.split_once('\n').filter(|_| output.succeeded()).and_then(|(program, rest)| {
                Some(Found { version: Version::find(rest)?, program: program.into() })
            });
        Need { tool: Tool::named(name), versions, found }
    };
    Ok(tools.iter().zip(outputs).map(need).collect())
}

impl Codebase {
    /// The same codebase, with `tools` in its sandboxes. The inner error is a tool that cannot be had.
    pub(crate) async fn equipped(&self, tools: &Tools) -> Result<Result<Self, RunError>> {
        let needs = probe(&self.host.with_toolset(Toolset::default()), tools).await?;
        let mut groups: BTreeMap<&str, Vec<&Need>> = BTreeMap::new();
        needs.iter().for_each(|need| groups.entry(need.installation()).or_default().push(need));
        let (on_host, missing): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|(_, needs)| needs.iter().all(|need| need.is_met()));

        let mut toolset = Toolset::default();
        for (name, needs) in missing {
            if let Err(error) = self.fetch(name, &needs, &mut toolset).await? {
                return Ok(Err(error));
            }
        }
        for need in on_host.into_iter().flat_map(|(_, needs)| needs) {
            let Some(found) = &need.found else { continue };
            toolset.identity += &format!("{:?}", (need.tool.name, &found.version, &found.program));
            toolset.path.extend(found.folder_behind_shim());
        }
        if tools.is_empty() {
            toolset.identity = format!("{:?}", USUAL_PROGRAMS.map(find_program));
        }
        Ok(Ok(Self { host: self.host.with_toolset(toolset), ..self.clone() }))
    }

    /// The codebase for another `commit`: with its own versions, where it pins others than `base`.
    /// `None` if they cannot be had.
    pub(crate) async fn at(&self, commit: &Commit, base: &Commit) -> Result<Option<Self>> {
        let pins = |commit| {
            project::detected(self.repository.private_folder(), commit)
                .map(|found| found.project.tools)
        };
        let mut tools = self.project.all_tools();
        let (mut then, now) = (pins(commit)?, pins(base)?);
        then.retain(|name, versions| tools.contains_key(name) && now.get(name) != Some(versions));
        if then.is_empty() {
            return Ok(Some(self.clone()));
        }
        tools.extend(then);
        Ok(self.equipped(&tools).await?.ok())
    }

    async fn fetch(
        &self,
        name: &str,
        needs: &[&Need<'_>],
        toolset: &mut Toolset,
    ) -> Result<Result<(), RunError>> {
        let wanted: Vec<_> =
            needs.iter().map(|need| format!("{} {}", need.tool.name, need.versions)).collect();
        let wanted = wanted.join(" and ");
        let announce = || self.events.step(format!("Fetching {wanted}"));
        let installation = match self.host.install(name, &choices(needs), announce).await? {
            Ok(installation) => installation,
            Err(output) => return Ok(Err(unavailable(&wanted, name, &output))),
        };
        let prefix = installation.prefix();
        let Tool { bin, homes, .. } = Tool::named(name);
        toolset.path.push(format!("{prefix}/{bin}"));
        toolset.env.extend(
            homes
                .iter()
                .map(|(variable, folder)| (variable.to_string(), format!("{prefix}/{folder}"))),
        );
        toolset.identity += &format!("{}\n", installation.id());
        toolset.installations.push(installation);
        Ok(Ok(()))
    }
}

/// The lists of packages to try: with the best versions of each tool, and then with any that will do.
fn choices(needs: &[&Need]) -> Vec<Vec<String>> {
    let packages = |versions: fn(&Need) -> Versions| -> Vec<String> {
        let tools = needs
            .iter()
            .map(|need| format!("{}[version='{}']", need.tool.name, versions(need).for_conda()));
        let companions = needs.iter().flat_map(|need| need.tool.companions);
        tools.chain(companions.map(|name| name.to_string())).collect()
    };
    let best = |need: &Need| {
        need.tool.best(need.versions, need.found.as_ref().map(|found| &found.version))
    };
    let mut choices = vec![packages(best), packages(|need| need.versions.clone())];
    choices.dedup();
    choices
}

fn unavailable(wanted: &str, name: &str, output: &Output) -> RunError {
    let message = format!(
        "{wanted} is not on PATH, and conda-forge did not give it. Install it, or in {PROJECT_FILE} \
         (`reprobot init` writes it) set a package and a version that exist: {name} = \"VERSION\" under [tools]\n{}",
        excerpt::of(output)
    );
    RunError::new(ErrorCode::SetupFailed, message)
}
