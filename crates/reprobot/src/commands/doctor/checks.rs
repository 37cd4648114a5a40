//! Runs the project's checks, and rules on whether they could guard a fix.

use anyhow::Result;
use reprobot_ecosystems::project::{Check, PROJECT_FILE};
use reprobot_ecosystems::results::Status;
use reprobot_prover::checks::run_and_keep;
use reprobot_prover::{CheckRun, is_linter};
use reprobot_sandbox::{End, Output};
use reprobot_workspace::Checkout;

use super::checklist::{Checklist, failure};

/// The shell's exit codes for a command that cannot be run, or is not found.
const NOT_STARTED: [End; 2] = [End::Exited(126), End::Exited(127)];

pub async fn try_each(list: &mut Checklist, checkout: &Checkout) -> Result<()> {
    let checks = &checkout.project().checks;
    let mut tests_work = false;
    for (name, check) in checks {
        checkout.codebase.events.step(format!("Running the check `{name}`"));
        let (run, output) = run_and_keep(checkout, check).await?;
        tests_work |= note(list, name, check, &run, &output);
    }
    if checks.is_empty() {
        let remedy = format!(
            "none were found, so no fix could be guarded. In {PROJECT_FILE}, set run = \"COMMAND\" under [checks.test]"
        );
        list.fail("tests", &remedy);
    } else if !tests_work {
        let remedy = format!(
            "none work, or most fail. Give them what they lack in {PROJECT_FILE}: `setup`, [env], [tools] or [services]"
        );
        list.fail("tests", &remedy);
    }
    Ok(())
}

/// Returns whether the check shows that the project's tests work.
fn note(list: &mut Checklist, name: &str, check: &Check, run: &CheckRun, output: &Output) -> bool {
    let subject = &format!("check {name}");
    if NOT_STARTED.contains(&output.end) {
        list.fail(subject, &failure("have `setup` install the program, or mend `run`", output));
        return false;
    }
    if let Some(report) = check.junit.as_ref().filter(|_| run.tests.is_none()) {
        let remedy = format!("it wrote no JUnit XML at {report}; mend `run` or `junit`");
        list.fail(subject, &failure(&remedy, output));
        return false;
    }
    if run.tests.is_none() && run.tally.is_none() {
        match run.passed {
            true => list.pass(subject, "passes"),
            false => {
                list.warn(subject, &failure("it fails already, so it cannot guard a fix", output))
            }
        }
        return run.passed && !is_linter(name);
    }
    let [passed, failed, skipped] =
        [Status::Passed, Status::Failed, Status::Skipped].map(|status| run.count(status));
    let tests_work = passed > 0 && passed >= failed;
    let counts = format!("{passed} pass, {failed} fail, {skipped} skipped");
    if !tests_work {
        list.warn(subject, &failure(&format!("too few of its tests work: {counts}"), output));
    } else if run.is_clean() {
        let skips = if skipped == 0 { String::new() } else { format!(", and {skipped} skipped") };
        list.pass(subject, &format!("passes (tests: {passed}{skips})"));
    } else {
        list.warn(
            subject,
            &format!("it fails already, and guards only the tests that pass: {counts}"),
        );
    }
    tests_work
}
