//! Every outcome and gate, when the model tells the truth.

use std::time::Duration;

use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Ran, Reply};

#[test]
fn a_bug_is_reproduced_and_fixed_without_touching_the_checkout() {
    let scene = Scene::new();
    let litter = "mkdir -p __pycache__; touch __pycache__/x .bot-artifacts/note; git add -A; git commit -qm mine";
    scene.model.on("fix", [write("calc.py", FIXED), Reply::bash(litter), fix(json!({}))]);
    let record = scene.investigate(&[]).ends("fixed", "proven-fix");

    assert_eq!(scene.stages(), ["classify", "reproduce", "diagnose", "verify", "fix", "challenge"]);
    assert_eq!(record["proof"]["witness"], json!({"kind": "probe", "files": ["calc.py"]}));
    assert_eq!(record["baseCommit"], scene.repo.git(&["rev-parse", "HEAD"]));
    assert_eq!(record["diagnosis"]["locations"], json!([{"path": "calc.py", "line": 2}]));
    assert_eq!(record["proof"]["failures"], 3);
    assert_eq!(
        record["proof"]["fix"]["checks"],
        json!([{"name": "test", "status": "passed", "guarding": 1, "lost": []}])
    );
    assert_eq!(scene.repo.git(&["status", "--porcelain"]), "");

    let stored =
        scene.machine.run(&["runs", "show", record.0["runId"].as_str().unwrap(), "--json"]).json();
    assert_eq!(stored, record.0);
    assert_eq!(
        serde_json::from_str::<Value>(&scene.machine.read("out/run.json")).unwrap(),
        record.0
    );
    assert_eq!(
        scene.repo.git(&["apply", "--numstat", "../out/repro.patch"]),
        "2\t0\ttests/test_add.py"
    );
    scene.repo.git(&["apply", "../out/fix.patch"]);
    assert_eq!(scene.repo.git(&["status", "--porcelain"]), " M calc.py\n?? tests/test_add.py");
    assert_eq!(scene.machine.read("repo/calc.py"), FIXED);
}

#[test]
fn a_person_sees_the_verdict_the_evidence_and_the_diff() {
    let scene = Scene::new();
    scene.model.on(
        "diagnose",
        [diagnosis(json!({"rootCause": "\u{1b}]0;title\u{7}A minus.\n::error::forged"}))],
    );
    let ran = scene.machine.run(&["investigate", "issue.md", "--repo", "repo"]).exits(0);
    assert!(ran.stderr.contains(&format!("$ {COMMAND}  (exit 1)")), "{}", ran.stderr);
    assert!(
        !ran.stdout.contains(['\u{1b}', '\u{7}']) && !ran.stdout.contains("::error"),
        "{}",
        ran.stdout
    );
    ran.says("fails in 3 of 3 runs").says(SYMPTOM).says("calc.py:2").says("+    return a + b");
}

#[test]
fn diagnose_extends_the_conversation_and_later_stages_start_afresh() {
    let scene = Scene::new();
    let planted = Reply::bash("echo planted > README.md");
    scene
        .model
        .on("diagnose", [Reply::bash("echo planted > .bot-artifacts/x"), diagnosis(json!({}))]);
    scene
        .model
        .on("verify", [Reply::bash("cat README.md .bot-artifacts/x"), planted, verdict(json!({}))]);
    scene.investigate(&[]).ends("fixed", "proven-fix");

    let requests = scene.model.requests();
    let shared: Vec<_> =
        requests.iter().filter(|it| it.stage == "reproduce" || it.stage == "diagnose").collect();
    for pair in shared.windows(2) {
        let messages = |index: usize| pair[index].body["messages"].as_array().unwrap();
        assert!(messages(1).starts_with(messages(0)));
        assert_eq!(pair[0].body["tools"], pair[1].body["tools"]);
    }
    let heard = scene.model.heard("verify");
    assert!(
        heard.contains("+assert calc.add(2, 3) == 5") && heard.contains("Subtraction in add"),
        "{heard}"
    );
    assert!(heard.contains("2\t    return a - b") && !heard.contains("Stage: reproduce"));
    assert!(!scene.machine.read("out/fix.patch").contains("planted"));
}

