//! Stage instructions, in the Agent Skills format. A repository may replace any, or add its own.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use reprobot_ecosystems::project::Project;
use reprobot_workspace::project::read_setting;

const FOLDER: &str = ".reprobot/skills";

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../skills/", $name, "/SKILL.md")))),*] };
}

const BUILT_IN: [(&str, &str); 7] =
    built_in!["repro-api", "repro-admin", "repro-public", "diagnose", "verify", "fix", "challenge"];

pub struct Skills(HashMap<String, String>);

impl Skills {
    /// Reads every skill that a run could need, so that a missing one is found before any spending.
    pub fn load(root: &Path, project: &Project) -> Result<Self> {
        let named = project.areas.values().filter_map(|area| area.skill.as_deref());
        let names = BUILT_IN.into_iter().map(|(name, _)| name).chain(named);
        names
            .map(|name| Ok((name.to_owned(), instructions(&read(root, name)?).to_owned())))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub(crate) fn get(&self, name: &str) -> &str {
        &self.0[name]
    }
}

fn read(root: &Path, name: &str) -> Result<String> {
    let file = format!("{FOLDER}/{name}/SKILL.md");
    let built_in =
        BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| text.to_string());
    let skill = read_setting(root, &file)?.or(built_in);
    skill.with_context(|| {
        format!("an area names the skill `{name}`, which is not built in; write it as {file}")
    })
}

/// What follows the front matter.
fn instructions(skill: &str) -> &str {
    let after_front_matter = skill.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    after_front_matter.map_or(skill, |(_, body)| body).trim()
}
