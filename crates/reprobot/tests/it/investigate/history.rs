//! Evidence that costs no tokens: bisection, a bug already fixed, and the reporter's own code.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Machine, Ran, Repo};

const UNBUILDABLE: &str = "this is not Python";
const STALLING: &str = "import time\ntime.sleep(3600)";

/// Commits each version of calc.py in turn, and returns the commits.
fn commit_each<const N: usize>(repo: &Repo, versions: [&str; N]) -> [String; N] {
    versions.map(|version| repo.commit("Change calc", &[("calc.py", version)]))
}

fn history(scene: &Scene) -> Value {
    scene.investigate(&["--no-fix"]).ends("reproduced", "fix-not-requested")["history"].clone()
}

#[test]
fn the_culprit_is_found_and_shown_to_diagnose() {
    let scene = Scene::empty("");
    commit_each(&scene.repo, [FIXED; 5]);
    let culprit = scene.repo.commit("Speed up add\n\nMinus is faster.", &[("calc.py", BUGGY)]);
    commit_each(&scene.repo, [BUGGY; 6]);
    let history = history(&scene);
    assert_eq!(
        (&history["brokenBy"], &history["subject"]),
        (&json!(culprit), &json!("Speed up add"))
    );
    let heard = scene.model.heard("diagnose");
    assert!(heard.contains("Minus is faster.") && heard.contains("+    return a - b"), "{heard}");
}

#[test]
fn a_proven_fix_does_not_wait_for_a_long_search() {
    let scene = Scene::empty("");
    scene.commit_project();
    commit_each(&scene.repo, [STALLING, BUGGY]);
    let history = &scene.investigate(&[]).ends("fixed", "proven-fix")["history"];
    assert_eq!(history["note"], "The search ran out of time.");
}

#[test]
fn a_culprit_is_found_inside_a_merged_branch() {
    let scene = Scene::empty("");
    commit_each(&scene.repo, [FIXED]);
    scene.repo.git(&["switch", "--quiet", "--create", "topic"]);
    let [_, culprit, _] = commit_each(&scene.repo, [FIXED, BUGGY, BUGGY]);
    scene.repo.git(&["switch", "--quiet", "main"]);
    scene.repo.commit("Meanwhile", &[("README.md", "")]);
    scene.repo.git(&["merge", "--quiet", "--no-edit", "topic"]);
    scene.repo.commit("Afterwards", &[]);
    assert_eq!(history(&scene)["brokenBy"], culprit);
}

#[test]
fn unbuildable_commits_are_passed_over_and_never_blamed() {
    let scene = Scene::empty("");
    scene.project("build = 'python3 calc.py'");
    let [.., culprit, _, _, _] = commit_each(
        &scene.repo,
        [FIXED, UNBUILDABLE, FIXED, BUGGY, UNBUILDABLE, UNBUILDABLE, BUGGY],
    );
    assert_eq!(history(&scene)["brokenBy"], culprit);

    let scene = Scene::empty("");
    let [_, good, _, _, bad, _] =
        commit_each(&scene.repo, [FIXED, FIXED, UNBUILDABLE, "", BUGGY, BUGGY]);
    let history = history(&scene);
    assert_eq!(
        (&history["brokenBy"], &history["range"]),
        (&Value::Null, &json!({"after": good, "until": bad}))
    );
}

#[test]
fn nothing_installed_or_built_for_the_base_misleads_a_step() {
    let projects = [
        ("requirements.txt", "setup = 'cp requirements.txt sign'"),
        ("grammar.txt", "setup = 'mkdir ~/once && cp grammar.txt sign'"),
        ("header.txt", "build = '[ -e sign ] || cp header.txt sign'"),
    ];
    for (input, project) in projects {
        let scene = Scene::empty("");
        scene.project(project);
        let calc = "def add(a, b): return a + int(open('sign').read()) * b";
        scene.repo.commit("Start", &[("calc.py", calc), (input, "1")]);
        scene.repo.commit("Wait", &[]);
        let change = scene.repo.commit("Change", &[(input, "-1")]);
        scene.repo.commit("Wait", &[]);
        assert_eq!(history(&scene)["brokenBy"], change, "{project}");
    }
}

#[test]
fn a_partial_clone_gets_the_files_that_it_lacks() {
    let scene = Scene::empty("");
    let origin = Repo::init(scene.machine.path("origin"));
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let [_, culprit, _] = commit_each(&origin, [FIXED, &format!("{BUGGY}# old"), BUGGY]);
    scene.repo.git(&["remote", "add", "origin", &format!("file://{}", origin.path.display())]);
    scene.repo.git(&["fetch", "--quiet", "--filter=blob:none", "origin"]);
    scene.repo.git(&["switch", "--quiet", "--detach", "origin/main"]);
    assert_eq!(history(&scene)["brokenBy"], culprit);
    scene.machine.run(&["replay", "out", "--repo=repo", "--ref=HEAD~2"]).exits(0);
}

