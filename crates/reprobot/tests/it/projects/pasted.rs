//! Pasted crashes, with no model and no project file.

use serde_json::{Value, json};

use super::sample::Sample;
use super::script::{EXAMPLES, example};
use crate::support::Machine;

fn investigate(machine: &Machine, issue: &str) -> Value {
    machine.run(&["investigate", issue, "--repo", "repo", "--json"]).exits(0).json()["result"]
        .take()
}

fn findings(files: &[(&str, &str)], report: &str) -> Value {
    Sample::new(files).investigate(report)
}

#[track_caller]
fn crashes_at(findings: &Value, path: &str, line: u32) {
    assert_eq!(findings["outcome"], "reproduced", "{findings:#}");
    assert_eq!(findings["frames"][0], json!({"path": path, "line": line}));
}

#[test]
fn the_library_example_is_traced_to_its_commit() {
    let machine = Machine::new();
    let culprit = example(&machine, "library").git(&["rev-parse", ":/Keep very long spans exact"]);
    let findings = investigate(&machine, &format!("{EXAMPLES}/library/issue.md"));
    crashes_at(&findings, "spans/parsing.py", 19);
    assert_eq!(findings["history"]["brokenBy"], culprit);
}

#[test]
fn a_node_package_is_reached_by_its_own_name_and_command() {
    let files = [
        ("package.json", r#"{"name": "@acme/first", "main": "index.js", "bin": "cli.js"}"#),
        ("index.js", "\nmodule.exports = (list) => list[0].trim();"),
        ("cli.js", "console.log(require('.')(process.argv.slice(2)));"),
    ];
    for block in
        ["js\nrequire('@acme/first')([])", "js\nimport f from '@acme/first'\nf([])", "sh\nfirst"]
    {
        let error = "TypeError: Cannot read properties of undefined (reading 'trim')";
        crashes_at(&findings(&files, &format!("```{block}\n```\n{error}")), "index.js", 2);
    }
}

#[test]
fn a_crate_of_the_first_edition_gets_a_test() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'halves'\nversion = '0.1.0'"),
        ("src/lib.rs", "pub fn share(of: u32) -> u32 {\n    100 / of\n}"),
    ];
    let report = "```rust\nuse halves::share;\nshare(0)\n```\n`attempt to divide by zero`";
    crashes_at(&findings(&files, report), "src/lib.rs", 2);
}

#[test]
fn a_crate_whose_development_dependencies_have_rotted_is_used_from_outside() {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = 'a-b'\nversion = '0.1.0'\n[dev-dependencies]\nold.path = 'old'",
        ),
        ("src/lib.rs", "pub fn share(of: u32) -> u32 {\n    100 / of\n}"),
        ("old/Cargo.toml", "[package]\nname = 'old'\nversion = '0.1.0'"),
        ("old/src/lib.rs", "it no longer compiles"),
    ];
    let report = "```rust\na_b::share(0)\n```\n`attempt to divide by zero`";
    crashes_at(&findings(&files, report), "src/lib.rs", 2);
}

#[test]
fn a_block_that_fails_by_itself_or_in_another_way_is_no_reproduction() {
    for code in ["1 / 0", "import calc\ncalc.share(None)", "import calc\ncalc.share(1)"] {
        let report = format!("```python\n{code}\n```\nZeroDivisionError: division by zero");
        let findings = findings(&[("calc.py", "def share(of):\n    return 100 / of")], &report);
        assert_eq!([&findings["outcome"], &findings["reason"]], ["skipped", "needs-model"]);
    }
}

#[test]
fn a_report_that_cannot_be_run_is_told_what_it_lacks() {
    let findings = findings(&[("calc.py", "")], "```python\nimport calc\n```\nIt is wrong.");
    assert!(
        findings["remedy"].as_str().unwrap().contains("does not quote the error"),
        "{findings:#}"
    );
}

#[test]
fn a_name_is_imported_from_where_the_project_has_it() {
    let python = [("share/__init__.py", "def share(of):\n    return 100 / of")];
    let report = "```\n>>> share(0)\nZeroDivisionError: division by zero\n```";
    crashes_at(&findings(&python, report), "share/__init__.py", 2);

    let rust = [
        ("Cargo.toml", "[package]\nname = 'halves'\nversion = '0.1.0'"),
        ("src/lib.rs", "pub mod fair {\n    pub fn share(of: u32) -> u32 { 100 / of }\n}"),
    ];
    crashes_at(
        &findings(&rust, "```rust\nshare(0)\n```\n`attempt to divide by zero`"),
        "src/lib.rs",
        2,
    );
}

#[test]
fn go_gets_the_imports_that_it_uses_from_this_module_under_any_name() {
    let files = [
        ("go.mod", "module example.test/acme/fair/v2\n\ngo 1.20\n"),
        ("fair.go", "package fair\n\nfunc Share(of int) int { return 100 / of }\n"),
    ];
    let imports = "import (\n\t\"os\"\n\t\"example.test/fork/fair.git\"\n)";
    let error = "panic: runtime error: integer divide by zero";
    let report = format!("```go\n{imports}\nfmt.Println(fair.Share(0))\n```\n{error}");
    crashes_at(&findings(&files, &report), "fair.go", 3);
}

#[test]
fn rust_may_use_the_crates_dependencies_and_the_usual_imports() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'halves'\nversion = '0.1.0'\n[dependencies]\nitoa = '1'"),
        ("src/lib.rs", "pub fn share(of: usize) -> usize {\n    100 / of\n}"),
    ];
    let code = "use itoa::Buffer;\nBuffer::new().format(share(HashSet::<u8>::new().len()))";
    let report = format!("```rust\n{code}\n```\n`attempt to divide by zero`");
    crashes_at(&findings(&files, &report), "src/lib.rs", 2);
}
