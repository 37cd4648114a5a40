//! Runs each of the project's commands in the sandbox, as an investigation would.

use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::project::{Area, Check, PROJECT_FILE};
use reprobot_ecosystems::results::Status;
use reprobot_git::Changes;
use reprobot_record::commit::Commit;
use reprobot_sandbox::{Command, End, Output};
use reprobot_workspace::{Checkout, Codebase, Shell, browser, excerpt};

use super::checklist::Checklist;
use crate::terminal::DIM;

const PATIENCE: Duration = Duration::from_secs(120);
/// The shell's exit codes for a command that cannot be run, or is not found.
const NOT_STARTED: [End; 2] = [End::Exited(126), End::Exited(127)];

pub async fn try_out(
    list: &mut Checklist,
    codebase: &Codebase,
    commit: &Commit,
    run_checks: bool,
) -> Result<()> {
    if codebase.project.setup.is_some() {
        anstream::eprintln!("{DIM}      Setting up, which is slow the first time.{DIM:#}");
    }
    let checkout = codebase.prepare(commit).await??;
    match &checkout.build_failure {
        Some(output) => {
            list.fail("build", &failure(&format!("mend `build` in {PROJECT_FILE}"), output))
        }
        None => list.pass("workspace", "set up and built"),
    }
    for (name, check) in codebase.project.checks.iter().filter(|_| run_checks) {
        try_check(list, &format!("check {name}"), &mut fresh(&checkout).await?, check).await?;
    }
    let has_browser = try_browser(list, &checkout).await?;
    for (name, area) in codebase.project.areas.iter().filter(|(_, area)| area.serve.is_some()) {
        try_area(list, &format!("area {name}"), &mut fresh(&checkout).await?, area, has_browser)
            .await?;
    }
    Ok(())
}

async fn fresh(checkout: &Checkout) -> Result<Shell> {
    Ok(checkout.shell(&Changes::new()).await??)
}

async fn try_check(
    list: &mut Checklist,
    subject: &str,
    shell: &mut Shell,
    check: &Check,
) -> Result<()> {
    let (run, output) = reprobot_prover::run_check(shell, check).await?;
    let count = |status| run.tests.iter().flatten().filter(|(_, test)| **test == status).count();
    let (passed, failed) = (count(Status::Passed), count(Status::Failed));
    if NOT_STARTED.contains(&output.end) {
        list.fail(subject, &failure("have `setup` install the program, or mend `run`", &output));
    } else if let Some(report) = check.junit.as_ref().filter(|_| run.tests.is_none()) {
        let remedy = format!("it wrote no JUnit XML at {report}; mend `run` or `junit`");
        list.fail(subject, &failure(&remedy, &output));
    } else if run.is_clean() && passed > 0 {
        list.pass(subject, &format!("passes (tests: {passed})"));
    } else if run.is_clean() {
        list.pass(subject, "passes");
    } else if passed > 0 {
        list.warn(
            subject,
            &format!("{failed} tests fail already; a fix must keep the other {passed} passing"),
        );
    } else {
        list.warn(subject, &failure("it fails already, so it cannot guard a fix", &output));
    }
    Ok(())
}

async fn try_browser(list: &mut Checklist, checkout: &Checkout) -> Result<bool> {
    if !browser::is_installed() {
        let detail = format!("not found, so browser bugs are skipped. {}", browser::REMEDY);
        let is_needed = checkout.codebase.project.areas.values().any(|area| area.login.is_some());
        if is_needed {
            list.fail("browser", &detail)
        } else {
            list.warn("browser", &detail)
        }
        return Ok(false);
    }
    let script = "agent-browser open about:blank && agent-browser screenshot /tmp/page.png";
    let output = fresh(checkout).await?.run(Command::new(script).timeout(PATIENCE)).await?;
    if output.succeeded() {
        list.pass("browser", "Chromium runs in the sandbox");
    } else {
        list.fail("browser", &failure(browser::REMEDY, &output));
    }
    Ok(output.succeeded())
}

async fn try_area(
    list: &mut Checklist,
    subject: &str,
    shell: &mut Shell,
    area: &Area,
    has_browser: bool,
) -> Result<()> {
    let url = area.url.as_deref().unwrap_or_default();
    if let Some(log) = shell.serve(area, PATIENCE).await? {
        list.fail(subject, &format!("nothing answers at {url}; mend `serve` or `url`\n{log}"));
        return Ok(());
    }
    let Some(login) = area.login.as_ref().filter(|_| has_browser) else {
        list.pass(subject, &format!("answers at {url}"));
        return Ok(());
    };
    // The browser opens an error page as gladly as any other.
    let script = r#"agent-browser open "$APP_URL$1" && agent-browser eval '
        const status = performance.getEntriesByType("navigation")[0].responseStatus;
        if (status >= 400) throw new Error(`the page answered ${status}`)'"#;
    let output = shell.run(Command::new(script).arg(login).timeout(PATIENCE)).await?;
    if output.succeeded() {
        list.pass(subject, &format!("answers at {url}, and {login} opens"));
    } else {
        list.fail(subject, &failure(&format!("{login} does not open; mend `login`"), &output));
    }
    Ok(())
}

fn failure(remedy: &str, output: &Output) -> String {
    format!("{remedy} ({})\n{}", output.end, excerpt::of(output))
}
