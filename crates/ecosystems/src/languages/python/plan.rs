//! Sets up a project with uv or pip, or with nothing to install.

use super::metadata::Metadata;
use super::server;
use crate::detect::{Plan, TOOLS, Tree, first_of, going_without, if_missing, word};
use crate::project::ONLY;

/// Outside the checkout, where no tool mistakes it for the project's code.
const VENV: &str = "$HOME/venv";
const CONFIG_FILES: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini"];
/// In order of preference: `dev` tends to hold much that tests do not need.
pub(super) const TEST_NAMES: [&str; 5] = ["test", "tests", "testing", "dev", "development"];

pub(super) fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("python");
    let metadata = Metadata::read(tree);
    let tests: Vec<_> = tree.paths().filter(|path| is_test(path)).collect();
    let with_pytest = uses_pytest(tree, &tests);
    let source_root = if tree.paths().any(is_under_src) { "src/" } else { "" };
    let package = top_package(tree, source_root);

    // This comes before anything installed, such as a copy that a test tool depends on.
    plan.env("PYTHONPATH", if source_root.is_empty() { "$PWD" } else { "$PWD/src" });
    let asks_its_version = package.is_some_and(|package| {
        let init = tree.text(&format!("{source_root}{package}/__init__.py"));
        init.contains("metadata") || init.contains("pkg_resources")
    });
    if with_pytest
        || asks_its_version
        || metadata.needs_installing()
        || metadata.is_native
        || metadata.manager(tree).is_some()
        || tree.has("requirements.txt")
    {
        plan.env("VIRTUAL_ENV", VENV);
        plan.path.push(format!("{VENV}/bin"));
        if tree.has("uv.lock") && !metadata.is_native {
            install_with_uv(plan, tree, &metadata, package);
        } else {
            plan.setup.push(format!("[ -x \"{VENV}/bin/pip\" ] || python3 -m venv \"{VENV}\""));
            install_locked(plan, tree, &metadata, package);
        }
    }
    if metadata.is_native {
        // setuptools would keep an extension whose headers have changed.
        plan.build.push("rm -rf build/{lib,temp}.*".into());
        plan.build.push("git ls-files -z --others -- '*.so' ':!target' | xargs -0 rm -f".into());
        plan.build.push(metadata.pinned(&pip("--no-build-isolation --no-deps -e .")));
    }
    server::plan(plan, tree);

    if with_pytest && !tests.is_empty() {
        plan.reporting_check("pytest", "xml", |xml| {
            format!(
                "python -m pytest -q --color=no --continue-on-collection-errors --junitxml={xml} ${ONLY}"
            )
        });
    } else if tree.has("manage.py") && !tests.is_empty() {
        plan.check("django", "python3 manage.py test --noinput --verbosity 2".into());
    } else if let Some(test) = tests.first() {
        // Discovery enters packages only, so a plain folder of tests has to be named.
        let folder = test.rsplit_once('/').map(|(folder, _)| folder);
        let folder = folder.filter(|folder| !tree.has(&format!("{folder}/__init__.py")));
        let start = word(folder.unwrap_or("."));
        plan.check("unittest", format!("python3 -m unittest discover -v -s {start}"));
    }
}

/// Has set-up install a program from PyPI, apart from the project, unless it is there already.
pub fn install_program(plan: &mut Plan, name: &str) {
    let install = format!("python3 -m venv \"{TOOLS}\"; \"{TOOLS}/bin/pip\" install -q {name}");
    plan.tool("python");
    plan.setup.push(if_missing(name, &install));
    plan.path.push(format!("{TOOLS}/bin"));
}

fn install_with_uv(plan: &mut Plan, tree: &Tree, metadata: &Metadata, package: Option<&str>) {
    plan.env("UV_PROJECT_ENVIRONMENT", VENV);
    // `uv run` would otherwise look for the network.
    plan.env("UV_NO_SYNC", "1");
    install_program(plan, "uv");
    let extra = metadata.test_extra().map(|name| format!(" --extra {name}")).unwrap_or_default();
    let group = metadata.test_group().map(|name| format!(" --group {name}")).unwrap_or_default();
    let sync = "uv sync --frozen --all-packages";
    let syncs = [
        format!("{sync}{extra}{group}"),
        format!(
            "{{ {}; {sync} --inexact --no-default-groups; }}",
            going_without("the test dependencies")
        ),
    ];
    plan.setup.push(first_of(syncs.into_iter().chain(package.map(|it| uninstalled(it, "")))));
    plan.setup.push(first_of([imports("pytest"), "uv pip install pytest".into()]));

    let formats = tree.mentions(&[".pre-commit-config.yaml"], "ruff-format")
        || tree.mentions(&["pyproject.toml"], "[tool.ruff.format]");
    if formats && tree.mentions(&["uv.lock"], "name = \"ruff\"") {
        plan.format.push("ruff format".into());
    }
}

