//! The tools about which more is known than their name.

use super::{Version, Versions};

#[derive(Clone, Copy)]
pub struct Tool<'a> {
    /// On conda-forge.
    pub name: &'a str,
    /// Prints the version, if the tool is there and whole. `$1` is the name.
    pub probe: &'static str,
    /// Prints the path of the real program. A version manager's stand-ins would read the
    /// repository's version file, and insist on that very release.
    pub locate: &'static str,
    /// How many numbers name a series of releases that work alike.
    pub series: usize,
    /// The tool that its package depends on. The two share an installation.
    pub runs_on: Option<&'static str>,
    /// Packages that are installed with it.
    pub companions: &'static [&'static str],
    /// Where an installation has its programs.
    pub bin: &'static str,
    /// Variables that name a folder of the installation.
    pub homes: &'static [(&'static str, &'static str)],
}

const OTHER: Tool = Tool {
    name: "",
    probe: r#""$1" --version"#,
    locate: "",
    series: 1,
    runs_on: None,
    companions: &[],
    bin: "bin",
    homes: &[],
};

const KNOWN: &[Tool] = &[
    Tool {
        name: "python",
        // Debian's comes without the means to make a virtual environment.
        probe: "python3 -c 'import ensurepip, sys; print(sys.version)'",
        locate: "python3 -c 'import os, sys; print(os.path.dirname(os.path.realpath(sys.executable)) + \"/python3\")'",
        series: 2,
        companions: &["pip"],
        ..OTHER
    },
    Tool {
        name: "nodejs",
        probe: "hash npm && node --version",
        locate: "node -p 'process.execPath'",
        ..OTHER
    },
    Tool { name: "go", probe: "go version", series: 2, ..OTHER },
    Tool {
        name: "rust",
        probe: "hash cargo && rustc --version",
        locate: r#"echo "$(rustc --print sysroot)/bin/rustc""#,
        series: 2,
        ..OTHER
    },
    Tool {
        name: "openjdk",
        probe: r"set -o pipefail; javac -version 2>&1 | sed -nE 's/^javac (1\.)?//p'",
        homes: &[("JAVA_HOME", "lib/jvm")],
        ..OTHER
    },
    Tool { name: "maven", probe: "mvn --batch-mode --version", runs_on: Some("openjdk"), ..OTHER },
    Tool {
        name: "gradle",
        probe: "gradle --version | grep ^Gradle",
        runs_on: Some("openjdk"),
        ..OTHER
    },
    Tool {
        name: "ruby",
        probe: "hash bundle && ruby --version",
        locate: r#"ruby -e 'puts RbConfig.ruby'"#,
        series: 2,
        ..OTHER
    },
    Tool { name: "php", series: 2, ..OTHER },
    Tool {
        name: "dotnet-sdk",
        probe: "dotnet --version",
        bin: "lib/dotnet",
        homes: &[("DOTNET_ROOT", "lib/dotnet")],
        ..OTHER
    },
    Tool { name: "postgresql", probe: "hash initdb psql && postgres --version", ..OTHER },
    Tool { name: "pgvector", runs_on: Some("postgresql"), ..OTHER },
    Tool { name: "postgis", runs_on: Some("postgresql"), ..OTHER },
    Tool {
        name: "mysql-server",
        // MariaDB's program has the same name, and other options.
        probe: "hash mysql && mysqld --version | grep -v MariaDB | grep -o 'Ver.*'",
        companions: &["mysql-client"],
        ..OTHER
    },
    Tool { name: "redis-server", probe: "hash redis-cli && redis-server --version", ..OTHER },
];

impl<'a> Tool<'a> {
    pub fn named(name: &'a str) -> Self {
        KNOWN.iter().find(|tool| tool.name == name).copied().unwrap_or(Self { name, ..OTHER })
    }

    /// The best of `versions` to fetch, in place of the `installed` one that will not do.
    ///
    /// A project that needs a recent release is known to work with that one, and not with the
    /// newest, for which its dependencies may not be ready.
    pub fn best(&self, versions: &Versions, installed: Option<&Version>) -> Versions {
        let lowest = installed.and_then(|old| versions.first_series_above(old, self.series));
        lowest.unwrap_or_else(|| versions.clone())
    }
}
