//! Which package manager a project uses, and how to get and drive it.

use super::npm;
use super::package::Package;
use super::plan::install_scripts;
use crate::detect::{Plan, TOOLS, Tree, first_of, word};

/// With the version to install. npm comes with Node.
pub(super) enum Manager {
    Npm,
    Bun,
    Pnpm(String),
    YarnClassic,
    Yarn(String),
}

impl Manager {
    pub fn of(tree: &Tree, root: &Package) -> Self {
        let pinned =
            root.text("packageManager").and_then(|pin| pin.split('+').next()?.split_once('@'));
        match pinned {
            Some(("pnpm", version)) => Self::Pnpm(version.into()),
            Some(("yarn", version)) if version.starts_with("1.") => Self::YarnClassic,
            Some(("yarn", version)) => Self::Yarn(version.into()),
            Some(("bun", _)) => Self::Bun,
            Some(("npm", _)) => Self::Npm,
            _ if tree.has_any(&["pnpm-lock.yaml", "pnpm-workspace.yaml"]) => {
                Self::Pnpm(pnpm_for(&tree.text("pnpm-lock.yaml")).into())
            }
            _ if tree.mentions(&["yarn.lock"], "__metadata:") => Self::Yarn("4".into()),
            _ if tree.has("yarn.lock") => Self::YarnClassic,
            _ if tree.has_any(&["bun.lock", "bun.lockb"]) => Self::Bun,
            _ => Self::Npm,
        }
    }

    fn program(&self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Bun => "bun",
            Self::Pnpm(_) => "pnpm",
            Self::YarnClassic | Self::Yarn(_) => "yarn",
        }
    }

    pub fn install(&self, plan: &mut Plan, tree: &Tree, root: &Package) {
        let (tool, install, loosely, rebuild) = match self {
            Self::Npm => return npm::install(plan, tree, root),
            Self::Bun => {
                return plan.setup.push(first_of(
                    ["--frozen-lockfile", "--no-save"].map(|how| format!("bun install {how}")),
                ));
            }
            Self::Pnpm(version) => (
                format!("pnpm@{version}"),
                "pnpm install --ignore-scripts",
                "--no-frozen-lockfile",
                "pnpm rebuild --recursive --pending",
            ),
            Self::YarnClassic => (
                "yarn@1".into(),
                "yarn install --ignore-scripts --pure-lockfile",
                "--ignore-engines",
                "npm rebuild",
            ),
            Self::Yarn(version) => {
                // Under Plug'n'Play, plain `node` could not load the dependencies.
                plan.env("YARN_NODE_LINKER", "node-modules");
                let install = "YARN_ENABLE_SCRIPTS=false yarn install";
                (format!("@yarnpkg/cli-dist@{version}"), install, "--no-immutable", "yarn rebuild")
            }
        };
        plan.path.push(format!("{TOOLS}/bin"));
        // Set-up runs again, with no network, for a fix that edits a manifest.
        plan.setup.push(first_of([
            format!("[ -x \"{TOOLS}/bin/{}\" ]", self.program()),
            format!("npm install --global --prefix \"{TOOLS}\" {}", word(&tool)),
        ]));
        // Even the second try starts from the lock file: newer versions can break the checks.
        let install = first_of([install.into(), format!("{install} {loosely}")]);
        // npm cannot stand in for another manager in a workspace, or in the folder that it left.
        if root.dev_dependencies().next().is_some() && root.members(tree).is_empty() {
            let install = format!("{{ {install} || {{ rm -rf node_modules; false; }}; }}");
            npm::install_or_make_do(plan, tree, root, &install);
        } else {
            plan.setup.push(install);
        }
        plan.setup.push(install_scripts(rebuild));
    }

    /// The command that runs one of `package`'s scripts, from the repository's root.
    pub fn run(&self, package: &Package, script: &str, arguments: &str) -> String {
        let folder_flag = match self {
            Self::Npm => "--workspace",
            Self::Pnpm(_) => "--dir",
            Self::Bun | Self::YarnClassic | Self::Yarn(_) => "--cwd",
        };
        let folder = word(&package.folder);
        let mut words = vec![self.program()];
        if !package.folder.is_empty() {
            words.extend([folder_flag, &folder]);
        }
        // bun reads its options only after the verb.
        words.insert(if matches!(self, Self::Bun) { 1 } else { words.len() }, "run");
        words.push(script);
        if !arguments.is_empty() {
            words.extend(matches!(self, Self::Npm).then_some("--").into_iter().chain([arguments]));
        }
        words.join(" ")
    }

    pub fn build_all(&self) -> &'static str {
        match self {
            // Yarn 1 has no way to pass over the packages that lack the script.
            Self::Npm | Self::YarnClassic => "npm run build --workspaces --if-present",
            Self::Bun => "bun run --filter '*' build",
            Self::Pnpm(_) => "pnpm --recursive --if-present run build",
            Self::Yarn(_) => "yarn workspaces foreach --all --topological-dev run build",
        }
    }
}

/// The major version of pnpm that reads this lock file as it is.
fn pnpm_for(lock: &str) -> &'static str {
    let version = lock.lines().find_map(|line| line.strip_prefix("lockfileVersion:"));
    match version.and_then(|version| version.chars().find(char::is_ascii_digit)) {
        Some('5') => "7",
        Some('6') => "8",
        _ => "10",
    }
}
