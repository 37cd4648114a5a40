//! What each file of a repository is to the prover: source, test, manifest, scratch or protected.

mod comments;

use std::sync::LazyLock;

use reprobot_record::paths::is_scratch;

pub(crate) use self::comments::LIKE_C;
pub use self::comments::is_in_comment;
use crate::ecosystem::Files;
use crate::languages::ALL;
use crate::project::{Globs, Project};

/// What belongs to no one language, or to one that has no module.
const COMMON: Files = Files {
    roots: &[],
    extensions: "awk clj css dart el erl ex fs hs htm html jl lua m ml nim pl pm proto ps1 r \
                 scss sql swift tcl zig",
    comments: r#"((?:^|\s)(?:#|//|-- ).*|(?s:/\*\s.*?\*/|/\*\*\s.*?\*/|<!--.*?-->))|"(?:\\.|[^"\\\n])*"|'[^'\n]*'"#,
    tests: "tests test spec e2e /testing /t *_test.*",
    manifests: "*.lock mix.exs",
    runner_settings: "Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.yml",
    tooling: "",
    litter: "/.bot-artifacts/ *.orig *.rej *.bak *~ *.swp *.log nohup.out /core !/core/ /core.[0-9]*",
    dependencies: "",
    read_to_try_fix: &[],
};

static TESTS: LazyLock<Globs> = LazyLock::new(|| globs(patterns(|files| files.tests)));
static MANIFESTS: LazyLock<Globs> = LazyLock::new(|| globs(patterns(|files| files.manifests)));
static RUNNER_SETTINGS: LazyLock<Globs> =
    LazyLock::new(|| globs(patterns(|files| files.runner_settings)));
static TOOLING: LazyLock<Globs> = LazyLock::new(|| globs(patterns(|files| files.tooling)));
static EXTENSIONS: LazyLock<Vec<&str>> =
    LazyLock::new(|| patterns(|files| files.extensions).collect());
static SOURCE_FOLDERS: LazyLock<Globs> = LazyLock::new(|| globs(["src", "lib", "bin", "app"]));
static FOREIGN: LazyLock<Globs> =
    LazyLock::new(|| globs([".*", "node_modules", "site-packages", "/vendor", "/third_party"]));

/// One kind of pattern, from every language.
fn patterns(kind: fn(&Files) -> &'static str) -> impl Iterator<Item = &'static str> {
    let languages = ALL.iter().map(|ecosystem| &ecosystem.files);
    languages.chain([&COMMON]).map(kind).flat_map(str::split_whitespace)
}

fn globs(patterns: impl IntoIterator<Item = &'static str>) -> Globs {
    let anchored = |name: &str| name.strip_prefix('/').map_or(format!("**/{name}"), String::from);
    Globs::new(patterns.into_iter().map(anchored)).expect("the built-in patterns are valid")
}

impl Project {
    pub fn is_test(&self, path: &str) -> bool {
        self.tests.as_ref().unwrap_or(&TESTS).matches(path)
    }

    /// Whether `path` is the product itself, which a reproduction must need and may not change.
    pub fn is_source(&self, path: &str) -> bool {
        let looks_like_source = || {
            (SOURCE_FOLDERS.matches(path) || is_code(path) && !TOOLING.matches(path))
                && !FOREIGN.matches(path)
                && !is_runner_setting(path)
        };
        self.source.as_ref().map_or_else(looks_like_source, |source| source.matches(path))
            && !self.is_test(path)
            && !is_manifest(path)
            && !is_scratch(path)
    }

    /// Whether changing or adding `path` could make an existing test vanish.
    pub fn decides_which_tests_run(&self, path: &str, exists: bool) -> bool {
        match path.rsplit_once('.') {
            _ if is_prose(path) => false,
            // Rust's tests are in its source files.
            Some((_, "rs")) => exists,
            _ if path.ends_with("conftest.py") => true,
            _ if self.is_test(path) => exists,
            _ => !self.is_source(path),
        }
    }

    pub fn is_protected(&self, path: &str) -> bool {
        // A maintainer's checkout may be on a file system that ignores case.
        let top = path.split('/').next().unwrap_or(path).to_lowercase();
        top == ".github" || top == ".reprobot" || self.protected.matches(path)
    }
}

pub fn is_manifest(path: &str) -> bool {
    MANIFESTS.matches(path)
}

/// Whether `path` decides what a check runs: a manifest, a makefile, a runner's settings or a
/// script that starts the tests.
pub fn is_runner_setting(path: &str) -> bool {
    is_manifest(path) || RUNNER_SETTINGS.matches(path)
}

/// Gitignore patterns, in order, for what nobody means to commit.
pub fn litter() -> impl Iterator<Item = &'static str> {
    patterns(|files| files.litter)
}

