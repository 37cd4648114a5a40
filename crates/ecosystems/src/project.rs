//! `.reprobot/project.toml`: how a repository is set up, built, served and checked.

mod parse;
mod write;

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::parse::ProjectError;
pub(crate) use self::parse::is_variable_name;
use crate::services::Service;
use crate::tools::Tools;

pub const PROJECT_FILE: &str = ".reprobot/project.toml";
/// The variable that tells a check or a formatter which files to take. Unset, it takes them all.
pub const ONLY: &str = "REPROBOT_ONLY";

const DEFAULT_AREAS: [(&str, &str); 6] = [
    ("api", "A library's interface, a command line or an HTTP API"),
    ("admin", "Pages that need a signed-in user"),
    ("public", "Pages that anyone can open"),
    ("migration", "Database schemas, upgrades and imports"),
    ("build", "Installing, building and packaging"),
    ("other", "Anything else"),
];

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
    pub tools: Tools,
    pub services: IndexMap<String, Service>,
    pub network: Network,
    pub checks: IndexMap<String, Check>,
    pub areas: IndexMap<String, Area>,
    pub github: GitHub,
}

impl Project {
    /// The project's tools, and the programs of its services.
    pub fn all_tools(&self) -> Tools {
        let engines = self.services.values().filter_map(|service| {
            Some((
                service.engine?.package().to_owned(),
                service.version.clone().unwrap_or_default(),
            ))
        });
        engines.chain(self.tools.clone()).collect()
    }

    /// Each service, as a person would name it.
    pub fn needs(&self) -> impl Iterator<Item = String> {
        self.services.iter().map(|(name, service)| match (service.engine, &service.version) {
            (Some(engine), Some(version)) => format!("{} {version}", engine.package()),
            (Some(engine), None) => engine.package().into(),
            (None, _) => format!("the service {name}"),
        })
    }

    /// Why `service` cannot run beside the ones that come before `name`, and its key that is to blame.
    pub(crate) fn clash(
        &self,
        name: &str,
        service: &Service,
    ) -> Option<(&'static str, &'static str)> {
        let mut earlier = self.services.iter().take_while(|(other, _)| *other != name);
        earlier.find_map(|(_, other)| {
            if other.port() == service.port() {
                Some(("port", "is taken by another service"))
            } else if other.engine == service.engine && other.version != service.version {
                Some(("version", "differs from that of another service of the same kind"))
            } else {
                None
            }
        })
    }

    /// The project's own areas, then the default ones that it does not name.
    pub fn areas(&self) -> IndexMap<String, Area> {
        let mut areas = self.areas.clone();
        for (name, about) in DEFAULT_AREAS {
            areas.entry(name.into()).or_default().about.get_or_insert_with(|| about.into());
        }
        areas
    }

    /// The name of the skill that reproduces a bug in `area`.
    pub fn skill(&self, area: &str, requires_browser: bool) -> &str {
        let default = match (requires_browser, area) {
            (false, _) => "repro-api",
            (true, "admin") => "repro-admin",
            (true, _) => "repro-public",
        };
        self.areas.get(area).and_then(|area| area.skill.as_deref()).unwrap_or(default)
    }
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
    /// The author of the bot's commits.
    pub author: Option<Author>,
    /// End each commit's message with the author's `Signed-off-by`.
    pub sign_off: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Author {
    pub name: String,
    pub email: String,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn own_areas_come_first_and_inherit_a_default_description() {
        let project = Project::parse("[areas.cli]\n[areas.admin]\nskill = 'editor'").unwrap();
        let areas = project.areas();
        let names: Vec<_> = areas.keys().collect();
        assert_eq!(names, ["cli", "admin", "api", "public", "migration", "build", "other"]);
        assert_eq!(areas["admin"].about.as_deref(), Some("Pages that need a signed-in user"));
    }

    #[test]
    fn the_skill_follows_the_area_and_the_need_for_a_browser() {
        let project = Project::parse("[areas.shop]\nskill = 'checkout'").unwrap();
        assert_eq!(project.skill("shop", false), "checkout");
        assert_eq!(project.skill("admin", false), "repro-api");
        assert_eq!(project.skill("admin", true), "repro-admin");
        assert_eq!(project.skill("api", true), "repro-public");
    }
}
