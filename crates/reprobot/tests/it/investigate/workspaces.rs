//! Prepared workspaces and their cache.

use std::process::Stdio;

use serde_json::json;

use super::scene::*;
use crate::support::{Machine, Ran, Reply, Repo};

const COUNTING: &str = "setup = 'echo setup >> ~/log'\nbuild = 'echo build >> ~/log'\n";

fn cached_trees(scene: &Scene) -> usize {
    let projects = std::fs::read_dir(scene.machine.path("data/cache")).unwrap();
    projects.map(|project| std::fs::read_dir(project.unwrap().path()).unwrap().count()).sum()
}

#[test]
fn set_up_runs_once_and_nothing_of_the_models_is_kept() {
    let scene = Scene::new();
    scene.project(COUNTING);
    scene.results([Reply::bash("echo model >> ~/log; echo model >> calc.py; touch new /tmp/new")]);
    let [seen] = scene.results([Reply::bash("cat ~/log; git status --short; ls /tmp")]);
    assert_eq!(seen, "setup\nbuild\noutput");
}

#[test]
fn only_the_fix_is_built_if_the_reproduction_reads_the_source() {
    let ending_with = |remark: &str| {
        let scene = Scene::new();
        scene.project(&format!("build = '! grep unfit calc.py'\n{CHECK}"));
        scene.machine.run(&["doctor", "--repo", "repo"]).exits(0);
        scene.model.on("fix", [write("calc.py", &format!("{FIXED}{remark}")), fix(json!({}))]);
        (scene.investigate(&["--bisect-seconds", "0"]), scene.machine.runs_of("! grep"))
    };
    let (record, builds) = ending_with("# sound");
    record.ends("fixed", "proven-fix");
    assert_eq!(builds, 1);
    ending_with("# unfit").0.refused_thrice("does not build with the fix");
}

#[test]
fn a_run_knows_what_doctor_saw_of_the_checks() {
    let scene = Scene::new();
    scene.machine.run(&["doctor", "--repo", "repo"]).exits(0);
    // With no fix to guard, the run itself starts no check.
    scene.investigate(&["--no-fix"]);
    assert!(scene.model.heard("reproduce").contains("passes"));
}

#[test]
fn a_new_commit_starts_from_the_last_workspace_with_unchanged_times() {
    let scene = Scene::new();
    scene.project(COUNTING);
    let times = || Reply::bash("stat -c %y README.md; stat -c %y calc.py");
    let [before] = scene.results([times()]);
    scene.repo.git(&["rm", "--quiet", "tests/test_double.py"]);
    scene.repo.commit("Mend", &[("calc.py", FIXED)]);
    let [after, state] = scene
        .results([times(), Reply::bash("cat ~/log; ls; git status --short; git log --format=%s")]);

    let (before, after) = (before.split_once('\n').unwrap(), after.split_once('\n').unwrap());
    assert!(before.0 == after.0 && before.1 < after.1, "{before:?} {after:?}");
    assert_eq!(state, "setup\nbuild\nsetup\nbuild\nREADME.md\ncalc.py\nMend\nStart");
    assert_eq!(cached_trees(&scene), 1);
}

#[test]
fn a_set_up_that_cannot_run_twice_starts_clean() {
    let scene = Scene::new();
    scene.project("setup = 'mkdir ~/once'");
    scene.results([]);
    scene.repo.commit("Next", &[]);
    assert_eq!(scene.results([Reply::bash("ls ~")]), ["once"]);
}

#[test]
fn a_submodule_follows_its_commit_and_stays_out_of_patches() {
    let library = Machine::new();
    let vendor = Repo::init(library.path("vendor"));
    vendor.commit("First", &[("version", "1")]);
    let scene = Scene::empty(&format!("[sandbox]\nexpose = [{:?}]", vendor.path));
    scene.commit_project();
    let local = "protocol.file.allow=always";
    scene.repo.git(&["-c", local, "submodule", "--quiet", "add", vendor.path.to_str().unwrap()]);
    scene.repo.commit("Add a submodule", &[]);
    scene.project(&format!(
        "setup = 'git -c {local} submodule update --init && cat vendor/version >> ~/seen'"
    ));
    let record = scene.investigate(&["--bisect-seconds=0"]).ends("fixed", "proven-fix");
    assert_eq!(record["proof"]["fix"]["changedFiles"], json!(["calc.py", "tests/test_add.py"]));

    vendor.commit("Second", &[("version", "2")]);
    scene.repo.git(&["-c", local, "submodule", "--quiet", "update", "--remote"]);
    scene.repo.commit("Bump it", &[]);
    assert_eq!(scene.results([Reply::bash("cat ~/seen")]), ["12"]);
}

