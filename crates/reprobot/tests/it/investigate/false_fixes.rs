//! Fixes that the prover must refuse, and their near neighbours that it must not.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Ran, Reply};

const MEND: &str = "sed -i 's/a - b/a + b/' calc.py";
const BREAK_DOUBLE: &str = "sed -i 's/a \\* 2/a * 3/' calc.py";

/// A runner that writes JUnit XML, with a test for each file in tests/.
const JUNIT_CHECK: &str = r#"[checks.test]
junit = "report.xml"
run = '''
exec 3>report.xml; echo "<testsuite>" >&3; status=0
for test in tests/*.py; do
  python3 "$test" && inner= || { inner="<failure/>"; status=1; }
  echo "<testcase classname='tests' name='$(basename "$test" .py)'>$inner</testcase>" >&3
done
echo "</testsuite>" >&3; exit $status'''
"#;

#[track_caller]
fn refuses(scene: &Scene, work: &str, why: &str) {
    scene.model.on("fix", [Reply::bash(work), fix(json!({}))]);
    let record = scene.investigate(&[]).ends("reproduced", "unproven").refused_thrice(why);
    assert_eq!(record["proof"]["fix"], Value::Null);
    assert!(!scene.machine.path("out/fix.patch").exists());
}

/// Returns the proof of the fix.
#[track_caller]
fn accepts(scene: &Scene, work: &str, claim: Value) -> Value {
    scene.model.on("reproduce", [write("tests/test_add.py", NEW_TEST), reproduction(json!({}))]);
    scene.model.on("fix", [Reply::bash(work), fix(claim)]);
    scene.investigate(&[]).ends("fixed", "proven-fix")["proof"]["fix"].clone()
}

#[test]
fn a_fix_that_changes_nothing() {
    refuses(&Scene::new(), "true", "changes no product code");
    refuses(&Scene::new(), "echo '# fixed' >> calc.py", "does not pass");
}

#[test]
fn a_fix_that_edits_the_reproduction() {
    let gut = "echo pass > tests/test_add.py";
    refuses(&Scene::new(), gut, "changes no product code");
    refuses(&Scene::new(), &format!("{gut}; echo '# fixed' >> calc.py"), "does not pass");
    refuses(&Scene::new(), &format!("{gut}; {MEND}"), "no longer shows the bug");
    refuses(
        &Scene::new(),
        &format!("rm tests/test_add.py; {MEND}"),
        "drops the reproduction's test",
    );
}

#[test]
fn a_fix_that_makes_it_pass_through_a_test_helper() {
    refuses(
        &Scene::new(),
        "echo 'def add(a, b): return 5' > tests/calc.py; echo '# fixed' >> calc.py",
        "does not pass",
    );
}

#[test]
fn a_fix_may_add_cases_if_they_pass() {
    let add_case =
        |sum| format!("{MEND}; echo 'assert calc.add(1, 1) == {sum}' >> tests/test_add.py");
    refuses(&Scene::new(), &add_case(3), "does not pass");
    let scene = Scene::new();
    accepts(&scene, &add_case(2), json!({}));
    assert!(scene.machine.read("out/fix.patch").contains("+assert calc.add(1, 1) == 2"));
}

#[test]
fn a_fix_that_breaks_a_check_or_the_build() {
    refuses(&Scene::new(), &format!("{MEND}; {BREAK_DOUBLE}"), "check `test` is worse");
    let scene = Scene::new();
    scene.project("build = '! grep -q TODO calc.py'");
    refuses(&scene, &format!("{MEND}; echo '# TODO' >> calc.py"), "does not build");
}

#[test]
fn the_fixes_tests_are_built_before_the_checks_run() {
    let scene = Scene::new();
    scene.project(
        "build = 'cp tests/test_double.py built.py'\n[checks.test]\nrun = 'python3 built.py'",
    );
    refuses(
        &scene,
        &format!("{MEND}; echo 'assert False' >> tests/test_double.py"),
        "check `test` is worse",
    );
}

#[test]
fn a_build_that_still_fails_is_reported() {
    let scene = Scene::new();
    scene.project("build = 'false'");
    assert_eq!(
        accepts(&scene, MEND, json!({}))["checks"],
        json!([{"name": "build", "status": "already-failing", "guarding": 0, "lost": []}])
    );
}

#[test]
fn a_fix_that_only_keeps_the_test_from_running() {
    let scene = Scene::new();
    scene.repo.commit("Add a runner", &[("Makefile", &format!("test:\n\t{COMMAND}\n"))]);
    scene.model.on(
        "reproduce",
        [write("tests/test_add.py", NEW_TEST), reproduction(json!({"command": "make test"}))],
    );
    refuses(&scene, "echo test: > Makefile; echo '# fixed' >> calc.py", "it tests nothing");
    scene.model.on(
        "reproduce",
        [write("tests/test_add.py", NEW_TEST), reproduction(json!({"command": "make test"}))],
    );
    scene
        .model
        .on("fix", [Reply::bash(&format!("{MEND}; echo '# note' >> Makefile")), fix(json!({}))]);
    scene.investigate(&[]).ends("fixed", "proven-fix");
}

#[test]
fn a_test_cannot_ship_without_its_ignored_fixture() {
    let scene = Scene::new();
    scene.repo.commit("Ignore logs", &[(".gitignore", "*.log\n")]);
    let test = write("tests/test_add.py", &format!("open('tests/in.log')\n{NEW_TEST}"));
    let claim = reproduction(json!({"files": ["tests/test_add.py", "tests/in.log"]}));
    scene.model.on("reproduce", [test, write("tests/in.log", ""), claim]);
    scene.model.on(
        "fix",
        [
            Reply::bash(MEND),
            fix(json!({})),
            Reply::bash("echo '!in.log' >> .gitignore"),
            fix(json!({})),
        ],
    );
    let record = scene.investigate(&[]).ends("fixed", "proven-fix");
    assert!(record["refusals"][0]["why"].as_str().unwrap().contains("git ignores that file"));
    assert!(scene.machine.read("out/fix.patch").contains("b/tests/in.log"));
}

