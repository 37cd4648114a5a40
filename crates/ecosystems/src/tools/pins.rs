//! Which version of a tool a repository asks for: in a version file, its CI, or its manifest.

use yaml_serde::Value;

use super::{Tool, Version, Versions};
use crate::ci::{Job, items, scalar};
use crate::detect::{Plan, Tree};
use crate::pattern::pattern;

const MISE_FILES: [&str; 3] = ["mise.toml", ".mise.toml", ".config/mise.toml"];
/// What a version file may hold in place of a number.
const MOVING_NAMES: [&str; 6] = ["lts", "latest", "stable", "node", "current", "system"];
const OLDEST_PYTHON: &str = "3.7";
const JAVA_SOURCE: &str =
    r"<(?:maven\.compiler\.(?:release|source)|java\.version|release|source)>(?:1\.)?([0-9]+)<";

/// Where a tool's version may be written.
struct Places {
    tool: &'static str,
    /// Files that hold nothing but a version.
    files: &'static [&'static str],
    /// Its names in asdf's and mise's files.
    managed_as: &'static [&'static str],
    /// The input of the CI's set-up step.
    input: &'static str,
    /// Its list in `.travis.yml`.
    travis: &'static str,
    /// Files, each with a pattern whose first group is one version.
    pinned: &'static [(&'static str, &'static str)],
    /// The same, for the lowest version that will do.
    lowest: &'static [(&'static str, &'static str)],
    /// Such a lowest version, with the first that can no longer build for it.
    dropped: &'static [(&'static str, &'static str)],
    /// A file and a pattern that show a program which needs at least this version, whatever is pinned.
    floors: &'static [(&'static str, &'static str, &'static str)],
    /// Files and patterns, for a range.
    ranges: &'static [(&'static str, &'static str)],
}

const NOWHERE: Places = Places {
    tool: "",
    files: &[],
    managed_as: &[],
    input: "",
    travis: "",
    pinned: &[],
    lowest: &[],
    dropped: &[],
    floors: &[],
    ranges: &[],
};

