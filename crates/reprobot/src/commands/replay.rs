//! `reprobot replay`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use reprobot_bundle::Bundle;
use reprobot_git::Repository;
use reprobot_prover::{Prover, Replayed, Sighting};
use reprobot_record::commit::Commit;
use reprobot_record::event::Events;
use reprobot_record::findings::{Attachments, Findings};
use reprobot_record::render::text::one_line;
use reprobot_sandbox::Host;
use reprobot_store::Store;
use reprobot_workspace::Codebase;
use reprobot_workspace::project;
use serde::Serialize;

use super::runs::find_bundle;
use crate::settings::Settings;
use crate::terminal::{self, BAD, DIM, GOOD, Progress, WARY, indented};

/// What `git bisect run` takes for "skip this commit".
pub const CANNOT_TELL: u8 = 125;

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 when every bug is gone, 1 when one is present, and 125 when it cannot tell."
)]
pub struct Args {
    /// A folder that `investigate --out` wrote, or the id of a run, or the start of one
    #[arg(required = true, value_name = "BUNDLE | RUN")]
    bundles: Vec<String>,
    /// The repository
    #[arg(long, default_value = ".", value_name = "DIR")]
    repo: PathBuf,
    /// The revision to run them at
    #[arg(long = "ref", default_value = "HEAD", value_name = "REV")]
    rev: String,
    /// Print each bundle's result as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    bundle: &'a str,
    commit: &'a str,
    #[serde(flatten)]
    replayed: Replayed,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        settings.operator()?;
        let mut bundles = Vec::new();
        for name in &self.bundles {
            bundles.push(find(name, settings.store()).await?);
        }
        let (interrupt, progress) =
            (terminal::interrupt()?, Progress::start(&format!("Replaying at {}", self.rev)));
        let host = settings.host().await?;
        let replaying = replay(&host, &self.repo, &self.rev, &bundles, progress.events());
        let ended = interrupt.run_until_cancelled(replaying).await;
        drop(progress);
        let Some((commit, results)) = ended.transpose()? else {
            return Ok(ExitCode::from(CANNOT_TELL));
        };

        let rows: Vec<_> = self
            .bundles
            .iter()
            .zip(results)
            .map(|(bundle, replayed)| Row { bundle, commit: &commit, replayed })
            .collect();
        if self.json {
            rows.iter().try_for_each(terminal::print_json)?;
        } else {
            terminal::print(
                &rows
                    .iter()
                    .zip(&bundles)
                    .map(|(row, bundle)| row.show(bundle, rows.len() == 1))
                    .collect::<String>(),
            )?;
        }
        let any = |bug| rows.iter().any(|row| row.replayed.bug == bug);
        Ok(ExitCode::from(if any(Sighting::Present) {
            1
        } else if any(Sighting::Unknown) {
            CANNOT_TELL
        } else {
            0
        }))
    }
}

/// The bundle in the folder `name`, or else that of the stored run. Only then is `store` opened.
pub async fn find(name: &str, store: impl Future<Output = Result<Store>>) -> Result<Bundle> {
    let could_be_an_id = name.chars().all(|letter| letter.is_ascii_hexdigit() || letter == '-');
    if could_be_an_id && !Path::new(name).exists() {
        return find_bundle(&store.await?, name).await;
    }
    Bundle::read(name.as_ref()).with_context(|| name.to_owned())
}

/// Like [`find`], for an investigation that proved a reproduction.
pub async fn find_reproduction(name: &str, store: &Store) -> Result<(Findings, Attachments)> {
    let Bundle { record, attachments } = find(name, async { Ok(store.clone()) }).await?;
    let findings = record.findings().filter(|findings| findings.proof.is_some());
    Ok((
        findings.with_context(|| format!("{name} has no proven reproduction"))?.clone(),
        attachments,
    ))
}

/// The commit that `rev` names, and what each bundle shows there.
pub async fn replay(
    host: &Host,
    repo: &Path,
    rev: &str,
    bundles: &[Bundle],
    events: Events,
) -> Result<(Commit, Vec<Replayed>)> {
    let repository = Repository::open(repo).await?;
    let commit = repository.resolve(rev).await?;
    let project = project::load(repository.root(), &commit)?;
    let codebase = Codebase::new(host, repository, project, events);
    let prover = match codebase.prepare(&commit).await? {
        Ok(checkout) => Prover::new(checkout),
        Err(setup) => {
            return Ok((
                commit,
                bundles.iter().map(|_| Replayed::unknown(&*setup.message)).collect(),
            ));
        }
    };
    let mut results = Vec::new();
    for Bundle { record, attachments } in bundles {
        results.push(
            prover
                .replay(
                    &record.findings().cloned().unwrap_or_default(),
                    attachments,
                    &Default::default(),
                )
                .await?,
        );
    }
    Ok((commit, results))
}

impl Row<'_> {
    fn show(&self, bundle: &Bundle, with_output: bool) -> String {
        let Replayed { bug, why, execution } = &self.replayed;
        let style = match bug {
            Sighting::Gone => GOOD,
            Sighting::Present => BAD,
            Sighting::Unknown => WARY,
        };
        let (title, folder) = (one_line(&bundle.record.input.context.title), self.bundle);
        let output = execution
            .as_ref()
            .filter(|_| with_output && *bug != Sighting::Gone)
            .map(|it| &it.output);
        let details: String = why.iter().chain(output).map(|text| indented(text, 9)).collect();
        format!("{style}{bug:<8}{style:#} {title}  {DIM}{folder}{DIM:#}\n{details}")
    }
}
