//! Prepares the project and runs each of its commands in the sandbox, as an investigation would.

use anyhow::Result;
use reprobot_ecosystems::project::PROJECT_FILE;
use reprobot_record::commit::Commit;
use reprobot_workspace::{Checkout, Codebase, tools};

use super::checklist::{Checklist, failure};
use super::{checks, pages};

pub async fn try_out(list: &mut Checklist, codebase: &Codebase, commit: &Commit, run_checks: bool) {
    let tried = async {
        let checkout = codebase.prepare(commit).await??;
        note_workspace(list, &checkout);
        note_tools(list, &checkout).await?;
        if run_checks {
            checks::try_each(list, &checkout).await?;
        }
        pages::try_each(list, &checkout).await
    };
    let tried = tried.await;
    list.require("workspace", tried);
}

async fn note_tools(list: &mut Checklist, checkout: &Checkout) -> Result<()> {
    let (host, wanted) = (&checkout.codebase.host, checkout.project().all_tools());
    for need in tools::probe(host, &wanted).await? {
        let version = need.found.as_ref().map(|found| format!("{}, ", found.version));
        let source = if need.is_fetched(host) { "conda-forge" } else { "PATH" };
        list.pass(
            &format!("tool {}", need.tool.name),
            &format!("{}from {source}", version.unwrap_or_default()),
        );
    }
    Ok(())
}

fn note_workspace(list: &mut Checklist, checkout: &Checkout) {
    let project = checkout.project();
    if let Some(gap) = &checkout.setup_gap {
        list.warn("workspace", &format!("set-up is incomplete, and will run again: {gap}"));
    }
    if let Some(output) = &checkout.build_failure {
        return list.fail("build", &failure(&format!("mend `build` in {PROJECT_FILE}"), output));
    }
    let done = match (&project.setup, &project.build) {
        (Some(_), Some(_)) => "set up and built",
        (Some(_), None) => "set up, with no build step",
        (None, Some(_)) => "built, with no set-up",
        (None, None) => "checked out, with no set-up and no build step",
    };
    list.pass("workspace", done);
    for (name, service) in &project.services {
        list.pass(
            &format!("service {name}"),
            &format!("answers on port {}", service.port().unwrap_or_default()),
        );
    }
}
