//! Go modules.

mod results;

use crate::detect::{Plan, Tree};
use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::results::{Listed, Tally};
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
            comments: LIKE_C,
            tests: "*_test.go testdata",
            manifests: "go.mod go.sum go.work",
            runner_settings: ".golangci.*",
            read_to_try_fix: &["go.mod", "main.go"],
            ..Files::default()
        }
    }

    fn plan(&self, plan: &mut Plan, tree: &Tree) {
        plan.tool("go");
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

    fn variables(&self) -> &'static [(&'static str, &'static str)] {
        // Unlike -v, -test.v means nothing to `go build` and `go run`.
        &[("GOFLAGS", "-count=1 -test.v=true")]
    }

    fn printed_tests(&self, output: &str) -> Listed {
        results::tests(output)
    }

    fn tally(&self, output: &str) -> Option<Tally> {
        results::tally(output)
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
