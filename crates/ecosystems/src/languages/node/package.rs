//! What one package.json says.

use globset::GlobBuilder;
use serde_json::Value;

use crate::detect::Tree;

const DEPENDENCY_KEYS: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub(super) struct Package {
    /// Empty at the root.
    pub folder: String,
    manifest: Value,
}

impl Package {
    pub fn read(tree: &Tree, folder: &str) -> Option<Self> {
        let mut package = Self { folder: folder.into(), manifest: Value::Null };
        package.manifest = serde_json::from_str(&tree.text(&package.path("package.json"))).ok()?;
        Some(package)
    }

    /// The packages of the workspace that this one is the root of.
    pub fn members(&self, tree: &Tree) -> Vec<Self> {
        let pnpm: Value =
            yaml_serde::from_str(&tree.text("pnpm-workspace.yaml")).unwrap_or_default();
        let declared = &self.manifest["workspaces"];
        let declared = strings(declared.get("packages").unwrap_or(declared));
        let (excluded, included): (Vec<_>, Vec<_>) = strings(&pnpm["packages"])
            .into_iter()
            .chain(declared)
            .partition(|pattern| pattern.starts_with('!'));
        let (excluded, included) = (matcher(&excluded), matcher(&included));
        let folders = tree.paths().filter_map(|path| path.strip_suffix("/package.json"));
        let folders = folders.filter(|folder| included(folder) && !excluded(folder));
        folders.filter_map(|folder| Self::read(tree, folder)).collect()
    }

    /// `relative` as a path from the repository's root.
    pub fn path(&self, relative: &str) -> String {
        let relative = relative.trim_start_matches("./");
        if self.folder.is_empty() { relative.into() } else { format!("{}/{relative}", self.folder) }
    }

    pub fn has(&self, key: &str) -> bool {
        self.manifest.get(key).is_some()
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.manifest[key].as_str()
    }

    pub fn name(&self) -> Option<&str> {
        self.text("name").filter(|name| is_package_name(name))
    }

    /// The name and the body of the first of these scripts that exists.
    pub fn script<'a>(&'a self, names: &[&'a str]) -> Option<(&'a str, &'a str)> {
        names.iter().find_map(|name| Some((*name, self.manifest["scripts"][name].as_str()?)))
    }

    /// The name and the body of each script that `name` stands for. It may end in `*`.
    pub fn scripts_like(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        let prefix = name.trim_end_matches('*');
        let is_meant = move |it: &str| it == name || (prefix != name && it.starts_with(prefix));
        let scripts = self.manifest["scripts"].as_object().into_iter().flatten();
        scripts
            .filter(move |(it, _)| is_meant(it))
            .filter_map(|(it, body)| Some((&**it, body.as_str()?)))
    }

    /// Each command's name, and its script.
    pub fn commands(&self) -> Vec<(&str, &str)> {
        let commands: Vec<_> = match &self.manifest["bin"] {
            Value::Object(map) => {
                map.iter().filter_map(|(name, script)| Some((&**name, script.as_str()?))).collect()
            }
            only => self.name().zip(only.as_str()).into_iter().collect(),
        };
        let named = commands.into_iter().filter(|(name, _)| is_package_name(name));
        named.map(|(name, script)| (name.rsplit('/').next().unwrap_or(name), script)).collect()
    }

    /// The files that users of the package load.
    pub fn entry_points(&self) -> impl Iterator<Item = String> {
        let paths = ["main", "exports", "bin"].iter().flat_map(|key| strings(&self.manifest[key]));
        let files = paths.filter(|path| !path.contains('*') && !path.ends_with(".d.ts"));
        files.map(|path| self.path(path.trim_end_matches('/'))).filter(|path| !path.ends_with('.'))
    }

    pub fn has_dependencies(&self) -> bool {
        DEPENDENCY_KEYS.iter().any(|key| !strings(&self.manifest[key]).is_empty())
    }

    /// Each one's name and range of versions.
    pub fn dev_dependencies(&self) -> impl Iterator<Item = (&str, &str)> {
        let declared = self.manifest["devDependencies"].as_object().into_iter().flatten();
        declared.filter_map(|(name, range)| Some((name.as_str(), range.as_str()?)))
    }

    pub fn depends_on(&self, other: &Self) -> bool {
        other.name().is_some_and(|name| self.depends_on_name(name))
    }

    pub fn depends_on_name(&self, name: &str) -> bool {
        DEPENDENCY_KEYS.iter().any(|key| self.manifest[key].get(name).is_some())
    }
}

/// The name becomes a path under node_modules, which set-up replaces.
fn is_package_name(name: &str) -> bool {
    name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

/// Every string in `value`, however deep.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(map) => map.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn matcher(patterns: &[&str]) -> impl Fn(&str) -> bool + use<> {
    let globs = patterns.iter().filter_map(|pattern| {
        let pattern =
            pattern.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/');
        Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
    });
    let globs: Vec<_> = globs.collect();
    move |folder| globs.iter().any(|glob| glob.is_match(folder))
}
