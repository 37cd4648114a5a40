//! The example projects, and a model that works on one by rote.

use std::process::Command;

use serde_json::json;

use crate::support::{Machine, Model, Ran, Reply, Repo};

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

/// Makes the example a repository in the machine's folder `repo`.
pub fn example(machine: &Machine, name: &str) -> Repo {
    let path = machine.path("repo");
    Ran::of(Command::new(format!("{EXAMPLES}/make")).arg(name).arg(&path)).exits(0);
    Repo { path }
}

pub struct Script {
    pub area: &'static str,
    pub in_browser: bool,
    pub command: &'static str,
    pub symptom: &'static str,
    /// The shell command that mends the bug.
    pub fix: &'static str,
}

pub const LIBRARY: Script = Script {
    area: "api",
    in_browser: false,
    command: "python3 -c 'import spans; assert spans.parse_span(\"1.5h\") == 5400'",
    symptom: "invalid literal for int()",
    fix: "sed -i 's/^import re$/&\\nfrom fractions import Fraction/; \
          s/int(amount) \\* SECONDS.unit./round(Fraction(amount) * SECONDS[unit])/' spans/parsing.py",
};

impl Script {
    pub fn model(&self) -> Model {
        let Self { area, in_browser, command, symptom, fix } = *self;
        let classification =
            json!({"kind": "bug", "area": area, "requiresBrowser": in_browser, "summary": "A bug"});
        let reproduction = json!({
            "outcome": "reproduced", "notes": "Seen", "command": command, "symptom": symptom,
            "approach": if in_browser { "browser" } else { "command" },
        });
        let diagnosis = json!({
            "rootCause": "A slip", "confidence": "high", "fixApproach": "mechanical",
            "proposedFix": "Mend it",
        });
        let verdict = json!({"verdict": "bug", "matchesReport": true, "explanation": "Plainly"});
        let fixed = json!({"fixed": true, "commitMessage": "Mend it", "notes": "Done"});

        let model = Model::start();
        model
            .on("classify", [Reply::tool("submit_classification", classification)])
            .on("reproduce", [Reply::tool("submit_reproduction", reproduction)])
            .on("diagnose", [Reply::bash(fix), Reply::tool("submit_diagnosis", diagnosis)])
            .on("verify", [Reply::tool("submit_verdict", verdict)])
            .on("fix", [Reply::bash(fix), Reply::tool("submit_fix", fixed)]);
        model
    }
}
