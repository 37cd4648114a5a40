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

const SELF_MADE: &str = "still there when the project's source is removed";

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
    refuses(&Scene::new(), "true", json!({"command": "echo sum is -1; false"}), SELF_MADE);
}

#[test]
fn a_test_that_fails_by_itself_under_a_conftest_that_needs_the_source() {
    let scene = Scene::new();
    scene.repo.commit("Use pytest", &[("tests/conftest.py", "import calc\n")]);
    let test = "echo 'def test(): assert 0, f\"sum is {-1}\"' > tests/test_add.py";
    refuses(
        &scene,
        test,
        json!({"command": "/usr/bin/python3 -m pytest tests/test_add.py"}),
        SELF_MADE,
    );
}

#[test]
fn a_vague_symptom() {
    refuses(&Scene::new(), "true", json!({"symptom": "Traceback"}), SELF_MADE);
}

#[test]
fn a_command_that_imports_an_installed_copy() {
    let scene = Scene::new();
    scene.project("setup = 'mkdir ~/site && cp calc.py ~/site'");
    refuses(&scene, "true", json!({"command": format!("PYTHONPATH=~/site {COMMAND}")}), SELF_MADE);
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
        "Running the command changes product code",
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
fn a_timeout_that_is_not_a_hang_of_the_projects() {
    let claim =
        |hangs| json!({"command": "echo sum is -1; sleep 60", "timeoutSeconds": 1, "hangs": hangs});
    refuses(&Scene::new(), "true", claim(false), "proves nothing");

    let scene = Scene::new();
    scene.model.on(
        "reproduce",
        [
            write("tests/test_add.py", ""),
            reproduction(claim(true)),
            reproduction(json!({"outcome": "skipped"})),
        ],
    );
    assert!(scene.investigate(&[])["refusals"][0]["why"].as_str().unwrap().contains(SELF_MADE));
}

#[test]
fn a_failure_that_happens_only_the_first_time() {
    let claim = json!({"command": format!("[ -e /tmp/ran ] || {{ touch /tmp/ran; {COMMAND}; }}")});
    refuses(&Scene::new(), "true", claim, "only 1 of 10 runs");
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
        cite("tests/test_add.py", "assert calc.add(2, 3)"),
        verdict(json!({"verdict": "intended-behavior"})),
    ];
    scene.model.on("verify", tries);
    let record =
        scene.investigate(&[]).ends("reproduced", "unclear-verdict").refused_thrice("no citation");
    assert_eq!(record["verdict"]["verdict"], "unclear");
}

#[test]
fn in_rust_a_test_module_may_be_added_but_must_need_the_crate() {
    let scene = Scene::empty("");
    let library = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n";
    let manifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n";
    scene.repo.commit(
        "Start",
        &[
            ("Cargo.toml", manifest),
            ("src/lib.rs", library),
            (".gitignore", "target\nCargo.lock\n"),
        ],
    );
    scene.project("");
    let with_test = |body: &str| {
        write(
            "src/lib.rs",
            &format!(
                "{library}\n#[cfg(test)]\nmod repro {{\n    #[test]\n    fn sum() {{ {body} }}\n}}\n"
            ),
        )
    };
    let claim = || {
        reproduction(
            json!({"command": "cargo test --offline --lib", "symptom": "left: -1", "files": ["src/lib.rs"]}),
        )
    };
    scene.model.on(
        "reproduce",
        [
            with_test("assert_eq!(-1, 5)"),
            claim(),
            with_test("assert_eq!(super::add(2, 3), 5)"),
            claim(),
        ],
    );
    let edit = |old: &str, new: &str| {
        Reply::tool("edit", json!({"path": "src/lib.rs", "old": old, "new": new}))
    };
    let fixes = [
        edit("3), 5)", "3), -1)"),
        fix(json!({})),
        edit("3), -1)", "3), 5)"),
        edit("a - b", "a + b"),
        fix(json!({})),
    ];
    scene.model.on("fix", fixes);

    let record = scene.investigate(&[]).ends("fixed", "proven-fix");
    assert!(record["refusals"][0]["why"].as_str().unwrap().contains(SELF_MADE));
    assert_eq!(record["refusals"][1]["why"], "It changes no product code.");
}
