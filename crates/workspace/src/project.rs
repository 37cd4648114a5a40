//! Finds a repository's project settings: its own file, or else what can be detected.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use reprobot_ecosystems::detect::{self, Detected, Tree};
use reprobot_ecosystems::project::{PROJECT_FILE, Project};
use reprobot_ecosystems::snippet::{self, Lack, Snippet};
use reprobot_git::Git;
use reprobot_record::report::{Report, decode};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn load(repo: &Path, commit: &str) -> Result<Project> {
    configured(repo)?.map_or_else(|| Ok(detected(repo, commit)?.project), Ok)
}

/// The project file in the working tree, tracked or not.
pub fn configured(repo: &Path) -> Result<Option<Project>> {
    let parse = |text: String| {
        Project::parse(&text).with_context(|| repo.join(PROJECT_FILE).display().to_string())
    };
    read_setting(repo, PROJECT_FILE)?.map(parse).transpose()
}

/// The text of one of reprobot's files in the working tree, if it is there.
pub fn read_setting(repo: &Path, name: &str) -> Result<Option<String>> {
    let path = repo.join(name);
    let read = || {
        let real = match path.canonicalize() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            real => real?,
        };
        // A link in a repository could send any file of this machine to the model.
        ensure!(real.starts_with(repo.canonicalize()?), "it leads outside the repository");
        let mut bytes = Vec::new();
        File::open(real)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is over the limit of 1 MiB");
        Ok(Some(decode(&bytes)?))
    };
    read().with_context(|| path.display().to_string())
}

pub fn detected(repo: &Path, commit: &str) -> Result<Detected> {
    Ok(detect::detect(&tracked(repo, commit)?, reader(repo, commit)))
}

/// The ways to run the report's own code at `commit`, or what the report lacks.
pub fn snippets(repo: &Path, commit: &str, report: &Report) -> Result<Result<Vec<Snippet>, Lack>> {
    Ok(snippet::candidates(report, &Tree::new(&tracked(repo, commit)?, &reader(repo, commit))))
}

fn tracked(repo: &Path, commit: &str) -> Result<Vec<String>> {
    let listing =
        Git::at(repo).blocking(&["ls-tree", "-rz", "--full-tree", "--name-only", commit])?;
    Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(String::from).collect())
}

fn reader(repo: &Path, commit: &str) -> impl Fn(&str) -> Option<String> {
    move |path| {
        let blob = Git::at(repo).blocking(&["cat-file", "blob", &format!("{commit}:{path}")]);
        decode(&blob.ok()?).ok()
    }
}
