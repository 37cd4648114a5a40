//! Proof that a command fails at a commit. Its [`crate::witness`] shows that the product is the cause.

use anyhow::{Context, anyhow};
use reprobot_ecosystems::snippet;
use reprobot_git::Changes;
use reprobot_record::claims::{Classification, Location, Reproduction};
use reprobot_record::findings::{Findings, Proof};
use reprobot_record::paths::is_scratch;
use reprobot_sandbox::{Found, REPO};
use reprobot_workspace::Checkout;

use crate::edit::{Edit, formatted, is_product, tests_for};
use crate::experiment::Failures;
use crate::pictures::Shot;
use crate::ruling::refuse;
use crate::{Experiment, Portable, Proven, Result};

/// A command that fails, with the files that it needs.
#[derive(Clone)]
pub struct Failing {
    pub claim: Reproduction,
    pub experiment: Experiment,
    pub files: Changes,
    /// `files`, as a patch on the base commit.
    pub patch: Vec<u8>,
    pub proof: Proof,
    /// The project's own frames in the failing output.
    pub frames: Vec<Location>,
    pub shots: Vec<Shot>,
}

pub async fn prove(
    base: &Checkout,
    claim: &Reproduction,
    classification: Option<&Classification>,
    files: Changes,
) -> Result<Proven<Failing>> {
    base.codebase.events.step("Proving the reproduction");
    let experiment = Experiment::new(claim, classification, base.project())?;
    let files = admit(base, files).await?;
    observe(base, base, claim, experiment.with_server_if_named(&files), files).await
}

/// `files` without the product changes that share a file with their tests.
pub async fn without_product(base: &Checkout, files: &Changes) -> anyhow::Result<Changes> {
    tests_for(base, files).await
}

/// Proves at `base` a reproduction that an earlier run proved at another commit.
pub async fn prove_again(
    base: &Checkout,
    earlier: &Findings,
    patch: &[u8],
) -> Result<Proven<Failing>> {
    let (claim, experiment) = stored(base, earlier)?;
    let portable = Portable { experiment: &experiment, patch, origin: &earlier.base_commit };
    match portable.files_for(base, &base.commit).await? {
        Some(files) => observe(base, base, claim, experiment, files).await,
        None => refuse("The reproduction's files no longer apply.", ""),
    }
}

/// Takes up a reproduction that this run proved before it was interrupted.
pub async fn recall(
    base: &Checkout,
    findings: &Findings,
    patch: &[u8],
) -> anyhow::Result<Proven<Failing>> {
    let (claim, experiment) =
        crate::ruling(stored(base, findings))?.map_err(|lack| anyhow!(lack.why))?;
    let files = base.codebase.repository.apply(&base.commit, patch).await?;
    Ok(Proven(Failing {
        claim: claim.clone(),
        experiment,
        files: files.context("the stored reproduction does not apply")?,
        patch: patch.to_vec(),
        proof: findings.proof.clone().context("the record has no proof")?,
        frames: findings.frames.clone(),
        shots: Vec::new(),
    }))
}

/// The reproduction that `findings` hold, ready to run.
pub(crate) fn stored<'a>(
    base: &Checkout,
    findings: &'a Findings,
) -> Result<(&'a Reproduction, Experiment)> {
    let (Some(claim), Some(proof)) = (&findings.reproduction, &findings.proof) else {
        return refuse("The run has no proven reproduction.", "");
    };
    Ok((
        claim,
        Experiment::new(claim, findings.classification.as_ref(), base.project())?.proven_by(proof),
    ))
}

/// Sees the bug in `tree`, which has the reproduction's files already unless it is `base` itself.
pub(crate) async fn observe(
    base: &Checkout,
    tree: &Checkout,
    claim: &Reproduction,
    mut experiment: Experiment,
    files: Changes,
) -> Result<Proven<Failing>> {
    let tree = if tree.commit == base.commit {
        tree.with(&tests_for(tree, &files).await?)
    } else {
        tree.clone()
    };
    let Failures { runs, count, first } = experiment.observe(&tree).await?;
    let product: Vec<_> =
        tree.files.keys().filter(|path| is_product(&tree, path)).cloned().collect();
    let proof = Proof {
        commit: tree.commit.clone(),
        runs,
        failures: count,
        before: experiment.execution(&first.output),
        witness: None,
        without_source: None,
        undone: None,
        with_server: experiment.with_server,
        fix: None,
    };
    Ok(Proven(Failing {
        claim: claim.clone(),
        experiment,
        patch: base.codebase.repository.patch(&base.commit, &files).await?,
        files,
        proof,
        frames: snippet::frames(first.output.text(), REPO, &product),
        shots: first.shots,
    }))
}

/// The listed files as they will be run in `tree`: without those that did not change, and formatted.
pub(crate) async fn admit(tree: &Checkout, files: Changes) -> Result<Changes> {
    if let Some((path, _)) = files.iter().find(|(_, file)| file.is_none()) {
        return refuse(format!("`{path}` is listed in `files`, but is not a file."), "");
    }
    let edit = Edit::of(tree, files).await?;
    edit.admit(tree)?;
    let is_old_product = |path: &str| edit.old[path].is_some() && !tree.project().is_test(path);
    if let Some(path) =
        edit.new.keys().find(|path| is_old_product(path) && !edit.changes_only_inline_tests(path))
    {
        let advice =
            "A reproduction may only add files, edit tests, or in Rust edit a #[cfg(test)] module.";
        return refuse(format!("It changes product code: `{path}`."), advice);
    }
    ensure_really_new(tree, &edit).await?;
    formatted(tree, edit.new, |path| !is_scratch(path) && !is_product(tree, path)).await
}

/// The commit lacks the build's output and the dependencies too, and a bug could be planted there.
async fn ensure_really_new(tree: &Checkout, edit: &Edit) -> Result<()> {
    let new: Vec<_> =
        edit.new.keys().filter(|path| edit.old[*path].is_none() && !is_scratch(path)).collect();
    if new.is_empty() {
        return Ok(());
    }
    let mut fresh = tree.shell(&Changes::new()).await??;
    for path in new {
        let is_under_a_link =
            path.match_indices('/').any(|(end, _)| tree.files.contains_key(&path[..end]));
        if is_under_a_link || !matches!(fresh.sandbox.read(path, 0).await?, Found::Nothing) {
            return refuse(
                format!("It changes `{path}`, which is generated, installed or linked."),
                "",
            );
        }
    }
    Ok(())
}
