//! `reprobot backlog`, on a small library with real crashes.

mod evidence;
mod input;
mod spending;

use serde_json::{Value, json};

use crate::support::{Machine, Model, Ran, Reply, Repo};

pub const CART: &str = "\
def _share(amount, among):
    return amount / among

def mean(prices):
    return _share(sum(prices), len(prices))

def split(total, people):
    return _share(total, people)

def rate(used, stock):
    return used / stock

def _whole(count):
    if count < 0:
        raise ValueError('a count cannot be negative')
    return count

def remove(count):
    return _whole(count - 2)

def refund(count):
    return _whole(-count)

def first(prices):
    return prices[0]

def cheapest(prices):
    return min(prices)
";
pub const BY_ZERO: &str = "ZeroDivisionError: division by zero";

pub struct Shop {
    pub machine: Machine,
    pub model: Model,
    pub repo: Repo,
}

impl Shop {
    pub fn new() -> Self {
        let model = Model::start();
        let machine = Machine::with_model(&model, "");
        let repo = Repo::init(machine.path("repo"));
        repo.commit("Start", &[("cart.py", CART), (".reprobot/project.toml", "")]);
        repo.git(&["tag", "v1.0.0"]);
        Self { machine, model, repo }
    }

    pub fn export(&self, issues: &[Value]) {
        self.machine.write("issues.json", json!(issues).to_string());
    }

    pub fn run(&self, flags: &[&str]) -> Ran {
        self.machine.run(&[&["backlog", "issues.json", "--repo", "repo"], flags].concat())
    }

    pub fn issues(&self, flags: &[&str]) -> Vec<Value> {
        let sheet = self.run(&[flags, &["--json"]].concat()).exits(0).json();
        sheet["issues"].as_array().unwrap().clone()
    }

    pub fn calls(&self, stage: &str) -> usize {
        self.model.requests().iter().filter(|request| request.stage == stage).count()
    }
}

/// The model takes the report's own reproduction, and mends the code with `edit`.
pub fn fixes_with(model: &Model, edit: &str) {
    let tool = Reply::tool;
    let diagnosis = json!({
        "rootCause": "No guard", "confidence": "high", "fixApproach": "mechanical", "proposedFix": "Guard",
    });
    let verdict = json!({"verdict": "bug", "matchesReport": true, "explanation": "Plainly"});
    let fix = json!({"fixed": true, "commitMessage": "Guard it", "notes": "Done"});
    model
        .on("classify", [classified("bug")])
        .on(
            "reproduce",
            [tool(
                "submit_reproduction",
                json!({"outcome": "not-reproduced", "notes": "Theirs will do"}),
            )],
        )
        .on("diagnose", [Reply::bash(edit), tool("submit_diagnosis", diagnosis)])
        .on("verify", [tool("submit_verdict", verdict)])
        .on("fix", [Reply::bash(edit), tool("submit_fix", fix)])
        .on(
            "challenge",
            [tool("submit_challenge", json!({"outcome": "none", "notes": "It holds"}))],
        );
}

pub fn issue(number: u64, title: &str, body: &str) -> Value {
    let url = format!("https://github.com/acme/cart/issues/{number}");
    json!({"number": number, "url": url, "title": title, "body": body})
}

pub fn crash(number: u64, call: &str, error: &str) -> Value {
    let body = format!("With cart 1.0.0:\n```python\nimport cart\ncart.{call}\n```\n{error}");
    issue(number, &format!("{call} crashes"), &body)
}

pub fn classified(kind: &str) -> Reply {
    let fields = json!({"kind": kind, "area": "api", "requiresBrowser": false, "summary": "Carts"});
    Reply::tool("submit_classification", fields)
}

pub fn triaged(decision: &str, severity: &str, actions: Value) -> Reply {
    let answer = json!({
        "decision": decision, "summary": "As it says.", "kind": "bug", "severity": severity, "actions": actions,
    });
    Reply::tool("submit_triage", answer)
}

/// One field of each issue.
pub fn each(issues: &[Value], field: &str) -> Value {
    issues.iter().map(|issue| issue[field].clone()).collect()
}
