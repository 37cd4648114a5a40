//! `reprobot backtest`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use reprobot_backtest::{Backtest, Scored, closed, folder};
use reprobot_record::render::text::one_line;
use reprobot_record::stage::Role;

use super::budget::{self, dollars};
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of cases, each a folder with a case.toml and an issue.md
    #[arg(required_unless_present = "closed", conflicts_with = "closed")]
    cases: Option<PathBuf>,
    /// Take the cases from the repository's N newest fixed issues on GitHub
    #[arg(long, value_name = "N")]
    closed: Option<NonZeroUsize>,
    /// With --closed: the label that marks a bug
    #[arg(long, default_value = "bug")]
    label: String,
    /// The repository of every case that names none
    #[arg(long, default_value = ".", value_name = "DIR")]
    repo: PathBuf,
    /// The model to score, for every role
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// What all cases together may cost [default: 25]
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget_usd: Option<f64>,
    /// How many cases run at once
    #[arg(long, default_value = "1", value_name = "N")]
    jobs: NonZeroUsize,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        let router = settings.router(self.model.as_deref())?;
        let roles = [Role::Classify, Role::Investigate, Role::Fix];
        let budget_usd = budget::for_roles(&router, &roles, self.budget_usd)?;
        let cases = match (&self.cases, self.closed) {
            (Some(cases), _) => folder::read(cases, &self.repo).await?,
            (None, count) => {
                closed::read(&self.repo, &self.label, count.map_or(0, usize::from)).await?
            }
        };
        let backtest = Backtest {
            runner: settings.investigator(self.model.as_deref()).await?,
            budget_usd,
            jobs: self.jobs.get(),
            cancel: terminal::interrupt()?,
        };

        eprintln!("Cases to investigate: {}", cases.len());
        let scorecard = backtest.run(&cases, announce).await;
        if self.json {
            terminal::print_json(&scorecard)?;
        } else {
            terminal::print(&scorecard.to_string())?;
        }
        Ok(if scorecard.summary.not_run == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn announce(case: &Scored) {
    let outcome = case.outcome.map_or("not run".into(), |outcome| outcome.to_string());
    eprintln!("{}: {outcome}", one_line(&case.name));
}
