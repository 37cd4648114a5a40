//! Installs with npm, and with less and less of what development wants until that works.

use indexmap::IndexSet;

use super::package::Package;
use super::plan::install_scripts;
use super::runner::{TEST_SCRIPTS, is_test};
use crate::detect::{Plan, Tree, first_of, going_without, word};

/// Unlike `npm ci`, this keeps what is already there, and it too obeys the lock file. `--force` gets
/// past the peer conflicts of old packages. By default, npm waits a minute for a host that is gone,
/// and since 12 it refuses a dependency that is in git.
const INSTALL: &str = r#"install() {
  npm_config_allow_git=all npm install --no-save --no-audit --no-fund --ignore-scripts --force \
    --fetch-retry-mintimeout=500 --fetch-retry-maxtimeout=2000 "$@"
}"#;

/// Failing is slow, so a bisection does not try again at each older commit. The same commit is tried
/// again, since its registry may only have been down.
const INSTALL_ALL: &str = r#"install_all() {
  if git merge-base --is-ancestor HEAD "$(cat ~/failed-at)^"; then return 1; fi 2>/dev/null
  install || { git rev-parse HEAD >~/failed-at; return 1; }
}"#;

/// With `--omit=dev`, npm would still fail on a development dependency that is gone. An old
/// npm has no `pkg` command with which to take them out.
const INSTALL_WITHOUT_DEV: &str = r#"install_without_dev() (
  cp -p package.json ~/package.json.kept
  trap 'mv ~/package.json.kept package.json' EXIT
  node -p 'JSON.stringify({...require("./package.json"), devDependencies: {}})' >~/package.json.less &&
    cp ~/package.json.less package.json && install "$@"
)"#;

const TEST_FILES_READ: usize = 30;

pub(super) fn install(plan: &mut Plan, tree: &Tree, root: &Package) {
    if root.dev_dependencies().next().is_some() {
        plan.setup.push(INSTALL_ALL.into());
        install_or_make_do(plan, tree, root, "install_all");
    } else {
        plan.setup.extend([INSTALL.into(), "install".into()]);
    }
    plan.setup.push(install_scripts("npm rebuild"));
}

/// Runs `install`, and if that fails has npm try with fewer and fewer development dependencies.
pub(super) fn install_or_make_do(plan: &mut Plan, tree: &Tree, root: &Package, install: &str) {
    let is_published = |(_, range): &(&str, &str)| !range.contains('/');
    let has_others = !root.dev_dependencies().all(|it| is_published(&it));
    let published = has_others.then(|| specs(root.dev_dependencies().filter(is_published)));
    let choices: IndexSet<_> =
        published.into_iter().chain([needed_by_tests(tree, root), String::new()]).collect();
    let fewer =
        choices.iter().map(|specs| format!("install_without_dev {specs}").trim_end().into());
    let (fewer, notice) = (first_of(fewer), going_without("some of devDependencies"));
    plan.setup.extend([INSTALL.into(), INSTALL_WITHOUT_DEV.into()]);
    plan.setup.push(format!("if ! {install}; then\n  {notice}\n  {fewer}\nfi"));
}

/// The development dependencies that the test script or the tests name, as arguments for npm.
fn needed_by_tests(tree: &Tree, root: &Package) -> String {
    let script = root.script(&TEST_SCRIPTS).map_or("", |(_, body)| body);
    let tests = tree.paths().filter(|path| is_test(path)).take(TEST_FILES_READ);
    let text = tests.fold(script.to_owned(), |text, path| text + "\n" + &tree.text(path));
    let is_named = |name: &str| text.split([' ', '\n', '\'', '"']).any(|part| part == name);
    specs(root.dev_dependencies().filter(|(name, _)| is_named(name)))
}

fn specs<'a>(dependencies: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let specs = dependencies.map(|(name, range)| word(&format!("{name}@{range}")).into_owned());
    specs.collect::<Vec<_>>().join(" ")
}
