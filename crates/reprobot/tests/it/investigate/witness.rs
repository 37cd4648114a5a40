//! What shows that the product causes a failure, and what a fix is guarded by.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::scene::*;
use crate::support::Reply;

#[test]
fn a_commit_a_probe_or_the_fix_is_the_witness() {
    let scene = Scene::empty("");
    let good = scene.repo.commit("Start", &[("calc.py", FIXED)]);
    scene.commit_project();
    scene.model.on("diagnose", [bare_diagnosis(json!({}))]);
    let record = scene.investigate(&["--no-fix"]).ends("reproduced", "fix-not-requested");
    assert_eq!(record["proof"]["witness"], json!({"kind": "commit", "commit": good}));

    let scene = Scene::new();
    scene.model.on("diagnose", [bare_diagnosis(json!({}))]);
    assert_eq!(
        scene.investigate(&[]).ends("fixed", "proven-fix")["proof"]["witness"]["kind"],
        "fix"
    );
    assert!(scene.model.heard("diagnose").contains("Nothing shows yet"));

    let scene = Scene::new();
    scene.model.on("diagnose", [bare_diagnosis(json!({}))]);
    scene.investigate(&["--no-fix"]).ends("not-reproduced", "unproven");
}

#[test]
fn the_fixer_gets_the_probe_as_a_file_and_hears_which_checks_work() {
    let scene = Scene::new();
    scene.project(&format!("{CHECK}[checks.lint]\nrun = 'false'"));
    scene.model.on("fix", [Reply::bash("git apply .bot-artifacts/probe.patch"), fix(json!({}))]);
    scene.investigate(&[]).ends("fixed", "proven-fix");
    let heard = scene.model.heard("fix");
    assert!(
        heard.contains("`test`, which at this commit passes")
            && heard.contains("`lint`, which at this commit fails"),
        "{heard}"
    );
    assert!(!scene.model.heard("verify").contains("confidence"));
}

#[test]
fn a_bug_may_be_in_any_file() {
    for (path, command) in [("Makefile", "make"), ("config/defaults.yaml", "cat config/*")] {
        let scene = Scene::new();
        scene.repo.commit("Add", &[(path, "all:\n\t@echo /usr/locl\n")]);
        let claim = json!({"command": format!("{command} | tee /dev/stderr | grep -q local"), "symptom": "locl", "files": []});
        scene.model.on("reproduce", [reproduction(claim)]);
        scene.model.on("diagnose", [bare_diagnosis(json!({}))]);
        scene
            .model
            .on("fix", [Reply::bash(&format!("sed -i s/locl/local/ {path}")), fix(json!({}))]);
        scene.investigate(&[]).ends("fixed", "proven-fix");
    }
}

#[test]
fn a_signal_or_a_line_amid_much_output_is_a_symptom() {
    let crash = "python3 -c 'import calc, os; calc.add(2, 3) == 5 or os.kill(os.getpid(), 11)'";
    let flood = format!("seq 1500000; {COMMAND} || {{ seq 1500000; false; }}");
    for (command, symptom) in [(crash, "Segmentation fault"), (&flood, SYMPTOM)] {
        let scene = Scene::new();
        scene.model.on(
            "reproduce",
            [
                write("tests/test_add.py", NEW_TEST),
                reproduction(json!({"command": command, "symptom": symptom})),
            ],
        );
        let record = scene.investigate(&["--no-fix"]).ends("reproduced", "fix-not-requested");
        assert!(record["proof"]["before"]["output"].as_str().unwrap().contains(symptom));
    }
}

#[test]
fn a_server_that_does_not_start_can_be_the_bug() {
    let scene = Scene::new();
    let serve = "python3 tests/test_add.py && exec python3 -m http.server 8000";
    scene.repo.commit("Serve", &[("tests/test_add.py", NEW_TEST)]);
    scene.project(&format!("[areas.api]\nserve = '{serve}'\nurl = 'http://127.0.0.1:8000'"));
    scene
        .model
        .on("reproduce", [reproduction(json!({"command": "curl -s $APP_URL", "files": []}))]);
    scene.investigate(&[]).ends("fixed", "proven-fix");
}

/// A scene whose sandbox can count its own runs, with the shell words that give the next number.
fn counting() -> (Scene, String) {
    let count = Arc::new(AtomicU32::new(0));
    let next = move || std::future::ready((count.fetch_add(1, Ordering::SeqCst) + 1).to_string());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let number = format!(
        "$(curl -s --noproxy '' -x $HTTP_PROXY http://localhost:{})",
        listener.local_addr().unwrap().port()
    );
    std::thread::spawn(|| crate::support::serve(listener, axum::Router::new().fallback(next)));
    let scene = Scene::empty("[sandbox]\nprivate_hosts = ['localhost']");
    scene.commit_project();
    scene.project("[network]\nallow = ['localhost']");
    (scene, number)
}

#[test]
fn a_bug_that_goes_away_by_itself_makes_no_fix_true() {
    let (scene, number) = counting();
    let claim = json!({"command": format!("[ {number} -gt 3 ] || {{ echo too early; false; }}"), "symptom": "too early", "files": []});
    scene.model.on("reproduce", [reproduction(claim)]);
    let record = scene.investigate(&["--bisect-seconds=0"]).ends("not-reproduced", "unproven");
    assert!(
        record["refusals"][0]["why"]
            .as_str()
            .unwrap()
            .contains("no longer shows at the base commit")
    );
}

