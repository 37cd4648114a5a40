//! `.reprobot/project.toml`: how a repository is set up, built, served and checked.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub const PROJECT_FILE: &str = ".reprobot/project.toml";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    pub setup: Option<String>,
    pub build: Option<String>,
    pub format: Option<String>,
    pub source: Option<Globs>,
    pub tests: Option<Globs>,
    pub env: BTreeMap<String, String>,
    pub protected: Globs,
    pub try_fix: Option<String>,
    pub try_fix_ready: Option<String>,
    pub network: Network,
    pub checks: IndexMap<String, Check>,
    pub areas: IndexMap<String, Area>,
    pub github: GitHub,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    pub allow: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub run: String,
    pub junit: Option<String>,
    pub paths: Option<Globs>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Area {
    pub about: Option<String>,
    pub skill: Option<String>,
    pub serve: Option<String>,
    pub url: Option<String>,
    pub login: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitHub {
    /// The word that addresses the bot in a comment, when it is not `@reprobot`.
    pub mention: Option<String>,
    /// Open pull requests as drafts.
    pub draft: bool,
    /// The path of a template for the pull request's body.
    pub pr_template: Option<String>,
}

/// Patterns over paths from the repository's root. `*` stays within a folder; `**` does not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item: Into<String>>) -> Result<Self, globset::Error> {
        let patterns: Vec<String> = patterns.into_iter().map(Into::into).collect();
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            set.add(GlobBuilder::new(pattern).literal_separator(true).build()?);
        }
        Ok(Self { set: set.build()?, patterns })
    }

    /// Whether a pattern matches `path`, or a folder that holds it.
    pub fn matches(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([path]).any(|part| self.set.is_match(part))
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        Self::new(patterns)
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}
