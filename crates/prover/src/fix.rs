//! Proof that a patch makes the reproduction pass, and breaks nothing that the project checks.

use reprobot_ecosystems::layout::{is_manifest, is_prose};
use reprobot_git::Changes;
use reprobot_record::claims::Fix;
use reprobot_record::findings::{CheckReport, CheckStatus, FixProof};
use reprobot_record::paths::is_scratch;
use reprobot_record::redact::Evidence;
use reprobot_sandbox::Output;
use reprobot_workspace::{Shell, excerpt};

use crate::pictures::{self, Shot};
use crate::rules::passes_needed;
use crate::rules::search::Sighting;
use crate::{Disproof, Edit, ProvenReproduction, graft_tests, ruling};
use crate::{Prover, Result, Unproven};

#[non_exhaustive]
pub struct ProvenFix {
    pub patch: Vec<u8>,
    pub proof: FixProof,
    pub shots: Vec<Shot>,
}

impl Prover {
    /// Takes what has changed at the model's shell for the fix, whatever the model says.
    pub async fn prove_fix(
        &self,
        claim: &Fix,
        reproduction: &ProvenReproduction,
        models_shell: &mut Shell,
    ) -> Result<ProvenFix> {
        self.checkout.codebase.events.step("Proving the fix");
        let edit = self.admit_fix(reproduction, models_shell).await?;
        let mut trial = Trial::begin(self, reproduction, &edit).await?;

        let passes = passes_needed(reproduction.proof.failures, reproduction.proof.runs);
        let after = trial.ensure_passes(passes).await?;
        let shots =
            pictures::take(&mut trial.shell, &reproduction.claim, &reproduction.experiment).await?;
        trial.add_the_fixes_tests().await?;
        trial.remove_what_will_not_ship().await?;
        let mut checks = self.run_checks(&mut trial.shell, &edit, claim).await?;
        checks.extend(
            (!trial.builds)
                .then(|| CheckReport { name: "build".into(), status: CheckStatus::AlreadyFailing }),
        );
        trial.ensure_command_still_reaches_the_source().await?;

        let changed = |wanted: &dyn Fn(&str) -> bool| -> Result<Vec<Evidence>, _> {
            edit.new.keys().filter(|path| wanted(path)).cloned().map(Evidence::try_from).collect()
        };
        let is_old_test =
            |path: &str| self.checkout.files.contains_key(path) && self.project().is_test(path);
        let proof = FixProof {
            passes,
            after: excerpt::execution(&after),
            checks,
            changed_files: changed(&|_| true)?,
            changed_tests: changed(&is_old_test)?,
            changed_dependencies: changed(&is_manifest)?,
        };
        let patch =
            self.checkout.codebase.repository.patch(&self.checkout.commit, &edit.new).await?;
        Ok(ProvenFix { patch, proof, shots })
    }

    /// The whole commit, formatted, with the reproduction's tests and without scratch files.
    async fn admit_fix(
        &self,
        reproduction: &ProvenReproduction,
        shell: &mut Shell,
    ) -> Result<Edit> {
        let unlisted = |error: anyhow::Error| {
            Disproof::new("The workspace's changes cannot be listed.").because(error.to_string())
        };
        let mut paths = shell.changed_paths().await.map_err(unlisted)?;
        paths.retain(|path| !is_scratch(path));

        let unchanged =
            reproduction.files.keys().filter(|path| !is_scratch(path) && !paths.contains(path));
        let unchanged = self.edit(shell.collect(unchanged.cloned().collect()).await??).await?;
        if let Some(path) = unchanged.old.keys().find(|path| !unchanged.new.contains_key(*path)) {
            return Err(Unproven::from(Disproof::new(format!(
                "It drops the reproduction's test in `{path}`."
            ))));
        }

        let edit = self.edit(self.formatted(shell.collect(paths).await??, |_| true).await?).await?;
        self.admit(&edit)?;
        if let Some(kind) =
            self.checkout.codebase.repository.added_secret(&self.checkout.commit, &edit.new).await?
        {
            return Err(Unproven::from(Disproof::new(format!(
                "It adds what looks like a secret ({kind})."
            ))));
        }
        Ok(edit)
    }
}

/// One fresh workspace, taken step by step from the reproduction as it was proven to the commit as it will ship.
struct Trial<'a> {
    prover: &'a Prover,
    reproduction: &'a ProvenReproduction,
    edit: &'a Edit,
    shell: Shell,
    /// What the workspace holds.
    applied: Changes,
    /// False only if the base commit does not build either.
    builds: bool,
}

