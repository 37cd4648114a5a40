//! Works out how to set up, build and check a repository that has no project file.
//!
//! Every plan makes the checkout itself what runs, never an installed copy of the project.

mod parts;
mod plan;
#[cfg(test)]
pub(crate) mod tests;
mod tree;

pub(crate) use self::parts::{Part, main_language, parts};
pub(crate) use self::plan::{
    Plan, TOOLS, first_of, folders, going_without, if_missing, in_folder, word,
};
pub use self::tree::Tree;
use crate::project::Project;
use crate::{ci, services, tools};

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
    let parts = parts(&tree);
    for Part { prefix, ecosystem } in &parts {
        plan.in_folder(prefix, |plan| (ecosystem.plan)(plan, &tree.within(prefix)));
    }
    if parts.is_empty() {
        plan.advise("No manifest of a known kind was found", "setup = \"COMMAND\"");
    }
    let jobs = ci::test_jobs(&mut plan, &tree);
    for part in parts.iter().filter(|part| !part.prefix.is_empty()) {
        tools::pin(&mut plan, &tree.within(part.prefix), &[]);
    }
    tools::pin(&mut plan, &tree, &jobs);
    services::detect(&mut plan, &tree, &jobs);
    if plan.project.checks.is_empty()
        && let Some(command) = jobs.iter().find_map(ci::Job::test_command)
    {
        plan.check("test", command.into());
    }
    if plan.project.checks.is_empty() {
        plan.advise(
            "No tests were found to check a fix against",
            "run = \"COMMAND\" under [checks.test]",
        );
    }
    plan.finish()
}
