//! `reprobot doctor`

mod checklist;
mod checks;
mod models;
mod pages;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use reprobot_ecosystems::detect::Detected;
use reprobot_ecosystems::project::{PROJECT_FILE, Project};
use reprobot_git::Repository;
use reprobot_pipeline::Skills;
use reprobot_record::commit::Commit;
use reprobot_sandbox::Host;
use reprobot_workspace::Codebase;
use reprobot_workspace::project;

pub use self::checklist::Checklist;
pub use self::workspace::try_out;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// The repository to try
    #[arg(long, default_value = ".", value_name = "DIR")]
    repo: PathBuf,
    /// The revision to try
    #[arg(long = "ref", default_value = "HEAD", value_name = "REV")]
    revision: String,
    /// Try this model in place of the configured ones
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Do not run the project's checks
    #[arg(long)]
    no_checks: bool,
}

impl Args {
    /// One fault does not hide the next: whatever can still be tried is tried.
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        settings.operator()?;
        let mut list = Checklist::start();
        models::try_each(&mut list, settings, self.model.as_deref()).await;

        let host = list
            .require("sandbox", settings.host().await)
            .inspect(|host| note_sandbox(&mut list, host));
        let found = self.find_project(&mut list).await;
        if let (Some((repository, commit, project)), Some(host)) =
            (list.require("project", found), host)
        {
            let codebase = Codebase::new(&host, repository, project, list.events());
            try_out(&mut list, &codebase, &commit, !self.no_checks).await;
        }
        Ok(list.finish())
    }

    async fn find_project(&self, list: &mut Checklist) -> Result<(Repository, Commit, Project)> {
        let repository = Repository::open(&self.repo).await?;
        let commit = repository.resolve(&self.revision).await?;
        if let Some(project) = project::configured(repository.root())? {
            Skills::load(repository.root(), &project)?;
            list.pass("project", PROJECT_FILE);
            return Ok((repository, commit, project));
        }
        let Detected { project, advice } = project::detected(repository.root(), &commit)?;
        list.pass("project", "detected; `reprobot init` writes it down for you to edit");
        advice.iter().for_each(|advice| list.warn("project", advice));
        Ok((repository, commit, project))
    }
}

fn note_sandbox(list: &mut Checklist, host: &Host) {
    if host.has_overlays() {
        list.pass("sandbox", "bubblewrap, with copy-on-write workspaces");
    } else {
        list.warn(
            "sandbox",
            "bubblewrap, but with no overlays: each workspace is a slower, full copy",
        );
    }
}
