//! `reprobot init`

mod files;
mod with_model;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, ensure};
use reprobot_ecosystems::detect::Detected;
use reprobot_ecosystems::project::PROJECT_FILE;
use reprobot_github::GitHubRepository;
use reprobot_github::issue::TRIGGER;
use reprobot_github::wording;
use reprobot_record::redact::Redacted;
use reprobot_record::stage::Role;
use url::Url;

use self::files::Choices;
use self::with_model::Outcome;
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The repository to set up
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The model that the workflow calls, as PROVIDER/MODEL. If its key is set, it also mends a project that does not work
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// One more package registry that the model's commands may reach
    #[arg(long, value_name = "HOST", requires = "model")]
    registry: Vec<String>,
    /// Where the workflow gets reprobot: a git repository (URL or URL#REVISION) or a release archive
    /// (URL.tar.gz#SHA256) [default: the repository variable REPROBOT_SOURCE]
    #[arg(long, value_name = "URL")]
    source: Option<Url>,
    /// Also write a workflow that runs `reprobot prove` on each pull request
    #[arg(long)]
    prove: bool,
    /// Overwrite files that are already there
    #[arg(long)]
    force: bool,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<ExitCode> {
        self.check()?;
        let root = top_of(&self.repo)?;
        let mut detected = reprobot_workspace::project::detected(&root, "HEAD")
            .context("the repository has no commit yet; commit the project first")?;
        let is_usable = self.finish_with_model(settings, &root, &mut detected).await?;
        let choices = Choices {
            project: &detected.project,
            model: self.model.as_deref(),
            source: self.source.as_ref(),
        };
        let mut lines = Vec::new();
        for (name, text) in
            choices.files().into_iter().chain(self.prove.then(|| choices.prove_workflow()))
        {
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
        Ok(if is_usable { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// False if the project was tried and still does not work.
    async fn finish_with_model(
        &self,
        settings: &Settings,
        root: &Path,
        detected: &mut Detected,
    ) -> anyhow::Result<bool> {
        let Some(model) = &self.model else { return Ok(true) };
        let router = settings.router(Some(model))?;
        if root.join(PROJECT_FILE).symlink_metadata().is_ok() && !self.force {
            return Ok(true);
        }
        if let Err(why) = router.check(&[Role::Investigate]) {
            eprintln!("note: the project is written as detected, without the model's help: {why}");
            return Ok(true);
        }
        match with_model::finish(settings, &router, root, &detected.project, &self.registry).await?
        {
            Outcome::WorksAsDetected => {}
            Outcome::Mended(project) => {
                let review = format!(
                    "Read {PROJECT_FILE}: a model wrote it, and its `setup` will have the network"
                );
                *detected = Detected { project: *project, advice: vec![review] };
            }
            Outcome::Unmended(advice) => {
                detected.advice.insert(0, Redacted::new(advice).to_string());
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn check(&self) -> anyhow::Result<()> {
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
