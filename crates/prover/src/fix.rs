//! Proof that a patch makes the reproduction pass, and breaks nothing that the project checks.

use reprobot_ecosystems::layout::is_manifest;
use reprobot_git::Changes;
use reprobot_record::claims::Fix;
use reprobot_record::findings::{CheckReport, CheckStatus, FixProof};
use reprobot_record::paths::is_scratch;
use reprobot_record::redact::Evidence;
use reprobot_workspace::{Checkout, excerpt};

use crate::counterexample::Breaking;
use crate::edit::{Edit, formatted, tests_for};
use crate::guard::{Guard, Removal};
use crate::pictures::Shot;
use crate::reproduction::Failing;
use crate::ruling::refuse;
use crate::sighting::RUNS;
use crate::witness::{self, Passing, ensure_builds};
use crate::{Proven, Prover, Result, Sighting};

pub struct Mending {
    pub patch: Vec<u8>,
    pub proof: FixProof,
    /// The commit as it will ship, built.
    pub tree: Checkout,
    pub shots: Vec<Shot>,
}

/// `changes` are the whole commit. It must pass each of `counterexamples` too.
pub async fn prove(
    prover: &Prover,
    claim: &Fix,
    failing: &Proven<Failing>,
    counterexamples: &[Proven<Breaking>],
    mut changes: Changes,
) -> Result<Proven<Mending>> {
    let base = &prover.checkout;
    base.codebase.events.step("Proving the fix");
    changes.retain(|path, _| !is_scratch(path));
    let edit = admit(base, changes).await?;
    let is_held = |path: &str| {
        failing.files.contains_key(path)
            || counterexamples.iter().any(|it| it.files.contains_key(path))
    };
    let passing =
        witness::find(prover, failing, &edit, edit.product(base, is_held), "the fix").await?;
    for example in counterexamples {
        example.ensure_passes_in(&prover.build(&passing.tree.changes).await?, RUNS).await?;
    }
    let shipped = as_shipped(prover, failing, &edit, &passing).await?;

    let removed = claim.removed_tests.iter().map(|test| &**test).collect();
    let guard = Guard {
        prover,
        edit: &edit,
        product: &passing.product,
        with_new_tests: (!passing.has_edited_tests).then_some(&passing.tree.changes),
        shipped: &shipped,
        removal: Removal::Of(removed),
        failing: Some(failing),
    };
    let mut checks = guard.run_checks().await?;
    checks.extend(
        shipped
            .build_failure
            .as_ref()
            .map(|_| CheckReport::idle("build", CheckStatus::AlreadyFailing)),
    );

    let listed = |paths: Vec<&String>| {
        paths.into_iter().cloned().map(Evidence::try_from).collect::<Result<_, _>>()
    };
    let proof = FixProof {
        passes: passing.passes,
        after: excerpt::execution(&passing.last.output),
        checks,
        changed_files: listed(edit.new.keys().collect())?,
        changed_tests: listed(edit.rewritten_tests(base).collect())?,
        changed_dependencies: listed(edit.new.keys().filter(|path| is_manifest(path)).collect())?,
        challenged: false,
        counterexamples: Vec::new(),
    };
    let patch = base.codebase.repository.patch(&base.commit, &edit.new).await?;
    Ok(Proven(Mending { patch, proof, tree: shipped, shots: passing.last.shots }))
}

async fn admit(base: &Checkout, changes: Changes) -> Result<Edit> {
    let edit = Edit::of(base, formatted(base, changes, |_| true).await?).await?;
    edit.admit(base)?;
    match base.codebase.repository.added_secret(&base.commit, &edit.new).await? {
        Some(kind) => refuse(format!("It adds what looks like a secret ({kind})."), ""),
        None => Ok(edit),
    }
}

/// The whole commit, built, once its own version of the reproduction is seen to be sound.
async fn as_shipped(
    prover: &Prover,
    failing: &Failing,
    edit: &Edit,
    passing: &Passing,
) -> Result<Checkout> {
    let (base, Failing { experiment, files, .. }) = (&prover.checkout, failing);
    let (scratch, others): (Changes, Changes) =
        files.clone().into_iter().partition(|(path, _)| is_scratch(path));
    let (shipping, left_out): (Changes, Changes) =
        others.into_iter().partition(|(path, _)| edit.new.contains_key(path));
    if let Some(path) = left_out.keys().find(|path| base.files.contains_key(*path)) {
        return refuse(format!("It drops the reproduction's test in `{path}`."), "");
    }
    let mut with_scratch = edit.new.clone();
    with_scratch.extend(scratch.clone());
    if passing.is_built && with_scratch == passing.tree.changes {
        return Ok(passing.tree.with(&scratch.into_keys().map(|path| (path, None)).collect()));
    }

    let shipped = prover.build(&edit.new).await?;
    let subject = if passing.is_built { "the fix's tests" } else { "the fix" };
    ensure_builds(base, &shipped, subject)?;
    if !Edit::of(base, shipping.clone()).await?.survives_in(&edit.new) {
        let mut rewritten = files.clone();
        rewritten.extend(shipping.keys().map(|path| (path.clone(), edit.new[path].clone())));
        let tree = base.with(&tests_for(base, &rewritten).await?);
        let seen = experiment.run_while_passing(&tree, passing.passes).await?;
        if seen.sighting != Sighting::Present {
            return refuse(
                "It edits the reproduction, which then no longer shows the bug at the base commit.",
                experiment.evidence(&seen.output),
            );
        }
    }
    let seen = experiment.run(&shipped.with(&scratch)).await?;
    match (seen.sighting, left_out.keys().next()) {
        (Sighting::Gone, _) => Ok(shipped),
        (_, Some(path)) => refuse(
            format!("It drops the reproduction's test in `{path}`, or git ignores that file."),
            "Put it back, or add an exception for it to .gitignore.",
        ),
        _ => refuse(
            format!("With {subject}, the reproduction {}.", experiment.shortfall(&seen.output)),
            experiment.evidence(&seen.output),
        ),
    }
}