#[test]
fn an_intermittent_bug_is_counted_and_its_fix_must_pass_often() {
    let (scene, number) = counting();
    let fails_every = |period: u32| {
        format!("[ $(({number} % {period})) != 0 ] || {{ echo lost update; exit 1; }}")
    };
    scene.repo.commit("Race", &[("race.sh", &fails_every(2))]);
    scene.model.on(
        "reproduce",
        [reproduction(json!({"command": "bash race.sh", "symptom": "lost update", "files": []}))],
    );
    scene.model.on("diagnose", [bare_diagnosis(json!({}))]);
    scene.model.on(
        "fix",
        [
            write("race.sh", &fails_every(5)),
            fix(json!({})),
            write("race.sh", "true"),
            fix(json!({})),
        ],
    );

    let record = scene.investigate(&[]).ends("fixed", "proven-fix");
    let proof = &record["proof"];
    assert_eq!([&proof["failures"], &proof["runs"], &proof["fix"]["passes"]], [5, 10, 10]);
    assert_eq!(record["refusals"].as_array().unwrap().len(), 1);
    assert_eq!(record["history"]["brokenBy"], Value::Null);
}

#[test]
fn a_check_that_fails_once_is_run_again() {
    let (scene, number) = counting();
    scene.project(&format!(
        "[network]\nallow = ['localhost']\n[checks.flaky]\nrun = \"[ {number} != 2 ]\""
    ));
    assert_eq!(scene.investigate(&[])["proof"]["fix"]["checks"][0]["status"], "passed-on-rerun");
}

/// The project's one check is `make test`.
fn fixed_by(work: &str) -> (Scene, Record) {
    let scene = Scene::new();
    scene.repo.commit("Make", &[("Makefile", "test:\n\tpython3 tests/test_double.py\n")]);
    scene.project("[checks.test]\nrun = '''make test | cat\necho done'''");
    scene.model.on("fix", [write("calc.py", FIXED), Reply::bash(work), fix(json!({}))]);
    let record = scene.investigate(&[]);
    (scene, record)
}

#[test]
fn a_fix_that_changes_a_check_or_an_old_test_does_not_pass_it() {
    let triple = "sed -i 's/a \\* 2/a * 3/' calc.py";
    fixed_by(triple).1.ends("reproduced", "unproven").refused_thrice("is worse");
    fixed_by(&format!("{triple}; echo test: > Makefile"))
        .1
        .ends("reproduced", "unproven")
        .refused_thrice("by the base commit's settings");
    for work in
        ["echo test: > Makefile".into(), format!("{triple}; sed -i s/4/6/ tests/test_double.py")]
    {
        assert_eq!(fixed_by(&work).1["proof"]["fix"]["checks"][0]["status"], "changed", "{work}");
    }
    let (scene, _) = fixed_by(&format!("{triple}; sed -i s/4/6/ tests/test_double.py"));
    assert!(
        scene
            .machine
            .read("out/report.md")
            .lines()
            .nth(2)
            .unwrap()
            .contains("no existing test guarded it")
    );
    for work in
        ["echo '# note' >> Makefile", "echo 'assert calc.double(0) == 0' >> tests/test_double.py"]
    {
        assert_eq!(fixed_by(work).1["proof"]["fix"]["checks"][0]["status"], "passed", "{work}");
    }
}

#[test]
fn a_report_that_cannot_be_read_is_a_fault_of_the_check() {
    let scene = Scene::new();
    scene.project("[checks.test]\nrun = 'echo junk > out.xml; false'\njunit = 'out.xml'");
    assert_eq!(scene.investigate(&[])["proof"]["fix"]["checks"][0]["status"], "faulty");
}

#[test]
fn litter_does_not_ship_but_a_file_of_any_name_does() {
    let (scene, record) = fixed_by("cp calc.py calc.py.bak; touch nohup.out $'caf\\xe9.txt'");
    assert_eq!(record["proof"]["fix"]["changedFiles"].as_array().unwrap().len(), 3);
    assert!(scene.machine.read("out/fix.patch").contains(r"caf\351.txt"));
}

#[test]
fn what_was_guessed_or_forced_comes_first() {
    let scene = Scene::new();
    scene.model.on("verify", [verdict(json!({"matchesReport": false, "questions": ["Which numbers?"], "assumed": "A stubbed clock."}))]);
    scene.investigate(&[]).ends("not-reproduced", "needs-info");
    let report = scene.machine.read("out/report.md");
    let places = ["A stubbed clock.", "Which numbers?", "A failing command, as a lead"]
        .map(|text| report.find(text).expect(text));
    assert!(places.is_sorted(), "{report}");
}

#[test]
fn no_judgment_is_no_yes_and_questions_survive_a_failed_diagnosis() {
    let scene = Scene::new();
    scene.model.on("verify", [verdict(json!({"verdict": "looks right"}))]);
    assert_eq!(scene.fail()["verdict"], Value::Null);

    scene.model.on("reproduce", [reproduction(json!({"outcome": "needs-info"}))]);
    scene.model.on("diagnose", [Reply::text("I cannot tell.")]);
    scene.investigate(&[]).ends("not-reproduced", "needs-info");
}
