//! `reprobot prove`, on a small library whose `each` rounds down where it should round up.

mod input;
mod languages;
mod mcp;
mod verdicts;
mod workflow;

use std::ffi::OsStr;
use std::process::Command;

use serde_json::Value;

use crate::support::{Machine, Ran, Repo};

const PROJECT: &str = "[checks.test]\nrun = 'python3 -B -m unittest discover -v -s tests -t .'";
const BUGGY: &str = "def each(total, people):\n    return total // people\n";
const FIXED: &str = "def each(total, people):\n    return -(-total // people)\n";
const OLD_TESTS: &str = "import unittest, shares
class Shares(unittest.TestCase):
    def test_even(self):
        self.assertEqual(shares.each(100, 4), 25)
";
const SHOWS_THE_BUG: &str = "self.assertEqual(shares.each(100, 3), 34)";

struct Scene {
    machine: Machine,
    repo: Repo,
}

impl Scene {
    fn new() -> Self {
        Self::of(&[
            (".reprobot/project.toml", PROJECT),
            ("shares.py", BUGGY),
            ("tests/__init__.py", ""),
            ("tests/test_shares.py", OLD_TESTS),
        ])
    }

    fn of(files: &[(&str, &str)]) -> Self {
        let machine = Machine::new();
        let repo = Repo::init(machine.path("repo"));
        repo.commit("Start", files);
        Self { machine, repo }
    }

    /// Makes `files` the only changes in the working tree.
    fn change(&self, files: &[(&str, &str)]) -> &Self {
        self.repo.git(&["checkout", "--quiet", "--", "."]);
        self.repo.git(&["clean", "--quiet", "--force", "-d"]);
        files.iter().for_each(|(path, text)| self.repo.write(path, text));
        self
    }

    fn fix(&self) -> &Self {
        self.change(&[("shares.py", FIXED), ("tests/test_shares.py", &with_test(SHOWS_THE_BUG))])
    }

    /// Another program, with the environment that reprobot would have.
    fn beside_reprobot(&self, program: impl AsRef<OsStr>) -> Command {
        let (reprobot, mut command) = (self.machine.reprobot(&[]), Command::new(program));
        command.env_clear().envs(reprobot.get_envs().filter_map(|(name, it)| Some((name, it?))));
        command
    }

    fn prove(&self, args: &[&str]) -> Ran {
        self.machine.run(&[&["prove", "--repo", "repo"], args].concat())
    }

    #[track_caller]
    fn rules(&self, args: &[&str], outcome: &str, reason: &str) -> Value {
        ruled(self.prove(&[args, &["--json"]].concat()), outcome, reason)
    }
}

/// The record's result, once it and the exit code are seen to be as expected.
#[track_caller]
fn ruled(ran: Ran, outcome: &str, reason: &str) -> Value {
    let result = ran.json()["result"].take();
    assert_eq!(
        [&result["outcome"], &result["reason"]],
        [outcome, reason],
        "{result:#}\n{}",
        ran.stderr
    );
    ran.exits(match outcome {
        "proven" => 0,
        "refuted" => 1,
        _ => 125,
    });
    result
}

fn with_test(body: &str) -> String {
    format!("{OLD_TESTS}    def test_new(self):\n        {body}\n")
}
