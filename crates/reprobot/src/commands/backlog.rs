//! `reprobot backlog`

mod view;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use reprobot_backlog::{Backlog, Cleared, Intake, Sheet};
use reprobot_bundle::Bundle;
use reprobot_git::Repository;
use reprobot_github::GitHubRepository;
use reprobot_record::render::text::one_line;
use reprobot_record::report::Report;
use reprobot_record::run::ErrorCode;
use reprobot_record::stage::Role;
use reprobot_runner::DEFAULT_SEARCH_SECONDS;
use reprobot_store::{Store, create_private_folder};
use reprobot_workspace::project;

use super::budget::{self, dollars_or_zero};
use crate::settings::Settings;
use crate::terminal;

const ROLES: [Role; 4] = [Role::Triage, Role::Classify, Role::Investigate, Role::Fix];

#[derive(clap::Args)]
#[command(after_help = "Writes nothing to GitHub. Run it again to go on where it stopped.")]
pub struct Args {
    /// The output of `gh issue list --json`, or - for stdin [default: the open issues of the origin]
    export: Option<PathBuf>,
    /// The repository
    #[arg(long, default_value = ".", value_name = "DIR")]
    repo: PathBuf,
    /// The revision to try the issues at
    #[arg(long = "ref", default_value = "HEAD", value_name = "REV")]
    rev: String,
    /// The model for every stage, as PROVIDER/NAME
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// What this pass may spend; 0 for only the free work [default: 25]
    #[arg(long, value_name = "USD", value_parser = dollars_or_zero)]
    budget_usd: Option<f64>,
    /// How long to search the history for each issue; 0 for no search
    #[arg(long, default_value_t = DEFAULT_SEARCH_SECONDS, value_name = "SECONDS")]
    bisect_seconds: u64,
    /// Write backlog.md and each fix's bundle here [default: a folder in the data folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        let router = settings.router(self.model.as_deref())?;
        let uses_model =
            self.budget_usd != Some(0.0) && ROLES.iter().any(|role| router.has_model(*role));
        let budget_usd =
            if uses_model { budget::for_roles(&router, &ROLES, self.budget_usd)? } else { None };
        let repository = Repository::open(&self.repo).await?;
        let commit = repository.resolve(&self.rev).await?;
        let project = project::load(repository.root(), &commit)?;

        let intake = self.read(repository.root()).await?;
        intake.refused.iter().for_each(|why| eprintln!("error: {}", one_line(why)));
        let (named, is_whole) = (intake.repository.clone(), intake.refused.is_empty());
        let name = named.clone().unwrap_or_else(|| repository.root().display().to_string());
        let folder = self.folder(settings, &name)?;
        let backlog = Backlog {
            runner: settings.investigator(self.model.as_deref()).await?,
            repository,
            commit: commit.clone(),
            project,
            uses_model,
            budget_usd,
            search_time: Duration::from_secs(self.bisect_seconds),
            cancel: terminal::interrupt()?,
        };

        let Cleared { rows, spent_usd, stopped_by } =
            backlog.clear(intake, &view::Progress::start()).await?;
        let made_at = Timestamp::now();
        let sheet = Sheet { repository: named, commit, made_at, cost_usd: spent_usd, issues: rows };
        if self.json {
            terminal::print_json(&sheet)?;
        } else {
            terminal::print(&view::table(&sheet))?;
        }
        backlog.runner.store.save_backlog(&name, &sheet).await?;
        let page = write(&sheet, &backlog.runner.store, &folder).await?;
        view::sum_up(&sheet, &backlog, stopped_by.as_ref(), &page);

        let has_failed = stopped_by.is_some_and(|error| error.code != ErrorCode::BudgetExceeded);
        Ok(match is_whole {
            false => crate::BAD_INPUT.into(),
            true if has_failed || backlog.cancel.is_cancelled() => ExitCode::FAILURE,
            true => ExitCode::SUCCESS,
        })
    }

    async fn read(&self, root: &Path) -> Result<Intake> {
        let Some(path) = &self.export else {
            let origin = GitHubRepository::of(root).await?;
            eprintln!("Reading the open issues of {}", origin.name);
            let (entries, labels) = origin.open_issues().await?;
            let mut intake = Intake::of(entries);
            intake.labels.extend(labels);
            intake.repository.get_or_insert(origin.name);
            return Ok(intake);
        };
        let name = path.display();
        let bytes = super::triage::read(path).with_context(|| format!("cannot read {name}"))?;
        Ok(Intake::of(Report::parse_many(&bytes).with_context(|| name.to_string())?))
    }

    /// Made before anything is spent, so that a bad path costs nothing.
    fn folder(&self, settings: &Settings, name: &str) -> Result<PathBuf> {
        let own = name.trim_matches('/').replace(|c: char| !c.is_alphanumeric(), "-");
        let own = settings.data_dir()?.join("backlogs").join(own);
        let folder = self.out.clone().unwrap_or(own);
        create_private_folder(&folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder)
    }
}

/// Returns the path of the page.
async fn write(sheet: &Sheet, store: &Store, folder: &Path) -> Result<PathBuf> {
    for row in &sheet.issues {
        if let Some(run_id) = &row.fix_run_id
            && let Some(record) = store.get(run_id).await?
        {
            let attachments = store.attachments(run_id).await?;
            Bundle { record, attachments }.write(&folder.join(row.bundle()))?;
        }
    }
    let page = folder.join("backlog.md");
    fs::write(&page, sheet.markdown())
        .with_context(|| format!("cannot write {}", page.display()))?;
    Ok(page)
}
