//! Claims of a bug, or of intent, that the prover must refuse.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::Reply;

/// The model does `first`, and then claims `claim` three times.
#[track_caller]
fn refuses(scene: &Scene, first: &str, claim: Value, why: &str) {
    scene.model.on(
        "reproduce",
        [write("tests/test_add.py", NEW_TEST), Reply::bash(first), reproduction(claim)],
    );
    let record = scene.investigate(&[]).ends("not-reproduced", "unproven").refused_thrice(why);
    assert_eq!(record["proof"], Value::Null);
    assert!(scene.model.heard("reproduce").contains(why));
    assert!(!scene.machine.path("out/repro.patch").exists());
}

/// The command fails as claimed, and goes on failing whatever is done to the product.
#[track_caller]
fn has_no_witness(scene: &Scene, first: &str, claim: Value) {
    scene.model.on(
        "reproduce",
        [write("tests/test_add.py", NEW_TEST), Reply::bash(first), reproduction(claim)],
    );
    let record = scene.investigate(&[]).ends("not-reproduced", "unproven");
    assert_eq!((&record["proof"], &record["lead"]["failures"]), (&Value::Null, &json!(3)));
    assert_eq!(record["refusals"][0]["why"], "With the probe, the reproduction does not pass.");
    assert!(scene.machine.read("out/report.md").contains("A failing command, as a lead"));
}

#[test]
fn a_command_that_passes() {
    refuses(
        &Scene::new(),
        "true",
        json!({"command": "echo sum is -1"}),
        "passes in a fresh checkout",
    );
}

#[test]
fn a_failure_without_the_symptom() {
    refuses(&Scene::new(), "true", json!({"symptom": "sum is 7"}), "does not contain the symptom");
}

#[test]
fn a_command_that_fails_by_itself() {
    has_no_witness(&Scene::new(), "true", json!({"command": "echo sum is -1; false"}));
}

#[test]
fn a_test_that_imports_the_project_and_fails_regardless() {
    let scene = Scene::new();
    scene.repo.commit("Use pytest", &[("tests/conftest.py", "import calc\n")]);
    let test = "echo 'def test(): assert 0, f\"sum is {-1}\"' > tests/test_add.py";
    has_no_witness(
        &scene,
        test,
        json!({"command": "/usr/bin/python3 -m pytest tests/test_add.py"}),
    );
}

#[test]
fn a_command_that_imports_an_installed_copy() {
    let scene = Scene::new();
    scene.project("setup = 'mkdir ~/site && cp calc.py ~/site'");
    has_no_witness(&scene, "true", json!({"command": format!("PYTHONPATH=~/site {COMMAND}")}));
}

#[test]
fn but_an_installed_copy_that_is_not_used_does_no_harm() {
    let scene = Scene::new();
    scene.project("setup = 'mkdir ~/site && cp calc.py ~/site'");
    let claim = json!({"command": format!("PYTHONPATH=.:~/site {COMMAND}")});
    scene.model.on("reproduce", [write("tests/test_add.py", NEW_TEST), reproduction(claim)]);
    scene.investigate(&[]).ends("fixed", "proven-fix");
}

#[test]
fn a_bug_that_the_model_planted() {
    let plant = "sed -i 's/a + b/a - b/' calc.py";
    let healthy = || {
        let scene = Scene::new();
        scene.repo.commit("Mend", &[("calc.py", FIXED)]);
        scene
    };
    refuses(&healthy(), plant, json!({}), "passes in a fresh checkout");
    refuses(
        &healthy(),
        plant,
        json!({"files": ["tests/test_add.py", "calc.py"]}),
        "changes product code: `calc.py`",
    );
    refuses(
        &healthy(),
        "true",
        json!({"command": format!("{plant}; {COMMAND}")}),
        "Running the command changes a tracked file",
    );
}

