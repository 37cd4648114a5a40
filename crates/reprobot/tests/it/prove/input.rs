use std::fs;

use super::{FIXED, PROJECT, Scene};

#[test]
fn a_change_may_be_a_branch_a_range_a_patch_or_a_pull_request() {
    let scene = Scene::new();
    let (repo, start) = (&scene.repo, scene.repo.git(&["rev-parse", "HEAD"]));
    repo.git(&["clone", "--quiet", ".", "../clone"]);
    repo.git(&["switch", "--quiet", "--create", "fix"]);
    scene.machine.write("fix.patch", scene.fix().repo.git(&["diff"]) + "\n");
    repo.commit("Round up", &[]);
    repo.git(&["update-ref", "refs/pull/7/head", "fix"]);
    repo.git(&["switch", "--quiet", "main"]);
    repo.commit("Go on", &[("NEWS.md", "More.")]);

    for args in [&["--head", "fix"][..], &["main..fix"], &["fix.patch", "--base", "main^"]] {
        assert_eq!(scene.rules(args, "proven", "tests-flip")["baseCommit"], *start);
    }
    scene.machine.run(&["prove", "7", "--repo", "clone"]).exits(0);
    scene
        .machine
        .run(&["prove", "8", "--repo", "clone"])
        .exits(2)
        .says("cannot fetch pull request 8");
}

#[test]
fn bad_input_gets_one_message_and_leaves_no_run() {
    let scene = Scene::new();
    scene.machine.write("stale.patch", "--- a/shares.py\n+++ b/shares.py\n@@ -1 +1 @@\n-x\n+y\n");
    let stranger = scene.repo.git(&["commit-tree", "-m", "Other", "HEAD^{tree}"]);
    fs::File::create(scene.repo.path.join("dump")).unwrap().set_len(33 << 20).unwrap();
    for (args, message) in [
        (&["stale.patch"][..], "the patch does not apply"),
        (&["absent.patch"], "there is no file absent.patch"),
        (&["--head", "v9"], "has no revision `v9`"),
        (&["--head", &stranger], "unrelated histories"),
        (&["--mends", "0123"], "there is no run `0123`"),
        (&[], "the change is too large"),
    ] {
        let ran = scene.prove(args).exits(2).says(message);
        assert_eq!(
            ran.stderr.lines().filter(|line| line.starts_with("error:")).count(),
            1,
            "{ran:?}"
        );
    }
    scene.machine.run(&["runs", "list"]).says("No runs found");
}

#[test]
fn the_checkout_is_only_read_and_neither_its_secrets_nor_its_project_file_are_used() {
    let scene = Scene::new();
    let repo = &scene.repo;
    repo.commit("Ignore", &[(".gitignore", ".env\n")]);
    scene.change(&[("shares.py", FIXED)]).repo.git(&["stash", "--quiet"]);
    scene.fix().repo.git(&["add", "shares.py"]);
    repo.write(".env", "TOKEN=1");
    repo.write(".reprobot/project.toml", format!("setup = 'false'\n{PROJECT}"));
    let state = || {
        let files = walkdir::WalkDir::new(&repo.path).sort_by_file_name().into_iter().flatten();
        Vec::from_iter(files.map(|file| (fs::read(file.path()).ok(), file.into_path())))
    };
    let before = state();
    let run = ["--run", "test ! -e .env && grep -qF -e '-(-' shares.py"];
    let result = scene.rules(&run, "proven", "tests-flip");
    assert_eq!(result["changedSettings"][0], ".reprobot/project.toml");
    assert!(state() == before);
}
