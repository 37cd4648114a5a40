//! This machine, as a place to run sandboxes.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use crate::bubblewrap::Mount;
use crate::error::{Error, Result};
use crate::mirrors::Mirrors;
use crate::sandbox::Network;
use crate::settings::Settings;
use crate::toolchains::Machine;
use crate::tools::Toolset;
use crate::workspace::{self, Scratch, Workspace};
use crate::{Command, HOME};

#[derive(Clone)]
pub struct Host {
    pub(crate) facts: Arc<Facts>,
    pub(crate) mounts: Arc<[Mount]>,
    pub(crate) overlay: bool,
    pub(crate) toolset: Arc<Toolset>,
    pub(crate) scratch_cache: Option<Arc<Scratch>>,
}

pub(crate) struct Facts {
    pub bubblewrap: PathBuf,
    pub helper: PathBuf,
    pub data: PathBuf,
    pub settings: Settings,
    pub machine: Machine,
    pub mirrors: Mirrors,
    /// What every command's environment starts from.
    pub env: Vec<(String, String)>,
}

impl Host {
    /// Starts a sandbox once, so that a machine that cannot is found out before any spending.
    ///
    /// Workspaces are kept under `data`. That folder and `private` are never shown to a sandbox.
    pub async fn open(settings: Settings, data: &Path, private: &[PathBuf]) -> Result<Self> {
        let bubblewrap = find_program("bwrap").ok_or(Error::NoBubblewrap)?;
        fs::DirBuilder::new().recursive(true).mode(0o700).create(data)?;
        let data = data.canonicalize()?;
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let mirrors = Mirrors::of_host(home.as_deref());
        let machine = Machine {
            path: search_path(),
            private: private
                .iter()
                .chain([&data])
                .filter_map(|path| path.canonicalize().ok())
                .collect(),
            expose: settings.expose.iter().cloned().chain(mirrors.paths()).collect(),
            rustup_home: rustup_home(home.as_deref()),
            home,
        };
        let (env, overlay) = (base_env(&machine), settings.overlay);
        let mounts = machine.mounts().into();
        let facts = Facts {
            bubblewrap,
            helper: env::current_exe()?,
            data,
            settings,
            machine,
            mirrors,
            env,
        };
        let mut host = Self {
            facts: Arc::new(facts),
            mounts,
            overlay,
            toolset: Arc::default(),
            scratch_cache: None,
        };

        workspace::sweep_abandoned(&host);
        if !host.overlay || host.try_out().await.is_err() {
            host.overlay = false;
            host.try_out().await?;
        }
        Ok(host)
    }

    /// The same machine, with `folders` kept from its sandboxes even where `PATH` leads into them.
    pub fn hiding(&self, folders: &[&Path]) -> Self {
        let mut machine = self.facts.machine.clone();
        machine.private.extend(folders.iter().filter_map(|folder| folder.canonicalize().ok()));
        Self { mounts: machine.mounts().into(), ..self.clone() }
    }

    /// The same machine, with an empty cache of prepared trees that is deleted after use.
    pub fn with_scratch_cache(&self) -> Result<Self> {
        Ok(Self { scratch_cache: Some(Arc::new(Scratch::new(self)?)), ..self.clone() })
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.scratch_cache.as_ref().map_or(&self.facts.data, |scratch| &scratch.path).join("cache")
    }

    /// Whether workspaces are copy-on-write views. If not, each is a full copy.
    pub fn has_overlays(&self) -> bool {
        self.overlay
    }

    async fn try_out(&self) -> Result<()> {
        let workspace = Workspace::empty(self).await?;
        let mut sandbox = workspace.start(Network::Only(Vec::new())).await?;
        // Some kernels mount an overlay and then refuse to change it.
        let output = sandbox.run(Command::new(": > file && rmdir ~ && hash git")).await?;
        if output.succeeded() {
            Ok(())
        } else {
            Err(Error::CannotStart(output.text().trim().to_owned()))
        }
    }
}

/// The first executable of that name on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    search_path().into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

fn search_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}

/// rustup looks in the home folder by default, and the sandbox has a home of its own.
fn rustup_home(home: Option<&Path>) -> Option<PathBuf> {
    let beside_cargo = || Some(find_program("rustup")?.ancestors().nth(3)?.join(".rustup"));
    let places = [
        env::var_os("RUSTUP_HOME").map(PathBuf::from),
        home.map(|home| home.join(".rustup")),
        beside_cargo(),
    ];
    places.into_iter().flatten().find(|place| place.join("toolchains").is_dir())
}

fn base_env(machine: &Machine) -> Vec<(String, String)> {
    let path = env::join_paths(&machine.path).unwrap_or_default();
    let rustup = machine.rustup_home.as_ref().map(|home| ("RUSTUP_HOME", home.to_string_lossy()));
    let fixed = [
        ("HOME", HOME),
        ("USER", "reprobot"),
        ("SHELL", "/bin/bash"),
        ("LANG", "C.UTF-8"),
        ("TERM", "dumb"),
    ];
    let fixed = fixed.into_iter().map(|(name, value)| (name, value.into()));
    let all = fixed.chain([("PATH", path.to_string_lossy())]).chain(rustup);
    all.map(|(name, value)| (name.to_owned(), value.into_owned())).collect()
}
