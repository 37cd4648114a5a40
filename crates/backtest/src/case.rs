//! A report, the commit that it is about, and what really came of it.

use std::path::Path;

use anyhow::{Result, ensure};
use reprobot_ecosystems::project::Project;
use reprobot_git::Repository;
use reprobot_record::commit::Commit;
use reprobot_record::report::Report;
use reprobot_workspace::project;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Expected {
    #[default]
    Bug,
    ByDesign,
    NotReproduced,
    Skipped,
}

/// What is known of a case, as `case.toml` states it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Facts {
    /// From the case's folder.
    pub repo: Option<String>,
    pub before: Option<String>,
    pub fix: Option<String>,
    /// Runs the real fix's tests, in place of the project's checks.
    pub test: Option<String>,
    pub expect: Expected,
}

pub struct Case {
    pub name: String,
    pub(crate) report: Report,
    pub(crate) repository: Repository,
    pub(crate) project: Project,
    pub(crate) expected: Expected,
    /// The last commit that the model may see.
    pub(crate) before: Commit,
    pub(crate) fix: Option<Commit>,
    pub(crate) test: Option<String>,
}

impl Case {
    /// Resolves everything now, so that a mistake is found before any spending.
    pub(crate) async fn new(
        name: String,
        report: Report,
        repo: &Path,
        facts: Facts,
    ) -> Result<Self> {
        let Facts { before, fix, test, expect, .. } = facts;
        ensure!(
            fix.is_some() == (expect == Expected::Bug),
            "a case needs either `fix`, the commit that fixed it, or `expect`: by-design, \
             not-reproduced or skipped"
        );
        let Some(before) = before.or_else(|| Some(format!("{}^", fix.as_ref()?))) else {
            anyhow::bail!("a case with no `fix` needs `before`, the commit that was reported");
        };
        let repository = Repository::open(repo).await?;
        let fix = match fix {
            Some(fix) => Some(repository.resolve(&fix).await?),
            None => None,
        };
        let before = repository.resolve(&before).await?;
        if let Some(fix) = &fix {
            ensure!(!repository.is_ancestor(fix, &before).await, "`before` already holds the fix");
        }
        let project = project::load(repository.root(), &before)?;
        Ok(Self { name, report, repository, project, expected: expect, before, fix, test })
    }
}
