//! A repository with its project settings, and how one of its commits is set up and built.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use reprobot_ecosystems::project::Project;
use reprobot_ecosystems::{detect, layout};
use reprobot_git::{Changes, Repository};
use reprobot_record::commit::Commit;
use reprobot_record::event::Events;
use reprobot_record::redact::Redacted;
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_sandbox::{Draft, Host, Lookup, Network, Output, Prepared};

use crate::services::Which;
use crate::{Checkout, Shell, excerpt, services, state};

/// Part of the key of a cached tree. It goes up when the files of [`state`] change.
const LAYOUT_VERSION: u32 = 2;

/// What went wrong in a tree that can be used all the same. Such a tree is not used by a later run.
#[derive(Default)]
struct Flaws {
    /// The output of the build, if it failed.
    build: Option<Output>,
    /// What set-up had to do without.
    setup: Option<Redacted>,
}

/// What stays the same at every commit of one run.
#[derive(Clone)]
pub struct Codebase {
    pub host: Host,
    pub repository: Repository,
    pub project: Arc<Project>,
    pub events: Events,
    pub setup_network: Network,
    pub(crate) blocked_hosts: Arc<Mutex<BTreeSet<String>>>,
}

impl Codebase {
    pub fn new(host: &Host, repository: Repository, project: Project, events: Events) -> Self {
        let host = host.hiding(&repository.folders());
        let setup_network = services::setup_network(&project);
        Self {
            host,
            repository,
            project: Arc::new(project),
            events,
            setup_network,
            blocked_hosts: Arc::default(),
        }
    }

    /// Sets up and builds `commit`, or finds that done already. The inner error is a failed set-up.
    pub async fn prepare(&self, commit: &Commit) -> Result<Result<Checkout, RunError>> {
        self.repository.ensure_files(commit).await?;
        let codebase = match self.equipped(&self.project.all_tools()).await? {
            Ok(codebase) => codebase,
            Err(missing_tool) => return Ok(Err(missing_tool)),
        };
        let (files, built) =
            tokio::try_join!(self.repository.list(commit), codebase.prepared(commit))?;
        Ok(built.map(|(prepared, flaws)| Checkout {
            codebase,
            commit: commit.clone(),
            files: Arc::new(files),
            changes: Changes::new(),
            unapplied: Changes::new(),
            build_failure: flaws.build,
            setup_gap: flaws.setup,
            prepared,
        }))
    }

    /// The hosts that sandboxes were kept from since the last call.
    pub fn take_blocked_hosts(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.blocked_hosts.lock().unwrap())
    }

    async fn prepared(&self, commit: &Commit) -> Result<Result<(Prepared, Flaws), RunError>> {
        let Project { setup, build, env, services, .. } = &*self.project;
        let identity = format!(
            "{:?}",
            (self.repository.root(), LAYOUT_VERSION, setup, build, env, services, self.excludes())
        );
        let mut may_seed = true;
        loop {
            let mut draft = match self.host.look_up(&identity, commit).await? {
                Lookup::Ready(prepared) => return Ok(Ok((prepared, Flaws::default()))),
                Lookup::Missing(draft) => draft,
            };
            let seed = if may_seed { self.seed(&mut draft, commit).await? } else { None };
            let filled = self.fill(&draft, commit, seed.as_ref()).await;
            let is_built = matches!(filled, Ok(Ok(Flaws { build: None, .. })));
            // What the older commit left behind may be to blame.
            if !is_built && seed.is_some_and(|seed| seed != *commit) {
                may_seed = false;
                continue;
            }
            return Ok(match filled? {
                Ok(flaws) => Ok((draft.finish(is_built && flaws.setup.is_none()).await?, flaws)),
                Err(setup_failure) => Err(setup_failure),
            });
        }
    }

    /// Starts from an ancestor only: any other tree could show the model what came later.
    async fn seed(&self, draft: &mut Draft, commit: &Commit) -> Result<Option<Commit>> {
        for seed in draft.seeds().into_iter().filter_map(|id| Commit::try_from(id).ok()) {
            if self.repository.is_ancestor(&seed, commit).await {
                draft.seed_from(&seed).await?;
                return Ok(Some(seed));
            }
        }
        Ok(None)
    }

    async fn fill(
        &self,
        draft: &Draft,
        commit: &Commit,
        seed: Option<&Commit>,
    ) -> Result<Result<Flaws, RunError>> {
        self.events.step("Preparing the workspace");
        let tags = self.repository.tags(commit).await.unwrap_or_default();
        let tips: Vec<_> =
            tags.iter().filter_map(|tag| tag.split(' ').next()).chain([&**commit]).collect();
        self.repository.pack_history(&tips, seed, &draft.history()).await?;

        let workspace = draft.workspace()?;
        let has_setup = self.project.setup.is_some();
        let network = if has_setup { self.setup_network.clone() } else { self.closed_network() };
        let mut shell = Shell::open(self, &workspace, network).await?;
        let tags = tags.iter().map(|tag| format!("{tag}\n")).collect();
        let git_files = [
            ("info/exclude", self.excludes()),
            ("packed-refs", tags),
            ("shallow", self.repository.shallow_boundary()),
        ];
        state::check_out(&mut shell, commit, &git_files).await?;
        let mut flaws = Flaws::default();
        if let Some(output) = shell.set_up().await? {
            shell.close().await;
            if !output.succeeded() {
                return Ok(Err(setup_error(&output)));
            }
            let text = output.text();
            let gap = text.lines().find_map(|line| line.strip_prefix(detect::INCOMPLETE));
            flaws.setup = gap.map(|gap| Redacted::new(gap.trim()).shortened(400));
            shell = Shell::open(self, &workspace, self.closed_network()).await?;
        }
        flaws.build = shell.build().await?;
        if flaws.build.is_none()
            && let Some(log) = shell.start_services(Which::All).await?
        {
            return Ok(Err(RunError::new(
                ErrorCode::SetupFailed,
                format!("a service failed\n{}", excerpt::of(&log)),
            )));
        }
        state::record_baseline(&mut shell).await?;
        shell.close().await;
        Ok(Ok(flaws))
    }

    fn excludes(&self) -> String {
        let reports = self.project.checks.values().filter_map(|check| check.junit.as_deref());
        let reports = reports.map(|path| format!("/{}", path.trim_start_matches("./")));
        let litter =
            layout::litter().map(String::from).chain(reports).map(|pattern| pattern + "\n");
        format!("{}\n{}", self.repository.own_file("info/exclude"), litter.collect::<String>())
    }

    pub fn closed_network(&self) -> Network {
        Network::Only(self.project.network.allow.clone())
    }
}

fn setup_error(output: &Output) -> RunError {
    let remedy = "Mend `setup` in .reprobot/project.toml; `reprobot doctor` tries it.";
    let message =
        format!("the project's set-up failed ({}). {remedy}\n{}", output.end, excerpt::of(output));
    RunError::new(ErrorCode::SetupFailed, message)
}
