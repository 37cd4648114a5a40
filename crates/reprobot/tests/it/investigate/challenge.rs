//! A second conversation tries to break a proven fix.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::Reply;

const NARROW: &str = "sed -i 's/a - b/5 if (a, b) == (2, 3) else a - b/' calc.py";

fn objection() -> Reply {
    let test = write("tests/test_more.py", &NEW_TEST.replace("2, 3", "1, 4"));
    let claim = json!({"outcome": "counterexample", "command": "python3 tests/test_more.py", "symptom": "sum is -3", "files": ["tests/test_more.py"]});
    test.and(challenge(claim))
}

/// The first fix answers only the reported input, and the challenge finds that out.
fn challenged(then: impl IntoIterator<Item = Reply>) -> (Scene, Record) {
    let scene = Scene::new();
    scene.model.on("fix", [Reply::bash(NARROW), fix(json!({}))].into_iter().chain(then));
    scene.model.on("challenge", [objection(), challenge(json!({}))]);
    let record = scene.investigate(&[]);
    (scene, record)
}

#[test]
fn a_counterexample_goes_back_to_the_fixer_and_joins_the_proof() {
    let (scene, record) = challenged([fix(json!({})), write("calc.py", FIXED), fix(json!({}))]);
    let record = record.ends("fixed", "proven-fix");
    assert!(scene.model.heard("fix").contains("sum is -3"));
    assert_eq!(record["refusals"][0]["why"], "With the fix, the counterexample does not pass.");
    let proof = &record["proof"]["fix"];
    assert_eq!(
        (&proof["challenged"], &proof["counterexamples"][0]["passesAtBase"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(
        proof["changedFiles"],
        json!(["calc.py", "tests/test_add.py", "tests/test_more.py"])
    );
}

#[test]
fn a_fix_that_stays_broken_is_not_offered() {
    let (scene, record) = challenged([]);
    assert_eq!(record.ends("reproduced", "unproven")["proof"]["fix"], Value::Null);
    assert!(!scene.machine.path("out/fix.patch").exists());
}

#[test]
fn a_dispute_is_shown_to_the_maintainer() {
    let (scene, record) = challenged([fix(json!({"dispute": "Only 2 and 3 may be added."}))]);
    assert_eq!(
        record.ends("fixed", "proven-fix")["proof"]["fix"]["changedFiles"],
        json!(["calc.py", "tests/test_add.py"])
    );
    let report = scene.machine.read("out/report.md");
    assert!(
        report.contains("### Behaviour that changes") && report.contains("Only 2 and 3"),
        "{report}"
    );
}

#[test]
fn a_counterexample_that_passes_is_none() {
    let scene = Scene::new();
    scene.model.on("challenge", [objection(), challenge(json!({}))]);
    let record = scene.investigate(&[]).ends("fixed", "proven-fix");
    assert_eq!(
        (&record["refusals"][0]["stage"], &record["proof"]["fix"]["challenged"]),
        (&json!("challenge"), &json!(true))
    );
}

#[test]
fn if_the_stage_cannot_finish_the_fix_stands_unchallenged() {
    let scene = Scene::new();
    scene.model.on("challenge", [Reply::text("No.")]);
    assert_eq!(
        scene.investigate(&[]).ends("fixed", "proven-fix")["proof"]["fix"]["challenged"],
        false
    );
    assert!(scene.machine.read("out/report.md").contains("Unchallenged"));
}
