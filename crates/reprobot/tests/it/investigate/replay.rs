//! `reprobot replay`

use serde_json::{Value, json};

use super::scene::*;
use crate::support::Ran;

fn investigated() -> Scene {
    let scene = Scene::new();
    scene.investigate(&[]).ends("fixed", "proven-fix");
    scene.machine.write("operator.toml", "");
    scene
}

fn replay(scene: &Scene, args: &[&str]) -> Ran {
    scene.machine.run(&[&["replay", "--repo", "repo"], args].concat())
}

#[test]
fn the_exit_code_says_present_gone_or_cannot_tell() {
    let scene = investigated();
    let calls = scene.model.requests().len();
    replay(&scene, &["out"]).exits(1).says("present").says(SYMPTOM);

    scene.repo.git(&["apply", "../out/fix.patch"]);
    scene.repo.commit("Merge the fix, with its test", &[]);
    replay(&scene, &["out"]).exits(0).says("gone");
    replay(&scene, &["out", "--ref", "HEAD~"]).exits(1);

    scene.repo.commit(
        "Rename, and gut the test",
        &[("calc.py", "def plus(): pass"), ("tests/test_add.py", "pass")],
    );
    replay(&scene, &["out"]).exits(125).says("neither passes nor shows");
    scene.project("setup = 'false'");
    replay(&scene, &["out"]).exits(125).says("set-up failed");
    assert_eq!(scene.model.requests().len(), calls);
}

/// A copy of the bundle, with `change` made to its result and `patch` as its reproduction.
fn forge(scene: &Scene, folder: &str, change: impl FnOnce(&mut Value), patch: &str) {
    let mut record: Value = serde_json::from_str(&scene.machine.read("out/run.json")).unwrap();
    change(&mut record["result"]);
    scene.machine.write(&format!("{folder}/run.json"), record.to_string());
    scene.machine.write(&format!("{folder}/repro.patch"), patch);
}

#[test]
fn many_bundles_each_get_a_line() {
    let scene = investigated();
    forge(
        &scene,
        "mended",
        |result| result["reproduction"]["command"] = json!("python3 tests/test_double.py"),
        "",
    );
    forge(&scene, "unproven", |result| result["proof"] = Value::Null, "");
    let ran = replay(&scene, &["mended", "unproven", "out", "--json"]).exits(1);
    let bugs =
        ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["bug"].clone());
    assert_eq!(bugs.collect::<Vec<_>>(), ["gone", "unknown", "present"]);
    replay(&scene, &["mended", "unproven"]).exits(125);
    std::fs::remove_file(scene.machine.path("out/repro.patch")).unwrap();
    replay(&scene, &["out"]).exits(125).says("lacks its repro.patch");
    replay(&scene, &["out", "nowhere"]).exits(2).says("nowhere");
}

#[test]
fn a_bundle_cannot_reach_the_host() {
    let scene = investigated();
    let marker = scene.machine.path("marker");
    forge(
        &scene,
        "command",
        |result| result["reproduction"]["command"] = json!(format!("touch {}", marker.display())),
        "",
    );
    let escape = "diff --git a/../marker b/../marker\nnew file mode 100644\n--- /dev/null\n+++ b/../marker\n@@ -0,0 +1 @@\n+x\n";
    forge(&scene, "patch", |_| {}, escape);
    forge(
        &scene,
        "option",
        |result| result["baseCommit"] = json!(format!("--index-output={}", marker.display())),
        "junk",
    );
    for bundle in ["command", "patch", "option"] {
        let ran = replay(&scene, &[bundle]);
        assert!(matches!(ran.code, Some(2 | 125)), "{ran:?}");
    }
    assert!(!marker.exists());
}

#[test]
fn a_test_that_was_emptied_does_not_make_the_bug_gone() {
    let scene = investigated();
    scene.repo.commit(
        "Merge the test, switched off",
        &[("tests/test_add.py", &format!("exit()\n\n\n\n{NEW_TEST}"))],
    );
    replay(&scene, &["out"]).exits(1);

    let scene = Scene::new();
    scene.repo.commit("Test", &[("tests/test_add.py", NEW_TEST)]);
    scene.investigate(&["--no-fix", "--run", COMMAND, "--symptom", SYMPTOM]);
    scene.repo.commit("Empty it", &[("tests/test_add.py", "")]);
    replay(&scene, &["out"]).exits(1);
}