#[test]
fn a_bug_as_old_as_the_repository_blames_nobody() {
    let scene = Scene::empty("");
    commit_each(&scene.repo, [BUGGY; 3]);
    let history = history(&scene);
    assert_eq!((&history["brokenBy"], &history["range"]), (&Value::Null, &Value::Null));
    assert!(history["note"].as_str().unwrap().contains("first commit"));
}

#[test]
fn a_test_added_to_a_file_that_has_since_changed_is_carried_back() {
    let scene = Scene::empty("");
    scene.repo.commit("Start", &[("calc.py", FIXED), ("tests/test_add.py", "pass\n")]);
    let [culprit] = commit_each(&scene.repo, [BUGGY]);
    scene.repo.commit("Rewrite the tests", &[("tests/test_add.py", "import calc\n")]);
    assert_eq!(history(&scene)["brokenBy"], culprit);
}

#[test]
fn a_shallow_clone_is_deepened_privately() {
    let scene = Scene::empty("");
    let origin = Repo::init(scene.machine.path("origin"));
    let [_, culprit, ..] = commit_each(&origin, [FIXED, BUGGY, BUGGY, BUGGY]);
    scene.repo.git(&["remote", "add", "origin", &format!("file://{}", origin.path.display())]);
    scene.repo.git(&["pull", "--quiet", "--depth=1", "origin", "main"]);
    assert_eq!(history(&scene)["brokenBy"], culprit);
    assert_eq!(scene.repo.git(&["rev-list", "--count", "--all"]), "1");
}

#[test]
fn a_bug_of_an_older_release_is_proven_there_and_its_cure_named() {
    let scene = Scene::empty("");
    commit_each(&scene.repo, [FIXED]);
    scene.repo.git(&["tag", "v0.9"]);
    let [release] = commit_each(&scene.repo, [BUGGY]);
    scene.repo.git(&["tag", "--annotate", "--message=Release", "v1.0"]);
    let [_, cure, _] = commit_each(&scene.repo, [BUGGY, FIXED, FIXED]);
    scene.repo.git(&["tag", "v1.1"]);
    let claim =
        |release| reproduction(json!({"outcome": "not-reproduced", "reportedRelease": release}));
    scene.model.on(
        "reproduce",
        [write("tests/test_add.py", NEW_TEST), claim("7.0"), claim("0.9"), claim("1.0")],
    );

    let record = scene.investigate(&[]).ends("not-reproduced", "already-fixed");
    assert_eq!(
        (&record["history"]["fixedBy"], &record["proof"]["commit"]),
        (&json!(cure), &json!(release))
    );
    assert_eq!(record["history"]["firstRelease"], "v1.1");
    assert_eq!(record["refusals"].as_array().unwrap().len(), 2);

    scene.model.on("reproduce", [write("tests/test_add.py", NEW_TEST), claim("1.0")]);
    scene.model.on("verify", [verdict(json!({"matchesReport": false}))]);
    assert_eq!(
        scene.investigate(&[]).ends("not-reproduced", "report-mismatch")["history"]["fixedBy"],
        Value::Null
    );
}

const CRASHING: &str = "def add(a, b):\n    return a / (b - 3)\n";
const CRASH_REPORT: &str = "# Crash\n\n```python\nimport calc\ncalc.add(2, 3)\n```\n\n```\nZeroDivisionError: division by zero\n```\n";

fn without_model(version: &str, report: &str, flags: &[&str]) -> (Record, String) {
    let machine = Machine::new();
    let [_, last] = commit_each(&Repo::init(machine.path("repo")), [FIXED, version]);
    machine.write("issue.md", report);
    let mut command = machine.reprobot(&["investigate", "issue.md", "--repo=repo", "--json"]);
    (Record(Ran::of(command.args(flags)).exits(0).json()), last)
}

#[test]
fn a_pasted_crash_needs_no_model() {
    let (record, culprit) = without_model(CRASHING, CRASH_REPORT, &[]);
    let record = record.ends("reproduced", "needs-model");
    assert_eq!(record["frames"], json!([{"path": "calc.py", "line": 2}]));
    assert_eq!(
        (&record["history"]["brokenBy"], &record["verdict"]),
        (&json!(culprit), &Value::Null)
    );
}

#[test]
fn anything_else_is_skipped_for_want_of_a_model() {
    without_model(BUGGY, "# add is wrong\n\nIt subtracts.", &[]).0.ends("skipped", "needs-model");
    without_model(BUGGY, CRASH_REPORT, &[]).0.ends("skipped", "needs-model");
    without_model(
        CRASHING,
        &CRASH_REPORT.replace("import calc\ncalc.add(2, 3)", "import os\nprint(1 / 0)"),
        &[],
    )
    .0
    .ends("skipped", "needs-model");
}

