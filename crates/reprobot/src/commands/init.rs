//! `reprobot init`

mod files;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, ensure};
use reprobot_github::GitHubRepository;
use reprobot_github::issue::TRIGGER;
use reprobot_github::wording;
use reprobot_models::{Config, Router};
use reprobot_record::redact::Redacted;
use url::Url;

use self::files::Choices;
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The repository to set up
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The model that the workflow calls, as PROVIDER/MODEL
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Where the workflow gets reprobot: a git repository (URL or URL#REVISION) or a release archive
    /// (URL.tar.gz#SHA256) [default: the repository variable REPROBOT_SOURCE]
    #[arg(long, value_name = "URL")]
    source: Option<Url>,
    /// Overwrite files that are already there
    #[arg(long)]
    force: bool,
}

impl Args {
    pub async fn run(self, _settings: &Settings) -> anyhow::Result<ExitCode> {
        self.check()?;
        let root = top_of(&self.repo)?;
        let detected = reprobot_workspace::project::detected(&root, "HEAD")
            .context("the repository has no commit yet; commit the project first")?;
        let choices = Choices {
            project: &detected.project,
            model: self.model.as_deref(),
            source: self.source.as_ref(),
        };
        let mut lines = Vec::new();
        for (name, text) in choices.files() {
            lines.push(match self.write(&root.join(name), &text).context(name)? {
                true => format!("wrote   {name}"),
                false => format!("kept    {name} (--force overwrites it)"),
            });
        }
        lines.extend(labels(&root).await);
        lines.push("\nLeft to do:".into());
        let steps = detected.advice.iter().cloned().chain(self.steps(&choices));
        lines.extend((1..).zip(steps).map(|(number, step)| format!("{number}. {step}")));
        terminal::print(&(lines.join("\n") + "\n"))?;
        Ok(ExitCode::SUCCESS)
    }

    fn check(&self) -> anyhow::Result<()> {
        if let Some(model) = &self.model {
            Router::new(Config::default(), |_| None, Some(model))?;
        }
        if let Some(source) = &self.source {
            // Over HTTP, a token may stand in the user's place.
            let has_token = source.scheme().starts_with("http") && !source.username().is_empty();
            ensure!(
                source.password().is_none() && !has_token,
                "--source holds credentials, which would be committed"
            );
            ensure!(
                !source.path().ends_with(".tar.gz")
                    || source.fragment().is_some_and(|sum| sum.len() == 64),
                "--source is an archive, so it needs its checksum: add #SHA256 to the address"
            );
        }
        Ok(())
    }

    /// False if the file is there, and stays.
    fn write(&self, path: &Path, text: &str) -> io::Result<bool> {
        if path.symlink_metadata().is_ok() {
            if !self.force {
                return Ok(false);
            }
            fs::remove_file(path)?;
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text).map(|()| true)
    }

    fn steps(&self, choices: &Choices) -> Vec<String> {
        let secrets = match self.model {
            Some(_) => choices.secrets().iter().map(|name| format!("Store the secret: gh secret set {name}")).collect(),
            None => vec![
                "Name a model in .reprobot/operator.toml, and store its key, as in: gh secret set ANTHROPIC_API_KEY".into(),
            ],
        };
        let source = self.source.is_none().then(|| {
            "Say where the workflow gets reprobot (a git or archive address): gh variable set REPROBOT_SOURCE".into()
        });
        let rest = [
            "Try the project's commands: reprobot doctor".into(),
            "Under Settings > Actions > General, allow GitHub Actions to create pull requests, or set up a GitHub App".into(),
            format!("Commit these files to the default branch, and add the label {TRIGGER} to an issue"),
        ];
        secrets.into_iter().chain(source).chain(rest).collect()
    }
}

fn top_of(dir: &Path) -> anyhow::Result<PathBuf> {
    let dir = dir.canonicalize().with_context(|| dir.display().to_string())?;
    let top = dir.ancestors().find(|folder| folder.join(".git").exists()).map(PathBuf::from);
    top.with_context(|| {
        format!("{} is not in a git repository; name one with --repo", dir.display())
    })
}

/// Creates the labels if a token allows it, and returns what to tell the user.
async fn labels(root: &Path) -> Vec<String> {
    let created = match GitHubRepository::of(root).await {
        Ok(repository) => repository.create_labels().await,
        Err(_) => Ok(false),
    };
    match created {
        Ok(true) => return vec!["created the labels".into()],
        Ok(false) => {}
        Err(error) => {
            eprintln!("warning: no labels were created: {}", Redacted::new(format!("{error:#}")))
        }
    }
    let commands = wording::labels().map(|[name, colour, description]| {
        format!("  gh label create {name} --color {colour} --description {description:?}")
    });
    let advice =
        "\nCreate the labels. Only the first is needed to start; a run creates the others.";
    [advice.into()].into_iter().chain(commands).collect()
}
