//! The steps that set a project up, and the pieces of shell that they are made of.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::{Detected, INCOMPLETE};
use crate::project::{Area, Check, Globs, PROJECT_FILE, Project};

/// Where set-up puts the package managers that it installs. It is outside the checkout.
pub const TOOLS: &str = "$HOME/tools";

/// The default areas whose bugs show in a browser.
const PAGE_AREAS: [&str; 2] = ["public", "admin"];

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

    /// Serves the project's pages with `command`, unless another part of it has already.
    pub fn serve(&mut self, command: &str, port: u16) {
        for name in PAGE_AREAS {
            self.project.areas.entry(name.into()).or_insert_with(|| Area {
                serve: Some(command.into()),
                url: Some(format!("http://127.0.0.1:{port}")),
                ..Area::default()
            });
        }
    }

    /// Adds what `add` plans for the project under `prefix`, which it takes for the root.
    pub fn in_folder(&mut self, prefix: &str, add: impl FnOnce(&mut Self)) {
        if prefix.is_empty() {
            return add(self);
        }
        let mut inner = Self::default();
        add(&mut inner);
        let moved = |steps: &[String]| script(steps).map(|script| in_folder(prefix, &script));
        let rooted =
            |value: &str| value.replace("$PWD", &format!("$PWD/{}", prefix.trim_end_matches('/')));
        self.setup.extend(moved(&inner.setup));
        self.build.extend(moved(&inner.build));
        self.format.extend(moved(&inner.format));
        self.path.extend(inner.path.iter().map(|folder| rooted(folder)));
        self.advice.extend(inner.advice.iter().map(|advice| format!("In {prefix}: {advice}")));
        let Project { env, checks, areas, tools, .. } = inner.project;
        self.project.tools.extend(tools);
        for (name, value) in env {
            let earlier = self.project.env.get(&name).filter(|_| name.ends_with("PATH"));
            let earlier = earlier.map_or(String::new(), |earlier| format!("{earlier}:"));
            self.env(&name, &(earlier + &rooted(&value)));
        }
        for (name, check) in checks {
            let moved = self.check(&format!("{prefix}{name}"), in_folder(prefix, &check.run));
            moved.junit = check.junit.map(|report| format!("{prefix}{report}"));
        }
        for (name, area) in areas {
            let serve = area.serve.as_deref().map(|serve| in_folder(prefix, serve));
            self.project.areas.entry(name).or_insert(Area { serve, ..area });
        }
    }

    pub fn advise(&mut self, why: &str, line: &str) {
        // A file with that line alone would switch off all else that was detected.
        self.advice
            .push(format!("{why}. In the {PROJECT_FILE} that `reprobot init` writes, set {line}"));
    }

    pub fn finish(mut self) -> Detected {
        if !self.path.is_empty() {
            let folders: IndexSet<_> = self.path.drain(..).collect();
            self.env("PATH", &format!("{}:$PATH", Vec::from_iter(folders).join(":")));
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

/// `script`, run in the folder that `prefix` names.
pub fn in_folder(prefix: &str, script: &str) -> String {
    match prefix {
        "" => script.into(),
        _ if script.contains('\n') => format!("(\ncd ./{}\n{}\n)", word(prefix), script.trim_end()),
        _ => format!("(cd ./{}; {script})", word(prefix)),
    }
}

/// Runs `install` unless `program` is there. Set-up runs again, with no network, for a fix that
/// edits a manifest.
pub fn if_missing(program: &str, install: &str) -> String {
    format!("if ! command -v {program} >/dev/null; then {install}; fi")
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
