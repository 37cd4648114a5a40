//! Proof that a patch makes the reproduction pass, and breaks nothing that the project checks.

use anyhow::{Result, bail};
use reprobot_ecosystems::layout::{is_manifest, is_prose};
use reprobot_record::claims::Fix;
use reprobot_record::findings::{CheckReport, CheckStatus, FixProof};
use reprobot_record::paths::is_scratch;
use reprobot_record::redact::Evidence;
use reprobot_sandbox::Output;

use super::{Disproof, Edit, ProvenReproduction, graft_tests, ruling};
use crate::bench::Bench;
use crate::desk::Desk;
use crate::excerpt;
use crate::pictures::{self, Shot};
use crate::proof::passes_needed;
use crate::proof::search::Sighting;
use crate::repository::Changes;

pub struct ProvenFix {
    pub patch: Vec<u8>,
    pub proof: FixProof,
    pub(crate) shots: Vec<Shot>,
    _sealed: (),
}

impl Bench {
    /// Takes what has changed at the model's desk for the fix, whatever the model says.
    pub async fn prove_fix(
        &self,
        claim: &Fix,
        reproduction: &ProvenReproduction,
        models_desk: &mut Desk,
    ) -> Result<ProvenFix> {
        self.site.events.step("Proving the fix");
        let edit = self.admit_fix(reproduction, models_desk).await?;
        let mut trial = Trial::begin(self, reproduction, &edit).await?;

        let passes = passes_needed(reproduction.proof.failures, reproduction.proof.runs);
        let after = trial.ensure_passes(passes).await?;
        let shots =
            pictures::take(&mut trial.desk, &reproduction.claim, &reproduction.recipe).await?;
        trial.add_the_fixes_tests().await?;
        trial.remove_what_will_not_ship().await?;
        let mut checks = self.run_checks(&mut trial.desk, &edit, claim).await?;
        checks.extend(
            (!trial.builds)
                .then(|| CheckReport { name: "build".into(), status: CheckStatus::AlreadyFailing }),
        );
        trial.ensure_command_still_reaches_the_source().await?;

        let changed = |wanted: &dyn Fn(&str) -> bool| -> Result<Vec<Evidence>, _> {
            edit.new.keys().filter(|path| wanted(path)).cloned().map(Evidence::try_from).collect()
        };
        let is_old_test =
            |path: &str| self.files.contains_key(path) && self.project().is_test(path);
        let proof = FixProof {
            passes,
            after: excerpt::execution(&after),
            checks,
            changed_files: changed(&|_| true)?,
            changed_tests: changed(&is_old_test)?,
            changed_dependencies: changed(&is_manifest)?,
        };
        let patch = self.site.repository.patch(&self.commit, &edit.new).await?;
        Ok(ProvenFix { patch, proof, shots, _sealed: () })
    }

    /// The whole commit, formatted, with the reproduction's tests and without scratch files.
    async fn admit_fix(&self, reproduction: &ProvenReproduction, desk: &mut Desk) -> Result<Edit> {
        let unlisted = |error: anyhow::Error| {
            Disproof::new("The workspace's changes cannot be listed.").because(error.to_string())
        };
        let mut paths = desk.changed_paths().await.map_err(unlisted)?;
        paths.retain(|path| !is_scratch(path));

        let unchanged =
            reproduction.files.keys().filter(|path| !is_scratch(path) && !paths.contains(path));
        let unchanged = self.edit(desk.collect(unchanged.cloned().collect()).await?).await?;
        if let Some(path) = unchanged.old.keys().find(|path| !unchanged.new.contains_key(*path)) {
            bail!(Disproof::new(format!("It drops the reproduction's test in `{path}`.")));
        }

        let edit = self.edit(self.formatted(desk.collect(paths).await?, |_| true).await?).await?;
        self.admit(&edit)?;
        if let Some((path, kind)) = edit.added_secret() {
            bail!(Disproof::new(format!("It adds what looks like a secret ({kind}) to `{path}`.")));
        }
        Ok(edit)
    }
}

/// One fresh workspace, taken step by step from the reproduction as it was proven to the commit as it will ship.
struct Trial<'a> {
    bench: &'a Bench,
    reproduction: &'a ProvenReproduction,
    edit: &'a Edit,
    desk: Desk,
    /// What the workspace holds.
    applied: Changes,
    /// False only if the base commit does not build either.
    builds: bool,
}

impl<'a> Trial<'a> {
    /// Starts with the fix's product code alone, so that no edit to a test can be why the reproduction passes.
    async fn begin(
        bench: &'a Bench,
        reproduction: &'a ProvenReproduction,
        edit: &'a Edit,
    ) -> Result<Self> {
        let is_product_change = |path: &str| {
            let is_reproduction = reproduction.files.contains_key(path) && !bench.is_product(path);
            !bench.project().is_test(path)
                && !is_reproduction
                && !edit.changes_only_inline_tests(path)
        };
        let mut changes = edit.new.clone();
        changes.retain(|path, _| is_product_change(path));
        if changes.is_empty() {
            let paths = Vec::from_iter(edit.new.keys().cloned()).join(", ");
            let evidence = format!(
                "Git-ignored files stay out of a patch, and these count as tests: {paths}. \
                 If one is product code, a maintainer must set `tests` in the project file; say so in your notes."
            );
            bail!(Disproof::new("It changes no product code.").because(evidence));
        }
        for (path, proven) in &reproduction.files {
            let grafted = changes.get(path).and_then(|fixed| graft_tests(path, fixed, proven));
            changes.insert(path.clone(), grafted.or_else(|| proven.clone()));
        }

        let desk = bench.desk(&Changes::new()).await?;
        let mut trial =
            Self { bench, reproduction, edit, desk, applied: Changes::new(), builds: true };
        trial.apply_and_build(changes).await?;
        Ok(trial)
    }

