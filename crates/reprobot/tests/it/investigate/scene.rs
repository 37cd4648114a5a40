//! A small project with a bug, and a model that by default deals with it perfectly.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Machine, Model, Ran, Reply, Repo};

pub const BUGGY: &str = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n";
pub const FIXED: &str = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n";
pub const OLD_TEST: &str = "import calc\nassert calc.double(2) == 4\n";
pub const NEW_TEST: &str = "import calc\nassert calc.add(2, 3) == 5, f'sum is {calc.add(2, 3)}'\n";
pub const COMMAND: &str = "python3 tests/test_add.py";
pub const SYMPTOM: &str = "sum is -1";
pub const PROJECT: &str = "env = { PYTHONPATH = '$PWD' }\n";
pub const CHECK: &str = "[checks.test]\nrun = 'python3 tests/test_double.py'\n";

pub struct Scene {
    pub machine: Machine,
    pub model: Model,
    pub repo: Repo,
}

impl Scene {
    pub fn new() -> Self {
        let scene = Self::empty("");
        scene.commit_project();
        scene
    }

    /// No commit yet. `operator` is added to the operator's config.
    pub fn empty(operator: &str) -> Self {
        let model = Model::start();
        let machine = Machine::with_model(&model, operator);
        machine.write("issue.md", "# add is wrong\n\nadd(2, 3) gives -1.\n");
        let repo = Repo::init(machine.path("repo"));
        repo.write(".git/info/exclude", ".reprobot/\n");
        let scene = Self { machine, model, repo };
        scene.project(CHECK);
        scene.model.on("classify", [classification(json!({}))]);
        scene
            .model
            .on("reproduce", [write("tests/test_add.py", NEW_TEST), reproduction(json!({}))]);
        scene.model.on("diagnose", [diagnosis(json!({}))]);
        scene.model.on("verify", [verdict(json!({}))]);
        scene.model.on("fix", [write("calc.py", FIXED), fix(json!({}))]);
        scene.model.on("challenge", [challenge(json!({}))]);
        scene
    }

    pub fn commit_project(&self) -> String {
        let readme = "Subtraction in add is deliberate,\nfor old callers.\n";
        self.repo.commit(
            "Start",
            &[("calc.py", BUGGY), ("tests/test_double.py", OLD_TEST), ("README.md", readme)],
        )
    }

    /// Sets the project file: the usual environment, and `more`.
    pub fn project(&self, more: &str) {
        self.repo.write(".reprobot/project.toml", format!("{PROJECT}{more}"));
    }

    pub fn command(&self, flags: &[&str]) -> Command {
        self.machine.reprobot(
            &[&["investigate", "issue.md", "--repo", "repo", "--out", "out", "--json"], flags]
                .concat(),
        )
    }

    /// The record of a run that must finish.
    #[track_caller]
    pub fn investigate(&self, flags: &[&str]) -> Record {
        Record(Ran::of(&mut self.command(flags)).exits(0).json())
    }

    /// The record of a run that must fail.
    #[track_caller]
    pub fn fail(&self) -> Record {
        Record(Ran::of(&mut self.command(&[])).exits(1).json())
    }

    /// Has the model make `calls` and give up, and returns the result of each.
    #[track_caller]
    pub fn results<const N: usize>(&self, calls: [Reply; N]) -> [String; N] {
        self.results_of(&mut self.command(&[]), calls)
    }

    #[track_caller]
    pub fn results_of<const N: usize>(
        &self,
        command: &mut Command,
        calls: [Reply; N],
    ) -> [String; N] {
        self.model.on(
            "reproduce",
            calls.into_iter().chain([reproduction(json!({"outcome": "skipped"}))]),
        );
        Record(Ran::of(command).exits(0).json()).ends("skipped", "needs-environment");
        let request = self.model.requests().pop().unwrap();
        let results = request.body["messages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|message| message["role"] == "tool");
        results
            .map(|result| result["content"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .try_into()
            .unwrap()
    }

    /// The stages that called the model, in order.
    pub fn stages(&self) -> Vec<String> {
        let mut stages: Vec<_> =
            self.model.requests().into_iter().map(|request| request.stage).collect();
        stages.dedup();
        stages
    }
}

pub struct Record(pub Value);

impl Record {
    #[track_caller]
    pub fn ends(self, outcome: &str, reason: &str) -> Self {
        assert_eq!(
            (&self["outcome"], &self["reason"]),
            (&json!(outcome), &json!(reason)),
            "{:#}",
            self.0
        );
        self
    }

    /// Every one of the three tries was refused, for a reason that contains `why`.
    #[track_caller]
    pub fn refused_thrice(self, why: &str) -> Self {
        let refusals = self["refusals"].as_array().unwrap();
        assert_eq!(refusals.len(), 3, "{:#}", self.0);
        assert!(
            refusals.iter().all(|refusal| refusal["why"].as_str().unwrap().contains(why)),
            "{refusals:#?}"
        );
        self
    }
}

/// A field of the result.
impl std::ops::Index<&str> for Record {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.0["result"][field]
    }
}

pub fn write(path: &str, content: &str) -> Reply {
    Reply::tool("write", json!({"path": path, "content": content}))
}

fn submit(tool: &str, mut usual: Value, changes: Value) -> Reply {
    usual.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Reply::tool(tool, usual)
}

pub fn classification(changes: Value) -> Reply {
    let usual =
        json!({"kind": "bug", "area": "api", "requiresBrowser": false, "summary": "add subtracts"});
    submit("submit_classification", usual, changes)
}

pub fn reproduction(changes: Value) -> Reply {
    let usual = json!({"outcome": "reproduced", "notes": "Seen.", "command": COMMAND, "symptom": SYMPTOM, "files": ["tests/test_add.py"]});
    submit("submit_reproduction", usual, changes)
}

/// With the probe that mends the usual bug.
pub fn diagnosis(changes: Value) -> Reply {
    Reply::bash("[ ! -f calc.py ] || sed -i 's/a - b/a + b/' calc.py").and(bare_diagnosis(changes))
}

pub fn bare_diagnosis(changes: Value) -> Reply {
    let usual = json!({
        "rootCause": "A minus sign.", "confidence": "high", "fixApproach": "mechanical", "proposedFix": "Use a plus.",
        "locations": [{"path": "./calc.py", "line": 2}, {"path": "invented.py", "line": 1}],
    });
    submit("submit_diagnosis", usual, changes)
}

pub fn verdict(changes: Value) -> Reply {
    submit(
        "submit_verdict",
        json!({"verdict": "bug", "matchesReport": true, "explanation": "It should add."}),
        changes,
    )
}

pub fn fix(changes: Value) -> Reply {
    submit(
        "submit_fix",
        json!({"fixed": true, "commitMessage": "Add in add", "notes": "One sign."}),
        changes,
    )
}

pub fn challenge(changes: Value) -> Reply {
    submit("submit_challenge", json!({"outcome": "none", "notes": "Tried more."}), changes)
}
