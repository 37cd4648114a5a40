//! Finds a repository's project settings: its own file, or else what can be detected.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use reprobot_rules::detect::{self, Detected};
use reprobot_rules::project::{PROJECT_FILE, Project};
use reprobot_rules::report::decode;

use crate::repository::users_git;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn load(repo: &Path, commit: &str) -> Result<Project> {
    configured(repo)?.map_or_else(|| Ok(detected(repo, commit)?.project), Ok)
}

/// The project file in the working tree, tracked or not.
pub fn configured(repo: &Path) -> Result<Option<Project>> {
    let path = repo.join(PROJECT_FILE);
    let project = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file.map_err(Into::into).and_then(parse),
    };
    project.map(Some).with_context(|| path.display().to_string())
}

fn parse(file: File) -> Result<Project> {
    let mut bytes = Vec::new();
    let size = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(size as u64 <= MAX_FILE_BYTES, "it is larger than the limit of 1 MiB");
    Ok(Project::parse(&decode(&bytes)?)?)
}

pub fn detected(repo: &Path, commit: &str) -> Result<Detected> {
    let listing = git(repo, &["ls-tree", "-rz", "--full-tree", "--name-only", commit])?;
    let listing = String::from_utf8_lossy(&listing);
    let files: Vec<String> = listing.split_terminator('\0').map(String::from).collect();
    Ok(detect::detect(&files, |path| {
        decode(&git(repo, &["cat-file", "blob", &format!("{commit}:{path}")]).ok()?).ok()
    }))
}

fn git(repo: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let output = users_git(repo).args(args).output().context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
