//! Tools come from conda-forge itself.

use crate::support::{Machine, Ran, Repo};

/// Too old for any host to have it on `PATH`.
const PINNED: &str = "3.8";
const DOCTOR: &[&str] = &["doctor", "--repo", "repo"];

#[test]
fn a_pinned_version_is_fetched_once_and_cannot_be_changed() {
    let machine = Machine::new();
    let test = "import os, sys, unittest\n\
                class Test(unittest.TestCase):\n  \
                  def test_version(self): self.assertEqual(sys.version_info[:2], (3, 8))\n  \
                  def test_read_only(self): self.assertFalse(os.access(sys.prefix, os.W_OK))";
    Repo::init(machine.path("repo"))
        .commit("start", &[(".python-version", PINNED), ("a.py", ""), ("test_a.py", test)]);
    machine.run(DOCTOR).exits(0).says("ok    check unittest: passes");

    let cached =
        || walkdir::WalkDir::new(machine.path("data/cache")).max_depth(2).into_iter().count();
    let before = cached();
    let other_path = format!("{}:/opt/another-shell", std::env::var("PATH").unwrap());
    Ran::of(machine.reprobot(DOCTOR).env("PATH", other_path)).exits(0);
    assert_eq!(cached(), before);
}

#[test]
fn a_version_that_does_not_exist_is_named_with_the_line_to_mend() {
    let machine = Machine::new();
    Repo::init(machine.path("repo")).commit("start", &[(".python-version", "9.1"), ("a.py", "")]);
    machine
        .run(DOCTOR)
        .exits(1)
        .says("python 9.1 is not on PATH")
        .says(".reprobot/project.toml")
        .says("python = \"VERSION\" under [tools]")
        .says("does not exist");
}

#[test]
fn bisection_gives_each_commit_its_own_version() {
    let machine = Machine::new();
    let repo = Repo::init(machine.path("repo"));
    // Python 3.9 took this function away.
    let source = "import base64\ndef encode(data):\n  return base64.encodestring(data)";
    repo.commit("Start", &[(".python-version", PINNED), ("a.py", source)]);
    repo.commit("Document", &[("README.md", "")]);
    let culprit = repo.commit("Upgrade", &[(".python-version", "3.11")]);
    repo.commit("Document more", &[("README.md", "more")]);
    let error = "AttributeError: module 'base64' has no attribute 'encodestring'";
    machine.write(
        "issue.md",
        format!("# It crashes\n```python\nimport a\na.encode(b'')\n```\n{error}"),
    );
    let run = machine.run(&["investigate", "issue.md", "--repo", "repo", "--json"]).exits(0).json();
    assert_eq!(run["result"]["history"]["brokenBy"], culprit, "{run:#}");
}
