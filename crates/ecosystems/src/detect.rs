//! Works out how to set up, build and check a repository that has no project file.
//!
//! Every plan makes the checkout itself what runs, never an installed copy of the project.

mod plan;
#[cfg(test)]
pub(crate) mod tests;
mod tree;

pub(crate) use self::plan::{Plan, TOOLS, first_of, folders, going_without, word};
pub(crate) use self::tree::Tree;
use crate::languages::ALL;
use crate::project::Project;
use crate::{ci, tools};

/// Starts the line that a set-up prints when it goes on without something that it wanted. What it
/// leaves may serve one run, but must not be kept: the cause may be a registry that is down.
pub const INCOMPLETE: &str = "reprobot: set-up is incomplete:";

#[derive(Clone, Debug)]
pub struct Detected {
    pub project: Project,
    /// What could not be worked out, each with the line that would settle it.
    pub advice: Vec<String>,
}

/// `files` are the tracked paths, and `read` gives the text of one of them.
pub fn detect(files: &[String], read: impl Fn(&str) -> Option<String>) -> Detected {
    let tree = Tree::new(files, &read);
    let mut plan = Plan::default();
    if tree.has(".gitmodules") {
        // Many are optional, or private, so one that cannot be fetched does not stop the rest.
        plan.setup.push(first_of([
            "git submodule update --init --recursive".into(),
            going_without("its submodules"),
        ]));
    }
    let present: Vec<_> = ALL.iter().filter(|kind| tree.has_any(kind.files().roots)).collect();
    for ecosystem in &present {
        ecosystem.plan(&mut plan, &tree);
    }
    if present.is_empty() {
        without_manifest(&mut plan, &tree);
    }
    let jobs = ci::test_jobs(&mut plan, &tree);
    tools::pin(&mut plan, &tree, &jobs);
    if plan.project.checks.is_empty() {
        plan.advise(
            "No tests were found to check a fix against",
            "run = \"COMMAND\" under [checks.test]",
        );
    }
    plan.finish()
}

fn without_manifest(plan: &mut Plan, tree: &Tree) {
    let nested = tree.paths().find_map(|path| {
        let (folder, name) = path.rsplit_once('/')?;
        Some((folder, ALL.iter().find(|kind| kind.files().roots.contains(&name))?))
    });
    if let Some((folder, ecosystem)) = nested {
        let why = format!("The {} project is in {folder}/, not at the root", ecosystem.name());
        plan.advise(&why, &format!("setup = \"cd {folder} && COMMAND\""));
    } else if let Some(ecosystem) = ALL.iter().find(|kind| kind.needs_no_manifest(tree)) {
        ecosystem.plan(plan, tree);
    } else {
        plan.advise("No manifest of a known kind was found", "setup = \"COMMAND\"");
    }
}
