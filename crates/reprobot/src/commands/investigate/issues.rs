//! Turns each ISSUE argument into a report.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use reprobot_github::{GitHubRepository, fetch_report};
use reprobot_record::report::{IssueRef, MAX_REPORT_BYTES, Report};

pub struct Issue {
    /// Names its bundle's folder, so no two are the same.
    pub name: String,
    pub report: Report,
    /// The folder of a report that was read from a file.
    pub folder: Option<PathBuf>,
}

pub async fn read_all(arguments: &[String], root: &Path, live: bool) -> Result<Vec<Issue>> {
    let mut issues: Vec<Issue> = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let report = read(argument, root, live).await?;
        let stem = Path::new(argument)
            .file_stem()
            .filter(|_| argument != "-")
            .map(|stem| stem.to_string_lossy());
        let mut name = report.number.map_or_else(
            || stem.unwrap_or("stdin".into()).into(),
            |number| format!("issue-{number}"),
        );
        while issues.iter().any(|earlier| earlier.name == name) {
            name = format!("{name}-{}", index + 1);
        }
        let file = Path::new(argument).canonicalize().ok().filter(|path| path.is_file());
        let folder = file.and_then(|file| Some(file.parent()?.to_owned()));
        issues.push(Issue { name, report, folder });
    }
    Ok(issues)
}

async fn read(argument: &str, root: &Path, live: bool) -> Result<Report> {
    if argument == "-" {
        return parse(io::stdin()).context("standard input");
    }
    if argument.starts_with("https://") || argument.starts_with("http://") {
        let issue = IssueRef::parse(argument)
            .with_context(|| format!("{argument} is not the address of an issue"))?;
        return fetch_report(&issue).await;
    }
    let Ok(number) = argument.trim_start_matches('#').parse() else {
        return parse_file(argument.as_ref());
    };
    if live {
        return fetch_report(&GitHubRepository::of(root).await?.issue(number)).await;
    }
    let path = fixture(root, number);
    if !path.exists() {
        bail!("there is no {}; pass --live to fetch issue {number} from GitHub", path.display());
    }
    parse_file(&path).map(|report| Report { number: report.number.or(Some(number)), ..report })
}

fn parse_file(path: &Path) -> Result<Report> {
    File::open(path).map_err(Into::into).and_then(parse).with_context(|| path.display().to_string())
}

fn parse(source: impl Read) -> Result<Report> {
    let mut bytes = Vec::new();
    source.take(MAX_REPORT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Report::parse(&bytes)?)
}

fn fixture(root: &Path, number: u64) -> PathBuf {
    root.join(format!(".reprobot/fixtures/issue-{number}.json"))
}

pub fn save_fixtures(issues: &[Issue], root: &Path) -> Result<()> {
    for Issue { name, report, .. } in issues {
        let path = fixture(
            root,
            report
                .number
                .with_context(|| format!("{name} has no issue number to be saved under"))?,
        );
        let written = fs::create_dir_all(path.parent().unwrap_or(root))
            .and_then(|()| fs::write(&path, format!("{:#}\n", report.to_json())));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Saved {}", path.display());
    }
    Ok(())
}
