//! The steps that set a project up, and the pieces of shell that they are made of.

use std::borrow::Cow;

use super::{Detected, INCOMPLETE};
use crate::project::{Check, Globs, PROJECT_FILE, Project};

/// Where set-up puts the package managers that it installs. It is outside the checkout.
pub const TOOLS: &str = "$HOME/tools";

/// A project in the making, to which each ecosystem adds its steps.
#[derive(Default)]
pub struct Plan {
    pub setup: Vec<String>,
    pub build: Vec<String>,
    pub format: Vec<String>,
    /// Folders that go before the host's on `PATH`.
    pub path: Vec<String>,
    pub project: Project,
    advice: Vec<String>,
}

impl Plan {
    pub fn env(&mut self, name: &str, value: &str) {
        self.project.env.insert(name.into(), value.into());
    }

    /// Needs any version of a package of conda-forge, unless the repository pins one.
    pub fn tool(&mut self, name: &str) {
        self.project.tools.entry(name.into()).or_default();
    }

    pub fn check(&mut self, name: &str, run: String) -> &mut Check {
        let check = Check { run, junit: None, paths: None };
        self.project.checks.entry(name.into()).insert_entry(check).into_mut()
    }

    /// Adds a check that writes a report of its tests. `run` is given its path, as a shell word.
    pub fn reporting_check(
        &mut self,
        name: &str,
        extension: &str,
        run: impl FnOnce(&str) -> String,
    ) -> &mut Check {
        let stem = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let file = format!(".bot-artifacts/{stem}.{extension}");
        let run = run(&format!("\"$PWD/{file}\""));
        let check = self.check(name, format!("mkdir -p .bot-artifacts; {run}"));
        check.junit = Some(file);
        check
    }

    pub fn advise(&mut self, why: &str, line: &str) {
        // A file with that line alone would switch off all else that was detected.
        self.advice
            .push(format!("{why}. In the {PROJECT_FILE} that `reprobot init` writes, set {line}"));
    }

    pub fn finish(mut self) -> Detected {
        if !self.path.is_empty() {
            self.env("PATH", &format!("{}:$PATH", self.path.join(":")));
        }
        let project = Project {
            setup: script(&self.setup),
            build: script(&self.build),
            format: script(&self.format),
            ..self.project
        };
        Detected { project, advice: self.advice }
    }
}

fn script(steps: &[String]) -> Option<String> {
    match steps {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(format!("{}\n", steps.join("\n"))),
    }
}

/// One step that tries each command in turn, until one succeeds.
pub fn first_of(commands: impl IntoIterator<Item = String>) -> String {
    commands.into_iter().collect::<Vec<_>>().join(" ||\n  ")
}

/// The command with which set-up says that it goes on without `what`.
pub fn going_without(what: &str) -> String {
    format!("echo {}", word(&format!("{INCOMPLETE} it goes on without {what}")))
}

/// Patterns for everything in these folders.
pub fn folders<'a>(paths: impl IntoIterator<Item = &'a str>) -> Option<Globs> {
    Globs::new(paths.into_iter().map(|path| format!("{}/**", globset::escape(path)))).ok()
}

/// `text` as one word of a shell command.
pub fn word(text: &str) -> Cow<'_, str> {
    shlex::Quoter::new().allow_nul(true).quote(text).expect("only a NUL cannot be quoted")
}
