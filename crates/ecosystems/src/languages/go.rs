//! Go modules.

use crate::detect::{Plan, Tree};
use crate::ecosystem::{Ecosystem, Files};
use crate::results::{Status, Tests, listed};
use crate::snippet::Pasted;
use crate::try_fix::{Candidate, Manifests};

pub struct Go;

impl Ecosystem for Go {
    fn name(&self) -> &'static str {
        "Go"
    }

    fn files(&self) -> Files {
        Files {
            roots: &["go.mod"],
            extensions: "go",
            tests: "*_test.go testdata",
            manifests: "go.mod go.sum go.work",
            runner_settings: ".golangci.*",
            read_to_try_fix: &["go.mod", "main.go"],
            ..Files::default()
        }
    }

    fn plan(&self, plan: &mut Plan, tree: &Tree) {
        if !tree.has("vendor/modules.txt") {
            plan.setup.push("go mod download".into());
        }
        // Programs are built inside the checkout, so that they go when its source does.
        plan.env("GOBIN", "$PWD/.gobin");
        plan.path.push("$PWD/.gobin".into());
        plan.build.push("go install ./...".into());
        plan.format.push("go fmt ./...".into());
        if tree.paths().any(|path| path.ends_with("_test.go")) {
            plan.check("go-test", "go test -v ./...".into());
        }
    }

    fn printed_tests(&self, output: &str) -> Tests {
        // Without -v, Go lists only the failures, and a test that was mended would seem to be gone.
        let lines = output.contains("=== RUN ").then(|| output.lines()).into_iter().flatten();
        // A package is named after its tests.
        listed(lines.rev(), go_package, go_line)
    }

    fn pasted(&self) -> Pasted {
        Pasted {
            crashes: &[r"^(panic: \S.*?)(?: \[recovered.*\])?$"],
            frames: &[r"^\t(\S+\.go):(\d+)"],
            ..Pasted::default()
        }
    }

    fn try_fix(&self, fix: &Candidate, file: Manifests) -> Option<String> {
        let manifest = file("go.mod")?;
        let module = manifest
            .lines()
            .find_map(|line| line.strip_prefix("module ")?.split_whitespace().next())?;
        let verb = if file("main.go").is_some() { "install" } else { "get" };
        Some(format!("go {verb} {module}@{}", fix.commit))
    }
}

fn go_package(line: &str) -> Option<&str> {
    line.strip_prefix("ok  \t").or_else(|| line.strip_prefix("FAIL\t"))?.split('\t').next()
}

/// Subtests are indented, and left out: their names can differ from run to run.
fn go_line(line: &str) -> Option<(&str, Status)> {
    let (result, rest) = line.strip_prefix("--- ")?.split_once(": ")?;
    let status = match result {
        "PASS" => Status::Passed,
        "SKIP" => Status::Skipped,
        "FAIL" => Status::Failed,
        _ => return None,
    };
    Some((rest.split(' ').next()?, status))
}
