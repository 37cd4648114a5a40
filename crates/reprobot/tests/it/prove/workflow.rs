//! The step of the workflow that `init --prove` writes, run as a runner would run it.

use std::path::Path;

use super::{FIXED, Scene, with_test};
use crate::support::Ran;

const WORKFLOW: &str = "repo/.github/workflows/reprobot-prove.yml";

/// Runs the workflow's script on a commit of `files`.
fn check(scene: &Scene, script: &str, files: &[(&str, &str)]) -> Ran {
    scene.repo.git(&["checkout", "--quiet", "--detach", "main"]);
    scene.repo.commit("A pull request", files);
    let folder = Path::new(env!("CARGO_BIN_EXE_reprobot")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut bash = scene.beside_reprobot("bash");
    bash.args(["-e", "-c", script]).current_dir(&scene.repo.path).env("PATH", path);
    Ran::of(bash.env("GITHUB_STEP_SUMMARY", scene.machine.path("summary.md")))
}

#[test]
fn the_check_fails_only_when_a_change_is_refuted() {
    let scene = Scene::new();
    scene.machine.run(&["init", "--repo", "repo", "--prove"]).exits(0);
    let workflow = scene.machine.read(WORKFLOW);
    assert!(!workflow.contains("secrets.") && !workflow.contains(": write"), "{workflow}");
    let script = workflow.rsplit("run: |").next().unwrap();
    scene.change(&[]);

    check(&scene, script, &[("shares.py", FIXED), ("a,b/Makefile", "")])
        .exits(0)
        .says("::notice title=reprobot::Unknown: the change has no test")
        .says("::warning title=reprobot,file=a%2Cb/Makefile::");
    check(&scene, script, &[("shares.py", FIXED), ("tests/test_shares.py", &with_test("pass"))])
        .exits(1)
        .says("::error title=reprobot::Refuted: its tests pass without its product code too.");
    let summary = scene.machine.read("summary.md");
    assert!(
        summary.contains("**Refuted:**") && summary.contains("passes → passes: `test_new`"),
        "{summary}"
    );
}
