//! One commit of a project, set up and built once, at which any number of desks can be opened.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use reprobot_ecosystems::project::Project;
use reprobot_ecosystems::results::CheckRun;
use reprobot_record::event::Events;
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_sandbox::{
    Command, Draft, HISTORY, Host, Lookup, Network, Output, Prepared, Workspace,
};

use crate::desk::Desk;
use crate::excerpt;
use crate::repository::{Changes, Listing, Repository};

/// What nobody means to commit, whether or not the project ignores it.
const LITTER: &str = "/.bot-artifacts/ __pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ node_modules/ *.orig *.rej";

/// What stays the same at every commit of one run.
#[derive(Clone)]
pub struct Site {
    pub host: Host,
    pub repository: Repository,
    pub project: Arc<Project>,
    pub events: Events,
    pub(crate) blocked_hosts: Arc<Mutex<BTreeSet<String>>>,
}

impl Site {
    pub fn new(host: &Host, repository: Repository, project: Project, events: Events) -> Self {
        let host = host.hiding(&repository.folders());
        Self { host, repository, project: Arc::new(project), events, blocked_hosts: Arc::default() }
    }

    /// Sets up and builds `commit`, or finds that done already. A set-up that fails is a [`RunError`].
    pub async fn prepare(&self, commit: &str) -> Result<Bench> {
        self.repository.ensure_files(commit).await?;
        let (files, prepared) =
            tokio::try_join!(self.repository.list(commit), self.prepared(commit))?;
        let (prepared, build_failure) = prepared;
        Ok(Bench {
            site: self.clone(),
            commit: commit.to_owned(),
            files,
            prepared,
            build_failure,
            base_checks: Mutex::default(),
        })
    }

    async fn prepared(&self, commit: &str) -> Result<(Prepared, Option<Output>)> {
        let Project { setup, build, env, .. } = &*self.project;
        let identity =
            format!("{:?}", (self.repository.root(), setup, build, env, self.excludes()));
        let mut may_seed = true;
        loop {
            let mut draft = match self.host.look_up(&identity, commit).await? {
                Lookup::Ready(prepared) => return Ok((prepared, None)),
                Lookup::Missing(draft) => draft,
            };
            let seed = if may_seed { self.seed(&mut draft, commit).await? } else { None };
            match self.fill(&draft, commit, seed.as_deref()).await {
                Ok(None) => return Ok((draft.finish(true).await?, None)),
                // What the older commit left behind may be to blame.
                _ if seed.as_ref().is_some_and(|seed| seed != commit) => may_seed = false,
                build_failure => {
                    let build_failure = build_failure?;
                    return Ok((draft.finish(false).await?, build_failure));
                }
            }
        }
    }

    /// Starts from an ancestor only: any other tree could show the model what came later.
    async fn seed(&self, draft: &mut Draft, commit: &str) -> Result<Option<String>> {
        for seed in draft.seeds() {
            if self.repository.is_ancestor(&seed, commit).await {
                draft.seed_from(&seed).await?;
                return Ok(Some(seed));
            }
        }
        Ok(None)
    }

    /// Returns the output of the build, if it failed.
    async fn fill(
        &self,
        draft: &Draft,
        commit: &str,
        seed: Option<&str>,
    ) -> Result<Option<Output>> {
        self.events.step("Preparing the workspace");
        let tags = self.repository.tags(commit).await.unwrap_or_default();
        let tips: Vec<_> =
            tags.iter().filter_map(|tag| tag.split(' ').next()).chain([commit]).collect();
        self.repository.pack_history(&tips, seed, &draft.history()).await?;

        let workspace = draft.workspace()?;
        let has_setup = self.project.setup.is_some();
        let network = if has_setup { Network::Host } else { self.closed_network() };
        let mut desk = Desk::open(self, &workspace, network).await?;
        let tags = tags.iter().map(|tag| format!("{tag}\n")).collect();
        let given = [
            ("info/exclude", self.excludes()),
            ("packed-refs", tags),
            ("shallow", self.repository.shallow_boundary()),
        ];
        for (name, text) in given {
            desk.write_text(&format!("../state/given/{name}"), &text).await?;
        }
        let check_out = Command::new(include_str!("scripts/check-out.sh"));
        desk.plumb(check_out.arg(commit).arg(self.repository.object_format()).arg(HISTORY)).await?;
        if has_setup {
            let failure = desk.set_up().await?;
            desk.close().await;
            if let Some(output) = failure {
                return Err(setup_error(&output).into());
            }
            desk = Desk::open(self, &workspace, self.closed_network()).await?;
        }
        let build_failure = desk.build_and_note_output().await?;
        desk.settle().await?;
        desk.close().await;
        Ok(build_failure)
    }

    fn excludes(&self) -> String {
        let reports = self.project.checks.values().filter_map(|check| check.junit.as_deref());
        let reports = reports.map(|path| format!("/{}", path.trim_start_matches("./")));
        let litter =
            LITTER.split(' ').map(String::from).chain(reports).map(|pattern| pattern + "\n");
        format!("{}\n{}", self.repository.own_file("info/exclude"), litter.collect::<String>())
    }

    pub(crate) fn closed_network(&self) -> Network {
        Network::Only(self.project.network.allow.clone())
    }
}

fn setup_error(output: &Output) -> RunError {
    let remedy = "Mend `setup` in .reprobot/project.toml; `reprobot doctor` tries it.";
    let message =
        format!("the project's set-up failed ({}). {remedy}\n{}", output.end, excerpt::of(output));
    RunError::new(ErrorCode::SetupFailed, message)
}

pub struct Bench {
    pub site: Site,
    pub commit: String,
    pub(crate) files: Listing,
    prepared: Prepared,
    pub build_failure: Option<Output>,
    pub(crate) base_checks: Mutex<HashMap<String, CheckRun>>,
}

impl Bench {
    /// A fresh sandbox in a fresh workspace, with `changes` made and nothing rebuilt.
    pub async fn desk(&self, changes: &Changes) -> Result<Desk> {
        self.desk_with(self.site.closed_network(), changes).await
    }

    pub(crate) async fn desk_with(&self, network: Network, changes: &Changes) -> Result<Desk> {
        let mut desk = Desk::open(&self.site, &self.workspace().await?, network).await?;
        desk.sandbox.env.insert("REPROBOT_BASE".into(), self.commit.clone());
        desk.apply(changes).await?;
        Ok(desk)
    }

    pub(crate) async fn workspace(&self) -> Result<Workspace> {
        Ok(self.prepared.workspace().await?)
    }

    /// These files as the commit has them.
    pub(crate) async fn originals(
        &self,
        paths: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Changes> {
        let blobs = paths
            .into_iter()
            .map(|path| (path.as_ref().to_owned(), self.files.get(path.as_ref()).cloned()));
        let blobs = blobs.collect();
        self.site.repository.read(blobs).await
    }

    pub(crate) fn project(&self) -> &Project {
        &self.site.project
    }
}
