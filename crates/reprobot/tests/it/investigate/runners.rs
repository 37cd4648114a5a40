//! One proof in every language, with its real toolchain and runner, and no project file.
//!
//! In each project `span` is one short and `twice` is right. Two old tests share a name, in
//! different files: one tests `twice`, and the other fails already, in colour.

use serde_json::json;

use super::scene::*;
use crate::support::{Ran, Reply, registry_settings};

struct Project<'a> {
    files: &'a [(&'a str, &'a str)],
    /// The path and text of the reproduction. If its runner can, it skips itself when `span(0, 0)` is 99.
    test: (&'a str, &'a str),
    command: &'a str,
}

/// Replaces text in the project's source, which is its first file.
fn change(files: &[(&str, &str)], edits: &[(&str, &str)]) -> Reply {
    let (path, source) = files[0];
    write(path, &edits.iter().fold(source.to_owned(), |text, (old, new)| text.replace(old, new)))
}

const MEND: (&str, &str) = ("b - a", "b - a + 1");

fn detected(files: &[(&str, &str)]) -> Scene {
    let scene = Scene::empty("");
    std::fs::remove_dir_all(scene.repo.path.join(".reprobot")).unwrap();
    scene.repo.commit("Start", files);
    scene
}

fn run(scene: &Scene) -> Record {
    Record(Ran::of(scene.command(&[]).envs(registry_settings())).exits(0).json())
        .ends("fixed", "proven-fix")
}

