//! Proof that a change to the product, and nothing else, makes a failing command pass.

use std::time::Duration;

use reprobot_ecosystems::layout::{is_manifest, is_runner_setting};
use reprobot_git::Changes;
use reprobot_record::findings::Witness;
use reprobot_record::redact::Evidence;
use reprobot_workspace::{Checkout, excerpt};

use crate::edit::{Edit, garbled, is_product, tests_for};
use crate::experiment::Observation;
use crate::reproduction::Failing;
use crate::ruling::refuse;
use crate::sighting::{RUNS, passes_needed};
use crate::{Proven, Prover, Result, Sighting};

/// A crude change that shows the cause by experiment. It never ships.
pub struct Probe {
    pub patch: Vec<u8>,
    pub witness: Witness,
}

/// A tree in which the reproduction passes.
pub(crate) struct Passing {
    pub tree: Checkout,
    /// False if it passed with no new build.
    pub is_built: bool,
    /// The change's product code alone.
    pub product: Changes,
    /// Whether the tree needed the change's edits to old tests, which no longer compile without them.
    pub has_edited_tests: bool,
    pub passes: u32,
    pub last: Observation,
}

/// Those of `changes` that are a probe: the ones to the product.
pub async fn product_changes(
    base: &Checkout,
    failing: &Proven<Failing>,
    changes: Changes,
) -> anyhow::Result<Changes> {
    Ok(Edit::of(base, changes).await?.product(base, |path| failing.files.contains_key(path)))
}

pub async fn prove_probe(
    prover: &Prover,
    failing: &Proven<Failing>,
    changes: Changes,
) -> Result<Proven<Probe>> {
    let base = &prover.checkout;
    base.codebase.events.step("Running the probe");
    let edit = Edit::of(base, changes).await?;
    let product = edit.product(base, |path| failing.files.contains_key(path));
    let Passing { product, .. } = find(prover, failing, &edit, product, "the probe").await?;
    let files = product.keys().cloned().map(Evidence::try_from).collect::<Result<_, _>>()?;
    let patch = base.codebase.repository.patch(&base.commit, &product).await?;
    Ok(Proven(Probe { patch, witness: Witness::Probe { files } }))
}

/// Runs the reproduction, as it was proven, on `product`, which is part of `edit`. So no edit to a
/// test can be why it passes. `subject` names the change in a refusal.
pub(crate) async fn find(
    prover: &Prover,
    failing: &Failing,
    edit: &Edit,
    product: Changes,
    subject: &str,
) -> Result<Passing> {
    let (base, Failing { experiment, proof, .. }) = (&prover.checkout, failing);
    if product.is_empty() {
        let paths = Vec::from_iter(edit.new.keys().cloned()).join(", ");
        let advice = format!(
            "Git-ignored files do not count, and these count as tests: {paths}. If one is product code, \
             a maintainer must set `tests` in the project file; say so in your notes."
        );
        return refuse("It changes no product code.", advice);
    }
    let passes = passes_needed(proof.failures, proof.runs);
    let mut changes = product.clone();
    changes.extend(tests_for(&base.with(&product), &failing.files).await?);
    let unbuilt = pass_unbuilt(base, failing, &changes).await?;
    let is_built = unbuilt.is_none();
    let (mut tree, mut last) = match unbuilt {
        Some(passed) => passed,
        None => {
            let tree = prover.build(&changes).await?;
            let last = experiment.run_while_passing(&tree, passes).await?;
            (tree, last)
        }
    };

    // Old tests that call a changed signature keep the runner from starting at all.
    let is_stuck = last.sighting == Sighting::Unknown || !builds(base, &tree);
    let has_edited_tests =
        is_stuck && Edit::of(base, failing.files.clone()).await?.survives_in(&edit.new) && {
            changes.extend(edit.old_tests(base).map(|path| (path.clone(), edit.new[path].clone())));
            changes != tree.changes
        };
    if has_edited_tests {
        tree = prover.build(&changes).await?;
        last = experiment.run_while_passing(&tree, passes).await?;
    }

    ensure_builds(base, &tree, subject)?;
    if last.sighting != Sighting::Gone {
        let why =
            format!("With {subject}, the reproduction {}.", experiment.shortfall(&last.output));
        let hint =
            "It ran in a fresh checkout, with your product code and the reproduction's own files.";
        return refuse(why, format!("{hint}\n{}", experiment.evidence(&last.output)));
    }
    if product.keys().any(|path| is_runner_setting(path)) {
        ensure_test_still_runs(&tree, failing, subject).await?;
    }
    ensure_base_still_fails(base, failing, passes).await?;
    Ok(Passing { tree, is_built, product, has_edited_tests, passes, last })
}

/// Many tests read the source itself, and then a witness needs no build. A run that takes much longer
/// than the failure did is compiling for itself, and is stopped: one build serves every run.
async fn pass_unbuilt(
    base: &Checkout,
    failing: &Failing,
    changes: &Changes,
) -> Result<Option<(Checkout, Observation)>> {
    let Failing { experiment, proof, .. } = failing;
    let is_plain_edit = changes.iter().all(|(path, file)| file.is_some() && !is_manifest(path));
    // A second chance would let luck pass a bug that shows only sometimes.
    let is_steady = experiment.symptom.is_some() && !proof.is_intermittent();
    if base.project().build.is_none()
        || base.build_failure.is_some()
        || !is_plain_edit
        || !is_steady
    {
        return Ok(None);
    }
    let (tree, mut hurried) = (base.with(changes), experiment.clone());
    hurried.timeout =
        hurried.timeout.min(Duration::from_millis(proof.before.duration_ms * 2 + 1000));
    let last = hurried.run_while_passing(&tree, RUNS).await?;
    Ok((last.sighting == Sighting::Gone).then_some((tree, last)))
}

/// A tree need not build if the base commit does not.
pub(crate) fn builds(base: &Checkout, tree: &Checkout) -> bool {
    tree.build_failure.is_none() || base.build_failure.is_some()
}

pub(crate) fn ensure_builds(base: &Checkout, tree: &Checkout, subject: &str) -> Result<()> {
    match tree.build_failure.as_ref().filter(|_| !builds(base, tree)) {
        Some(output) => {
            refuse(format!("The project does not build with {subject}."), &*excerpt::of(output))
        }
        None => Ok(()),
    }
}

/// A change to a Makefile or a runner's settings can make a command pass by running nothing.
async fn ensure_test_still_runs(tree: &Checkout, failing: &Failing, subject: &str) -> Result<()> {
    let tests = garbled(failing.files.keys().filter(|path| !is_product(tree, path)));
    if !tests.is_empty()
        && failing.experiment.run(&tree.with(&tests)).await?.sighting == Sighting::Gone
    {
        return refuse(
            format!(
                "With {subject}, the command no longer runs the reproduction's files, so it tests nothing."
            ),
            "",
        );
    }
    Ok(())
}

/// A bug can go away by itself, as with the clock, and then any change would seem to fix it.
async fn ensure_base_still_fails(base: &Checkout, failing: &Failing, tries: u32) -> Result<()> {
    let seen = failing.experiment.run_while_passing(&base.with(&failing.files), tries).await?;
    if seen.sighting == Sighting::Present {
        return Ok(());
    }
    refuse(
        "The bug no longer shows at the base commit either, so no change is shown to fix it.",
        failing.experiment.evidence(&seen.output),
    )
}
