//! The work that needs no model: set-up, ready-made reproductions, and the search of the history.

use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::snippet::{self, Snippet};
use reprobot_git::File;
use reprobot_models::Session;
use reprobot_prover::{
    Disproof, Experiment, Portable, ProvenReproduction, Prover, Search, Unproven, ruling,
};
use reprobot_record::claims::{Approach, Reproduction};
use reprobot_record::findings::{History, Moment, REPRO_PATCH};
use reprobot_record::redact::Redacted;
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Stage;
use reprobot_sandbox::REPO;
use reprobot_workspace::excerpt;

use super::Run;

/// Code in a report was not written to end, and may be a server or wait for input.
const SNIPPET_SECONDS: u32 = 120;

impl Run<'_> {
    pub(super) async fn prepare(&mut self) -> Result<Prover> {
        let checkout =
            self.assignment.codebase.prepare(&self.results.findings.base_commit).await??;
        self.obstacle = checkout.build_failure.as_ref().map(|output| {
            let message =
                format!("the project does not build at the base commit.\n{}", excerpt::of(output));
            RunError::new(ErrorCode::BuildFailed, message)
        });
        Ok(Prover::new(checkout))
    }

    /// The maintainer's reproduction, or else those that the report holds.
    pub(super) fn ready_made(&self) -> Vec<Snippet> {
        self.assignment
            .given
            .clone()
            .map_or_else(|| snippet::candidates(&self.assignment.report), |given| vec![given])
    }

    /// The first ready-made reproduction that is proven.
    pub(super) async fn try_ready_made(
        &mut self,
        prover: &Prover,
        records_refusals: bool,
    ) -> Result<Option<ProvenReproduction>> {
        for snippet in self.ready_made() {
            match ruling(self.prove_snippet(prover, snippet).await)? {
                Ok(proven) => {
                    self.keep_reproduction(prover, &proven);
                    return Ok(Some(proven));
                }
                Err(disproof) if records_refusals => drop(self.refuse(Stage::Reproduce, disproof)),
                Err(_) => {}
            }
        }
        Ok(None)
    }

    async fn prove_snippet(
        &self,
        prover: &Prover,
        snippet: Snippet,
    ) -> Result<ProvenReproduction, Unproven> {
        let exact = |text: &String| {
            text.clone()
                .try_into()
                .map_err(|_| Disproof::new("It holds one of reprobot's own secrets."))
        };
        let (notes, approach, timeout_seconds) = match self.assignment.given {
            Some(_) => ("A maintainer gave this command.", Approach::Command, None),
            None => ("This is the reporter's own code.", Approach::Script, Some(SNIPPET_SECONDS)),
        };
        let claim = Reproduction {
            notes: Redacted::new(notes),
            approach: Some(approach),
            command: Some(exact(&snippet.command)?),
            symptom: Some(exact(&snippet.symptom)?),
            files: snippet.files.iter().map(|(path, _)| exact(path)).collect::<Result<_, _>>()?,
            timeout_seconds,
            ..Reproduction::default()
        };
        let files =
            snippet.files.into_iter().map(|(path, text)| (path, Some(File::plain(text)))).collect();
        prover.prove_reproduction(&claim, self.experiment(&claim)?, files).await
    }

    pub(super) fn experiment(&self, claim: &Reproduction) -> Result<Experiment, Disproof> {
        Experiment::new(
            claim,
            self.results.findings.classification.as_ref(),
            &self.assignment.codebase.project,
        )
    }

    pub(super) fn keep_reproduction(&mut self, prover: &Prover, proven: &ProvenReproduction) {
        self.results.attachments.insert(REPRO_PATCH.into(), proven.patch.clone());
        self.keep_pictures(Moment::Before, &proven.shots);
        let source: Vec<_> =
            prover.checkout.files.keys().filter(|path| prover.is_product(path)).cloned().collect();
        self.finish(|findings| {
            findings.frames = snippet::frames(&proven.output, REPO, &source);
            findings.reproduction = Some(proven.claim.clone());
            findings.proof = Some(proven.proof.clone());
        });
    }

    /// For the commit that brought the bug, or if it was proven at an older release, that took it away.
    pub(super) async fn search_history(
        &mut self,
        prover: &Prover,
        proven: &ProvenReproduction,
        session: Option<&Session>,
    ) -> Result<()> {
        let limit = self.search_time(session);
        if limit.is_zero() || self.results.findings.history != History::default() {
            return Ok(());
        }
        let history = if proven.proof.is_intermittent() {
            History {
                note: Some(Redacted::new("A bug that shows only sometimes is not bisected.")),
                ..History::default()
            }
        } else {
            let reproduction = Portable {
                experiment: &proven.experiment,
                patch: &proven.patch,
                origin: &prover.checkout.commit,
            };
            Search::new(prover, reproduction, &proven.proof.commit).run(limit).await?
        };
        self.finish(|findings| findings.history = history);
        Ok(())
    }

    /// The search is a bonus, and must leave the later stages their time.
    fn search_time(&self, session: Option<&Session>) -> Duration {
        let left = session
            .map_or(Duration::MAX, |session| session.deadline() - tokio::time::Instant::now());
        self.assignment.search_time.min(left / 4)
    }
}
