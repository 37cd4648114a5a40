//! Sets up a package, or a workspace of them.

use super::manager::Manager;
use super::package::Package;
use super::runner::{test_check, test_script};
use super::server;
use crate::detect::{Plan, Tree, first_of, folders, going_without, word};

const LOCK_FILES: [&str; 3] = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock"];
/// What makes the entry points where there is no `build`.
const OTHER_BUILD_SCRIPTS: [&str; 6] =
    ["compile", "build:node", "prepack", "prepare", "prepublish", "pretest"];
const TYPE_SCRIPTS: [&str; 4] = ["typecheck", "type-check", "check-types", "check:types"];

pub(super) fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("nodejs");
    let Some(root) = Package::read(tree, "") else {
        return plan.advise("package.json is not valid JSON", "setup = \"COMMAND\"");
    };
    let members = root.members(tree);
    let manager = Manager::of(tree, &root);

    if matches!(manager, Manager::Bun) {
        plan.tool("bun");
    }
    if root.has_dependencies() || !members.is_empty() {
        // An old npm follows the link of an earlier set-up, and prunes the checkout's own packages.
        let unlink =
            |link| format!("[[ ! -L {0} ]] || rm {0}", word(&format!("node_modules/{link}")));
        plan.setup.extend(root.name().map(unlink));
        manager.install(plan, tree, &root);
    }
    link_to_checkout(plan, &root);
    plan.path.push("$PWD/node_modules/.bin".into());
    build(plan, tree, &manager, &root, &members);
    server::plan(plan, tree, &manager, &root);

    let tested = members.iter().filter(|member| test_script(tree, member).is_some());
    for member in tested.clone() {
        let used = members.iter().filter(|other| member.depends_on(other));
        let paths = folders([member].into_iter().chain(used).map(|package| &*package.folder));
        if let Some(check) = test_check(plan, tree, &manager, member) {
            check.paths = paths;
        }
    }
    if tested.count() == 0 {
        test_check(plan, tree, &manager, &root);
    }
    // With no lock file, today's linters would judge by rules that the project never chose.
    let linters = [("types", &TYPE_SCRIPTS[..]), ("lint", &["lint"])];
    for (name, scripts) in linters.into_iter().filter(|_| tree.has_any(&LOCK_FILES)) {
        if let Some((script, _)) = root.script(scripts).filter(|(_, body)| !body.contains("--fix"))
        {
            plan.check(name, manager.run(&root, script, ""));
        }
    }
    if let Some((name, body)) = root.script(&["format"]).filter(|it| !it.1.contains("--check")) {
        // A project in a folder must not be given the files of its neighbours.
        let narrowed = super::format::narrowed(body).filter(|_| tree.is_whole());
        plan.format.push(narrowed.unwrap_or_else(|| manager.run(&root, name, "")));
    }
}

/// Install scripts run apart, so that one that has rotted does not undo the install. Where node-gyp
/// cannot download Node's headers, those beside the program serve.
pub(super) fn install_scripts(rebuild: &str) -> String {
    // npm 12 would pass over the scripts that nobody approved, and succeed. These run in the sandbox.
    let rebuild = &format!("npm_config_dangerously_allow_all_scripts=true {rebuild}");
    let headers = r#"npm_config_nodedir="$(node -p 'path.resolve(process.execPath, "../..")')""#;
    first_of([
        rebuild.into(),
        format!("{headers} {rebuild}"),
        going_without("the install scripts of its dependencies"),
    ])
}

/// Makes the package's own name and commands lead to the checkout. A development tool may well
/// have brought in a released copy under the same name.
fn link_to_checkout(plan: &mut Plan, root: &Package) {
    // With `exports`, Node itself resolves the name to the enclosing package.
    if let Some(name) = root.name().filter(|_| !root.has("exports")) {
        let link = format!("node_modules/{name}");
        let (parent, _) = link.rsplit_once('/').unwrap_or_default();
        let (link, parent) = (word(&link), word(parent));
        plan.setup.push(format!("mkdir -p {parent}; rm -rf {link}; ln -s \"$PWD\" {link}"));
    }
    for (name, script) in root.commands() {
        let link = format!("node_modules/.bin/{name}");
        let (link, script) = (word(&link), word(script));
        // A wrapper, because a package manager would have made the script executable.
        plan.setup.push(format!(
            "mkdir -p node_modules/.bin; rm -f {link}\n\
             printf '#!/bin/sh\\nexec node \"%s\" \"$@\"\\n' \"$PWD\"/{script} > {link}; chmod +x {link}"
        ));
    }
}

/// Builds only where the entry points are not in the repository: old build scripts seldom run.
fn build(plan: &mut Plan, tree: &Tree, manager: &Manager, root: &Package, members: &[Package]) {
    let builds = |package: &Package| package.script(&["build"]).is_some();
    let unbuilt = |package: &Package| package.entry_points().any(|path| !exists(tree, &path));
    let members_need_it = members.iter().any(|member| builds(member) && unbuilt(member));
    if builds(root) && (unbuilt(root) || members_need_it) {
        plan.build.push(manager.run(root, "build", ""));
    } else if members_need_it {
        plan.build.push(manager.build_all().into());
    } else if builds(root) {
        let line = format!("build = \"{}\"", manager.run(root, "build", ""));
        plan.advise("The `build` script is not run, so files that it writes can be stale", &line);
    } else if let Some((script, _)) = root.script(&OTHER_BUILD_SCRIPTS).filter(|_| unbuilt(root)) {
        plan.build.push(manager.run(root, script, ""));
    } else if root.has("main") && unbuilt(root) {
        plan.advise("Nothing builds the package's entry point", "build = \"COMMAND\"");
    }
}

fn exists(tree: &Tree, entry: &str) -> bool {
    ["", ".js", "/index.js"].iter().any(|ending| tree.has(&format!("{entry}{ending}")))
}
