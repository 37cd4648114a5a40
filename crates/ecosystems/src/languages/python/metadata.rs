//! What a Python project declares about itself, in pyproject.toml or the files before it.

use toml::{Table, Value};

use super::plan::TEST_NAMES;
use crate::detect::{Tree, word};
use crate::pattern::pattern;

/// What gives away an extension in C, Cython or Rust.
const NATIVE: &str =
    r"ext[_-]modules|rust_extensions|maturin|setuptools.rust|scikit_build|mesonpy|cffi_modules";

pub(super) struct Metadata {
    pyproject: Value,
    /// setup.py and setup.cfg, which can be searched but not evaluated.
    legacy: String,
    tox: String,
    /// Whether pip can install it.
    pub is_package: bool,
    /// Whether it has a compiled extension.
    pub is_native: bool,
    /// The version of a released archive, which has no git tags to derive it from.
    released_version: Option<String>,
}

impl Metadata {
    pub fn read(tree: &Tree) -> Self {
        let manifest = tree.text("pyproject.toml");
        let pyproject = Value::Table(manifest.parse::<Table>().unwrap_or_default());
        let legacy = tree.text("setup.py") + &tree.text("setup.cfg");
        let is_package = tree.has("setup.py")
            || legacy.contains("[metadata]")
            || ["project", "build-system"].iter().any(|key| pyproject.get(key).is_some());
        let released = tree.text("PKG-INFO");
        let version = released.lines().find_map(|line| line.strip_prefix("Version: "));
        let is_native =
            is_package && [&manifest, &legacy].iter().any(|it| pattern(NATIVE).is_match(it));
        let released_version = version.map(String::from);
        Self {
            pyproject,
            legacy,
            tox: tree.text("tox.ini"),
            is_package,
            is_native,
            released_version,
        }
    }

    /// The program that holds the project's lock file, and its command to install.
    pub fn manager(&self, tree: &Tree) -> Option<(&'static str, &'static str)> {
        let only_poetry_can = self.at(&["tool", "poetry"]).is_some() && !self.is_package;
        if self.is_native {
            None
        } else if tree.has("poetry.lock") || only_poetry_can {
            Some(("poetry", "poetry install --no-interaction --all-extras"))
        } else {
            tree.has("pdm.lock").then_some(("pdm", "PDM_CHECK_UPDATE=false pdm sync"))
        }
    }

    /// `install`, told the project's version if git cannot tell it.
    pub fn pinned(&self, install: &str) -> String {
        match &self.released_version {
            Some(version) => format!("SETUPTOOLS_SCM_PRETEND_VERSION={} {install}", word(version)),
            None => install.into(),
        }
    }

    pub fn requirements(&self) -> Vec<&str> {
        self.strings(&["project", "dependencies"])
    }

    pub fn build_requirements(&self) -> Vec<&str> {
        let declared = self.strings(&["build-system", "requires"]);
        // A project with only a setup.py declares none.
        let implied =
            [("setuptools", true), ("wheel", true), ("cython", self.legacy.contains("Cython"))];
        implied
            .into_iter()
            .filter_map(|(name, is_needed)| is_needed.then_some(name))
            .chain(declared)
            .collect()
    }

    /// False when the source can be imported just as it is.
    pub fn needs_installing(&self) -> bool {
        let keys = ["dependencies", "dynamic", "scripts", "entry-points"];
        let declares = |key| self.at(&["project", key]).is_some_and(|value| !is_empty(value));
        let is_static = self.at(&["project"]).is_some() && self.legacy.is_empty();
        self.is_package
            && (!is_static
                || keys.into_iter().any(declares)
                || self.test_extra().or(self.test_group()).is_some())
    }

    pub fn test_extra(&self) -> Option<&'static str> {
        let legacy_extras = self.legacy.split_once("extras_require").map_or("", |(_, rest)| rest);
        TEST_NAMES.into_iter().find(|name| {
            let spellings = [format!("\n{name} ="), format!("'{name}':"), format!("\"{name}\":")];
            self.at(&["project", "optional-dependencies", name]).is_some()
                || spellings.iter().any(|spelling| legacy_extras.contains(spelling))
        })
    }

    pub fn test_group(&self) -> Option<&'static str> {
        TEST_NAMES.into_iter().find(|name| self.at(&["dependency-groups", name]).is_some())
    }

    /// The test dependencies in tables that pip, or an older pip, does not read.
    pub fn test_requirements(&self) -> Vec<&str> {
        let listed = self
            .test_group()
            .into_iter()
            .flat_map(|name| self.strings(&["dependency-groups", name]));
        let poetry = TEST_NAMES
            .iter()
            .find_map(|name| self.at(&["tool", "poetry", "group", name, "dependencies"]))
            .or_else(|| self.at(&["tool", "poetry", "dev-dependencies"]));
        let poetry = poetry.and_then(Value::as_table).into_iter().flat_map(Table::keys);
        let declared: Vec<_> = listed.chain(poetry.map(String::as_str)).collect();
        if declared.is_empty() && self.test_extra().is_none() {
            self.tox_requirements()
        } else {
            declared
        }
    }

    /// Those of every environment: none with a factor, a substitution or an option.
    fn tox_requirements(&self) -> Vec<&str> {
        let deps = pattern(r"^\[testenv\]\s*\n(?:[^\[\n].*\n|\n)*?deps *=(.*(?:\n[ \t]+.*)*)");
        let deps = deps.captures(&self.tox).map_or("", |groups| groups.extract::<1>().1[0]);
        deps.lines().map(str::trim).filter(|line| pattern(r"^\w[^:{#]*$").is_match(line)).collect()
    }

    fn strings(&self, path: &[&str]) -> Vec<&str> {
        let items = self.at(path).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).collect()
    }

    fn at(&self, path: &[&str]) -> Option<&Value> {
        path.iter().try_fold(&self.pyproject, |table, key| table.get(key))
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_table().is_some_and(Table::is_empty)
}
