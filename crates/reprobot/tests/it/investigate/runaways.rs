//! Commands, models and runs that would not stop by themselves.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use super::scene::*;
use crate::support::{Ran, Reply, SmallDisk};

#[test]
fn a_flood_of_output_is_stopped() {
    let [flood, next] = Scene::new().results([Reply::bash("yes"), Reply::bash("echo next")]);
    assert!(flood.ends_with("[stopped: too much output]") && flood.len() < 7000, "{flood}");
    assert_eq!(next, "next");
}

#[test]
fn endless_forking_is_stopped() {
    let scene = Scene::empty("[sandbox]\nmax_processes = 50");
    scene.commit_project();
    // Bounded, so that a fault here fails the test and not the machine.
    let [forks, next] = scene.results([
        Reply::bash("for _ in {1..600}; do setsid sleep 60 & done; sleep 60"),
        Reply::bash("pgrep -c sleep"),
    ]);
    assert!(forks.ends_with("[stopped: too many processes, so all were killed]"), "{forks}");
    assert_eq!(next, "0\n[exit 1]");
}

#[test]
fn memory_is_limited_by_what_is_really_used() {
    let scene = Scene::empty("[sandbox]\nmemory_gb = 0.15");
    scene.commit_project();
    let python = |code: &str| Reply::bash(&format!("python3 -c 'import mmap, os, time; {code}'"));
    let [reserved, shared, eaten, next] = scene.results([
        python("m = mmap.mmap(-1, 1 << 30); time.sleep(1); print(1)"),
        python("b = bytes([1]) * 60_000_000; os.fork(); os.fork(); time.sleep(1); print(1)"),
        python("os.fork(); b = bytes([1]) * 100_000_000; time.sleep(60)"),
        Reply::bash("echo next"),
    ]);
    assert!(reserved == "1" && !shared.contains("stopped"), "{reserved} {shared}");
    assert!(eaten.contains("stopped: over 0.15 GB of memory"), "{eaten}");
    assert_eq!(next, "next");
}

#[test]
fn writing_too_much_is_stopped_and_undone() {
    let scene = Scene::empty("[sandbox]\ndisk_gb = 0.03");
    scene.commit_project();
    let fill = "for n in {1..8}; do fallocate -l 10M /tmp/big$n; done; sleep 60";
    let hide = "for n in {1..8}; do exec {fd}>/tmp/x; rm /tmp/x; head -c 10M /dev/zero >&$fd; done; sleep 60";
    let [filled, hidden, next] = scene.results_of(
        &mut SmallDisk::new(&scene.machine, 200).under(&scene.command(&[])),
        [Reply::bash(fill), Reply::bash(hide), Reply::bash("find /tmp -size +1M | wc -l")],
    );
    assert!(
        filled.contains("filling the disk") && hidden.contains("filling the disk"),
        "{filled} {hidden}"
    );
    assert_eq!(next, "0");
}

#[test]
fn another_writer_on_the_disk_stops_nothing() {
    let (scene, name) =
        (Scene::empty("[sandbox]\ndisk_gb = 0.03"), format!("waits-{}", std::process::id()));
    scene.commit_project();
    let disk = SmallDisk::new(&scene.machine, 200);
    let wait = format!(
        "(exec -a {name} sleep 600) & \
         until (( $(df -m --output=used /tmp | tail -1) >= 100 )); do sleep 0.1; done; sleep 1; echo alive"
    );
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until(|| is_running(&name));
            std::fs::write(disk.path("other"), vec![1; 100 << 20]).unwrap();
        });
        let results = scene.results_of(&mut disk.under(&scene.command(&[])), [Reply::bash(&wait)]);
        assert_eq!(results, ["alive"]);
    });
}

#[test]
fn a_full_disk_ends_the_run_and_is_named() {
    // The second leaves no trace but its message.
    for fill in ["cat /dev/zero > /tmp/all", "fallocate -l 1G /tmp/all; rm /tmp/all"] {
        let scene = Scene::new();
        scene.model.on("fix", [Reply::bash(fill), write("calc.py", FIXED), fix(json!({}))]);
        let mut command = SmallDisk::new(&scene.machine, 64).under(&scene.command(&[]));
        let record = Record(Ran::of(&mut command).exits(1).json()).ends("failed", "error");
        let message = record.0["error"]["message"].as_str().unwrap();
        assert!(message.contains("data is full"), "{message}");
        assert_eq!(
            scene.model.requests().iter().filter(|request| request.stage == "fix").count(),
            1
        );
    }
    let scene = Scene::new();
    Ran::of(&mut SmallDisk::new(&scene.machine, 8).under(&scene.command(&[]))).says("data is full");
    assert!(scene.model.requests().is_empty());
}

#[test]
fn a_model_that_repeats_itself_is_stopped() {
    let scene = Scene::new();
    scene.model.on("reproduce", [Reply::bash("ls")]);
    assert_eq!(scene.fail().ends("failed", "error").0["error"]["code"], "model_stuck");
}

/// Starts a run, and returns once its model is running a process with this very `name`.
fn start_until_running(scene: &Scene, name: &str) -> Child {
    scene.model.on(
        "verify",
        [Reply::bash(&format!("setsid bash -c 'exec -a {name} sleep 600' & sleep 600"))],
    );
    let child = scene.command(&[]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| is_running(name));
    child
}

fn is_running(name: &str) -> bool {
    Ran::of(Command::new("pgrep").args(["-f", &format!("^{name} ")])).code == Some(0)
}

fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn ctrl_c_leaves_a_terminal_record_and_no_process() {
    let (scene, name) = (Scene::new(), format!("interrupted-{}", std::process::id()));
    let child = start_until_running(&scene, &name);
    Ran::of(Command::new("kill").args(["-INT", &child.id().to_string()])).exits(0);

    let record = Record(Ran::from(child.wait_with_output().unwrap()).exits(1).json())
        .ends("failed", "interrupted");
    assert!(!is_running(&name));
    assert_eq!(record["proof"]["failures"], 3);
    assert_eq!(scene.machine.run(&["runs", "list", "--json"]).json(), json!([record.0]));
}

#[test]
fn a_killed_run_is_ended_and_swept_by_the_next() {
    let (scene, name) = (Scene::new(), format!("killed-{}", std::process::id()));
    let mut child = start_until_running(&scene, &name);
    let stored = || Record(scene.machine.run(&["runs", "list", "--json"]).json()[0].clone());
    wait_until(|| !stored()["diagnosis"].is_null());
    assert_eq!(stored().0["state"], "running");
    child.kill().unwrap();
    child.wait().unwrap();

    wait_until(|| !is_running(&name));
    assert_eq!(stored().ends("failed", "interrupted")["diagnosis"]["rootCause"], "A minus sign.");
    scene.results([]);
    assert_eq!(std::fs::read_dir(scene.machine.path("data/workspaces")).unwrap().count(), 0);
}
