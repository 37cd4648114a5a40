//! Rules on anyone's change: do its tests fail without its product code and pass with it, and does
//! all that worked still work?

mod flip;
mod judgment;
mod names;
mod parts;
mod rewrites;
mod standard;
mod trial;

use anyhow::anyhow;
use reprobot_ecosystems::layout::{is_manifest, is_runner_setting};
use reprobot_ecosystems::project::PROJECT_FILE;
use reprobot_git::Changes;
use reprobot_record::change::{BeforeAndAfter, ChangeProof, ChangeReason, TestResult};
use reprobot_record::commit::Commit;
use reprobot_record::findings::{Attachments, CheckReport, CheckStatus, Execution, Findings};
use reprobot_record::redact::Redacted;
use reprobot_workspace::{Codebase, excerpt};

use self::parts::{Parts, is_docs};
pub use self::standard::Standard;
use self::trial::{Trial, Trials};
use crate::checks::is_reached;
use crate::guard::{Guard, Removal};
use crate::witness::builds;
use crate::{Proven, Prover, Result, Sighting, ruling};

pub struct Change {
    pub base: Commit,
    /// The commit that has `files`, if one does.
    pub head: Option<Commit>,
    pub files: Changes,
    /// A command to take for the change's tests.
    pub command: Option<String>,
    /// An investigation whose reproduction the change must mend.
    pub mends: Option<(Findings, Attachments)>,
}

pub struct Ruled {
    pub proof: ChangeProof,
    /// `None` if it never came to running a test.
    pub standard: Option<Standard>,
}

/// Every outcome is a ruling. An error is a fault of the machinery, or files that fit in no tree.
pub async fn prove(codebase: &Codebase, change: &Change) -> anyhow::Result<Proven<Ruled>> {
    let mut proof = change.unfinished();
    let standard =
        ruling(rule(codebase, change, &mut proof).await)?.map_err(|it| anyhow!(it.why))?;
    Ok(Proven(Ruled { proof, standard }))
}

impl Change {
    /// What can be said before anything runs.
    pub fn unfinished(&self) -> ChangeProof {
        let paths = |is_it: fn(&str) -> bool| {
            self.files.keys().filter(|path| is_it(path)).map(Redacted::new).collect()
        };
        ChangeProof {
            base_commit: self.base.clone(),
            head_commit: self.head.clone(),
            command: self.command.as_ref().map(Redacted::new),
            changed_files: paths(|_| true),
            changed_settings: paths(|path| {
                path == PROJECT_FILE || (is_runner_setting(path) && !is_manifest(path))
            }),
            changed_dependencies: paths(is_manifest),
            ..ChangeProof::default()
        }
    }
}

async fn rule(
    codebase: &Codebase,
    change: &Change,
    proof: &mut ChangeProof,
) -> Result<Option<Standard>> {
    let Change { files, command, mends, .. } = change;
    let is_asked_more = command.is_some() || mends.is_some();
    if files.is_empty() {
        return end(proof, ChangeReason::NoChange);
    }
    if !is_asked_more && files.keys().all(|path| is_docs(&codebase.project, path)) {
        return end(proof, ChangeReason::OnlyDocs);
    }
    let prover = match codebase.prepare(&change.base).await? {
        Ok(checkout) => Prover::new(checkout),
        Err(setup) => {
            let output = setup.message;
            proof.before =
                Some(Execution { exit_code: None, timed_out: false, duration_ms: 0, output });
            return end(proof, ChangeReason::SetupFailed);
        }
    };
    let base = &prover.checkout;
    let parts = Parts::of(base, files.clone(), command.as_deref()).await?;
    let Parts { edit, product, .. } = &parts;
    proof.setup_gap = base.setup_gap.clone();
    proof.changed_tests = edit.rewritten_tests(base).map(Redacted::new).collect();

    let shipped = prover.build(&edit.new).await?;
    if let Some(output) = &shipped.build_failure {
        proof.before = base.build_failure.as_ref().map(excerpt::execution);
        proof.after = Some(excerpt::execution(output));
        let reason = match builds(base, &shipped) {
            true => ChangeReason::SetupFailed,
            false if proof.changed_dependencies.is_empty() => ChangeReason::BreaksBuild,
            false => ChangeReason::NeedsDependencies,
        };
        return end(proof, reason);
    }

    let guard = Guard {
        prover: &prover,
        edit,
        product,
        with_new_tests: None,
        shipped: &shipped,
        removal: Removal::Any,
        failing: None,
    };
    let trials = run_trials(&Trials { guard, parts: &parts }, command.as_deref(), proof).await?;
    if let Some((findings, attachments)) = mends {
        codebase.events.step("Replaying the reproduction");
        let before = prover.replay(findings, attachments, &Changes::new()).await?;
        let after = prover.replay(findings, attachments, product).await?;
        proof.reproduction =
            Some(BeforeAndAfter { before: result(before.bug), after: result(after.bug) });
        (proof.before, proof.after) = (before.execution, after.execution);
    }
    judgment::judge(proof, &trials, &parts, edit.old_tests(base).next().is_some());
    Ok(Some(Standard { prover, parts, trials }))
}

fn end(proof: &mut ChangeProof, reason: ChangeReason) -> Result<Option<Standard>> {
    proof.conclude(reason);
    Ok(None)
}

async fn run_trials(
    trials: &Trials<'_>,
    command: Option<&str>,
    proof: &mut ChangeProof,
) -> Result<Vec<Trial>> {
    let mut done = Vec::new();
    if let Some(command) = command {
        done.push(trials.of_command(command).await?);
    }
    for (name, check) in &trials.guard.prover.checkout.project().checks {
        if is_reached(check, trials.parts.edit.new.keys().map(String::as_str)) {
            done.push(trials.of_check(name, check, command.is_none()).await?);
        } else {
            proof.checks.push(CheckReport::idle(name, CheckStatus::NotRun));
        }
    }
    Ok(done)
}

fn result(bug: Sighting) -> TestResult {
    match bug {
        Sighting::Present => TestResult::Failed,
        Sighting::Gone => TestResult::Passed,
        Sighting::Unknown => TestResult::NotRun,
    }
}
