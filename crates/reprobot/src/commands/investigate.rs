//! `reprobot investigate`

mod issues;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use reprobot_bundle::Bundle;
use reprobot_ecosystems::snippet::Snippet;
use reprobot_git::Repository;
use reprobot_github::{GitHubUrls, uploads};
use reprobot_record::redact::Redacted;
use reprobot_record::report::Report;
use reprobot_record::run::State;
use reprobot_runner::{DEFAULT_SEARCH_SECONDS, Finished, Investigation, Unstored};

use crate::settings::Settings;
use crate::terminal::{self, Progress, summary};

#[derive(clap::Args)]
pub struct Args {
    /// A Markdown, text or JSON file; - for standard input; an issue's URL; or its number
    #[arg(required = true, value_name = "ISSUE")]
    issues: Vec<String>,
    /// The repository
    #[arg(long, default_value = ".", value_name = "DIR")]
    repo: PathBuf,
    /// The revision to investigate
    #[arg(long = "ref", default_value = "HEAD", value_name = "REV")]
    rev: String,
    /// Write the bundle here; with several issues, in a folder for each
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The model for every stage, as PROVIDER/NAME
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// A maintainer's instruction. It overrides the model's judgments, but never proof
    #[arg(long, value_name = "TEXT")]
    directive: Option<String>,
    /// Stop after the verdict
    #[arg(long)]
    no_fix: bool,
    /// Fetch a numbered issue from GitHub, not from .reprobot/fixtures/issue-N.json
    #[arg(long)]
    live: bool,
    /// Save each numbered issue as a fixture, and investigate nothing
    #[arg(long)]
    save_fixture: bool,
    /// Your own reproduction: a command that fails while the bug is there
    #[arg(long, value_name = "COMMAND", requires = "symptom")]
    run: Option<String>,
    /// Text in that command's output that only the bug produces
    #[arg(long, value_name = "TEXT", requires = "run", allow_hyphen_values = true)]
    symptom: Option<String>,
    /// How long to search the history for the commit that broke it; 0 for no search
    #[arg(long, default_value_t = DEFAULT_SEARCH_SECONDS, value_name = "SECONDS")]
    bisect_seconds: u64,
    /// Print each run's record as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        // Every input is read first, so that a slip in the last does not follow spending on the first.
        settings.operator()?;
        let repository = Repository::open(&self.repo).await?;
        let root = repository.root().to_owned();
        let issues = issues::read_all(&self.issues, &root, self.live).await?;
        if self.save_fixture {
            return issues::save_fixtures(&issues, &root).map(|()| ExitCode::SUCCESS);
        }
        if let Some(out) = &self.out {
            ensure!(
                out.ancestors().find(|path| path.exists()).is_none_or(|path| path.is_dir()),
                "--out {} is not a folder",
                out.display()
            );
            if issues.len() == 1 {
                Bundle::require_room(out)?;
            }
        }
        let runner = settings.investigator(self.model.as_deref()).await?;
        if self.rev == "HEAD" && repository.has_uncommitted_changes().await {
            eprintln!(
                "warning: your uncommitted changes are not investigated; commit them first to include them"
            );
        }

        let (interrupt, is_batch) = (terminal::interrupt()?, issues.len() > 1);
        let mut all_well = true;
        for issues::Issue { name, report, folder } in issues {
            if interrupt.is_cancelled() {
                all_well = false;
                break;
            }
            let progress = Progress::start(&report.title);
            let job = Investigation {
                uploads: uploads(&report, &GitHubUrls::from_env(), folder.as_deref()).await,
                events: progress.events(),
                cancel: interrupt.clone(),
                ..self.job(report)
            };
            let finished = runner.investigate(job).await;
            drop(progress);
            let Finished { record, attachments } = finished.or_else(|error| {
                let message = format!("error: {}", Redacted::new(format!("{error:#}")));
                let Unstored(finished) = error.downcast()?;
                eprintln!("{message}");
                all_well = false;
                anyhow::Ok(finished)
            })?;

            let bundle = Bundle { record, attachments };
            let folder =
                self.out.as_ref().map(|out| if is_batch { out.join(name) } else { out.clone() });
            let unwritten = folder.as_ref().and_then(|folder| bundle.write(folder).err());
            if let Some(error) = &unwritten {
                eprintln!("error: {error}");
            }
            if self.json {
                terminal::print_json(&bundle.record)?;
            } else {
                terminal::print(&summary(
                    &bundle,
                    folder.as_deref().filter(|_| unwritten.is_none()),
                ))?;
            }
            all_well &= bundle.record.state == State::Succeeded && unwritten.is_none();
        }
        Ok(if all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn job(&self, report: Report) -> Investigation {
        let given = self.run.clone().zip(self.symptom.clone());
        Investigation {
            rev: self.rev.clone(),
            directive: self.directive.clone(),
            fix: !self.no_fix,
            given: given.map(|(command, symptom)| Snippet { files: Vec::new(), command, symptom }),
            search_time: Duration::from_secs(self.bisect_seconds),
            ..Investigation::new(report, &self.repo)
        }
    }
}
