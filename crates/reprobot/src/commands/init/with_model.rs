//! Tries the detected project as `doctor` does, and has a model mend it if it fails.

use std::path::Path;

use anyhow::Result;
use reprobot_ecosystems::project::Project;
use reprobot_git::Repository;
use reprobot_models::{Router, SessionOptions};
use reprobot_pipeline::project_file::Unfinished;
use reprobot_record::commit::Commit;
use reprobot_record::event::Events;
use reprobot_record::stage::Role;
use reprobot_sandbox::{Host, Network, Visited};
use reprobot_workspace::{Checkout, Codebase};

use crate::commands::doctor::{Checklist, try_out};
use crate::settings::Settings;
use crate::terminal::Progress;

pub enum Outcome {
    WorksAsDetected,
    Mended(Box<Project>),
    /// With what the user can do about it.
    Unmended(String),
}

struct Trial {
    /// Its cache goes when it does, with all that the model's commands left there.
    host: Host,
    repository: Repository,
    commit: Commit,
}

pub async fn finish(
    settings: &Settings,
    router: &Router,
    root: &Path,
    detected: &Project,
    registries: &[String],
) -> Result<Outcome> {
    let repository = Repository::open(root).await?;
    let commit = repository.resolve("HEAD").await?;
    let trial = Trial { host: settings.host().await?.with_scratch_cache()?, repository, commit };

    // No model wrote this set-up, so the hosts that it downloads from are the project's registries.
    let visited = Visited::default();
    let Some(complaint) = trial.judge(detected, Network::Any(visited.clone())).await else {
        return Ok(Outcome::WorksAsDetected);
    };
    let registries = [visited.hosts(), registries.to_vec()].concat();

    let checkout = trial.bare_checkout(detected).await?;
    let progress = Progress::start("Asking the model");
    let session = router.session(SessionOptions {
        events: progress.events(),
        ..SessionOptions::new("init", Role::Investigate)
    })?;
    let unfinished = Unfinished {
        project: detected,
        complaint: &complaint,
        checkout: &checkout,
        registries: &registries,
    };
    let judge =
        async |project: &Project| trial.judge(project, Network::Only(registries.clone())).await;
    let why = match unfinished.finish(session, judge).await {
        Ok(Some(project)) => return Ok(Outcome::Mended(Box::new(project))),
        Ok(None) => "The model found no project file that works".into(),
        Err(error) => format!("The model could not finish ({error:#})"),
    };
    Ok(Outcome::Unmended(format!(
        "{why}, so the detected one was written. Mend it; or if a package registry was blocked, run again with --force --registry HOST, and list a private one under sandbox.private_hosts"
    )))
}

impl Trial {
    async fn judge(&self, project: &Project, setup_network: Network) -> Option<String> {
        let mut list = Checklist::start();
        let mut codebase =
            Codebase::new(&self.host, self.repository.clone(), project.clone(), list.events());
        codebase.setup_network = setup_network;
        try_out(&mut list, &codebase, &self.commit, true).await;
        list.into_complaint()
    }

    /// With the detected tools and services, unless they are what fails.
    async fn bare_checkout(&self, detected: &Project) -> Result<Checkout> {
        let prepare = async |project| {
            Codebase::new(&self.host, self.repository.clone(), project, Events::ignored())
                .prepare(&self.commit)
                .await
        };
        let Project { tools, services, .. } = detected.clone();
        match prepare(Project { tools, services, ..Project::default() }).await? {
            Ok(checkout) => Ok(checkout),
            Err(_) => Ok(prepare(Project::default()).await??),
        }
    }
}
