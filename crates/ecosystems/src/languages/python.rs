//! Python.

mod metadata;
mod plan;
mod results;
mod server;
mod snippet;

pub use self::plan::install_program;
use crate::detect::Tree;
use crate::ecosystem::{Ecosystem, Files};
use crate::try_fix::{Candidate, Manifests};

pub static PYTHON: Ecosystem = Ecosystem {
    name: "Python",
    files: Files {
        roots: &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "manage.py"],
        extensions: "py pyi pyx pxd",
        comments: r#"(#.*|^[ \t]*[rRuU]?(?s:""".*?"""|'{3}.*?'{3}))|(?s:""".*?"""|'{3}.*?'{3})|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#,
        tests: "test_*.py *_test.py tests.py conftest.py",
        manifests: "pyproject.toml setup.py setup.cfg *requirements*.txt requirements/*.txt \
                    constraints*.txt Pipfile Pipfile.lock uv.lock poetry.lock pdm.lock",
        runner_settings: "conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py \
                          sitecustomize.py .coveragerc mypy.ini ruff.toml .flake8",
        tooling: "manage.py",
        litter: "__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/",
        dependencies: "*/.venv */site-packages",
        read_to_try_fix: &["pyproject.toml", "setup.py"],
    },
    needs_no_manifest,
    plan: plan::plan,
    // Bytecode is trusted while its source keeps its size and its second of modification.
    variables: &[("PYTHONDONTWRITEBYTECODE", "1")],
    printed_tests: results::unittest,
    tally: results::tally,
    target: results::target,
    pasted: snippet::PASTED,
    scripts: snippet::scripts,
    try_fix,
    ..Ecosystem::DEFAULT
};

fn needs_no_manifest(tree: &Tree) -> bool {
    tree.paths().any(|path| path.ends_with(".py"))
}

fn try_fix(fix: &Candidate, file: Manifests) -> Option<String> {
    let manifest = file("pyproject.toml").and_then(|text| text.parse::<toml::Table>().ok());
    // Other projects keep their tools' settings in this file too.
    let is_package = manifest.is_some_and(|manifest| {
        manifest.contains_key("project") || manifest.contains_key("build-system")
    });
    // pip would keep an installed copy that has the same version number.
    (is_package || file("setup.py").is_some())
        .then(|| format!("pip install --force-reinstall \"git+{}@{}\"", fix.remote, fix.commit))
}
