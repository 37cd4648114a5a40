//! The work that needs no model: set-up, ready-made reproductions, and the search of the history.

use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::snippet::{self, Snippet};
use reprobot_models::Session;
use reprobot_record::claims::{Approach, Reproduction};
use reprobot_record::findings::{History, Moment, REPRO_PATCH};
use reprobot_record::redact::Redacted;
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Stage;
use reprobot_sandbox::{File, REPO};

use super::Run;
use crate::elsewhere::Portable;
use crate::history::Search;
use crate::prover::ProvenReproduction;
use crate::recipe::Recipe;
use crate::{Bench, Disproof, excerpt, ruling};

/// Code in a report was not written to end, and may be a server or wait for input.
const SNIPPET_SECONDS: u32 = 120;

impl Run<'_> {
    pub(super) async fn prepare(&mut self) -> Result<Bench> {
        let bench = self.case.site.prepare(&self.progress.findings.base_commit).await?;
        self.obstacle = bench.build_failure.as_ref().map(|output| {
            let message =
                format!("the project does not build at the base commit.\n{}", excerpt::of(output));
            RunError::new(ErrorCode::BuildFailed, message)
        });
        Ok(bench)
    }

    /// The maintainer's reproduction, or else those that the report holds.
    pub(super) fn ready_made(&self) -> Vec<Snippet> {
        self.case
            .given
            .clone()
            .map_or_else(|| snippet::candidates(&self.case.report), |given| vec![given])
    }

    /// The first of them that is proven. A refusal is recorded if someone `counts_on` them.
    pub(super) async fn try_ready_made(
        &mut self,
        bench: &Bench,
        counts_on: bool,
    ) -> Result<Option<ProvenReproduction>> {
        for snippet in self.ready_made() {
            match ruling(self.prove_snippet(bench, snippet).await)? {
                Ok(proven) => {
                    self.keep_reproduction(bench, &proven);
                    return Ok(Some(proven));
                }
                Err(disproof) if counts_on => drop(self.refuse(Stage::Reproduce, disproof)),
                Err(_) => {}
            }
        }
        Ok(None)
    }

    async fn prove_snippet(&self, bench: &Bench, snippet: Snippet) -> Result<ProvenReproduction> {
        let exact = |text: &String| {
            text.clone()
                .try_into()
                .map_err(|_| Disproof::new("It holds one of reprobot's own secrets."))
        };
        let (notes, approach, timeout_seconds) = match self.case.given {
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
        bench.prove_reproduction(&claim, self.recipe(&claim)?, files).await
    }

    pub(super) fn recipe(&self, claim: &Reproduction) -> Result<Recipe, Disproof> {
        Recipe::new(claim, self.progress.findings.classification.as_ref(), &self.case.site.project)
    }

    pub(super) fn keep_reproduction(&mut self, bench: &Bench, proven: &ProvenReproduction) {
        self.progress.attachments.insert(REPRO_PATCH.into(), proven.patch.clone());
        self.keep_pictures(Moment::Before, &proven.shots);
        let source: Vec<_> =
            bench.files.keys().filter(|path| bench.is_product(path)).cloned().collect();
        self.finish(|findings| {
            findings.frames = snippet::frames(&proven.output, REPO, &source);
            findings.reproduction = Some(proven.claim.clone());
            findings.proof = Some(proven.proof.clone());
        });
    }

    /// For the commit that brought the bug, or if it was proven at an older release, that took it away.
    pub(super) async fn search_history(
        &mut self,
        bench: &Bench,
        proven: &ProvenReproduction,
        session: Option<&Session>,
    ) -> Result<()> {
        let limit = self.search_time(session);
        if limit.is_zero() || self.progress.findings.history != History::default() {
            return Ok(());
        }
        let history = if proven.proof.is_intermittent() {
            History {
                note: Some(Redacted::new("A bug that shows only sometimes is not bisected.")),
                ..History::default()
            }
        } else {
            let reproduction =
                Portable { recipe: &proven.recipe, patch: &proven.patch, origin: &bench.commit };
            Search::new(bench, reproduction, &proven.proof.commit).run(limit).await?
        };
        self.finish(|findings| findings.history = history);
        Ok(())
    }

    /// The search is a bonus, and must leave the later stages their time.
    fn search_time(&self, session: Option<&Session>) -> Duration {
        let left = session
            .map_or(Duration::MAX, |session| session.deadline() - tokio::time::Instant::now());
        self.case.search_time.min(left / 4)
    }
}