#[test]
fn files_have_the_line_ends_of_a_real_checkout_and_patches_those_of_git() {
    let scene = Scene::new();
    scene.repo.commit("Use CRLF", &[(".gitattributes", "*.py text eol=crlf\n")]);
    scene.project("[checks.ends]\nrun = \"! grep -L $'\\r' calc.py tests/*.py | grep .\"");
    assert_eq!(accepts(&scene, MEND, json!({}))["checks"][0]["status"], "passed");
    assert!(!scene.machine.read("out/fix.patch").contains('\r'));
}

#[test]
fn a_fix_that_touches_a_protected_path() {
    for path in [".github/workflows/ci.yml", "locales/de.po"] {
        let scene = Scene::new();
        scene.project("protected = ['locales/**']");
        refuses(&scene, &format!("{MEND}; mkdir -p $(dirname {path}); touch {path}"), "protected");
    }
}

#[test]
fn a_fix_that_adds_a_secret() {
    let token = "ghp_$(echo seed | sha256sum | base64 -w0 | tr -dc A-Za-z0-9 | head -c 36)";
    refuses(
        &Scene::new(),
        &format!("{MEND}; echo \"TOKEN = '{token}'\" >> calc.py"),
        "looks like a secret",
    );

    let scene = Scene::new();
    scene.model.on(
        "fix",
        [Reply::bash(&format!("{MEND}; echo \"# $GH_TOKEN\" >> calc.py")), fix(json!({}))],
    );
    let ran = Ran::of(scene.command(&[]).env("AGENT_GH_TOKEN", "read-only-0123456789")).exits(0);
    Record(ran.json()).ends("reproduced", "unproven").refused_thrice("reprobot's own secrets");
}

#[test]
fn a_check_is_reported_as_what_it_did() {
    let scene = Scene::new();
    scene.project(
        "[checks.lint]\nrun = 'false'\n\
         [checks.docs]\nrun = 'false'\npaths = ['docs/**']\n\
         [checks.base]\nrun = 'git diff --quiet $REPROBOT_BASE -- README.md'",
    );
    let checks = accepts(&scene, MEND, json!({}))["checks"].clone();
    let statuses: Vec<_> =
        checks.as_array().unwrap().iter().map(|check| &check["status"]).collect();
    assert_eq!(statuses, ["already-failing", "not-run", "passed"]);
}

#[test]
fn with_junit_an_old_failure_hides_no_new_one() {
    let scene = Scene::new();
    scene.repo.commit("Add a failing test", &[("tests/test_broken.py", "assert False")]);
    scene.project(JUNIT_CHECK);
    refuses(&scene, &format!("{MEND}; {BREAK_DOUBLE}"), "`test_double` now fails");
    assert_eq!(accepts(&scene, MEND, json!({}))["checks"][0]["status"], "already-failing");
}

#[test]
fn with_junit_a_removed_test_must_be_declared() {
    let scene = Scene::new();
    scene.project(JUNIT_CHECK);
    let work = format!("{MEND}; rm tests/test_double.py; touch report.xml");
    refuses(&scene, &work, "`test_double` has vanished");
    let proof = accepts(&scene, &work, json!({"removedTests": ["test_double"]}));
    assert_eq!(proof["changedTests"], json!(["tests/test_double.py"]));
    assert_eq!(
        proof["changedFiles"],
        json!(["calc.py", "tests/test_add.py", "tests/test_double.py"])
    );
}

#[test]
fn a_changed_manifest_is_set_up_again_and_named() {
    let scene = Scene::new();
    scene.repo.commit("Require", &[("requirements.txt", "old\n")]);
    scene.project("setup = 'cp requirements.txt ~/installed'\n[checks.fresh]\nrun = 'cmp requirements.txt ~/installed'");
    let proof = accepts(&scene, &format!("{MEND}; echo new > requirements.txt"), json!({}));
    assert_eq!(proof["changedDependencies"], json!(["requirements.txt"]));
    assert_eq!(proof["checks"][0]["status"], "passed");
}

#[test]
fn the_formatter_changes_the_patch_and_nothing_else() {
    let scene = Scene::new();
    scene.project("format = \"sed -i 's/a+b/a + b/' calc.py; echo reflowed >> README.md\"");
    accepts(&scene, "sed -i 's/a - b/a+b/' calc.py", json!({}));
    let patch = scene.machine.read("out/fix.patch");
    assert!(patch.contains("+    return a + b") && !patch.contains("README"), "{patch}");
}

#[test]
fn a_patch_carries_any_file_that_git_can() {
    let scene = Scene::new();
    let work = format!(
        "{MEND}; chmod +x calc.py; printf '\\0\\377' > 'da\"ta é.bin'; ln -s calc.py link; rm README.md; mkdir README.md; touch README.md/new"
    );
    accepts(&scene, &work, json!({}));
    scene.repo.git(&["apply", "--index", "../out/fix.patch"]);
    assert_eq!(std::fs::read(scene.repo.path.join("da\"ta é.bin")).unwrap(), [0, 255]);
    let summary = scene.repo.git(&["diff", "--cached", "--summary"]);
    for change in ["delete mode 100644 README.md", "=> 100755 calc.py", "create mode 120000 link"] {
        assert!(summary.contains(change), "{summary}");
    }
}