#[test]
fn concurrent_runs_share_one_set_up() {
    let scene = Scene::new();
    scene.project("setup = 'sleep 0.5; head -c 9 /dev/urandom | base64 > ~/id'");
    let command = json!({"command": "cat ~/id calc.py; false", "symptom": "a - b", "files": []});
    scene.model.on("reproduce", [reproduction(command)]);
    let start = |out| {
        let mut command = scene.machine.reprobot(&[
            "investigate",
            "issue.md",
            "--repo=repo",
            "--json",
            "--no-fix",
            out,
        ]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let outputs = ["--out=a", "--out=b", "--out=c"].map(start).map(|child| {
        let record = Record(Ran::from(child.wait_with_output().unwrap()).exits(0).json());
        record.ends("not-reproduced", "unproven")["lead"]["before"]["output"].clone()
    });
    assert!(outputs[0] == outputs[1] && outputs[1] == outputs[2], "{outputs:?}");
}

#[test]
fn the_cache_drops_the_least_recently_used() {
    let scene = Scene::empty("[sandbox]\ncache_gb = 0.025");
    scene.commit_project();
    let id_of = |variant: &str| {
        scene.project(&format!("setup = 'head -c 10M /dev/urandom > ~/{variant}'"));
        scene.results([Reply::bash("cat ~/* | sha256sum")])
    };
    let (a, b) = (id_of("a"), id_of("b"));
    assert_eq!(id_of("a"), a);
    id_of("c");
    assert_eq!(cached_trees(&scene), 2);
    assert_eq!(id_of("a"), a);
    assert_ne!(id_of("b"), b);
}

#[test]
fn the_builds_output_is_rebuilt_for_a_fix() {
    let scene = Scene::new();
    scene.project("setup = 'touch leftover; echo by setup >> README.md'\nbuild = 'mkdir -p dist && cp calc.py dist/'");
    let claim = json!({"command": format!("PYTHONPATH=dist {COMMAND}")});
    scene.model.on("reproduce", [write("tests/test_add.py", NEW_TEST), reproduction(claim)]);
    let record = scene.investigate(&[]).ends("fixed", "proven-fix");
    assert_eq!(record["proof"]["fix"]["changedFiles"], json!(["calc.py", "tests/test_add.py"]));
    assert!(scene.model.heard("fix").contains("unless you touch them: README.md"));
}

#[test]
fn what_an_ancestors_build_left_hides_no_bug() {
    let scene = Scene::new();
    scene.repo.commit("Help", &[("helper.py", "")]);
    scene.project("build = 'mkdir -p dist && cp *.py dist/'");
    assert_eq!(scene.results([Reply::bash("ls dist")]), ["calc.py\nhelper.py"]);
    scene.repo.git(&["rm", "--quiet", "helper.py"]);
    scene.repo.commit("Drop the helper", &[]);
    assert_eq!(scene.results([Reply::bash("ls dist")]), ["calc.py"]);
}

#[test]
fn a_set_up_that_lost_something_is_not_kept_and_blames_no_reporter() {
    let scene = Scene::new();
    let incomplete = reprobot_ecosystems::detect::INCOMPLETE;
    scene.project(&format!(
        "setup = 'echo ran >> ~/log; [ $(wc -l < ~/log) = 2 ] || echo {incomplete} no test tools'"
    ));
    scene.model.on("reproduce", [reproduction(json!({"outcome": "not-reproduced"}))]);
    assert_eq!(scene.fail().ends("failed", "setup-failed")["setupGap"], "no test tools");
    scene.investigate(&[]).ends("not-reproduced", "not-seen");
    assert_eq!(scene.results([Reply::bash("cat ~/log")]), ["ran\nran"]);
}