impl<'a> Trial<'a> {
    /// Starts with the fix's product code alone, so that no edit to a test can be why the reproduction passes.
    async fn begin(
        prover: &'a Prover,
        reproduction: &'a ProvenReproduction,
        edit: &'a Edit,
    ) -> Result<Self> {
        let is_product_change = |path: &str| {
            let is_reproduction = reproduction.files.contains_key(path) && !prover.is_product(path);
            !prover.project().is_test(path)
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
            return Err(Unproven::from(
                Disproof::new("It changes no product code.").because(evidence),
            ));
        }
        for (path, proven) in &reproduction.files {
            let grafted = changes.get(path).and_then(|fixed| graft_tests(path, fixed, proven));
            changes.insert(path.clone(), grafted.or_else(|| proven.clone()));
        }

        let shell = prover.checkout.shell(&Changes::new()).await??;
        let mut trial =
            Self { prover, reproduction, edit, shell, applied: Changes::new(), builds: true };
        trial.apply_and_build(changes).await?;
        Ok(trial)
    }

    async fn apply_and_build(&mut self, mut changes: Changes) -> Result<()> {
        changes.retain(|path, file| self.applied.get(path) != Some(file));
        if changes.is_empty() {
            return Ok(());
        }
        self.shell.apply(&changes).await??;
        let failure = self.shell.catch_up(&changes).await?;
        self.applied.extend(changes);
        self.builds = failure.is_none();
        match failure.filter(|_| self.prover.checkout.build_failure.is_none()) {
            Some(output) => Err(Unproven::from(
                Disproof::new("The project does not build with the fix.")
                    .because(&*excerpt::of(&output)),
            )),
            None => Ok(()),
        }
    }

    async fn ensure_passes(&mut self, times: u32) -> Result<Output> {
        let experiment = &self.reproduction.experiment;
        self.shell.record_baseline().await?;
        experiment.start_server(&mut self.shell).await?;
        let output = experiment.pass(&mut self.shell, times).await?.map_err(|output| {
            let fault = match (output.succeeded(), experiment.symptom()) {
                (false, _) => "does not pass",
                (true, "") => "takes over half of its timeout",
                (true, _) => "runs no test",
            };
            let hint = "It ran in a fresh checkout, with your product code and the reproduction's own files.";
            let evidence = format!("{hint}\n{}", experiment.evidence(&output));
            Disproof::new(format!("With the fix, the reproduction {fault}.")).because(evidence)
        })?;
        self.prover.ensure_source_untouched(&mut self.shell).await?;
        Ok(output)
    }

    /// A fix may add cases to the reproduction's files, if they fail without it and pass with it.
    async fn add_the_fixes_tests(&mut self) -> Result<()> {
        self.apply_and_build(self.edit.new.clone()).await?;
        let Some(extended) = self.extended_reproduction() else { return Ok(()) };
        let prover = self.prover;
        prover.checkout.codebase.events.step("Running the fix's version of the reproduction");
        let at_base = prover
            .observe(&mut prover.checkout.shell(&extended).await??, &self.reproduction.experiment)
            .await;
        if let Err(Disproof { why, evidence }) = ruling(at_base)? {
            let edited =
                "It edits the reproduction, which then no longer shows the bug at the base commit.";
            return Err(Unproven::from(
                Disproof::new(edited).because(format!("{why}\n{evidence}")),
            ));
        }
        self.ensure_passes(1).await.map(drop)
    }

    /// The fix's tests without its product code, if it has changed the reproduction's.
    fn extended_reproduction(&self) -> Option<Changes> {
        let (mut extended, mut is_extended) = (self.reproduction.files.clone(), false);
        for (path, shipped) in &self.edit.new {
            let tests_of = |file: &Option<_>| {
                if self.prover.is_product(path) {
                    graft_tests(path, &self.edit.old[path], file)
                } else {
                    file.clone()
                }
            };
            let proven = self.reproduction.files.get(path);
            is_extended |= proven.is_some_and(|proven| tests_of(proven) != tests_of(shipped));
            if proven.is_some() || self.prover.project().is_test(path) {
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
        self.shell.apply(&ignored).await??;
        if let Some(path) = ignored.keys().next().filter(|_| !shipped.is_empty())
            && ruling(self.ensure_passes(1).await)?.is_err()
        {
            let why =
                format!("Its test needs `{path}`, which git ignores and the patch would lack.");
            return Err(Unproven::from(
                Disproof::new(why).because("Add an exception for it to .gitignore."),
            ));
        }
        self.shell.stop_server().await?;
        Ok(self.shell.apply(&scratch).await??)
    }

    /// A change to a Makefile or a runner's settings can make a command pass by running nothing.
    async fn ensure_command_still_reaches_the_source(mut self) -> Result<()> {
        let ProvenReproduction { experiment, files, proof, .. } = self.reproduction;
        let project = self.prover.project();
        let is_setting = |path: &String| {
            !(project.is_source(path)
                || project.is_test(path)
                || is_prose(path)
                || files.contains_key(path))
        };
        if !self.edit.new.keys().any(is_setting) || proof.without_source.exit_code == Some(0) {
            return Ok(());
        }
        self.shell.apply(&self.applied).await??;
        self.prover.remove_source(&mut self.shell, experiment, files, self.edit.new.keys()).await?;
        if experiment.sighting(&experiment.run(&mut self.shell).await?) == Sighting::Gone {
            return Err(Unproven::from(Disproof::new(
                "With the fix, the command passes even without the project's source, so it tests nothing.",
            )));
        }
        Ok(())
    }
}