#[test]
fn what_is_not_a_bug_is_skipped_unless_a_maintainer_says_otherwise() {
    let scene = Scene::new();
    scene.model.on("classify", [classification(json!({"kind": "question"}))]);
    scene.investigate(&[]).ends("skipped", "not-a-bug");
    assert_eq!(scene.stages(), ["classify"]);
    scene.investigate(&["--directive", "Make it add."]).ends("fixed", "proven-fix");
    assert!(scene.model.heard("fix").contains("Make it add."));
}

#[test]
fn without_a_reproduction_the_diagnosis_is_a_lead() {
    for (outcome, reason) in [("not-reproduced", "not-seen"), ("needs-info", "needs-info")] {
        let scene = Scene::new();
        scene.model.on("reproduce", [reproduction(json!({"outcome": outcome}))]);
        let record = scene.investigate(&[]).ends("not-reproduced", reason);
        assert_eq!(scene.stages(), ["classify", "reproduce", "diagnose"]);
        assert_eq!(
            (&record["proof"], &record["diagnosis"]["rootCause"]),
            (&Value::Null, &json!("A minus sign."))
        );
        assert!(!scene.machine.path("out/repro.patch").exists());
    }
}

#[test]
fn intended_behaviour_with_a_real_citation_is_by_design() {
    let scene = Scene::new();
    let real = json!({"path": "README.md", "quote": "deliberate, for old callers"});
    let citations = json!([real, {"path": "README.md", "quote": "and this is invented"}]);
    scene
        .model
        .on("verify", [verdict(json!({"verdict": "intended-behavior", "citations": citations}))]);
    let record = scene.investigate(&[]).ends("by-design", "intended-behavior");
    assert_eq!(record["verdict"]["citations"], json!([real]));
    scene.model.on("reproduce", [write("tests/test_add.py", NEW_TEST), reproduction(json!({}))]);
    scene.investigate(&["--directive", "Change it anyway."]).ends("fixed", "proven-fix");
}

#[test]
fn a_shut_gate_leaves_the_bug_reproduced() {
    let gates = [
        ("verify", verdict(json!({"verdict": "unclear"})), "unclear-verdict"),
        ("diagnose", diagnosis(json!({"confidence": "low"})), "low-confidence"),
        (
            "diagnose",
            diagnosis(json!({"fixApproach": "needs-design-decision"})),
            "needs-design-decision",
        ),
    ];
    for (stage, reply, reason) in gates {
        let scene = Scene::new();
        scene.model.on(stage, [reply]);
        scene.investigate(&[]).ends("reproduced", reason);
        assert_eq!(scene.stages().last().unwrap(), "verify");
    }
    Scene::new().investigate(&["--no-fix"]).ends("reproduced", "fix-not-requested");
}

#[test]
fn a_reproduction_of_something_else_does_not_count_even_under_a_directive() {
    let scene = Scene::new();
    scene.model.on("verify", [verdict(json!({"matchesReport": false}))]);
    scene.investigate(&["--directive", "Fix it."]).ends("not-reproduced", "report-mismatch");
}

#[test]
fn an_abandoned_fix_leaves_no_patch() {
    let scene = Scene::new();
    scene.model.on("fix", [write("calc.py", FIXED), fix(json!({"fixed": false}))]);
    scene.investigate(&[]).ends("reproduced", "fix-abandoned");
    assert!(!scene.machine.path("out/fix.patch").exists());
}

#[test]
fn a_hang_is_proven_by_its_timeout() {
    let scene = Scene::new();
    scene.repo.commit("Loop", &[("count.sh", "while :; do sleep 1; done\n")]);
    let claim = json!({"command": "sh count.sh", "symptom": null, "files": [], "hangs": true, "timeoutSeconds": 2});
    scene.model.on("reproduce", [reproduction(claim)]);
    scene.model.on("diagnose", [bare_diagnosis(json!({}))]);
    scene.model.on(
        "fix",
        [
            write("count.sh", "sleep 1.1\n"),
            fix(json!({})),
            write("count.sh", "true\n"),
            fix(json!({})),
        ],
    );
    let record = scene.investigate(&["--bisect-seconds=0"]).ends("fixed", "proven-fix");
    assert_eq!(record["proof"]["before"]["timedOut"], true);
    assert_eq!(record["refusals"].as_array().unwrap().len(), 1);
}

