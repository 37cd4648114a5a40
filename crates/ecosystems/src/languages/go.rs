//! Go modules.

mod results;
mod snippet;

use crate::detect::{Plan, Tree, first_of, going_without, word};
use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::pattern::pattern;
use crate::project::ONLY;
use crate::try_fix::{Candidate, Manifests};

pub static GO: Ecosystem = Ecosystem {
    name: "Go",
    files: Files {
        roots: &["go.mod"],
        extensions: "go",
        comments: LIKE_C,
        tests: "*_test.go testdata",
        manifests: "go.mod go.sum go.work",
        runner_settings: ".golangci.*",
        read_to_try_fix: &["go.mod", "main.go"],
        ..Files::NONE
    },
    needs_no_manifest,
    plan,
    // Unlike -v, -test.v means nothing to `go build` and `go run`.
    variables: &[("GOFLAGS", "-count=1 -test.v=true")],
    printed_tests: results::tests,
    tally: results::tally,
    target: results::target,
    pasted: snippet::PASTED,
    scripts: snippet::scripts,
    try_fix,
    ..Ecosystem::DEFAULT
};

fn needs_no_manifest(tree: &Tree) -> bool {
    tree.sources(&GO).next().is_some()
}

fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("go");
    if !tree.has("go.mod") {
        let init = format!("[[ -f go.mod ]] || go mod init {}", word(&module_of(tree)));
        plan.setup.extend([init, first_of(["go mod tidy".into(), going_without("some modules")])]);
    } else if !tree.has("vendor/modules.txt") {
        plan.setup.push("go mod download".into());
    }
    // Programs are built inside the checkout, so that they go when its source does.
    plan.env("GOBIN", "$PWD/.gobin");
    plan.path.push("$PWD/.gobin".into());
    plan.build.push("go install ./...".into());
    plan.format.push("go fmt ./...".into());
    if tree.paths().any(|path| path.ends_with("_test.go")) {
        // Warms the cache, or each run of a proof would compile the test packages of Go itself.
        plan.setup.push("go test -vet=off -exec=true ./... >/dev/null 2>&1 || true".into());
        // Each new vet has complaints that the authors could not have seen, and they stop the tests.
        plan.check("go-test", format!("go test -vet=off -v ${{{ONLY}:-./...}}"));
    }
}

fn try_fix(fix: &Candidate, file: Manifests) -> Option<String> {
    let manifest = file("go.mod")?;
    let module = module(&manifest)?;
    let verb = if file("main.go").is_some() { "install" } else { "get" };
    Some(format!("go {verb} {module}@{}", fix.commit))
}

/// The path by which the module is imported.
fn module(manifest: &str) -> Option<&str> {
    let path =
        manifest.lines().find_map(|line| line.strip_prefix("module ")?.split_whitespace().next());
    path.map(|path| path.trim_matches('"'))
}

/// From go.mod, or in a project older than modules, from how it names itself.
fn module_of(tree: &Tree) -> String {
    const FILES_READ: usize = 30;
    let sources = || tree.sources(&GO).take(FILES_READ).map(|path| tree.text(path));
    let own_import = |text: String| {
        let imports = pattern(r#"^(?:import |\t)(?:[\w.]+ )?"(\w+\.\w+/[\w./-]+)/(\w+)"$"#);
        let own = imports
            .captures_iter(&text)
            .find(|it| tree.under(&format!("{}/", &it[2])).next().is_some());
        own.map(|groups| groups[1].to_owned())
    };
    let readme = tree.text("README.md");
    let advised = || {
        pattern(r"go get (?:-u )?(\w+\.\w+/[\w./-]*\w)")
            .captures(&readme)
            .map(|it| it[1].to_owned())
    };
    let declared = module(&tree.text("go.mod")).map(String::from);
    declared
        .or_else(|| sources().find_map(own_import))
        .or_else(advised)
        .unwrap_or_else(|| "project".into())
}