/// Installs the versions that Poetry or PDM locked, or else those that pip finds.
fn install_locked(plan: &mut Plan, tree: &Tree, metadata: &Metadata, package: Option<&str>) {
    let with_pip = pip_steps(tree, metadata, package);
    let Some((manager, install)) = metadata.manager(tree) else {
        return plan.setup.extend(with_pip);
    };
    install_program(plan, manager);
    let notice = going_without(&format!("the versions that {manager} would choose"));
    plan.setup.push(format!("if ! {install}; then\n{notice}\n{}\nfi", with_pip.join("\n")));
    plan.setup.push(first_of([imports("pytest"), pip("pytest")]));
}

fn pip_steps(tree: &Tree, metadata: &Metadata, package: Option<&str>) -> Vec<String> {
    let pip_all = |requirements: &[&str]| {
        pip(&requirements.iter().map(|it| word(it)).collect::<Vec<_>>().join(" "))
    };
    let mut steps = Vec::new();
    if tree.has("requirements.txt") && !metadata.is_package {
        steps.push(pip("-r requirements.txt"));
    }

    // Old test dependencies may no longer install, which leaves the project itself usable.
    // A package declares what it needs itself, so its plain requirements are those of its developers.
    let plain = (metadata.is_package && tree.has("requirements.txt")).then_some("requirements.txt");
    if let Some(file) = test_requirements_file(tree).or(plain) {
        steps.push(first_of([pip_all(&["-r", file]), going_without(file)]));
    }
    let requirements = metadata.test_requirements();
    if !requirements.is_empty() {
        steps.push(first_of([pip_all(&requirements), going_without("the test dependencies")]));
    }
    steps.push(pip("pytest"));
    // An extension is built again after each change, with no network to fetch its build tools from.
    let isolation = if metadata.is_native { "--no-build-isolation " } else { "" };
    if metadata.is_native {
        steps.push(pip_all(&metadata.build_requirements()));
    }

    // The project goes last, to replace any released copy that those brought in.
    if metadata.is_package {
        let install = |target: &str| metadata.pinned(&pip(&format!("{isolation}-e {target}")));
        let installs = match metadata.test_extra() {
            Some(extra) => vec![
                install(&format!("'.[{extra}]'")),
                format!("{{ {}; {}; }}", going_without("the test dependencies"), install(".")),
            ],
            None => vec![install(".")],
        };
        let needs = metadata.requirements();
        let first = if needs.is_empty() { String::new() } else { pip_all(&needs) + " && " };
        steps.push(first_of(installs.into_iter().chain(package.map(|it| uninstalled(it, &first)))));
        if let Some(package) = package.filter(|_| !metadata.is_native) {
            let dated = metadata.pinned(&dependencies_of_its_day(tree));
            let dated = format!("{{ {} && {dated}; }}", pip("uv"));
            steps.push(first_of([imports(package), dated, "true".into()]));
        }
    }
    steps
}

/// Installs the releases that were the newest when the commit was made. A later one may have dropped
/// what the project uses.
fn dependencies_of_its_day(tree: &Tree) -> String {
    let manifest = CONFIG_FILES.into_iter().find(|file| tree.has(file)).unwrap_or_default();
    format!(
        r#"uv pip install -q --reinstall --exclude-newer "$(git log -1 --format=%cI)" -r {manifest}"#
    )
}

fn pip(arguments: &str) -> String {
    format!("\"{VENV}/bin/pip\" install -q {arguments}")
}

/// The last resort of an install that fails, as one does with no network: it works as it is,
/// once the commands in `first` have run.
fn uninstalled(package: &str, first: &str) -> String {
    format!("{{ {}; {first}{}; }}", going_without("installing the project"), imports(package))
}

fn imports(package: &str) -> String {
    format!("\"{VENV}/bin/python\" -c 'import {package}'")
}

fn test_requirements_file<'a>(tree: &Tree<'a>) -> Option<&'a str> {
    let names = TEST_NAMES.iter().flat_map(|name| {
        ["-", "_", "/"].into_iter().flat_map(move |joint| {
            [format!("requirements{joint}{name}.txt"), format!("{name}{joint}requirements.txt")]
        })
    });
    names.into_iter().find_map(|name| tree.paths().find(|path| *path == name))
}

fn is_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
}

fn uses_pytest(tree: &Tree, tests: &[&str]) -> bool {
    let needs_pytest = |test: &&str| {
        let text = tree.text(test);
        text.contains("import pytest")
            || text.contains("\ndef test")
            || text.starts_with("def test")
    };
    tree.has("pytest.ini")
        || tree.mentions(&CONFIG_FILES, "pytest")
        || tree.paths().any(|path| path.ends_with("conftest.py"))
        || tests.iter().take(10).any(needs_pytest)
}

fn is_under_src(path: &str) -> bool {
    path.starts_with("src/") && path.ends_with(".py") && path != "src/__init__.py"
}

/// The name by which the project is imported.
fn top_package<'a>(tree: &Tree<'a>, source_root: &str) -> Option<&'a str> {
    let packages = tree
        .paths()
        .filter_map(|path| path.strip_prefix(source_root)?.strip_suffix("/__init__.py"));
    let mut packages =
        packages.filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    packages.find(|name| !["test", "tests", "docs", "examples", "benchmarks"].contains(name))
}
