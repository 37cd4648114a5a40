//! `reprobot prove`

mod actions;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use reprobot_bundle::Bundle;
use reprobot_git::MAX_CHANGE_BYTES;
use reprobot_github::GitHubRepository;
use reprobot_record::change::ChangeOutcome;
use reprobot_record::report::IssueRef;
use reprobot_runner::{Head, Proving};

use super::replay::{CANNOT_TELL, find_reproduction};
use crate::settings::Settings;
use crate::terminal::{self, Progress, summary};

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 when it is proven, 1 when it is refuted, and 125 when it cannot tell."
)]
pub struct Args {
    /// A patch file; - for standard input; a pull request's URL or number; or BASE..HEAD
    #[arg(value_name = "PATCH | PULL_REQUEST", conflicts_with = "head")]
    change: Option<String>,
    /// The repository
    #[arg(long, default_value = ".", value_name = "DIR")]
    repo: PathBuf,
    /// The change starts where it left this revision [default: the default branch; for a patch, HEAD]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The revision that has the change [default: the working tree, with its new files]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// A command that must fail without the change and pass with it [default: the change's own tests]
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// An investigation whose reproduction the change must mend
    #[arg(long, value_name = "BUNDLE | RUN")]
    mends: Option<String>,
    /// Also give the verdict as the summary and the annotations of a GitHub Actions job
    #[arg(long, conflicts_with = "json")]
    annotate: bool,
    /// Print the run's record as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        settings.operator()?;
        let (head, base) = self.head_and_base().await?;
        let (runner, cancel) = (settings.investigator(None).await?, terminal::interrupt()?);
        let mends = match &self.mends {
            Some(name) => Some(find_reproduction(name, &runner.store).await?),
            None => None,
        };
        let progress = Progress::start("Proving the change");
        let (repo, command, events) = (self.repo, self.run, progress.events());
        let record =
            runner.prove(Proving { repo, head, base, command, mends, events, cancel }).await?;
        drop(progress);

        let outcome = record.change().map(|proof| proof.outcome).unwrap_or_default();
        if self.annotate {
            actions::annotate(&record)?;
        }
        if self.json {
            terminal::print_json(&record)?;
        } else {
            terminal::print(&summary(&Bundle { record, attachments: Default::default() }, None))?;
        }
        Ok(ExitCode::from(match outcome {
            ChangeOutcome::Proven => 0,
            ChangeOutcome::Refuted => 1,
            ChangeOutcome::Unknown => CANNOT_TELL,
        }))
    }

    async fn head_and_base(&self) -> Result<(Head, Option<String>)> {
        let base = self.base.clone();
        let Some(name) = self.change.as_deref() else {
            return Ok((self.head.clone().map_or(Head::WorkingTree, Head::Revision), base));
        };
        let head = if name == "-" {
            patch("standard input", io::stdin())?
        } else if Path::new(name).exists() {
            patch(name, File::open(name).with_context(|| name.to_owned())?)?
        } else if name.starts_with("https://") || name.starts_with("http://") {
            self.pull_request(name).await?
        } else if let Ok(number) = name.trim_start_matches('#').parse() {
            Head::PullRequest { remote: None, number }
        } else {
            let range = name.split_once("...").or(name.split_once(".."));
            let (from, to) = range
                .filter(|(from, _)| !from.is_empty())
                .with_context(|| format!("there is no file {name}; for a revision, use --head"))?;
            ensure!(base.is_none(), "{name} names a base already; leave out --base");
            let to = if to.is_empty() { "HEAD" } else { to };
            return Ok((Head::Revision(to.into()), Some(from.into())));
        };
        Ok((head, base))
    }

    async fn pull_request(&self, url: &str) -> Result<Head> {
        let IssueRef { server, repository, number } = IssueRef::parse(url)
            .with_context(|| format!("{url} is not the address of a pull request"))?;
        // The origin's own address is the one that the user's credentials are set up for.
        let own = GitHubRepository::of(&self.repo).await;
        let is_origin = own.is_ok_and(|own| own.name.eq_ignore_ascii_case(&repository));
        let remote = (!is_origin).then(|| format!("{server}/{repository}.git"));
        Ok(Head::PullRequest { remote, number })
    }
}

fn patch(name: &str, source: impl Read) -> Result<Head> {
    let mut bytes = Vec::new();
    source.take(MAX_CHANGE_BYTES + 1).read_to_end(&mut bytes).with_context(|| name.to_owned())?;
    ensure!(
        bytes.len() as u64 <= MAX_CHANGE_BYTES,
        "{name} is too large: the limit is {} MiB",
        MAX_CHANGE_BYTES >> 20
    );
    Ok(Head::Patch { name: name.into(), bytes })
}
