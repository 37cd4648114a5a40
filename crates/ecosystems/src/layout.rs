//! What each file of a repository is to the prover: source, test, manifest, scratch or protected.

use std::sync::LazyLock;

use reprobot_record::paths::is_scratch;

use crate::project::{Globs, Project};

fn anywhere(names: &str) -> Globs {
    let patterns = names
        .split_whitespace()
        .map(|name| name.strip_prefix('/').map_or(format!("**/{name}"), String::from));
    Globs::new(patterns).expect("the built-in patterns are valid")
}

static TESTS: LazyLock<Globs> = LazyLock::new(|| {
    anywhere(
        "tests test __tests__ spec e2e testdata __snapshots__ __mocks__ __fixtures__ /testing /t
         *.test.* *.spec.* *_test.* *_spec.rb test_*.py *.snap conftest.py tests.py tests.rs test.js test.mjs",
    )
});

static MANIFESTS: LazyLock<Globs> = LazyLock::new(|| {
    anywhere(
        "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml *.lock
         pyproject.toml setup.py setup.cfg *requirements*.txt requirements/*.txt Pipfile Cargo.toml
         go.mod go.sum go.work Gemfile *.gemspec composer.json pom.xml *.gradle *.gradle.kts mix.exs",
    )
});

/// What a test runner needs in order to start, though it may look like code.
static TOOLING: LazyLock<Globs> = LazyLock::new(|| {
    anywhere(
        ".* node_modules site-packages /vendor /third_party *.config.* *.conf.js vitest.* jest.* *setupTests.*
         tsconfig*.json build.rs noxfile.py manage.py gradlew mvnw configure justfile makefile
         run*test* /test.sh /scripts/test*",
    )
});

static SOURCE_FOLDERS: LazyLock<Globs> = LazyLock::new(|| anywhere("src lib bin app"));

const CODE_EXTENSIONS: &str = "astro awk bash c cc cjs clj cpp cs css cts cxx dart el erl ex fs go groovy h hpp hs htm html \
     java jl js jsx kt lua m mjs ml mts nim php pl pm proto ps1 py pyi pyx r rb rs scala scss sh sql svelte swift tcl ts \
     tsx vue zig zsh";

impl Project {
    pub fn is_test(&self, path: &str) -> bool {
        self.tests.as_ref().unwrap_or(&TESTS).matches(path)
    }

    /// Whether `path` is the product itself, which a reproduction must need and may not change.
    pub fn is_source(&self, path: &str) -> bool {
        let looks_like_source =
            || !TOOLING.matches(path) && (is_code(path) || SOURCE_FOLDERS.matches(path));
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

pub fn is_prose(path: &str) -> bool {
    path.ends_with(".md") || path.ends_with(".rst")
}

fn is_code(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    match name.rsplit_once('.') {
        Some((_, extension)) => {
            CODE_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
        }
        // A script, unlike LICENSE or Makefile.
        None => name.starts_with(char::is_lowercase),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_tell_source_from_what_a_runner_needs() {
        let project = Project::default();
        let source = "src/click/testing.py calc.py calc bin/tool lib/parse.js packages/core/src/data.json cmd/x/main.go";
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
