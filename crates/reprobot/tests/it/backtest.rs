//! `reprobot backtest`, on the library example with real fixes added to its history.

mod closed;

use std::process::Command;

use serde_json::{Value, json};

use crate::projects::script::{EXAMPLES, LIBRARY, Script, example};
use crate::support::{Machine, Model, Ran, Reply, Repo};

const FRACTIONS: &str = "assert spans.parse_span('1.5h') == 5400";

/// Commits the real fix, with a test that makes `assertion`, on top of the tag `bug`.
fn real_fix(repo: &Repo, assertion: &str, more: &[(&str, &str)]) -> String {
    repo.git(&["checkout", "--quiet", "bug"]);
    Ran::of(Command::new("bash").args(["-c", LIBRARY.fix]).current_dir(&repo.path)).exits(0);
    let test = format!(
        "import spans, unittest\nclass Real(unittest.TestCase):\n    def test(self):\n        {assertion}\n"
    );
    repo.commit("The real fix", &[more, &[("tests/test_real.py", &test)]].concat())
}

fn library(model: &Model, config: &str) -> (Machine, Repo) {
    let machine = Machine::with_model(model, config);
    let repo = example(&machine, "library");
    repo.git(&["tag", "bug"]);
    (machine, repo)
}

fn issue() -> String {
    std::fs::read_to_string(format!("{EXAMPLES}/library/issue.md")).unwrap()
}

fn add_case(machine: &Machine, name: &str, facts: &str) {
    machine.write(&format!("cases/{name}/issue.md"), issue());
    machine.write(&format!("cases/{name}/case.toml"), facts);
}

/// Makes the model do the same in each of `runs` runs, one after another.
fn fixing(fix: &'static str, runs: usize) -> Model {
    let model = Script { fix, ..LIBRARY }.model();
    let done = json!({"fixed": true, "commitMessage": "Mend it", "notes": "Done"});
    let turns = [Reply::bash(fix), Reply::tool("submit_fix", done)];
    model.on("fix", turns.into_iter().cycle().take(2 * runs));
    model
}

fn backtest(machine: &Machine, more: &[&str]) -> Ran {
    machine.run(&[&["backtest", "cases", "--repo", "repo"], more].concat())
}

fn marks(case: &Value) -> [&Value; 3] {
    [&case["outcome"], &case["reproduction"], &case["fix"]]
}

#[test]
fn cases_are_scored_by_running_them_against_the_real_fix() {
    let (machine, repo) = library(&fixing(LIBRARY.fix, 5), "");
    let comma = [(
        "spans/__init__.py",
        "from spans import parsing\nparse_span = lambda t: parsing.parse_span(t.replace(',', '.'))",
    )];
    let fixes = [
        ("a-same", real_fix(&repo, FRACTIONS, &[])),
        ("b-wider", real_fix(&repo, "assert spans.parse_span('1,5h') == 5400", &comma)),
        ("c-idle", real_fix(&repo, "pass", &[])),
        ("d-named", real_fix(&repo, "import spans.decimals", &[("spans/decimals.py", "")])),
    ];
    for (name, commit) in fixes {
        add_case(&machine, name, &format!("fix = '{commit}'"));
    }
    add_case(&machine, "e-intended", "before = 'bug'\nexpect = 'by-design'");

    let scores = backtest(&machine, &["--json"]).exits(0).json();
    let (cases, summary) = (&scores["cases"], &scores["summary"]);
    assert_eq!(marks(&cases[0]), ["fixed", "pass", "pass"], "{scores:#}");
    assert_eq!(marks(&cases[1]), ["fixed", "pass", "fail"]);
    assert_eq!(marks(&cases[2]), ["fixed", "pass", "not-comparable"]);
    assert_eq!(cases[2]["note"], "its tests do not flip with the real fix");
    assert_eq!(cases[3]["note"], "its tests need `decimals`, which only the real fix adds");
    assert_eq!(summary["realTestsPassOnOurPatch"], json!({"count": 1, "of": 2}));
    assert_eq!(summary["falseReproduced"], json!({"count": 1, "of": 1}));
    assert!(summary["costUsd"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_model_sees_nothing_later_than_the_commit_before() {
    let look = "git log --all --patch; git cat-file --batch-all-objects --batch | grep -a hindsight; \
                grep -r hindsight /reprobot; echo looked-$((1 + 1))";
    let model = fixing(look, 6);
    let (machine, repo) = library(&model, "");
    let fix = real_fix(&repo, FRACTIONS, &[("AGENTS.md", "hindsight: use Fraction")]);
    repo.git(&["tag", "v2"]);
    // The first case leaves the real fix in the cache, where the second must not find it.
    add_case(&machine, "a", &format!("fix = '{fix}'"));
    add_case(&machine, "b", &format!("before = 'bug^'\nfix = '{fix}'"));

    backtest(&machine, &[]).exits(0).says("The real fix's tests pass on our patch   0 of 2 (0%)");
    assert!(model.heard("fix").contains("looked-2"));
    assert!(model.requests().iter().all(|it| !it.body.to_string().contains("use Fraction")));
}

#[test]
fn cases_that_the_budget_does_not_reach_count_in_no_rate() {
    let model = LIBRARY.model();
    let (machine, _) = library(&model, "");
    add_case(&machine, "a", "before = 'bug'\nexpect = 'by-design'");
    add_case(&machine, "b", "before = 'bug'\nexpect = 'by-design'");
    let scores = backtest(&machine, &["--budget-usd", "0.015", "--json"]).exits(1).json();
    assert_eq!(scores["summary"]["notRun"], 2);
    assert_eq!(scores["summary"]["falseReproduced"], json!({"count": 0, "of": 0}));
    assert_eq!(scores["cases"][1]["runId"], Value::Null);
    assert!((0.0001..=0.015).contains(&scores["summary"]["costUsd"].as_f64().unwrap()));
}

#[test]
fn a_bad_case_is_refused_before_any_spending() {
    let model = LIBRARY.model();
    let (machine, _) = library(&model, "");
    backtest(&machine, &[]).exits(2).says("cannot read the folder cases");
    add_case(&machine, "a", "before = 'bug'\nexpect = 'by-design'");
    for (facts, message) in [
        ("before = 'bug'", "needs either `fix`"),
        ("expect = 'skipped'", "needs `before`"),
        ("fix = 'v9'", "has no revision `v9`"),
        ("before = 'bug'\nfix = 'bug^'", "already holds the fix"),
        ("\nfixed = 'bug'", "line 2"),
    ] {
        add_case(&machine, "b", facts);
        backtest(&machine, &[]).exits(2).says("cases/b").says(message);
    }
    assert!(model.requests().is_empty());
}
