//! Tools that the host lacks: fetched once into the cache, and shown to sandboxes read-only.

mod installer;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::TOOLS;
use crate::bubblewrap::Mount;
use crate::cache::{Lookup, Prepared};
use crate::command::{Command, Output};
use crate::error::Result;
use crate::host::Host;
use crate::sandbox::Network;
use crate::workspace::Workspace;

const INSTALLER: &str = "/run/reprobot/micromamba";
const INSTALL_TIMEOUT: Duration = Duration::from_secs(1800);

/// Packages from conda-forge under one prefix. The cache keeps them while this lives.
#[derive(Clone)]
pub struct Installation {
    pub name: String,
    prepared: Prepared,
}

impl Installation {
    /// The folder that holds `bin`, as sandboxes see it.
    pub fn prefix(&self) -> String {
        format!("{TOOLS}/{}/prefix", self.name)
    }

    /// Differs whenever the packages may.
    pub fn id(&self) -> String {
        self.prepared.entry.tree().display().to_string()
    }
}

/// What a project's sandboxes get on top of the host's own toolchains.
#[derive(Clone, Default)]
pub struct Toolset {
    pub installations: Vec<Installation>,
    /// Folders that go first on `PATH`.
    pub path: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Which tools these are. A tree that was prepared with others cannot be used.
    pub identity: String,
}

impl Host {
    /// The same machine, whose sandboxes have `toolset` in place of any earlier one.
    pub fn with_toolset(&self, toolset: Toolset) -> Self {
        Self { toolset: Arc::new(toolset), ..self.clone() }
    }

    pub fn toolset(&self) -> &Toolset {
        &self.toolset
    }

    /// Runs `commands` in a sandbox with no project and no network.
    pub async fn probe(&self, commands: Vec<Command>) -> Result<Vec<Output>> {
        let mut sandbox = Workspace::empty(self).await?.start(Network::Only(Vec::new())).await?;
        let mut outputs = Vec::new();
        for command in commands {
            outputs.push(sandbox.run(command).await?);
        }
        Ok(outputs)
    }

    /// Installs the first of `choices` that conda-forge has, or finds that done. Each choice is a
    /// list of match specifications. The inner error is what the installer said.
    ///
    /// The installer runs in a sandbox of its own, so a package's scripts reach nothing else.
    pub async fn install(
        &self,
        name: &str,
        choices: &[Vec<String>],
        on_fetch: impl FnOnce(),
    ) -> Result<std::result::Result<Installation, Output>> {
        let bare = Self { scratch_cache: None, ..self.with_toolset(Toolset::default()) };
        let channel = &self.facts.settings.conda_forge;
        let draft = match bare.look_up(&format!("{:?}", (name, channel, choices)), "tools").await? {
            Lookup::Ready(prepared) => return Ok(Ok(Installation { name: name.into(), prepared })),
            Lookup::Missing(draft) => draft,
        };
        on_fetch();
        let mut workspace = draft.workspace()?;
        let own = [
            Mount::Moved { from: installer::find(self).await?, path: INSTALLER.into() },
            Mount::Writable { from: workspace.tree.clone(), path: mount_point(name) },
        ];
        workspace.host.mounts = self.mounts.iter().cloned().chain(own).collect();
        let mut sandbox = workspace.start(Network::Host).await?;
        let install = Command::new(include_str!("tools/install.sh"))
            .arg(INSTALLER)
            .arg(channel)
            .arg(format!("{TOOLS}/{name}/prefix"))
            .input(choices.iter().map(|packages| packages.join(" ") + "\n").collect::<String>());
        let output = sandbox.run(install.timeout(INSTALL_TIMEOUT)).await?;
        sandbox.stop().await;
        if !output.succeeded() {
            return Ok(Err(output));
        }
        Ok(Ok(Installation { name: name.into(), prepared: draft.finish(true).await? }))
    }
}

impl Toolset {
    /// Each is a whole tree, since a folder inside one could be a link to anywhere on the host.
    pub(crate) fn mounts(&self) -> impl Iterator<Item = Mount> {
        self.installations.iter().map(|installation| Mount::Moved {
            from: installation.prepared.entry.tree(),
            path: mount_point(&installation.name),
        })
    }

    pub(crate) fn add_to(&self, env: &mut BTreeMap<String, String>) {
        env.extend(self.env.clone());
        let path: Vec<_> = self.path.iter().cloned().chain(env.remove("PATH")).collect();
        env.insert("PATH".into(), path.join(":"));
    }
}

impl Workspace {
    /// The same tree, with the tools of `host` in its sandboxes.
    pub fn on(self, host: &Host) -> Self {
        Self { host: host.clone(), ..self }
    }
}

fn mount_point(name: &str) -> PathBuf {
    [TOOLS, name].iter().collect()
}
