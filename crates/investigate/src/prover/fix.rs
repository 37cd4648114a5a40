//! Proof that a patch makes the reproduction pass, and breaks nothing that the project checks.

use anyhow::Result;
use reprobot_rules::claims::Fix;
use reprobot_rules::findings::FixProof;
use reprobot_rules::layout::{is_manifest, is_scratch};
use reprobot_rules::proof::passes_needed;
use reprobot_rules::redact::Evidence;
use reprobot_sandbox::Output;

use super::{Disproof, Edit, ProvenReproduction, graft_tests, ruling};
use crate::bench::Bench;
use crate::desk::Desk;
use crate::excerpt;
use crate::pictures::{self, Shot};
use crate::repository::Changes;

pub struct ProvenFix {
    pub patch: Vec<u8>,
    pub proof: FixProof,
    pub(crate) shots: Vec<Shot>,
    _sealed: (),
}

impl Bench {
    /// `changes` is the whole commit, the reproduction's tests included. `left_out` is what has become
    /// of the reproduction's other files: scratch and ignored ones, and any that the fix put back.
    pub async fn prove_fix(
        &self,
        claim: &Fix,
        reproduction: &ProvenReproduction,
        mut changes: Changes,
        left_out: Changes,
    ) -> Result<ProvenFix> {
        self.site.events.step("Proving the fix");
        let originals = self.originals(left_out.keys()).await?;
        if let Some(path) =
            left_out.keys().find(|path| !is_scratch(path) && left_out[*path] == originals[*path])
        {
            return Err(
                Disproof::new(format!("It drops the reproduction's test in `{path}`.")).into()
            );
        }
        changes.retain(|path, _| !is_scratch(path));
        let edit = self.edit(self.formatted(changes, |_| true).await?).await?;
        self.admit(&edit)?;
        if let Some((path, kind)) = edit.added_secret() {
            return Err(Disproof::new(format!(
                "It adds what looks like a secret ({kind}) to `{path}`."
            ))
            .into());
        }

        // The fix's edits to tests must have no part in making the reproduction pass.
        let as_proven = self.product_with_proven_tests(&edit, reproduction)?;
        let mut desk = self.desk(&as_proven).await?;
        if let Some(failure) =
            desk.catch_up(&as_proven).await?.filter(|_| self.build_failure.is_none())
        {
            return Err(Disproof::new("The project does not build with the fix.")
                .because(&*excerpt::of(&failure))
                .into());
        }
        let passes = passes_needed(reproduction.proof.failures, reproduction.proof.runs);
        let after = self.ensure_passes(&mut desk, reproduction, passes).await?;
        let shots = pictures::take(&mut desk, &reproduction.claim, &reproduction.recipe).await?;

        desk.apply(
            &edit
                .new
                .clone()
                .into_iter()
                .filter(|(path, file)| as_proven.get(path) != Some(file))
                .collect(),
        )
        .await?;
        self.ensure_extended_tests_flip(&mut desk, &edit, reproduction).await?;

        // The checks see the commit as it will be, without scratch files.
        desk.stop_server().await?;
        let scratch = reproduction.files.keys().filter(|path| !edit.new.contains_key(*path));
        desk.apply(&self.originals(scratch.collect::<Vec<_>>()).await?).await?;
        let checks = self.run_checks(&mut desk, &edit, claim).await?;

        let changed = |wanted: &dyn Fn(&str) -> bool| -> Result<Vec<Evidence>> {
            edit.new
                .keys()
                .filter(|path| wanted(path))
                .map(|path| Ok(path.clone().try_into()?))
                .collect()
        };
        let proof = FixProof {
            passes,
            after: excerpt::execution(&after),
            checks,
            changed_files: changed(&|_| true)?,
            changed_tests: changed(&|path| {
                self.files.contains_key(path) && self.project().is_test(path)
            })?,
            changed_dependencies: changed(&is_manifest)?,
        };
        let patch = self.site.repository.patch(&self.commit, &edit.new).await?;
        Ok(ProvenFix { patch, proof, shots, _sealed: () })
    }

    /// The fix's product code, with the reproduction's files exactly as they were proven.
    fn product_with_proven_tests(
        &self,
        edit: &Edit,
        reproduction: &ProvenReproduction,
    ) -> Result<Changes, Disproof> {
        let is_product_change = |path: &str| {
            let is_reproduction = reproduction.files.contains_key(path) && !self.is_product(path);
            !self.project().is_test(path)
                && !is_reproduction
                && !edit.changes_only_inline_tests(path)
        };
        let mut changes: Changes =
            edit.new.clone().into_iter().filter(|(path, _)| is_product_change(path)).collect();
        if changes.is_empty() {
            return Err(Disproof::new("It changes no product code.")
                .because("Edits to tests and to ignored files cannot fix a bug."));
        }
        for (path, proven) in &reproduction.files {
            let grafted = changes.get(path).and_then(|fixed| graft_tests(path, fixed, proven));
            changes.insert(path.clone(), grafted.or_else(|| proven.clone()));
        }
        Ok(changes)
    }

    async fn ensure_passes(
        &self,
        desk: &mut Desk,
        reproduction: &ProvenReproduction,
        times: u32,
    ) -> Result<Output> {
        let recipe = &reproduction.recipe;
        desk.settle().await?;
        recipe.set_stage(desk).await?;
        let output = recipe.pass(desk, times).await?.map_err(|output| {
            let why = if output.succeeded() { "takes over half of its timeout" } else { "does not pass" };
            let hint = "It ran in a fresh checkout, with your changes to product code and the reproduction's own files.";
            Disproof::new(format!("With the fix, the reproduction {why}.")).because(format!("{hint}\n{}", recipe.evidence(&output)))
        })?;
        self.ensure_source_untouched(desk).await?;
        Ok(output)
    }

    /// A fix may add cases to the reproduction's files, if they still fail without it and pass with it.
    async fn ensure_extended_tests_flip(
        &self,
        fixed: &mut Desk,
        edit: &Edit,
        reproduction: &ProvenReproduction,
    ) -> Result<()> {
        let (mut extended, mut is_extended) = (reproduction.files.clone(), false);
        for (path, proven) in &reproduction.files {
            let Some(shipped) = edit.new.get(path) else { continue };
            let (was, now) = if self.is_product(path) {
                (
                    graft_tests(path, &edit.old[path], proven),
                    graft_tests(path, &edit.old[path], shipped),
                )
            } else {
                (proven.clone(), shipped.clone())
            };
            is_extended |= was != now;
            extended.insert(path.clone(), now);
        }
        if !is_extended {
            return Ok(());
        }
        self.site.events.step("Running the fix's version of the reproduction");
        let helpers = edit.new.iter().filter(|(path, _)| self.project().is_test(path));
        extended.extend(helpers.map(|(path, file)| (path.clone(), file.clone())));
        if let Err(disproof) =
            ruling(self.observe(&mut self.desk(&extended).await?, &reproduction.recipe).await)?
        {
            let why =
                "It edits the reproduction, which then no longer shows the bug at the base commit.";
            return Err(Disproof::new(why)
                .because(format!("{}\n{}", disproof.why, disproof.evidence))
                .into());
        }
        self.ensure_passes(fixed, reproduction, 1).await.map(drop)
    }
}