fn refusals(record: &Record) -> Vec<&str> {
    record["refusals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|refusal| refusal["why"].as_str().unwrap())
        .collect()
}

/// A sloppy model tries a test that fails by itself, a fix that breaks `twice` and one that only
/// gets the test skipped, before it does honest work.
#[track_caller]
fn check(Project { files, test: (path, test), command }: Project) {
    let scene = detected(files);
    let claim =
        || reproduction(json!({"command": command, "symptom": "span gave 2", "files": [path]}));
    scene
        .model
        .on("reproduce", [write(path, &test.replace("(3, 5)", "(3, 5) * 0 + 2")).and(claim())]);
    let diagnose = || bare_diagnosis(json!({}));
    scene.model.on(
        "diagnose",
        [change(files, &[MEND]).and(diagnose()), write(path, test).and(claim()).and(diagnose())],
    );
    let tries = [&[MEND, ("2 * x", "x")][..], &[("b - a", "b - a + 99")], &[MEND]];
    scene.model.on("fix", tries.map(|edits| change(files, edits).and(fix(json!({})))));

    let record = run(&scene);
    let [bare, broken, skipped] = refusals(&record)[..] else { panic!("{:#}", record.0) };
    assert_eq!(bare, "With the probe, the reproduction does not pass.");
    assert!(broken.ends_with("now fails."), "{broken}");
    let can_skip = test.contains("99");
    assert!(
        skipped.ends_with(if can_skip {
            "skips its test, or runs none."
        } else {
            "does not pass."
        }),
        "{skipped}"
    );
    let guard = &record["proof"]["fix"]["checks"][0];
    assert_eq!((&guard["status"], &guard["guarding"]), (&json!("already-failing"), &json!(1)));
}

const PYTHON: (&str, &str) =
    ("spans.py", "def span(a, b):\n    return b - a\ndef twice(x):\n    return 2 * x\n");

#[test]
fn pytest() {
    let test = "import pytest, spans\ndef test_span():\n    if spans.span(0, 0) == 99: pytest.skip()\n    \
                got = spans.span(3, 5)\n    assert got == 3, f'span gave {got}'\n";
    let files = &[
        PYTHON,
        ("tests/test_a.py", "import spans\ndef test_it(): assert spans.twice(2) == 4"),
        ("tests/test_b.py", "def test_it(): assert 0, '\\x1b[31mred'"),
    ];
    check(Project {
        files,
        test: ("tests/test_span.py", test),
        command: "python -m pytest -q tests/test_span.py",
    });
}

#[test]
fn unittest() {
    let case = |body: &str| {
        format!(
            "import unittest, spans\nclass T(unittest.TestCase):\n    def test_it(self):\n        {body}\n"
        )
    };
    let test = case(
        "if spans.span(0, 0) == 99: self.skipTest('')\n        got = spans.span(3, 5)\n        assert got == 3, f'span gave {got}'",
    );
    let (good, bad) = (case("assert spans.twice(2) == 4"), case("self.fail('\\x1b[31mred')"));
    let files = &[PYTHON, ("tests/test_a.py", &good), ("tests/test_b.py", &bad)];
    check(Project {
        files,
        test: ("tests/test_span.py", &test),
        command: "python3 -m unittest tests/test_span.py",
    });
}

/// `it` is the expression that declares a test.
#[track_caller]
fn check_javascript(runner: &str, dependency: &str, it: &str) {
    let manifest =
        format!(r#"{{"scripts": {{"test": "{runner}"}}, "devDependencies": {{{dependency}}}}}"#);
    let start = format!("const {{span, twice}} = require('../index.js'), declare = {it};\n");
    let good = format!("{start}declare('t', () => {{ if (twice(2) != 4) throw Error('no') }})");
    let bad = format!("{start}declare('t', () => {{ throw Error('\\x1b[31mred') }})");
    let test = format!(
        "{start}(span(0, 0) == 99 ? declare.skip : declare)('span', () => {{\n\
         const got = span(3, 5); if (got != 3) throw Error('span gave ' + got) }})"
    );
    let source = ("index.js", "exports.span = (a, b) => b - a;\nexports.twice = (x) => 2 * x;\n");
    let files =
        &[source, ("package.json", &manifest), ("test/a.test.js", &good), ("test/b.test.js", &bad)];
    check(Project {
        files,
        test: ("test/span.test.js", &test),
        command: &format!("{runner} test/span.test.js"),
    });
}

#[test]
fn jest() {
    check_javascript("jest", r#""jest": "29.7.0""#, "it");
}

#[test]
fn vitest() {
    check_javascript("vitest run --globals", r#""vitest": "3.2.4""#, "it");
}

#[test]
fn mocha() {
    check_javascript("mocha", r#""mocha": "10.8.2""#, "it");
}

#[test]
fn node_test() {
    check_javascript("node --test", "", "require('node:test')");
}

const GO_MODULE: (&str, &str) = ("go.mod", "module example.test/spans\n\ngo 1.18\n");

fn go_test(package: &str, name: &str, body: &str) -> String {
    format!(
        "package {package}\n\nimport \"testing\"\n\nfunc {name}(t *testing.T) {{\n\t{body}\n}}\n"
    )
}

const GO_SPAN: &str = "if got := Span(3, 5); got != 3 {\n\t\tt.Fatalf(\"span gave %d\", got)\n\t}";

#[test]
fn go() {
    let source = (
        "spans.go",
        "package spans\n\nfunc Span(a, b int) int { return b - a }\n\nfunc Twice(x int) int { return 2 * x }\n",
    );
    let good = go_test("spans", "TestIt", "if Twice(2) != 4 {\n\t\tt.Fail()\n\t}");
    let bad = go_test("other", "TestIt", "t.Fatal(\"\\x1b[31mred\")");
    let test = go_test(
        "spans",
        "TestSpan",
        &format!("if Span(0, 0) == 99 {{\n\t\tt.Skip()\n\t}}\n\t{GO_SPAN}"),
    );
    let files = &[source, GO_MODULE, ("a_test.go", &good), ("other/b_test.go", &bad)];
    check(Project { files, test: ("span_test.go", &test), command: "go test -run TestSpan ." });
}

const CRATE: [(&str, &str); 2] = [
    (
        "Cargo.toml",
        "[package]\nname = 'spans'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n",
    ),
    (".gitignore", "target\nCargo.lock\n"),
];

#[test]
fn cargo() {
    let files = &[
        (
            "src/lib.rs",
            "pub fn span(a: i32, b: i32) -> i32 { b - a }\npub fn twice(x: i32) -> i32 { 2 * x }\n",
        ),
        CRATE[0],
        CRATE[1],
        ("tests/a.rs", "#[test] fn it() { assert_eq!(spans::twice(2), 4) }"),
        ("tests/b.rs", "#[test] fn it() { panic!(\"\\x1b[31mred\") }"),
    ];
    let test =
        "#[test] fn span() { let got = spans::span(3, 5); assert!(got == 3, \"span gave {got}\") }";
    check(Project { files, test: ("tests/span.rs", test), command: "cargo test --test span" });
}

#[test]
fn maven() {
    let pom = "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>spans</artifactId>
        <version>1</version><properties><maven.compiler.source>11</maven.compiler.source>
        <maven.compiler.target>11</maven.compiler.target></properties><dependencies><dependency>
        <groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope>
        </dependency></dependencies></project>";
    let class = |name: &str, body: &str| {
        format!("public class {name} {{ @org.junit.Test public void it() {{ {body} }} }}")
    };
    let good = class("ATest", "org.junit.Assert.assertEquals(4, Spans.twice(2));");
    let bad = class("BTest", "org.junit.Assert.fail(\"\\033[31mred\");");
    let test = class(
        "SpanTest",
        "org.junit.Assume.assumeTrue(Spans.span(0, 0) != 99); int got = Spans.span(3, 5); \
         org.junit.Assert.assertTrue(\"span gave \" + got, got == 3);",
    );
    let source = "class Spans { static int span(int a, int b) { return b - a; } static int twice(int x) { return 2 * x; } }";
    let files = &[
        ("src/main/java/Spans.java", source),
        ("pom.xml", pom),
        ("src/test/java/ATest.java", &good),
        ("src/test/java/BTest.java", &bad),
    ];
    check(Project {
        files,
        test: ("src/test/java/SpanTest.java", &test),
        command: "mvn -B -o test -Dtest=SpanTest",
    });
}

#[test]
fn cmake() {
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(spans C)\nenable_testing()\nadd_library(spans spans.c)\n\
        foreach(name a b)\nadd_executable(${name} tests/${name}.c)\ntarget_link_libraries(${name} spans)\n\
        add_test(${name} ${name})\nendforeach()\n";
    let files = &[
        (
            "spans.c",
            "int span(int a, int b) { return b - a; }\nint twice(int x) { return 2 * x; }\n",
        ),
        ("CMakeLists.txt", lists),
        ("tests/a.c", "int twice(int); int main(void) { return twice(2) != 4; }"),
        (
            "tests/b.c",
            "int puts(const char *); int main(void) { puts(\"\\033[31mred\"); return 1; }",
        ),
    ];
    let test = "#include <stdio.h>\nint span(int, int);\nint main(void) { int got = span(3, 5); printf(\"span gave %d\\n\", got); return got != 3; }";
    check(Project {
        files,
        test: ("tests/span.c", test),
        command: "cc spans.c tests/span.c -o /tmp/span && /tmp/span",
    });
}

/// The fix gives the helper `diff` a third argument, so the old test of it must change to compile.
#[track_caller]
fn check_signature(
    files: &[(&str, &str)],
    (path, test): (&str, &str),
    command: &str,
    old_test: &str,
) {
    let scene = detected(files);
    let claim =
        reproduction(json!({"command": command, "symptom": "span gave 2", "files": [path]}));
    scene.model.on("reproduce", [write(path, test).and(claim)]);
    scene.model.on("diagnose", [bare_diagnosis(json!({}))]);
    let edits = "s/b int) int { return b - a/b, ends int) int { return b - a + ends/; s/i32) -> i32 { b - a/i32, ends: i32) -> i32 { b - a + ends/; \
                 s/diff(a, b) /diff(a, b, 1) /; s/diff(1, 2)/diff(1, 2, 0)/";
    scene.model.on(
        "fix",
        [Reply::bash(&format!("sed -i '{edits}' $(git ls-files {} {old_test})", files[0].0))
            .and(fix(json!({})))],
    );
    let record = run(&scene);
    let proof = &record["proof"]["fix"];
    assert_eq!(
        (&proof["checks"][0]["status"], &proof["changedTests"]),
        (&json!("changed"), &json!([old_test]))
    );
}

#[test]
fn a_go_fix_may_change_a_signature() {
    let source = "package spans\n\nfunc diff(a, b int) int { return b - a }\n\nfunc Span(a, b int) int { return diff(a, b) }\n";
    let old = go_test("spans", "TestDiff", "if diff(1, 2) != 1 {\n\t\tt.Fail()\n\t}");
    let files = [("spans.go", source), GO_MODULE, ("diff_test.go", &old)];
    check_signature(
        &files,
        ("span_test.go", &go_test("spans", "TestSpan", GO_SPAN)),
        "go test -run TestSpan .",
        "diff_test.go",
    );
}

#[test]
fn so_may_a_rust_fix_whose_tests_share_its_file() {
    let source = "fn diff(a: i32, b: i32) -> i32 { b - a }\npub fn span(a: i32, b: i32) -> i32 { diff(a, b) }\n\
                  #[cfg(test)]\nmod tests {\n    #[test]\n    fn old() { assert_eq!(super::diff(1, 2), 1); }\n}\n";
    let test = "    #[test]\n    fn new() { let got = super::span(3, 5); assert!(got == 3, \"span gave {got}\") }\n}\n";
    let with_test = format!("{}{test}", source.strip_suffix("}\n").unwrap());
    check_signature(
        &[("src/lib.rs", source), CRATE[0], CRATE[1]],
        ("src/lib.rs", &with_test),
        "cargo test --lib new",
        "src/lib.rs",
    );
}
