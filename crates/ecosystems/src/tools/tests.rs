use crate::detect::tests::of;

const PYTHON: (&str, &str) =
    ("pyproject.toml", "[project]\nname = 'a'\nrequires-python = '>=3.10'");
const NODE: (&str, &str) = ("package.json", r#"{"engines": {"node": "^20 || >=22"}}"#);
const MATRIX: (&str, &str) = (
    ".github/workflows/ci.yml",
    "
jobs:
  docs:
    steps: [{uses: actions/setup-python@v5, with: {python-version: '3.14'}}, {run: mkdocs build}]
  test:
    strategy:
      matrix:
        python: ['3.9', '3.10', pypy3.11]
        include: [{python: '3.12'}]
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pytest",
);

#[track_caller]
fn needs(files: &[(&str, &str)], tool: &str, versions: &str) {
    assert_eq!(of(files).project.tools[tool].to_string(), versions);
}

#[test]
fn a_version_file_comes_before_the_ci_and_the_ci_before_the_manifest() {
    needs(&[PYTHON], "python", ">=3.10");
    needs(&[PYTHON, MATRIX], "python", "3.10|3.12");
    needs(&[PYTHON, MATRIX, (".python-version", "# ours\n3.13.2\n3.12\n")], "python", "3.13");
    needs(&[PYTHON, (".tool-versions", "terraform 1.5\npython 3.11.4 3.10")], "python", "3.11");
}

#[test]
fn a_project_that_was_last_tested_on_travis_gets_a_python_of_its_time() {
    let travis =
        (".travis.yml", "python: [2.7, '3.5', 3.6, pypy3]\njobs:\n  include: [{python: 3.8}]");
    needs(&[("setup.py", ""), travis], "python", "3.7|3.8");
    needs(&[PYTHON, MATRIX, travis], "python", "3.10|3.12");
}

#[test]
fn each_language_has_its_own_places() {
    needs(&[NODE], "nodejs", ">=20,<21|>=22");
    needs(&[NODE, (".nvmrc", "v22.3.0\r\n")], "nodejs", "22");
    needs(&[NODE, (".nvmrc", "lts/*")], "nodejs", ">=20,<21|>=22");
    needs(&[NODE, ("mise.toml", "[tools]\nnode = { version = '24' }")], "nodejs", "24");
    let engines = r#"{"devEngines": {"runtime": {"name": "node", "version": "24.18.0"}}}"#;
    needs(&[("package.json", engines)], "nodejs", "24");
    needs(&[("go.mod", "module a\n\ngo 1.22.1\n")], "go", ">=1.22");
    needs(&[("Cargo.toml", "[package]\nrust-version = \"1.70\"")], "rust", ">=1.70");
    needs(&[("pom.xml", ""), ("a/pom.xml", "<source>1.6</source>")], "openjdk", ">=6,<12");
    let pinned = ("rust-toolchain.toml", "[toolchain]\nchannel = \"1.80.1\"");
    needs(&[("Cargo.toml", ""), pinned], "rust", "1.80");
}

#[test]
fn node_is_new_enough_for_the_pinned_pnpm() {
    let pnpm =
        ("package.json", r#"{"packageManager": "pnpm@11.1.0", "engines": {"node": "^20 || ^24"}}"#);
    needs(&[pnpm], "nodejs", ">=22.13,>=24,<25");
    needs(&[pnpm, (".nvmrc", "20")], "nodejs", ">=22.13");
    needs(&[pnpm, (".nvmrc", "22")], "nodejs", ">=22.13,22");
}

#[test]
fn what_cannot_be_understood_is_named_with_the_line_to_add() {
    let detected = of(&[PYTHON, (".python-version", "my-venv"), (MATRIX.0, "jobs: [")]);
    assert!(detected.project.tools.is_empty());
    for file in [".python-version", MATRIX.0] {
        let advice = detected.advice.iter().find(|advice| advice.starts_with(file));
        assert!(advice.unwrap().contains("= \"VERSION\" under [tools]"));
    }
}
