//! Works out how to set up, build and check a repository that has no project file.
//!
//! Every recipe makes the checkout itself what runs, never an installed copy of the project.

mod cargo;
mod go;
mod node;
mod python;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Bound;

use crate::project::{Check, Globs, PROJECT_FILE, Project};

struct Ecosystem {
    name: &'static str,
    /// The ecosystem applies when one of these is at the repository's root.
    manifests: &'static [&'static str],
    add_to: fn(&mut Recipe, &Tree),
}

const ECOSYSTEMS: [Ecosystem; 4] = [
    Ecosystem { name: "Node", manifests: &["package.json"], add_to: node::add_to },
    Ecosystem {
        name: "Python",
        manifests: &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
        add_to: python::add_to,
    },
    Ecosystem { name: "Cargo", manifests: &["Cargo.toml"], add_to: cargo::add_to },
    Ecosystem { name: "Go", manifests: &["go.mod"], add_to: go::add_to },
];

/// Where set-up puts the package managers that it installs. It is outside the checkout.
const TOOLS: &str = "$HOME/tools";

#[derive(Clone, Debug)]
pub struct Detected {
    pub project: Project,
    /// What could not be worked out, each with the line that would settle it.
    pub advice: Vec<String>,
}

/// `files` are the tracked paths, and `read` gives the text of one of them.
pub fn detect(files: &[String], read: impl Fn(&str) -> Option<String>) -> Detected {
    let tree = Tree { files: files.iter().map(String::as_str).collect(), read: &read };
    let mut recipe = Recipe::default();
    if tree.has(".gitmodules") {
        // Many are optional, or private, so one that cannot be fetched does not stop the rest.
        recipe.setup.push("git submodule update --init --recursive || true".into());
    }
    let present: Vec<_> = ECOSYSTEMS.iter().filter(|kind| tree.has_any(kind.manifests)).collect();
    for ecosystem in &present {
        (ecosystem.add_to)(&mut recipe, &tree);
    }
    if present.is_empty() {
        without_manifest(&mut recipe, &tree);
    }
    if recipe.project.checks.is_empty() {
        recipe.advise(
            "No tests were found to check a fix against",
            "run = \"COMMAND\" under [checks.test]",
        );
    }
    recipe.finish()
}

fn without_manifest(recipe: &mut Recipe, tree: &Tree) {
    let nested = tree.paths().find_map(|path| {
        let (folder, name) = path.rsplit_once('/')?;
        Some((folder, ECOSYSTEMS.iter().find(|kind| kind.manifests.contains(&name))?))
    });
    if let Some((folder, ecosystem)) = nested {
        let why = format!("The {} project is in {folder}/, not at the root", ecosystem.name);
        recipe.advise(&why, &format!("setup = \"cd {folder} && COMMAND\""));
    } else if tree.paths().any(|path| path.ends_with(".py")) {
        python::add_to(recipe, tree);
    } else {
        recipe.advise("No manifest of a known kind was found", "setup = \"COMMAND\"");
    }
}

/// The tracked files of one commit.
struct Tree<'a> {
    files: BTreeSet<&'a str>,
    read: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Tree<'a> {
    fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.files.iter().copied()
    }

    /// The paths that start with `prefix`, without it.
    fn under<'b>(&'b self, prefix: &'b str) -> impl Iterator<Item = &'b str> {
        let from = (Bound::Included(prefix), Bound::Unbounded);
        self.files.range::<str, _>(from).map_while(move |path| path.strip_prefix(prefix))
    }

    fn has(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    /// Empty if there is no such file.
    fn text(&self, path: &str) -> String {
        self.has(path).then(|| (self.read)(path)).flatten().unwrap_or_default()
    }

    fn mentions(&self, paths: &[&str], word: &str) -> bool {
        paths.iter().any(|path| self.text(path).contains(word))
    }
}

/// A project in the making, to which each ecosystem adds its steps.
#[derive(Default)]
struct Recipe {
    setup: Vec<String>,
    build: Vec<String>,
    format: Vec<String>,
    /// Folders that go before the host's on `PATH`.
    path: Vec<String>,
    project: Project,
    advice: Vec<String>,
}

impl Recipe {
    fn env(&mut self, name: &str, value: &str) {
        self.project.env.insert(name.into(), value.into());
    }

    fn check(&mut self, name: &str, run: String) -> &mut Check {
        let check = Check { run, junit: None, paths: None };
        self.project.checks.entry(name.into()).insert_entry(check).into_mut()
    }

    /// Adds a check that writes JUnit XML. `run` is given the file's path, as a shell word.
    fn junit_check(&mut self, name: &str, run: impl FnOnce(&str) -> String) -> &mut Check {
        let stem = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let file = format!(".bot-artifacts/{stem}.xml");
        let check = self.check(name, run(&format!("\"$PWD/{file}\"")));
        check.junit = Some(file);
        check
    }

    fn advise(&mut self, why: &str, line: &str) {
        // A file with that line alone would switch off all else that was detected.
        self.advice
            .push(format!("{why}. In the {PROJECT_FILE} that `reprobot init` writes, set {line}"));
    }

    fn finish(mut self) -> Detected {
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
        _ => Some(format!("set -e\n{}\n", steps.join("\n"))),
    }
}

/// One step that tries each command in turn, until one succeeds.
fn first_of(commands: impl IntoIterator<Item = String>) -> String {
    commands.into_iter().collect::<Vec<_>>().join(" ||\n  ")
}

/// Patterns for everything in these folders.
fn folders<'a>(paths: impl IntoIterator<Item = &'a str>) -> Option<Globs> {
    Globs::new(paths.into_iter().map(|path| format!("{}/**", globset::escape(path)))).ok()
}

/// `text` as one word of a shell command.
fn word(text: &str) -> Cow<'_, str> {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./@:=+,".contains(letter);
    if !text.is_empty() && text.chars().all(plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''")).into()
    }
}
