//! Cases from a folder: one subfolder each, with a `case.toml` and the report.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use reprobot_record::report::{MAX_REPORT_BYTES, Report, decode};

use crate::case::{Case, Facts};

const CASE_FILE: &str = "case.toml";
const REPORT_FILES: [&str; 2] = ["issue.md", "issue.json"];

/// `folder` is one case, or holds several. `repo` serves those that name no repository.
pub async fn read(folder: &Path, repo: &Path) -> Result<Vec<Case>> {
    let shown = folder.display();
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read the folder {shown}"))?;
    let mut folders: Vec<PathBuf> =
        entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    folders.push(folder.into());
    folders.retain(|folder| folder.join(CASE_FILE).is_file());
    folders.sort();
    ensure!(!folders.is_empty(), "{shown} has no cases; each is a folder that holds a {CASE_FILE}");

    let mut cases = Vec::new();
    for folder in folders {
        cases.push(read_case(&folder, repo).await.with_context(|| folder.display().to_string())?);
    }
    Ok(cases)
}

async fn read_case(folder: &Path, default_repo: &Path) -> Result<Case> {
    let facts = || anyhow::Ok(toml::from_str(&decode(&fs::read(folder.join(CASE_FILE))?)?)?);
    let facts: Facts = facts().context(CASE_FILE)?;

    let report = REPORT_FILES.into_iter().find(|name| folder.join(name).is_file());
    let report = report.with_context(|| format!("it has no {}", REPORT_FILES.join(" or ")))?;
    let mut bytes = Vec::new();
    fs::File::open(folder.join(report))?
        .take(MAX_REPORT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    let report = Report::parse(&bytes).context(report)?;

    let name = folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into();
    let repo = facts.repo.as_ref().map_or_else(|| default_repo.into(), |repo| folder.join(repo));
    Case::new(name, report, &repo, facts).await
}
