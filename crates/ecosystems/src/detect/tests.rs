use super::*;

pub fn of(files: &[(&str, &str)]) -> Detected {
    let paths: Vec<_> = files.iter().map(|(path, _)| path.to_string()).collect();
    let read = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1.into());
    let detected = detect(&paths, read);
    Project::parse(&detected.project.to_toml()).expect("`init` writes a valid file");
    detected
}

fn setup(files: &[(&str, &str)]) -> String {
    of(files).project.setup.unwrap_or_default()
}

#[track_caller]
fn has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[test]
fn python_with_nothing_to_install_has_no_setup() {
    let test = ("tests/test_a.py", "import unittest");
    let manifest = ("pyproject.toml", "[project]\nname = 'a'\nversion = '1'\ndependencies = []");
    for files in [&[("src/a.py", ""), test][..], &[("src/a.py", ""), test, manifest]] {
        let Detected { project, advice } = of(files);
        assert_eq!((project.setup, project.format, advice), (None, None, vec![]));
        assert_eq!(project.env["PYTHONPATH"], "$PWD/src");
        assert_eq!(project.checks["unittest"].run, "python3 -m unittest discover -v -s tests");
    }
}

#[test]
fn a_released_python_package_is_installed_last_under_its_own_version() {
    let Detected { project, .. } = of(&[
        ("setup.cfg", "[metadata]\n[options.extras_require]\ntests =\n\tpytest"),
        ("PKG-INFO", "Name: a\nVersion: 4.3.0"),
        ("requirements/tests.txt", ""),
        ("a/__init__.py", ""),
        ("tests/test_a.py", ""),
    ]);
    let setup = project.setup.unwrap();
    let (before, project_install) = setup.split_once("PRETEND_VERSION=4.3.0").unwrap();
    has(before, "-r requirements/tests.txt ||\n  echo 'reprobot: set-up is incomplete:");
    has(project_install, "-e '.[tests]' ||");
    assert_eq!(project.checks["pytest"].junit.as_deref(), Some(".bot-artifacts/pytest.xml"));
}

#[test]
fn a_uv_lock_brings_uv_and_the_test_group() {
    let manifest = "[project]\nname = 'a'\n[dependency-groups]\ndev = []\ntests = ['pytest']";
    let setup = setup(&[("pyproject.toml", manifest), ("uv.lock", "")]);
    has(&setup, "if ! command -v uv");
    has(&setup, "uv sync --frozen --all-packages --group tests");
}

#[test]
fn the_package_manager_comes_from_the_pin_or_the_lock_file() {
    let cases = [
        ("pnpm@9.1.0+sha512.ab", ("package-lock.json", ""), " pnpm@9.1.0\n"),
        ("yarn@4.5.0", ("yarn.lock", ""), " @yarnpkg/cli-dist@4.5.0\n"),
        ("", ("pnpm-lock.yaml", "lockfileVersion: '6.0'"), " pnpm@8\n"),
        ("", ("yarn.lock", "__metadata:"), " @yarnpkg/cli-dist@4\n"),
        ("", ("yarn.lock", "# yarn lockfile v1"), " yarn@1\n"),
        ("", ("README", ""), "npm install --no-save"),
    ];
    for (pin, lock, expected) in cases {
        let manifest = format!(r#"{{"packageManager": "{pin}", "dependencies": {{"a": "1"}}}}"#);
        has(&setup(&[("package.json", &manifest), lock]), expected);
    }
}

#[test]
fn npm_falls_back_on_what_the_tests_need_and_then_on_nothing() {
    let manifest = r#"{"scripts": {"test": "tape test"},
        "devDependencies": {"tape": "^5", "mock": "1", "linter": "1"}}"#;
    let setup = setup(&[("package.json", manifest), ("test/a.js", "require('mock')")]);
    has(&setup, "install_without_dev tape@'^5' mock@1 ||\n  install_without_dev\n");
}

