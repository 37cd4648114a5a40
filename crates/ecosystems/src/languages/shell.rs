//! Shell scripts, and the commands of any project's program.

mod results;

use crate::ecosystem::{Ecosystem, Files};
use crate::results::{Listed, Tally};
use crate::snippet::{Pasted, Prompts, Script};

/// The checkout stands in for what these would fetch.
const INSTALLERS: [&str; 6] =
    ["pip install", "pip3 install", "npm install", "npm i ", "cargo install", "go install"];

pub struct Shell;

impl Ecosystem for Shell {
    fn name(&self) -> &'static str {
        "shell"
    }

    fn files(&self) -> Files {
        Files {
            extensions: "sh bash zsh",
            comments: r#"(?:^|\s)(#.*)|"(?:\\.|[^"\\])*"|'[^'\n]*'"#,
            tests: "*.bats",
            runner_settings: "{run_test,run-test,runtest}{s,s.*,.*} /{test,tests,check}.sh \
                              {scripts,script,bin,ci,.ci}/{test,tests,test.*,tests.*,test-*,test_*}",
            ..Files::default()
        }
    }

    fn printed_tests(&self, output: &str) -> Listed {
        results::tap(output)
    }

    fn tally(&self, output: &str) -> Option<Tally> {
        results::tally(output)
    }

    fn pasted(&self) -> Pasted {
        Pasted {
            labels: &["sh", "bash", "shell", "zsh"],
            prompts: Some(Prompts { first: "$ ", continuation: ">" }),
            comment: "#",
            ..Pasted::default()
        }
    }

    fn script(&self, code: &str) -> Option<Script> {
        let lines = code.lines().filter(|line| !INSTALLERS.iter().any(|it| line.starts_with(it)));
        let code: String = lines.flat_map(|line| [line, "\n"]).collect();
        let path = ".bot-artifacts/repro.sh";
        (!code.trim().is_empty())
            .then(|| Script::new(path, format!("set -eo pipefail\n{code}"), format!("bash {path}")))
    }
}