const PLACES: &[Places] = &[
    Places {
        tool: "python",
        files: &[".python-version"],
        managed_as: &["python"],
        input: "python-version",
        travis: "python",
        pinned: &[("Pipfile", r#"^python_version\s*=\s*"(.+?)""#), ("runtime.txt", "^python-(.+)")],
        ranges: &[
            ("pyproject.toml", r#"^(?:requires-python|python)\s*=\s*["'](.+?)["']"#),
            ("setup.cfg", r"^python_requires\s*=(.+)"),
            ("setup.py", r#"python_requires\s*=\s*["'](.+?)["']"#),
        ],
        ..NOWHERE
    },
    Places {
        tool: "nodejs",
        files: &[".nvmrc", ".node-version"],
        managed_as: &["nodejs", "node"],
        input: "node-version",
        pinned: &[
            ("package.json", r#""volta"\s*:\s*\{[^}]*"node"\s*:\s*"(.+?)""#),
            ("package.json", r#""runtime"\s*:\s*\{[^}]*"node"[^}]*"version"\s*:\s*"([\^0-9].*?)""#),
        ],
        floors: &[("package.json", r#""packageManager"\s*:\s*"pnpm@1[1-9]"#, "22.13")],
        ranges: &[("package.json", r#""engines"\s*:\s*\{[^}]*"node"\s*:\s*"(.+?)""#)],
        ..NOWHERE
    },
    Places {
        tool: "bun",
        files: &[".bun-version"],
        managed_as: &["bun"],
        pinned: &[("package.json", r#""packageManager"\s*:\s*"bun@([0-9.]+)"#)],
        ..NOWHERE
    },
    // Go and Rust keep old code working, so the versions that their CI tries do not bind.
    Places {
        tool: "go",
        managed_as: &["golang", "go"],
        lowest: &[("go.mod", r"^go ([0-9]+\.[0-9]+)")],
        ..NOWHERE
    },
    Places {
        tool: "rust",
        managed_as: &["rust"],
        pinned: &[
            ("rust-toolchain.toml", r#"^channel\s*=\s*["'](.+?)["']"#),
            ("rust-toolchain", r#"^(?:channel\s*=\s*["'])?([0-9.]+|stable|nightly|beta)"#),
        ],
        lowest: &[("Cargo.toml", r#"^rust-version\s*=\s*"(.+?)""#)],
        ..NOWHERE
    },
    Places {
        tool: "openjdk",
        files: &[".java-version"],
        managed_as: &["java"],
        input: "java-version",
        pinned: &[
            (".sdkmanrc", "^java=(.+)"),
            ("build.gradle", r"JavaLanguageVersion\.of\(([0-9]+)\)"),
            ("build.gradle.kts", r"(?:JavaLanguageVersion\.of|jvmToolchain)\(([0-9]+)\)"),
        ],
        lowest: &[("pom.xml", JAVA_SOURCE), ("*/pom.xml", JAVA_SOURCE)],
        dropped: &[("5", "9"), ("6", "12"), ("7", "20")],
        ..NOWHERE
    },
    Places {
        tool: "ruby",
        files: &[".ruby-version"],
        managed_as: &["ruby"],
        input: "ruby-version",
        ranges: &[("Gemfile", r#"^ruby\s+["'](.+?)["']"#)],
        ..NOWHERE
    },
    Places {
        tool: "php",
        managed_as: &["php"],
        ranges: &[("composer.json", r#""require"\s*:\s*\{[^}]*"php"\s*:\s*"(.+?)""#)],
        ..NOWHERE
    },
    Places {
        tool: "dotnet-sdk",
        managed_as: &["dotnet", "dotnet-core"],
        input: "dotnet-version",
        pinned: &[("global.json", r#""sdk"\s*:\s*\{[^}]*"version"\s*:\s*"(.+?)""#)],
        ..NOWHERE
    },
];

/// Narrows each tool that the plan needs to the versions that the repository asks for.
pub(crate) fn pin(plan: &mut Plan, tree: &Tree, jobs: &[Job]) {
    for places in PLACES {
        if !plan.project.tools.contains_key(places.tool) {
            continue;
        }
        let tool = places.tool;
        match places.pinned(tree) {
            Ok(pinned) => {
                let range = places.range(tree);
                let asked = pinned.or_else(|| places.tested(jobs, tree, range.as_ref())).or(range);
                let asked = match places.floor(tree) {
                    Some(floor) => Some(asked.unwrap_or_default().starting_at(floor)),
                    None => asked,
                };
                plan.project.tools.extend(asked.map(|versions| (tool.to_owned(), versions)));
            }
            Err(file) => {
                plan.project.tools.remove(tool);
                let why = format!(
                    "{file} names no release of {tool} that can be fetched, so PATH decides"
                );
                plan.advise(&why, &format!("{tool} = \"VERSION\" under [tools]"));
            }
        }
    }
}

impl Places {
    /// The error is a file that names a version in a way that is not understood.
    fn pinned(&self, tree: &Tree) -> Result<Option<Versions>, &'static str> {
        let own = self.files.iter().filter_map(|file| Some((*file, first_word(&tree.text(file))?)));
        let mut written = own.chain(self.managed(tree)).chain(captures(tree, self.pinned));
        let Some((file, text)) = written.next() else { return Ok(None) };
        if MOVING_NAMES.iter().any(|name| text.starts_with(name)) {
            return Ok(None);
        }
        let version = self.version(&text).ok_or(file)?;
        Ok(Some(Versions::any_of([version])))
    }

    fn managed(&self, tree: &Tree) -> Option<(&'static str, String)> {
        let asdf = tree.text(".tool-versions");
        let in_asdf = asdf.lines().find_map(|line| {
            let (name, versions) = line.split_once(char::is_whitespace)?;
            self.managed_as.contains(&name).then(|| first_word(versions))?
        });
        let in_mise = MISE_FILES.into_iter().find_map(|file| {
            let settings: toml::Table = tree.text(file).parse().ok()?;
            let entry = self.managed_as.iter().find_map(|name| settings.get("tools")?.get(name))?;
            let first = entry.get(0).unwrap_or(entry);
            Some((file, first.get("version").unwrap_or(first).as_str()?.to_owned()))
        });
        in_mise.or(in_asdf.map(|version| (".tool-versions", version)))
    }

    fn range(&self, tree: &Tree) -> Option<Versions> {
        let lowest = captures(tree, self.lowest).find_map(|(_, text)| Version::find(&text));
        let Some(lowest) = lowest else {
            return captures(tree, self.ranges).find_map(|(_, text)| text.parse().ok());
        };
        match self.dropped.iter().find(|(old, _)| *old == lowest.to_string()) {
            Some((_, end)) => format!(">={lowest},<{end}").parse().ok(),
            None => Some(Versions::at_least(lowest)),
        }
    }

    fn floor(&self, tree: &Tree) -> Option<Version> {
        let mut floors = self.floors.iter();
        let (.., floor) =
            floors.find(|(file, sign, _)| pattern(sign).is_match(&tree.text(file)))?;
        Version::find(floor)
    }

    /// The versions that the CI tests with.
    fn tested(&self, jobs: &[Job], tree: &Tree, range: Option<&Versions>) -> Option<Versions> {
        let mut series = Vec::new();
        let older_ci = jobs.is_empty().then(|| self.on_travis(tree)).into_iter().flatten();
        for text in jobs.iter().flat_map(|job| job.inputs(self.input)).chain(older_ci) {
            let version = self.version(&text).filter(|version| !series.contains(version));
            series
                .extend(version.filter(|version| range.is_none_or(|range| range.touches(version))));
        }
        (!series.is_empty()).then(|| Versions::any_of(series))
    }

    /// A project that is still tested there is old, and today's Python has dropped what it uses.
    /// Releases that can no longer install a package stand for the first that can.
    fn on_travis(&self, tree: &Tree) -> Vec<String> {
        let file: Value = yaml_serde::from_str(&tree.text(".travis.yml")).unwrap_or_default();
        let included = ["matrix", "jobs"].into_iter().flat_map(|key| items(&file[key]["include"]));
        let listed = items(&file[self.travis]).chain(included.map(|job| &job[self.travis]));
        let usable = |text: String| match pattern(r"^3\.[0-6]\b").is_match(&text) {
            true => Some(OLDEST_PYTHON.into()),
            false => text.starts_with('3').then_some(text),
        };
        listed.filter_map(scalar).filter_map(usable).collect()
    }

    /// The series of a version that is written as `v20.1.0`, `ruby-3.3.0` or `temurin-21.0.2+13`.
    /// Few releases of a series are packaged, and any of them will do.
    fn version(&self, text: &str) -> Option<Version> {
        let is_other_implementation = ["pypy", "graal", "jruby", "truffle", "nightly", "beta"]
            .iter()
            .any(|name| text.starts_with(name));
        // Java 8 is also called 1.8.
        let text = text.strip_prefix("1.").filter(|_| self.tool == "openjdk").unwrap_or(text);
        let version = Version::find(text).filter(|_| !is_other_implementation)?;
        Some(version.series(Tool::named(self.tool).series))
    }
}

fn first_word(text: &str) -> Option<String> {
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.find_map(|line| line.split_whitespace().next()).map(String::from)
}

/// A file's name may start with `*/`, for any folder at the root.
fn captures(
    tree: &Tree,
    places: &'static [(&'static str, &'static str)],
) -> impl Iterator<Item = (&'static str, String)> {
    places.iter().filter_map(|(file, source)| {
        let capture = |path| Some(pattern(source).captures(&tree.text(path))?[1].to_owned());
        let Some(name) = file.strip_prefix("*/") else { return Some((*file, capture(file)?)) };
        let is_meant = |path: &&str| path.split_once('/').is_some_and(|(_, rest)| rest == name);
        Some((*file, tree.paths().filter(is_meant).find_map(capture)?))
    })
}