#[test]
fn an_error_keeps_the_finished_stages() {
    let scene = Scene::new();
    scene.model.on("verify", [Reply::raw(401, json!({"error": {"message": "bad key"}}))]);
    let record = scene.fail().ends("failed", "error");
    assert_eq!(
        (&record.0["state"], &record.0["error"]["code"]),
        (&json!("failed"), &json!("bad_credentials"))
    );
    assert_eq!(record["proof"]["failures"], 3);
    assert!(scene.machine.read("out/repro.patch").contains("test_add.py"));
}

#[test]
fn three_invalid_diagnoses_fail_the_run() {
    let scene = Scene::new();
    scene.model.on("diagnose", [diagnosis(json!({"confidence": "total"}))]);
    assert_eq!(scene.fail().0["error"]["code"], "invalid_output");
}

#[test]
fn running_out_of_time_or_money_is_never_not_reproduced() {
    let slow = Scene::empty("[limits]\nrun_minutes = 0.03");
    slow.commit_project();
    slow.model.on(
        "reproduce",
        [reproduction(json!({"outcome": "not-reproduced"})).after(Duration::from_secs(60))],
    );
    assert_eq!(slow.fail().ends("failed", "timed-out").0["state"], "timed_out");

    let dear = Scene::empty("[limits]\nrun_usd = 1.0");
    dear.commit_project();
    let mut costly = Reply::bash("true");
    costly.body["usage"] =
        json!({"prompt_tokens": 330_000, "completion_tokens": 10, "total_tokens": 330_010});
    dear.model.on("reproduce", [costly, reproduction(json!({"outcome": "not-reproduced"}))]);
    assert_eq!(dear.fail().ends("failed", "budget-stopped").0["state"], "budget_stopped");
}

#[test]
fn a_project_that_will_not_set_up_or_build_is_never_not_reproduced() {
    let scene = Scene::new();
    scene.model.on("reproduce", [reproduction(json!({"outcome": "not-reproduced"}))]);
    scene.project("setup = 'echo no such package; false'");
    let record = scene.fail().ends("failed", "setup-failed");
    assert!(record.0["error"]["message"].as_str().unwrap().contains("no such package"));
    assert_eq!(scene.stages(), ["classify"]);

    scene.project("build = 'echo no compiler; false'");
    scene.fail().ends("failed", "build-failed");
    assert!(scene.model.heard("reproduce").contains("no compiler"));
}

#[test]
fn a_broken_build_can_be_the_bug() {
    let scene = Scene::new();
    scene.repo.commit("Break", &[("calc.py", "def add(:\n")]);
    scene.project("build = 'python3 calc.py'");
    scene.model.on(
        "reproduce",
        [reproduction(
            json!({"command": "python3 calc.py", "symptom": "SyntaxError", "files": []}),
        )],
    );
    scene.investigate(&[]).ends("fixed", "proven-fix");
}

#[test]
fn several_issues_each_get_a_run_and_a_bundle() {
    let scene = Scene::new();
    scene
        .model
        .on("classify", [classification(json!({"kind": "question"})), classification(json!({}))]);
    let issue = json!({"title": "Sums", "body": "Wrong.", "comments": [{"author": {"login": "a"}, "body": "Only for 2 and 3."}]});
    scene.repo.write(".reprobot/fixtures/issue-7.json", issue.to_string());
    let ran = Ran::of(&mut scene.command(&["7"])).exits(0);

    let outcomes = ran
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["result"]["outcome"].clone());
    assert_eq!(outcomes.collect::<Vec<_>>(), ["skipped", "fixed"]);
    assert!(
        scene.machine.path("out/issue/run.json").exists()
            && scene.machine.path("out/issue-7/fix.patch").exists()
    );
    assert!(scene.model.heard("reproduce").contains("Only for 2 and 3."));
}

#[test]
fn the_repository_can_instruct_the_model() {
    let scene = Scene::new();
    scene.repo.commit("Guide", &[("AGENTS.md", "Prefer tabs.")]);
    scene.project("[areas.api]\nskill = 'ours'");
    scene
        .repo
        .write(".reprobot/skills/ours/SKILL.md", "---\r\nname: ours\r\n---\r\nAsk the oracle.");
    scene.repo.write(".reprobot/skills/verify/SKILL.md", "Trust nobody.");
    scene.investigate(&["--no-fix"]);
    let heard = scene.model.heard("reproduce");
    assert!(
        heard.contains("Prefer tabs.")
            && heard.contains("Ask the oracle.")
            && !heard.contains("name: ours"),
        "{heard}"
    );
    assert!(scene.model.heard("verify").contains("Trust nobody."));
}
