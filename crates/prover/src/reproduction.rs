//! Proof that a command shows a bug of the project's.

use anyhow::Context;
use reprobot_git::Changes;
use reprobot_record::claims::Reproduction;
use reprobot_record::findings::Proof;
use reprobot_record::paths::is_scratch;
use reprobot_sandbox::{End, Found, Output};
use reprobot_workspace::{Shell, excerpt};

use crate::experiment::{Experiment, Sign};
use crate::pictures::{self, Shot};
use crate::rules::search::Sighting;
use crate::rules::{INTERMITTENT_RUNS, LEAST_SIGHTINGS, RUNS};
use crate::{Disproof, Edit};
use crate::{Prover, Result, Unproven};

#[non_exhaustive]
pub struct ProvenReproduction {
    pub claim: Reproduction,
    pub experiment: Experiment,
    pub files: Changes,
    pub patch: Vec<u8>,
    pub proof: Proof,
    /// All that the first failing run printed.
    pub output: String,
    pub shots: Vec<Shot>,
}

pub(crate) struct Sightings {
    pub runs: u32,
    pub failures: u32,
    pub first: Output,
}

impl Prover {
    pub async fn prove_reproduction(
        &self,
        claim: &Reproduction,
        experiment: Experiment,
        files: Changes,
    ) -> Result<ProvenReproduction> {
        self.checkout.codebase.events.step("Proving the reproduction");
        let files = self.admit_reproduction(files).await?;
        let mut shell = self.checkout.shell(&Changes::new()).await??;
        self.ensure_really_new(&mut shell, &files).await?;
        shell.apply(&files).await??;
        let seen = self.observe(&mut shell, &experiment).await?;
        let shots = pictures::take(&mut shell, claim, &experiment).await?;
        drop(shell);
        let without_source = self.ensure_needs_source(&experiment, &files, &seen).await?;

        let proof = Proof {
            commit: self.checkout.commit.clone(),
            runs: seen.runs,
            failures: seen.failures,
            before: excerpt::execution_showing(&seen.first, experiment.symptom()),
            without_source: excerpt::execution(&without_source),
            fix: None,
        };
        let patch = self.checkout.codebase.repository.patch(&self.checkout.commit, &files).await?;
        Ok(ProvenReproduction {
            claim: claim.clone(),
            experiment,
            files,
            patch,
            proof,
            output: seen.first.text(),
            shots,
        })
    }

    /// Takes up a reproduction that this run proved before it was interrupted.
    pub async fn recall(
        &self,
        claim: &Reproduction,
        experiment: Experiment,
        patch: &[u8],
        proof: &Proof,
    ) -> anyhow::Result<ProvenReproduction> {
        let files = self
            .checkout
            .codebase
            .repository
            .apply(&self.checkout.commit, patch)
            .await?
            .context("the stored reproduction does not apply")?;
        let (claim, patch, proof) = (claim.clone(), patch.to_vec(), proof.clone());
        Ok(ProvenReproduction {
            claim,
            experiment,
            files,
            patch,
            proof,
            output: String::new(),
            shots: Vec::new(),
        })
    }

    /// The listed files as they will be proven: without those that did not change, and formatted.
    pub(crate) async fn admit_reproduction(&self, files: Changes) -> Result<Changes> {
        if let Some((path, _)) = files.iter().find(|(_, file)| file.is_none()) {
            return Err(Disproof::new(format!(
                "`{path}` is listed in `files`, but is not a file."
            ))
            .into());
        }
        let edit = self.edit(files).await?;
        self.admit(&edit)?;
        self.ensure_no_product_change(&edit)?;
        self.formatted(edit.new, |path| !is_scratch(path) && !self.is_product(path)).await
    }

    /// Whether `path` is in the commit and is not a test.
    pub fn is_product(&self, path: &str) -> bool {
        self.checkout.files.contains_key(path) && !self.project().is_test(path)
    }

    fn ensure_no_product_change(&self, edit: &Edit) -> Result<(), Disproof> {
        match edit.new.keys().find(|path| self.is_product(path) && !edit.changes_only_inline_tests(path)) {
            Some(path) => Err(Disproof::new(format!("It changes product code: `{path}`."))
                .because("A reproduction may only add files, edit tests, or in Rust edit a #[cfg(test)] module.")),
            None => Ok(()),
        }
    }

    /// The commit lacks the build's output and the dependencies too, and a bug could be planted there.
    async fn ensure_really_new(&self, fresh: &mut Shell, files: &Changes) -> Result<()> {
        for path in files
            .keys()
            .filter(|path| !self.checkout.files.contains_key(*path) && !is_scratch(path))
        {
            let is_under_a_link = path
                .match_indices('/')
                .any(|(end, _)| self.checkout.files.contains_key(&path[..end]));
            if is_under_a_link || !matches!(fresh.sandbox.read(path, 0).await?, Found::Nothing) {
                return Err(Unproven::from(Disproof::new(format!(
                    "It changes `{path}`, which is generated, installed or linked."
                ))));
            }
        }
        Ok(())
    }

    /// Runs the command until it has shown the bug reliably, or often enough to count.
    pub(crate) async fn observe(
        &self,
        shell: &mut Shell,
        experiment: &Experiment,
    ) -> Result<Sightings> {
        shell.record_baseline().await?;
        experiment.start_server(shell).await?;
        let (mut runs, mut failures, mut first, mut miss) = (0, 0, None, None);
        while runs < RUNS || (first.is_some() && miss.is_some() && runs < INTERMITTENT_RUNS) {
            let output = experiment.run(shell).await?;
            runs += 1;
            if experiment.sighting(&output) == Sighting::Present {
                failures += 1;
                first.get_or_insert(output);
            } else if miss.insert(output).end == End::TimedOut && first.is_none() {
                break;
            }
        }
        self.ensure_source_untouched(shell).await?;
        match first {
            Some(first) if failures >= LEAST_SIGHTINGS => Ok(Sightings { runs, failures, first }),
            _ => Err(missed(experiment, failures, runs, &miss.expect("a run that showed nothing"))
                .into()),
        }
    }
}

fn missed(experiment: &Experiment, failures: u32, runs: u32, output: &Output) -> Disproof {
    let why = match (&experiment.sign, output.end) {
        _ if failures > 0 => format!(
            "The bug showed in only {failures} of {runs} runs, so one run may be changing the next."
        ),
        (Sign::Hang, _) => "The command does not hang in a fresh checkout.".into(),
        (_, End::Exited(0)) => {
            "The command passes in a fresh checkout; it must fail while the bug is there.".into()
        }
        (_, End::Exited(_)) => {
            "The command fails in a fresh checkout, but its output does not contain the symptom."
                .into()
        }
        (_, End::TimedOut) => {
            "The command timed out, which proves nothing unless `hangs` is set.".into()
        }
        (_, end) => format!("The command did not finish ({end})."),
    };
    let hint = "That checkout had the listed `files` and none of your other changes or processes.";
    Disproof::new(why).because(format!("{hint}\n{}", experiment.evidence(output)))
}
