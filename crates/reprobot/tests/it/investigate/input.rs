//! Bad input gets one clear message, before any spending.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use super::scene::*;
use crate::support::Ran;

#[track_caller]
fn refuses(scene: &Scene, command: &mut Command, message: &str) {
    let ran = Ran::of(command).exits(2).says(message);
    assert!(ran.stdout.is_empty() && ran.stderr.starts_with("error: "), "{ran:?}");
    assert!(scene.model.requests().is_empty());
    assert!(!scene.machine.path("out").exists());
}

#[test]
fn a_report_that_is_empty_oversized_or_not_text() {
    let scene = Scene::new();
    for (content, message) in [
        (b" \n".to_vec(), "empty"),
        (vec![b'a'; 64 << 20], "limit of 10 MB"),
        (b"\x89PNG\r\n\x1a\n\0\0".to_vec(), "not text"),
    ] {
        scene.machine.write("bad.md", content);
        refuses(&scene, &mut scene.command(&["bad.md"]), message);
    }
    refuses(&scene, &mut scene.command(&["missing.md"]), "missing.md");
    refuses(&scene, &mut scene.command(&["12"]), "--live");
}

#[test]
fn an_unknown_revision_or_a_folder_that_is_no_repository() {
    let scene = Scene::empty("");
    refuses(&scene, &mut scene.command(&[]), "no commit yet");
    scene.commit_project();
    refuses(&scene, &mut scene.command(&["--ref", "v9"]), "no revision `v9`");
    fs::remove_dir_all(scene.repo.path.join(".git")).unwrap();
    refuses(&scene, &mut scene.command(&[]), "not a git repository");
}

#[test]
fn a_folder_where_the_bundle_would_replace_the_users_own_file() {
    let scene = Scene::new();
    scene.machine.write("fix.patch", "mine");
    let mut command =
        scene.machine.reprobot(&["investigate", "issue.md", "--repo=repo", "--out=."]);
    refuses(&scene, &mut command, "fix.patch is no part of a bundle");
    assert_eq!(scene.machine.read("fix.patch"), "mine");
}

#[test]
fn uncommitted_changes_are_said_to_be_left_out() {
    let scene = Scene::new();
    scene.model.on("classify", [classification(json!({"kind": "question"}))]);
    let warns = || Ran::of(&mut scene.command(&[])).exits(0).stderr.contains("uncommitted");
    assert!(!warns());
    scene.repo.write("calc.py", FIXED);
    assert!(warns());
}

#[test]
fn a_bad_config() {
    let scene = Scene::new();
    scene.project("biuld = 'make'");
    refuses(&scene, &mut scene.command(&[]), "line 2");
    scene.project("[areas.api]\nskill = 'missing'");
    refuses(&scene, &mut scene.command(&[]), "skills/missing/SKILL.md");
    scene.repo.write(".reprobot/skills/missing/other", "");
    symlink(
        scene.machine.path("operator.toml"),
        scene.repo.path.join(".reprobot/skills/missing/SKILL.md"),
    )
    .unwrap();
    refuses(&scene, &mut scene.command(&[]), "leads outside the repository");
}

#[test]
fn a_model_that_is_unknown_or_lacks_its_key() {
    let scene = Scene::new();
    refuses(&scene, &mut scene.command(&["--model", "nobody/big"]), "nobody");
    refuses(
        &scene,
        scene.command(&[]).env("REPROBOT_FIX_MODEL", "anthropic/claude-sonnet-5-5"),
        "ANTHROPIC_API_KEY",
    );
}

#[test]
fn a_sandbox_that_cannot_start() {
    let scene = Scene::new();
    let bin = scene.machine.path("bin");
    fs::create_dir(&bin).unwrap();
    symlink("/usr/bin/git", bin.join("git")).unwrap();
    symlink("/bin/cp", bin.join("cp")).unwrap();
    refuses(&scene, scene.command(&[]).env("PATH", &bin), "apt-get install bubblewrap");
    symlink("/bin/false", bin.join("bwrap")).unwrap();
    refuses(&scene, scene.command(&[]).env("PATH", &bin), "user namespaces");
}

#[test]
fn a_missing_browser_is_a_skip_with_the_remedy() {
    let scene = Scene::new();
    scene.model.on("classify", [classification(json!({"requiresBrowser": true}))]);
    let path = std::env::var_os("PATH").unwrap();
    let without_browser =
        std::env::split_paths(&path).filter(|folder| !folder.join("agent-browser").exists());
    let ran =
        Ran::of(scene.command(&[]).env("PATH", std::env::join_paths(without_browser).unwrap()))
            .exits(0);
    assert!(
        Record(ran.json()).ends("skipped", "needs-browser")["remedy"]
            .as_str()
            .unwrap()
            .contains("agent-browser")
    );
}

#[test]
fn a_report_reads_the_same_however_it_was_saved_or_given() {
    let scene = Scene::new();
    scene.model.on("classify", [classification(json!({"kind": "question"}))]);
    let clean = "# Größe\n\nadd(2, 3)\ngives -1.\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for saved in [
        clean.into(),
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let path = scene.machine.write("issue.md", saved);
        scene.investigate(&[]);
        Ran::of(
            scene
                .machine
                .reprobot(&["investigate", "-", "--repo=repo"])
                .stdin(File::open(path).unwrap()),
        )
        .exits(0);
    }
    let requests = scene.model.requests();
    assert!(requests.len() == 6 && requests.iter().all(|request| request.body == requests[0].body));
    assert!(scene.model.heard("classify").contains("Größe"));
}