#[test]
fn the_runner_is_found_behind_other_scripts_and_linters() {
    for (scripts, expected) in [
        (r#""test": "jest""#, "; npm run test -- --json --outputFile="),
        (r#""test": "xo && ava && tsd""#, "ava --tap"),
        (r#""test": "tsc && npm run unit", "unit": "c8 mocha""#, "; tsc && c8 mocha --reporter"),
        (r#""test": "npm run check", "check": "ava""#, "ava --tap"),
        (r#""test": "run-s check test:*", "check": "xo; tsc", "test:a": "ava""#, "ava --tap"),
        (r#""test": "npm test""#, "npm run test"),
    ] {
        let manifest = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        let run = &of(&[("package.json", &manifest), ("test.js", "")]).project.checks["test"].run;
        assert!(run.contains(expected) && !run.contains("xo"), "{run}");
    }
}

#[test]
fn a_package_without_dependencies_is_only_linked() {
    let link =
        "mkdir -p node_modules/@a; rm -rf node_modules/@a/b; ln -s \"$PWD\" node_modules/@a/b";
    assert_eq!(setup(&[("package.json", r#"{"name": "@a/b"}"#)]), link);
    assert_eq!(setup(&[("package.json", r#"{"name": "b", "exports": {}}"#)]), "");
    assert_eq!(setup(&[("package.json", r#"{"name": "../src"}"#)]), "");
}

#[test]
fn only_a_missing_entry_point_is_built() {
    let manifest = ("package.json", r#"{"main": "./dist/a", "scripts": {"build": "tsc"}}"#);
    assert_eq!(of(&[manifest]).project.build.as_deref(), Some("npm run build"));
    let committed = of(&[manifest, ("dist/a.js", "")]);
    assert_eq!(committed.project.build, None);
    has(&committed.advice[0], "build = \"npm run build\"");
}

#[test]
fn a_workspace_checks_each_package_when_it_or_what_it_uses_changes() {
    let Detected { project, .. } = of(&[
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", "packages:\n  - 'p/*' # all\n  - '!p/old'\ncatalog:\n  - x/*"),
        (
            "p/core/package.json",
            r#"{"name": "core", "main": "dist/a.js", "scripts": {"build": "x"}}"#,
        ),
        ("p/ui/package.json", r#"{"dependencies": {"core": "*"}, "scripts": {"test": "vitest"}}"#),
        ("p/ui/a.test.ts", ""),
        ("p/old/package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("p/old/a.test.ts", ""),
    ]);
    assert_eq!(project.build.as_deref(), Some("pnpm --recursive --if-present run build"));
    assert_eq!(project.checks.keys().collect::<Vec<_>>(), ["p/ui/test"]);
    let check = &project.checks[0];
    has(&check.run, "pnpm --dir p/ui run test --reporter=default --reporter=junit");
    let paths = check.paths.as_ref().unwrap();
    assert!(
        paths.matches("p/core/a.ts") && paths.matches("p/ui/a.ts") && !paths.matches("p/old/a")
    );
}

#[test]
fn several_ecosystems_add_up() {
    let Detected { project, .. } =
        of(&[("Cargo.toml", ""), ("a.rs", ""), ("go.mod", ""), ("a_test.go", "")]);
    assert!(project.setup.unwrap().starts_with("cargo fetch\ngo mod download\ngo test -vet"));
    assert_eq!(project.env["PATH"], "$PWD/target/debug:$PWD/.gobin:$PATH");
    assert_eq!(project.checks.keys().collect::<Vec<_>>(), ["cargo-test", "go-test"]);
}

#[test]
fn what_cannot_be_detected_names_the_line_to_add() {
    has(&of(&[("package.json", "{")]).advice[0], "not valid JSON");
    has(&of(&[("Makefile", "")]).advice[1], "under [checks.test]");
}

#[test]
fn a_manifest_counts_only_where_its_language_is() {
    let checks = |files: &[&str]| {
        let files: Vec<_> = files.iter().map(|path| (*path, "{} enable_testing()")).collect();
        of(&files).project.checks.into_keys().collect::<Vec<_>>()
    };
    assert_eq!(checks(&["package.json", "CMakeLists.txt", "a.c", "tests/a.c"]), ["ctest"]);
    assert_eq!(checks(&["Cargo.toml", "CMakeLists.txt", "a.rs", "a.c", "a.h"]), ["cargo-test"]);
    let nested = ["package.json", "api/pom.xml", "api/x/pom.xml", "api/A.java", "docs/Cargo.toml"];
    assert_eq!(checks(&nested), ["api/maven"]);
}

#[test]
fn an_applications_server_is_found_but_not_a_librarys() {
    let serve = |files: &[(&str, &str)]| of(files).project.areas.shift_remove("public")?.serve;
    let script =
        |body| serve(&[("package.json", &format!(r#"{{"scripts": {{"dev": "{body}"}}}}"#))]);
    assert_eq!(script("vite").unwrap(), "npm run dev -- --host 127.0.0.1 --port 3000");
    has(&script("A=1 next dev --turbo").unwrap(), "--hostname 127.0.0.1");
    assert_eq!([script("vite build --watch"), script("vitest")], [None, None]);
    assert_eq!(serve(&[("package.json", r#"{"exports": {}, "scripts": {"dev": "vite"}}"#)]), None);
    has(&serve(&[("manage.py", "import django")]).unwrap(), "manage.py runserver");
    has(&serve(&[("main.py", "api = FastAPI()")]).unwrap(), "uvicorn main:api");
}

#[test]
fn a_packages_plain_requirements_serve_its_tests() {
    has(&setup(&[("setup.py", "setup()"), ("requirements.txt", "click")]), "-r requirements.txt");
}

#[test]
fn a_makefile_with_tests_comes_before_a_cmake_project_with_none() {
    let check = |lists| {
        let files = [("CMakeLists.txt", lists), ("Makefile", "all:\ntest: all\n"), ("a.c", "")];
        of(&files).project.checks.into_keys().collect::<Vec<_>>()
    };
    assert_eq!(check("add_library(a a.c)"), ["make"]);
    assert_eq!(check("enable_testing()"), ["ctest"]);
}

#[test]
fn tox_names_the_test_dependencies_when_nothing_else_does() {
    let tox = "[testenv:docs]\ndeps = sphinx\n[testenv]\nusedevelop = true\ndeps =\n  pytest\n  \
               cover: pytest-cov\n  gevent\ncommands =\n  pytest";
    has(&setup(&[("setup.py", "setup()"), ("tox.ini", tox)]), "-q pytest gevent ||");
}

#[test]
fn a_library_of_headers_is_built_from_its_tests() {
    let lists = ("test/CMakeLists.txt", "add_executable(a_test main.c)");
    let project = of(&[("a.h", ""), lists]).project;
    has(&project.build.unwrap(), "cmake -S test -B build");
    assert_eq!(project.checks["test"].run, "build/a_test");
}

#[test]
fn any_manager_goes_on_without_a_development_dependency_that_is_gone() {
    let manifest = r#"{"devDependencies": {"a": "1", "b": "github:c/b"}}"#;
    for lock in ["package-lock.json", "yarn.lock", "pnpm-lock.yaml"] {
        has(&setup(&[("package.json", manifest), (lock, "")]), "install_without_dev a@1 ||");
    }
}

#[test]
fn a_package_that_does_not_install_still_gets_what_it_imports() {
    let manifest = ("pyproject.toml", "[project]\nname = 'a'\ndependencies = ['b']");
    has(&setup(&[manifest, ("a/__init__.py", "")]), "install -q b && ");
}

#[test]
fn an_option_that_turns_the_tests_off_stays_off() {
    let lists = "option(A_WITHOUT_TESTS \"\" OFF)\noption(A_BUILD_TESTS \"\" OFF)";
    let build = of(&[("CMakeLists.txt", lists), ("a.c", "")]).project.build.unwrap();
    assert!(build.contains("-DA_BUILD_TESTS=ON") && !build.contains("WITHOUT"), "{build}");
}

#[test]
fn the_link_to_the_checkout_is_gone_while_packages_are_installed() {
    let setup = setup(&[("package.json", r#"{"name": "a", "dependencies": {"b": "1"}}"#)]);
    assert!(setup.starts_with("[[ ! -L node_modules/a ]] || rm node_modules/a\n"), "{setup}");
}