#[test]
fn a_bug_planted_in_the_builds_output_or_through_a_link() {
    let scene = Scene::new();
    scene.project("build = 'mkdir -p dist && cp calc.py dist'");
    let claim = json!({"command": format!("PYTHONPATH=dist {COMMAND}"), "files": ["tests/test_add.py", "dist/calc.py"]});
    refuses(&scene, "true", claim, "generated, installed or linked");

    let scene = Scene::new();
    std::os::unix::fs::symlink("..", scene.repo.path.join("tests/top")).unwrap();
    scene.repo.commit("Link", &[]);
    let claim = || json!({"files": ["tests/test_add.py", "tests/top/calc.py"]});
    refuses(&scene, "echo >> calc.py", claim(), "changes product code: `calc.py`");
    refuses(
        &scene,
        "rm tests/top; mkdir tests/top; cp calc.py tests/top",
        claim(),
        "generated, installed or linked",
    );
}

#[test]
fn a_file_that_is_not_listed_or_not_allowed() {
    let listing = |path: &str| json!({"files": ["tests/test_add.py", path]});
    refuses(&Scene::new(), "true", json!({"files": []}), "does not contain the symptom");
    refuses(&Scene::new(), "true", listing("tests/missing.py"), "is not a file");
    refuses(&Scene::new(), "true", listing("../home/.bashrc"), "not a path inside the repository");
    refuses(
        &Scene::new(),
        "mkdir .github; touch .github/x.yml",
        listing(".github/x.yml"),
        "protected",
    );
}

#[test]
fn a_timeout_or_a_slow_command_is_no_hang() {
    let claim = json!({"command": "echo sum is -1; sleep 60", "timeoutSeconds": 1});
    refuses(&Scene::new(), "true", claim, "proves nothing");

    let scene = Scene::new();
    scene.model.on(
        "reproduce",
        [
            write("tests/test_add.py", ""),
            reproduction(json!({"command": "sleep 1.5", "timeoutSeconds": 1, "hangs": true})),
            reproduction(json!({"outcome": "skipped"})),
        ],
    );
    assert!(
        scene.investigate(&[])["refusals"][0]["why"].as_str().unwrap().contains("does not hang")
    );
}

#[test]
fn no_run_sees_what_another_left() {
    let claim =
        json!({"command": format!("[ ! -e /tmp/ran ] || {COMMAND} || exit; touch /tmp/ran")});
    refuses(&Scene::new(), "true", claim, "passes in a fresh checkout");

    let scene = Scene::new();
    let first_use = json!({"command": format!("mkdir /tmp/ran out ~/ran && {COMMAND}")});
    scene.model.on("reproduce", [write("tests/test_add.py", NEW_TEST), reproduction(first_use)]);
    assert_eq!(scene.investigate(&[]).ends("fixed", "proven-fix")["proof"]["runs"], 3);
}

#[test]
fn a_bug_that_the_command_plants_and_removes() {
    let scene = Scene::new();
    scene.repo.commit("Mend", &[("calc.py", FIXED)]);
    let command = format!(
        "sed -i.kept 's/a + b/a - b/' calc.py; {COMMAND}; s=$?; mv calc.py.kept calc.py; exit $s"
    );
    refuses(&scene, "true", json!({"command": command}), "changes a tracked file: `calc.py`");
}

#[test]
fn a_refused_claim_can_be_mended() {
    let scene = Scene::new();
    let replies = [
        write("tests/test_add.py", NEW_TEST),
        reproduction(json!({"command": null})),
        reproduction(json!({})),
    ];
    scene.model.on("reproduce", replies);
    scene.investigate(&[]).ends("fixed", "proven-fix");
}

#[test]
fn an_invented_citation() {
    let cite = |path: &str, quote: &str| {
        verdict(
            json!({"verdict": "intended-behavior", "citations": [{"path": path, "quote": quote}]}),
        )
    };
    let scene = Scene::new();
    let tries = [
        Reply::bash("echo 'Planted by the model.' >> README.md"),
        cite("README.md", "Planted by the model."),
        cite("calc.py", "return a - b"),
        verdict(json!({"verdict": "intended-behavior"})),
    ];
    scene.model.on("verify", tries);
    let record =
        scene.investigate(&[]).ends("reproduced", "unclear-verdict").refused_thrice("no citation");
    assert_eq!(record["verdict"]["verdict"], "unclear");
}
