use serde_json::json;

use super::{BUGGY, FIXED, OLD_TESTS, SHOWS_THE_BUG, Scene, with_test};

const TESTS: &str = "tests/test_shares.py";
/// Mends the bug, and breaks the old test.
const NARROWABLE: &str = "[checks.test]\nrun = 'python3 -m unittest -v $REPROBOT_ONLY'";
const OVERDONE: &str = "def each(total, people):\n    return total // people + 1\n";

#[test]
fn a_fix_is_proven_by_the_test_that_flips_and_is_kept_on_the_record() {
    let scene = Scene::new();
    let headline =
        "Proven: 1 test fails without the change and passes with it, and nothing else breaks.";
    let ran = scene.fix().prove(&[]).exits(0).says(headline).says("fails → passes: test_new");
    assert!(!ran.stdout.contains("Worth a look"), "{}", ran.stdout);

    let runs = scene.machine.run(&["runs", "list", "--mode", "prove", "--json"]).json();
    let prefix = &runs[0]["runId"].as_str().unwrap()[..8];
    scene.machine.run(&["runs", "show", prefix]).exits(0).says("**Proven:** 1 test fails");
}

#[test]
fn a_change_that_breaks_an_old_test_is_not_proven_by_hiding_it() {
    let (scene, tests) = (Scene::new(), with_test(SHOWS_THE_BUG));
    let overdone = |tests: &str| scene.change(&[("shares.py", OVERDONE), (TESTS, tests)]);
    let broken = overdone(&tests).rules(&[], "refuted", "breaks-checks");
    assert_eq!(broken["tests"][0]["name"], "test_even");

    let hidden = overdone(&tests.replace("test_even", "even")).rules(&[], "unknown", "loses-tests");
    assert_eq!(hidden["removedTests"], json!(["test_even"]));

    overdone(&tests.replace("25", "26").replace("test_even", "test_generous"))
        .prove(&[])
        .exits(0)
        .says("but it changes or removes old tests")
        .says("Edits existing tests: tests/test_shares.py");
}

#[test]
fn a_renamed_test_is_pointed_out_and_a_skipped_one_proves_nothing() {
    let scene = Scene::new();
    let fixed = |tests: &str| scene.change(&[("shares.py", FIXED), (TESTS, tests)]);
    let renamed = with_test(SHOWS_THE_BUG).replace("test_even", "test_exact");
    assert_eq!(fixed(&renamed).rules(&[], "proven", "tests-flip")["removedTests"][0], "test_even");
    fixed(&with_test("self.skipTest('later')")).rules(&[], "unknown", "tests-not-run");
}

#[test]
fn an_edit_to_a_test_refutes_only_if_a_check_runs_it() {
    let scene = Scene::new();
    let longer = format!("{OLD_TESTS}        self.assertEqual(shares.each(10, 5), 2)\n");
    scene.change(&[("shares.py", FIXED), (TESTS, &longer)]).rules(&[], "refuted", "passes-without");
    scene.change(&[("shares.py", FIXED), ("e2e/shares.py", "assert False")]);
    scene.rules(&[], "unknown", "tests-not-run");
}

#[test]
fn a_test_that_the_build_compiles_is_run_by_the_check() {
    let scene = Scene::new();
    let project = "build = 'cc -o ~/t tests/t.c'\n[checks.test]\nrun = '~/t'";
    let test = "int main() { return 0; }\n";
    scene.repo.commit("Test in C", &[(".reprobot/project.toml", project), ("tests/t.c", test)]);
    scene.change(&[("shares.py", FIXED), ("tests/t.c", &format!("int more;\n{test}"))]);
    scene.rules(&[], "refuted", "passes-without");
}

#[test]
fn a_regression_is_confirmed_by_its_own_file_unless_it_needs_the_others() {
    let scene = Scene::new();
    let earlier = "import os\nos.environ['AFTER_OTHERS'] = '1'";
    scene
        .repo
        .commit("Narrow", &[(".reprobot/project.toml", NARROWABLE), ("tests/test_a.py", earlier)]);
    let whole_runs = |code: &str| {
        scene.change(&[("shares.py", code)]).rules(&[], "refuted", "breaks-checks");
        scene.machine.runs_of("python3")
    };
    assert_eq!(whole_runs(OVERDONE), 1);
    let in_order = format!("{BUGGY}import os\nif 'AFTER_OTHERS' in os.environ: each = max\n");
    assert_eq!(whole_runs(&in_order), 2);
}

#[test]
fn an_edited_test_file_runs_alone_as_it_was_unless_that_fails_or_others_use_it() {
    let scene = Scene::new();
    scene.repo.commit("Narrow", &[(".reprobot/project.toml", NARROWABLE)]);
    let result = scene.fix().rules(&[], "proven", "tests-flip");
    assert_eq!(
        (scene.machine.runs_of("python3"), &result["checks"][0]["guarding"]),
        (2, &1.into())
    );

    let bent = with_test("pass").replace("25", "26");
    let result =
        scene.change(&[("shares.py", OVERDONE), (TESTS, &bent)]).rules(&[], "proven", "tests-flip");
    assert_eq!(result["checks"][0]["status"], "changed");

    scene.change(&[]).repo.commit("Share", &[("tests/test_more.py", "import tests.test_shares")]);
    scene.fix().rules(&[], "proven", "tests-flip");
    assert_eq!(scene.machine.runs_of("python3"), 3);
}