    async fn apply_and_build(&mut self, mut changes: Changes) -> Result<()> {
        changes.retain(|path, file| self.applied.get(path) != Some(file));
        if changes.is_empty() {
            return Ok(());
        }
        self.desk.apply(&changes).await?;
        let failure = self.desk.catch_up(&changes).await?;
        self.applied.extend(changes);
        self.builds = failure.is_none();
        match failure.filter(|_| self.bench.build_failure.is_none()) {
            Some(output) => bail!(
                Disproof::new("The project does not build with the fix.")
                    .because(&*excerpt::of(&output))
            ),
            None => Ok(()),
        }
    }

    async fn ensure_passes(&mut self, times: u32) -> Result<Output> {
        let recipe = &self.reproduction.recipe;
        self.desk.settle().await?;
        recipe.set_stage(&mut self.desk).await?;
        let output = recipe.pass(&mut self.desk, times).await?.map_err(|output| {
            let fault = match (output.succeeded(), recipe.symptom()) {
                (false, _) => "does not pass",
                (true, "") => "takes over half of its timeout",
                (true, _) => "runs no test",
            };
            let hint = "It ran in a fresh checkout, with your product code and the reproduction's own files.";
            let evidence = format!("{hint}\n{}", recipe.evidence(&output));
            Disproof::new(format!("With the fix, the reproduction {fault}.")).because(evidence)
        })?;
        self.bench.ensure_source_untouched(&mut self.desk).await?;
        Ok(output)
    }

    /// A fix may add cases to the reproduction's files, if they fail without it and pass with it.
    async fn add_the_fixes_tests(&mut self) -> Result<()> {
        self.apply_and_build(self.edit.new.clone()).await?;
        let Some(extended) = self.extended_reproduction() else { return Ok(()) };
        let bench = self.bench;
        bench.site.events.step("Running the fix's version of the reproduction");
        let at_base =
            bench.observe(&mut bench.desk(&extended).await?, &self.reproduction.recipe).await;
        if let Err(Disproof { why, evidence }) = ruling(at_base)? {
            let edited =
                "It edits the reproduction, which then no longer shows the bug at the base commit.";
            bail!(Disproof::new(edited).because(format!("{why}\n{evidence}")));
        }
        self.ensure_passes(1).await.map(drop)
    }

    /// The fix's tests without its product code, if it has changed the reproduction's.
    fn extended_reproduction(&self) -> Option<Changes> {
        let (mut extended, mut is_extended) = (self.reproduction.files.clone(), false);
        for (path, shipped) in &self.edit.new {
            let tests_of = |file: &Option<_>| {
                if self.bench.is_product(path) {
                    graft_tests(path, &self.edit.old[path], file)
                } else {
                    file.clone()
                }
            };
            let proven = self.reproduction.files.get(path);
            is_extended |= proven.is_some_and(|proven| tests_of(proven) != tests_of(shipped));
            if proven.is_some() || self.bench.project().is_test(path) {
                extended.insert(path.clone(), tests_of(shipped));
            }
        }
        is_extended.then_some(extended)
    }

    /// Takes away the reproduction's ignored and scratch files. A test that ships must not need an ignored one.
    async fn remove_what_will_not_ship(&mut self) -> Result<()> {
        let (shipped, left_out): (Vec<_>, Vec<_>) =
            self.reproduction.files.keys().partition(|path| self.edit.new.contains_key(*path));
        let (scratch, ignored): (Changes, Changes) = left_out
            .into_iter()
            .map(|path| (path.clone(), None))
            .partition(|(path, _)| is_scratch(path));
        self.desk.apply(&ignored).await?;
        if let Some(path) = ignored.keys().next().filter(|_| !shipped.is_empty())
            && ruling(self.ensure_passes(1).await)?.is_err()
        {
            let why =
                format!("Its test needs `{path}`, which git ignores and the patch would lack.");
            bail!(Disproof::new(why).because("Add an exception for it to .gitignore."));
        }
        self.desk.stop_server().await?;
        self.desk.apply(&scratch).await
    }

    /// A change to a Makefile or a runner's settings can make a command pass by running nothing.
    async fn ensure_command_still_reaches_the_source(mut self) -> Result<()> {
        let ProvenReproduction { recipe, files, proof, .. } = self.reproduction;
        let project = self.bench.project();
        let is_setting = |path: &String| {
            !(project.is_source(path)
                || project.is_test(path)
                || is_prose(path)
                || files.contains_key(path))
        };
        if !self.edit.new.keys().any(is_setting) || proof.without_source.exit_code == Some(0) {
            return Ok(());
        }
        self.desk.apply(&self.applied).await?;
        self.bench.remove_source(&mut self.desk, recipe, files, self.edit.new.keys()).await?;
        if recipe.sighting(&recipe.run(&mut self.desk).await?) == Sighting::Gone {
            bail!(Disproof::new(
                "With the fix, the command passes even without the project's source, so it tests nothing."
            ));
        }
        Ok(())
    }
}