/// `find -path` patterns for installed dependencies and sound incremental caches, which do not
/// count as a build's output.
pub fn dependency_folders() -> impl Iterator<Item = &'static str> {
    patterns(|files| files.dependencies)
}

/// Whether `path` is documentation.
pub fn is_prose(path: &str) -> bool {
    static DOCS: LazyLock<Globs> =
        LazyLock::new(|| globs(["docs", "doc", "{README,CHANGELOG,CHANGES,NEWS,HISTORY,FAQ}*"]));
    let reads_like_it = match extension(path) {
        Some("md" | "mdx" | "markdown" | "rst" | "adoc" | "asciidoc" | "rdoc" | "pod") => true,
        // Beside code or tests, a text file is their data.
        Some("txt") => !TESTS.matches(path) && !SOURCE_FOLDERS.matches(path),
        Some("html") => DOCS.matches(path) && !SOURCE_FOLDERS.matches(path),
        _ => DOCS.matches(path) && !SOURCE_FOLDERS.matches(path) && !has_source_extension(path),
    };
    reads_like_it && !is_runner_setting(path)
}

/// Whether `path` is beside the product: a test, an example, documentation or someone else's code.
pub(crate) fn is_aside(path: &str) -> bool {
    static ASIDE: LazyLock<Globs> = LazyLock::new(|| {
        globs(
            "/doc docs /example examples /demo /samples /bench benches benchmarks fuzz fuzzing \
               fixtures /website /contrib /deps"
                .split_whitespace(),
        )
    });
    ASIDE.matches(path) || TESTS.matches(path) || FOREIGN.matches(path)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> Option<&str> {
    Some(file_name(path).rsplit_once('.')?.1)
}

pub(crate) fn has_source_extension(path: &str) -> bool {
    extension(path).is_some_and(|it| EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(it)))
}

fn is_code(path: &str) -> bool {
    // A script, unlike LICENSE or Makefile.
    let is_script = extension(path).is_none() && file_name(path).starts_with(char::is_lowercase);
    is_script || has_source_extension(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_tell_source_from_what_a_runner_needs() {
        let project = Project::default();
        let source = "src/run_latest.py src/app.config.js src/click/testing.py calc.py calc bin/tool lib/parse.js packages/core/src/data.json cmd/x/main.go";
        for path in source.split(' ') {
            assert!(project.is_source(path), "{path}");
        }
        let kept = "tests/util.py src/a.test.ts x_test.go package.json packages/a/vitest.config.ts setup.py Makefile \
                    README.md .eslintrc.js vendor/x/y.go run_tests.sh build.rs .bot-artifacts/repro.py";
        for path in kept.split(' ') {
            assert!(!project.is_source(path), "{path}");
        }
    }

    #[test]
    fn prose_and_runner_settings_are_told_from_their_lookalikes() {
        let kinds = [
            ("README NEWS.txt a/b.adoc docs/api.html doc/tool.1", true, false),
            ("requirements-dev.txt docs/Makefile a/CMakeLists.txt tests/conftest.py", false, true),
            ("scripts/test.sh run_tests.py a/jest.config.js .mocharc.yml pom.xml", false, true),
            ("src/run_latest.py src/app.config.js src/words.txt docs/conf.py", false, false),
        ];
        for (paths, prose, setting) in kinds {
            for path in paths.split(' ') {
                assert_eq!((is_prose(path), is_runner_setting(path)), (prose, setting), "{path}");
            }
        }
    }

    #[test]
    fn configured_source_still_spares_tests_and_manifests() {
        let project = Project { source: Globs::new(["packages/**"]).ok(), ..Project::default() };
        assert!(project.is_source("packages/a/README.md"));
        assert!(!project.is_source("packages/a/package.json"));
        assert!(!project.is_source("packages/a/tests/x.ts"));
        assert!(!project.is_source("src/x.ts"));
    }

    #[test]
    fn only_tests_and_settings_decide_which_tests_run() {
        let decides = |path, exists| Project::default().decides_which_tests_run(path, exists);
        assert!(decides("tests/a.py", true) && decides("src/lib.rs", true));
        assert!(decides("tests/conftest.py", false) && decides("pkg/vitest.config.ts", false));
        assert!(
            !decides("tests/a.py", false)
                && !decides("src/a.py", true)
                && !decides("NEWS.md", true)
        );
    }
}