#[test]
fn a_test_that_fails_among_many_old_failures_refutes_nothing() {
    let scene = Scene::new();
    let rotten: String =
        (0..5).map(|n| format!("    def test_{n}(self): assert False\n")).collect();
    let rotten = format!("import unittest\nclass Old(unittest.TestCase):\n{rotten}");
    scene.repo.commit("Rot", &[("tests/test_old.py", &rotten)]);
    scene.change(&[("shares.py", FIXED), (TESTS, &with_test("assert False"))]);
    scene.rules(&[], "unknown", "broken-at-base");
}

#[test]
fn half_a_fix_is_not_proven() {
    let scene = Scene::new();
    scene.change(&[(TESTS, &with_test(SHOWS_THE_BUG))]).rules(&[], "refuted", "fails-with");
    scene.change(&[(TESTS, &with_test("pass")), (".gitignore", "out")]);
    scene.rules(&[], "unknown", "no-product-code");
    scene.change(&[("shares.py", FIXED)]).rules(&[], "unknown", "no-tests");
    scene.change(&[("README.md", "Shares.")]).prove(&[]).exits(125).says("Nothing to prove");
    scene.change(&[]).rules(&[], "unknown", "no-change");
}

#[test]
fn a_test_that_only_misses_a_new_file_shows_no_bug() {
    let scene = Scene::new();
    let tests = with_test("open('samples.csv').close()");
    scene.change(&[("shares.py", FIXED), ("samples.csv", ""), (TESTS, &tests)]);
    assert_eq!(scene.rules(&[], "unknown", "needs-new-name")["newName"], "samples");
}

#[test]
fn a_setting_that_hides_a_broken_test_is_refuted() {
    let scene = Scene::new();
    let run = |only| format!("python3 -B -m unittest discover -v -s tests -t . {only}");
    let project = "[checks.test]\nrun = 'sh run_tests.sh'";
    scene.repo.commit("Script", &[(".reprobot/project.toml", project), ("run_tests.sh", &run(""))]);
    let new = format!(
        "import unittest, shares\nclass New(unittest.TestCase):\n    def test_new(self):\n        {SHOWS_THE_BUG}\n"
    );
    scene.change(&[
        ("shares.py", OVERDONE),
        ("tests/test_new.py", &new),
        ("run_tests.sh", &run("-k new")),
    ]);
    assert_eq!(scene.rules(&[], "refuted", "breaks-checks")["removedTests"][0], "test_even");
}

#[test]
fn a_bug_that_takes_the_runner_down_fails_its_test() {
    let tests = |more| {
        format!(
            "const each = require('../shares.js');
            console.log('TAP version 13\\nok 1 even');
            {more}"
        )
    };
    let scene = Scene::of(&[
        (".reprobot/project.toml", "checks.test.run = 'node test/all.js'"),
        ("shares.js", "module.exports = people => people.length;"),
        ("test/all.js", &tests("")),
    ]);
    let new = tests("each(null); console.log('ok 2 nobody');");
    scene.change(&[
        ("shares.js", "module.exports = people => people?.length;"),
        ("test/all.js", &new),
    ]);
    assert_eq!(scene.rules(&[], "proven", "tests-flip")["tests"][0]["name"], "nobody");
}

#[test]
fn a_command_may_use_the_files_that_the_change_adds() {
    let (scene, run) = (Scene::new(), ["--run", "python3 -B repro.py"]);
    let script = "import shares; assert shares.each(100, 3) == int(open('want').read())";
    let change =
        |code, want| scene.change(&[("shares.py", code), ("repro.py", script), ("want", want)]);
    change(FIXED, "34").rules(&run, "proven", "tests-flip");
    let idle = format!("# Rounds down.\n{BUGGY}");
    change(&idle, "33").rules(&run, "refuted", "passes-without");
    change(&idle, "34").rules(&run, "refuted", "fails-with");
}

#[test]
fn a_stored_reproduction_must_be_mended_too() {
    let scene = Scene::new();
    scene.machine.write("issue.md", "# A share is too small");
    let command = "python3 -Bc 'import shares; shares.each(1, 0)'";
    let investigate =
        ["investigate", "issue.md", "--repo", "repo", "--bisect-seconds", "0", "--json"];
    let given = ["--run", command, "--symptom", "ZeroDivisionError"];
    let run = scene.machine.run(&[&investigate[..], &given].concat()).exits(0).json();
    let prefix = &run["runId"].as_str().unwrap()[..18];
    scene.machine.run(&["replay", prefix, "--repo", "repo"]).exits(1).says("present");

    scene.fix().rules(&["--mends", prefix], "refuted", "still-reproduces");
    scene.change(&[("shares.py", &BUGGY.replace("// people", "// (people or 1)"))]);
    scene.rules(&["--mends", prefix], "proven", "mends-reproduction");
}

#[test]
fn a_project_that_does_not_start_is_unknown() {
    let scene = Scene::of(&[(".reprobot/project.toml", "setup = 'echo no-such-tool; false'")]);
    scene.fix().prove(&[]).exits(125).says("do not start").says("no-such-tool");
    let scene = Scene::of(&[(".reprobot/project.toml", "checks.test.run = 'no-such-runner'")]);
    scene.fix().rules(&[], "unknown", "setup-failed");
}