#[test]
fn a_maintainer_can_give_the_reproduction() {
    let command = "python3 -c 'import calc; s = calc.add(2, 3); assert s == 5, f\"sum is {s}\"'";
    without_model(BUGGY, "# Wrong", &["--run", command, "--symptom", SYMPTOM])
        .0
        .ends("reproduced", "needs-model");

    let scene = Scene::new();
    scene.investigate(&["--run", command, "--symptom", SYMPTOM]).ends("fixed", "proven-fix");
    assert_eq!(scene.stages(), ["classify", "diagnose", "verify", "fix", "challenge"]);
    assert!(scene.model.heard("diagnose").contains("add(2, 3) gives -1."));
}

#[test]
fn the_model_starts_from_a_pasted_crash_which_stands_if_it_does_no_better() {
    let scene = Scene::new();
    scene.repo.commit("Crash", &[("calc.py", CRASHING)]);
    scene.machine.write("issue.md", CRASH_REPORT);
    scene.model.on("reproduce", [reproduction(json!({"outcome": "not-reproduced"}))]);
    let record = scene.investigate(&[]).ends("fixed", "proven-fix");
    assert!(scene.model.heard("reproduce").contains("A head start"));
    assert_eq!(record["reproduction"]["symptom"], "ZeroDivisionError");
    assert!(!scene.machine.read("out/fix.patch").contains(".bot-artifacts"));
}

#[test]
fn a_fix_is_undone_where_the_old_release_no_longer_installs() {
    let scene = Scene::empty("");
    scene.project("setup = 'test -f modern'");
    let [_, cure] = commit_each(&scene.repo, [BUGGY, FIXED]);
    scene.repo.git(&["tag", "v1.0", "HEAD~"]);
    scene.repo.commit("Modernise", &[("modern", "")]);
    let claims = [
        json!({"outcome": "not-reproduced", "reportedRelease": "1.0"}),
        json!({"outcome": "not-reproduced", "fixedBy": &cure[..8]}),
    ];
    scene.model.on(
        "reproduce",
        [write("tests/test_add.py", NEW_TEST)].into_iter().chain(claims.map(reproduction)),
    );
    let record = scene.investigate(&[]).ends("not-reproduced", "already-fixed");
    assert_eq!(record["refusals"][0]["why"], "The project's set-up fails at 1.0.");
    assert_eq!([&record["history"]["fixedBy"], &record["proof"]["undone"]], [&json!(cure); 2]);
}

#[test]
fn a_pasted_crash_that_has_gone_is_shown_at_its_release_with_no_model() {
    let machine = Machine::new();
    let repo = Repo::init(machine.path("repo"));
    let [_, cure, _] = commit_each(&repo, [CRASHING, FIXED, FIXED]);
    repo.git(&["tag", "calc-2.1", "HEAD~2"]);
    machine.write("issue.md", format!("{CRASH_REPORT}\nPython 3.11, calc 2.1."));
    let record =
        Record(machine.run(&["investigate", "issue.md", "--repo=repo", "--json"]).exits(0).json());
    assert_eq!(record.ends("not-reproduced", "already-fixed")["history"]["fixedBy"], cure);
}

#[test]
fn a_build_that_the_reproduction_does_not_need_runs_only_to_confirm_the_culprit() {
    let scene = Scene::empty("");
    scene.project("build = 'echo built'");
    commit_each(&scene.repo, [FIXED; 20]);
    let [culprit, ..] = commit_each(&scene.repo, [BUGGY; 20]);
    assert_eq!(history(&scene)["brokenBy"], culprit);
    // At the base commit, the culprit and its parent.
    assert_eq!(scene.machine.runs_of("echo built"), 3);
}

#[test]
fn a_commit_at_which_the_command_stalls_is_passed_over() {
    let scene = Scene::empty("");
    scene.project("build = 'true'");
    let [_, culprit, ..] = commit_each(&scene.repo, [FIXED, BUGGY, STALLING, BUGGY]);
    assert_eq!(history(&scene)["brokenBy"], culprit);
}

#[test]
fn a_copy_that_set_up_left_outside_the_checkout_hides_no_culprit() {
    let scene = Scene::empty("");
    scene.project("setup = 'cp sign.txt ~/sign'");
    let calc =
        "import os\ndef add(a, b): return a + int(open(os.environ['HOME'] + '/sign').read()) * b";
    scene.repo.commit("Start", &[("calc.py", calc), ("sign.txt", "1")]);
    let change = scene.repo.commit("Change", &[("sign.txt", "-1")]);
    scene.repo.commit("Wait", &[]);
    assert_eq!(history(&scene)["brokenBy"], change);
}
