//! A small project with no project file, whose dependencies come from the real registries.

use serde_json::{Value, json};

use crate::support::{Machine, Ran, Repo, registry_settings};

pub struct Sample {
    pub machine: Machine,
}

impl Sample {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let machine = Machine::new();
        Repo::init(machine.path("repo")).commit("Start", files);
        Self { machine }
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.machine.reprobot(args).args(["--repo", "repo"]).envs(registry_settings()))
    }

    pub fn doctor(&self) -> Ran {
        self.run(&["doctor"])
    }

    /// One test of the sample fails, and each of the others is told from it.
    #[track_caller]
    pub fn lists_tests(&self, passing: usize) -> &Self {
        let listed = format!("guards only the tests that pass: {passing} pass, 1 fail");
        self.doctor().exits(0).says(&listed);
        self
    }

    /// The findings of a run with no model.
    pub fn investigate(&self, report: &str) -> Value {
        self.machine.write("issue.md", format!("# It crashes\n\n{report}"));
        let ran = self.run(&["investigate", "issue.md", "--bisect-seconds", "0", "--json"]);
        ran.exits(0).json()["result"].take()
    }

    #[track_caller]
    pub fn reproduces(&self, block: &str, error: &str) -> Value {
        let findings = self.investigate(&format!("```{block}\n```\n\n```\n{error}\n```"));
        assert_eq!(findings["outcome"], "reproduced", "{findings:#}");
        findings
    }

    /// `block` starts with its label.
    #[track_caller]
    pub fn crashes(&self, block: &str, error: &str, (path, line): (&str, u32)) -> &Self {
        let findings = self.reproduces(block, error);
        assert_eq!(findings["frames"][0], json!({"path": path, "line": line}), "{findings:#}");
        self
    }
}
