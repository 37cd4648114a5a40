//! Proof that a bug has gone: the command passes at the base commit, and fails on earlier code.

use reprobot_ecosystems::layout::{is_manifest, is_prose};
use reprobot_git::Changes;
use reprobot_record::claims::{Classification, Reproduction};
use reprobot_record::commit::Commit;
use reprobot_record::findings::{Findings, Witness};
use reprobot_workspace::Checkout;

use crate::edit::Edit;
use crate::reproduction::{Failing, admit, observe, stored};
use crate::ruling::refuse;
use crate::sighting::passes_needed;
use crate::{Disproof, Experiment, Portable, Proven, Prover, Result, Sighting, ruling};

const ADVICE: &str = "If you know the commit that fixed it, give that as `fixedBy` instead. Otherwise leave both out.";

/// Where the bug is said to show.
#[derive(Clone, Copy)]
pub enum Past<'a> {
    /// At the tag of this release.
    Release(&'a str),
    /// At a commit where it was proven before.
    Commit(&'a Commit),
    /// At the base commit with this revision undone, which needs only today's dependencies.
    Undoing(&'a str),
}

/// The proof is of the past. The patch, like every patch, is for the base commit.
pub async fn prove(
    prover: &Prover,
    claim: &Reproduction,
    classification: Option<&Classification>,
    files: Changes,
    past: Past<'_>,
) -> Result<Proven<Failing>> {
    let base = &prover.checkout;
    let experiment = Experiment::new(claim, classification, base.project())?;
    let files = admit(base, files).await?;
    let (experiment, now) = (experiment.with_server_if_named(&files), base.with(&files));
    // This is quick, and preparing the past is not.
    base.codebase.events.step("Checking that it passes now");
    ensure_passes(&experiment, &now, 1).await?;

    let (then, undone, place) = match past {
        Past::Release(name) => {
            let Some(commit) = base.codebase.repository.release(name, &base.commit).await? else {
                return refuse(format!("`{name}` is not the tag of an earlier release."), ADVICE);
            };
            (
                carried_to(base, &commit, name, &experiment, &files).await?,
                None,
                format!("At {name}"),
            )
        }
        Past::Commit(commit) => {
            let name = commit.short();
            (carried_to(base, commit, name, &experiment, &files).await?, None, format!("At {name}"))
        }
        Past::Undoing(revision) => {
            let (commit, undoing) = undoing(base, revision).await?;
            (prover.build(&undoing).await?, Some(commit), format!("With {revision} undone"))
        }
    };
    let mut failing = ruling(observe(base, &then, claim, experiment, files).await)?
        .map_err(|disproof| Disproof { why: format!("{place}: {}", disproof.why), ..disproof })?;
    let Failing { experiment, proof, .. } = &mut failing.0;
    ensure_passes(experiment, &now, passes_needed(proof.failures, proof.runs) - 1).await?;
    (proof.witness, proof.undone) = (Some(Witness::Commit { commit: base.commit.clone() }), undone);
    Ok(failing)
}

/// Shows that a bug which an `earlier` run proved, with the files of `patch`, has gone since.
pub async fn prove_again(
    prover: &Prover,
    earlier: &Findings,
    patch: &[u8],
) -> Result<Proven<Failing>> {
    let base = &prover.checkout;
    let (claim, experiment) = stored(base, earlier)?;
    let portable = Portable { experiment: &experiment, patch, origin: &earlier.base_commit };
    let (Some(files), Some(proof)) =
        (portable.files_for(base, &base.commit).await?, &earlier.proof)
    else {
        return refuse("The reproduction's files no longer apply.", "");
    };
    let past = proof.undone.as_deref().map_or(Past::Commit(&proof.commit), Past::Undoing);
    prove(prover, claim, earlier.classification.as_ref(), files, past).await
}

async fn ensure_passes(experiment: &Experiment, now: &Checkout, times: u32) -> Result<()> {
    let seen = experiment.run_while_passing(now, times).await?;
    if seen.sighting == Sighting::Gone && now.build_failure.is_none() {
        return Ok(());
    }
    refuse(
        format!("At the base commit, the command {}.", experiment.shortfall(&seen.output)),
        experiment.evidence(&seen.output),
    )
}

/// `commit`, which messages call `name`, set up and built, with the reproduction's `files`.
async fn carried_to(
    base: &Checkout,
    commit: &Commit,
    name: &str,
    experiment: &Experiment,
    files: &Changes,
) -> Result<Checkout> {
    let repository = &base.codebase.repository;
    let patch = repository.patch(&base.commit, files).await?;
    let portable = Portable { experiment, patch: &patch, origin: &base.commit };
    let Some(carried) = portable.files_for(base, commit).await? else {
        return refuse(format!("Its files cannot be carried back to {name}."), ADVICE);
    };
    match base.codebase.prepare(commit).await? {
        Ok(then) => Ok(then.with(&carried)),
        Err(_) => refuse(format!("The project's set-up fails at {name}."), ADVICE),
    }
}

/// The commit that `revision` names, and the changes that take its product code out of `base`.
async fn undoing(base: &Checkout, revision: &str) -> Result<(Commit, Changes)> {
    let repository = &base.codebase.repository;
    let commit = repository.resolve(revision).await.unwrap_or_default();
    let parent = repository.first_parent(&commit).await;
    let (Some(parent), true) = (parent, repository.is_ancestor(&commit, &base.commit).await) else {
        return refuse(format!("`{revision}` is not a commit of this history."), "");
    };
    let (new, old) = (
        repository.changes_between(&commit, &parent).await?,
        repository.changes_between(&parent, &commit).await?,
    );
    let mut product = Edit { new, old }.product(base, |_| false);
    product.retain(|path, _| !is_manifest(path) && !is_prose(path));
    let patch = repository.patch(&commit, &product).await?;
    match repository.apply(&base.commit, &patch).await? {
        Some(changes) if !changes.is_empty() => Ok((commit, changes)),
        _ => refuse(
            format!(
                "`{revision}` cannot be undone: it has no product code, or later commits changed the same lines."
            ),
            "",
        ),
    }
}
