//! Installs with npm, and with less and less of what development wants until that works.

use super::package::Package;
use super::{TEST_SCRIPTS, is_test};
use crate::detect::{Recipe, Tree, first_of, word};

/// Unlike `npm ci`, this keeps what is already there, and it too obeys the lock file. `--force` gets
/// past the peer conflicts of old packages. By default, npm waits a minute for a host that is gone.
const INSTALL: &str = r#"install() {
  npm install --no-save --no-audit --no-fund --ignore-scripts --force \
    --fetch-retry-mintimeout=500 --fetch-retry-maxtimeout=2000 "$@"
}"#;

/// With `--omit=dev`, npm would still fail on a development dependency that is gone.
const INSTALL_WITHOUT_DEV: &str = r#"install_without_dev() (
  cp -p package.json ~/package.json.kept
  trap 'mv ~/package.json.kept package.json' EXIT
  npm pkg delete devDependencies && install "$@"
)"#;

const TEST_FILES_READ: usize = 30;

pub(super) fn install(recipe: &mut Recipe, tree: &Tree, root: &Package) {
    recipe.setup.push(INSTALL.into());
    let mut tries = vec!["install".into()];
    if root.has("devDependencies") {
        recipe.setup.push(INSTALL_WITHOUT_DEV.into());
        let needed = needed_by_tests(tree, root);
        tries.extend((!needed.is_empty()).then(|| format!("install_without_dev {needed}")));
        tries.push("install_without_dev".into());
    }
    recipe.setup.push(first_of(tries));
    // Install scripts run apart, so that one that has rotted does not undo the install.
    recipe.setup.push("npm rebuild || true".into());
    if tree.has_any(&["bun.lock", "bun.lockb"]) {
        recipe
            .advise("npm stands in for bun, and ignores its lock file", "setup = \"bun install\"");
    }
}

/// The development dependencies that the test script or the tests name, as arguments for npm.
fn needed_by_tests(tree: &Tree, root: &Package) -> String {
    let script = root.script(&TEST_SCRIPTS).map_or("", |(_, body)| body);
    let tests = tree.paths().filter(|path| is_test(path)).take(TEST_FILES_READ);
    let text = tests.fold(script.to_owned(), |text, path| text + "\n" + &tree.text(path));
    let is_named = |name: &str| text.split([' ', '\n', '\'', '"']).any(|part| part == name);
    let needed = root.dev_dependencies().filter(|(name, _)| is_named(name));
    let specs = needed.map(|(name, range)| word(&format!("{name}@{range}")).into_owned());
    specs.collect::<Vec<_>>().join(" ")
}
