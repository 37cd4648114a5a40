use super::sample::Sample;

#[test]
fn a_cargo_workspace_runs_code_in_the_crate_that_it_names() {
    let manifest =
        |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let shares = "pub fn each(people: u32) -> String {\n    itoa::Buffer::new().format(100 / people).into()\n}\n\
        #[test] fn same_name() {}";
    Sample::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'shares']\nresolver = '2'"),
        ("a/Cargo.toml", &manifest("a")),
        ("a/src/lib.rs", "#[test] fn same_name() { panic!() }"),
        ("shares/Cargo.toml", &(manifest("fair-shares") + "[dependencies]\nitoa = '1'")),
        ("shares/src/lib.rs", shares),
    ])
    .lists_tests(1)
    .crashes(
        "rust\nfair_shares::each(0);",
        "attempt to divide by zero",
        ("shares/src/lib.rs", 2),
    );
}

#[test]
fn go_runs_programs_tests_and_statements() {
    let source = "package shares\n\nfunc Each(people int) int { return 100 / people }";
    let tests = "package shares\nimport \"testing\"\nfunc TestGood(t *testing.T) { t.Run(\"a\", func(*testing.T) {}) }\n\
        func TestBad(t *testing.T) { t.Fail() }";
    let sample = Sample::new(&[
        ("README.md", "Older than modules: `go get example.test/shares`"),
        ("shares.go", source),
        ("shares_test.go", tests),
    ]);
    sample.lists_tests(2);
    for block in [
        "go\npackage main\n\nimport \"example.test/shares\"\n\nfunc main() {\n\tshares.Each(0)\n}",
        "go\nfunc TestNone(t *testing.T) {\n\tEach(0)\n}",
        "\nn := shares.Each(0)\nfmt.Println(1)",
    ] {
        sample.crashes(block, "panic: runtime error: integer divide by zero", ("shares.go", 3));
    }
}
