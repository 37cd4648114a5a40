//! The reproduce stage.

use anyhow::Result;
use reprobot_agent::ToolSpec;
use reprobot_models::Session;
use reprobot_record::claims::{Attempt, Diagnosis, Reproduction};
use reprobot_record::findings::{Conclusion, Moment, REPRO_PATCH};
use reprobot_record::stage::Stage;
use serde_json::json;

use super::Run;
use super::briefing::Briefed;
use crate::gates::unreproduced;
use crate::prover::ProvenReproduction;
use crate::{Bench, Desk, browser, pictures, ruling};

impl Run<'_> {
    /// A proven reproduction, or the conclusion that there is none. `investigator` is left with the
    /// conversation, if there was one, for diagnose to go on with.
    pub(super) async fn reproduce(
        &mut self,
        bench: &Bench,
        session: &Session,
        investigator: &mut Option<Briefed>,
    ) -> Result<Result<ProvenReproduction, Conclusion>> {
        let proven = match self.progress.findings.reproduction {
            Some(_) => self.recall(bench).await?,
            None => {
                self.begin(Stage::Reproduce);
                let is_given = self.case.given.is_some();
                match self.try_ready_made(bench, is_given).await? {
                    Some(given) if is_given => Some(given),
                    head_start => {
                        let submit_tools = vec![
                            ToolSpec::submit::<Reproduction>(),
                            ToolSpec::submit::<Diagnosis>(),
                        ];
                        let briefed = investigator.insert(
                            self.brief(bench, session, head_start.as_ref(), submit_tools).await?,
                        );
                        self.ask_for_reproduction(bench, briefed, head_start).await?
                    }
                }
            }
        };
        Ok(proven.ok_or_else(|| unreproduced(&self.progress.findings)))
    }

    async fn recall(&self, bench: &Bench) -> Result<Option<ProvenReproduction>> {
        let (findings, attachments) = (&self.progress.findings, &self.progress.attachments);
        match (&findings.reproduction, &findings.proof, attachments.get(REPRO_PATCH)) {
            (Some(claim), Some(proof), Some(patch)) => {
                bench.recall(claim, self.recipe(claim)?, patch, proof).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// If the model does no better, `head_start` stands.
    async fn ask_for_reproduction(
        &mut self,
        bench: &Bench,
        briefed: &mut Briefed,
        head_start: Option<ProvenReproduction>,
    ) -> Result<Option<ProvenReproduction>> {
        let instructions =
            self.instructions(briefed, "reproduce", self.skill(), head_start.as_ref(), json!({}))?;
        let mut stage = briefed.conversation.begin::<Reproduction>(instructions);
        let mut last_claim = None;
        while let Some(claim) = stage.next_submission().await? {
            let claim = last_claim.insert(claim);
            let desk = &mut stage.toolbox().desk;
            let release = claim.reported_release.as_deref().filter(|tag| !tag.is_empty());
            let attempt = match (claim.outcome, release) {
                (Attempt::Reproduced, _) => self.prove(bench, claim, None, desk).await,
                (Attempt::NotReproduced, Some(_)) if head_start.is_none() => {
                    self.prove(bench, claim, release, desk).await
                }
                _ => {
                    stage.unhurried()?;
                    break;
                }
            };
            match ruling(attempt)? {
                Ok(proven) => return Ok(Some(proven)),
                Err(disproof) => stage.reject(self.refuse(Stage::Reproduce, disproof)),
            }
        }
        if let Some(claim) = last_claim.filter(|_| head_start.is_none()) {
            let shots = pictures::declared(&mut stage.toolbox().desk, &claim).await?;
            self.keep_pictures(Moment::Before, &shots);
            self.finish(|findings| findings.reproduction = Some(claim));
        }
        Ok(head_start)
    }

    fn skill(&self) -> &str {
        let classification =
            self.progress.findings.classification.as_ref().expect("classify comes first");
        match self.case.site.project.skill(&classification.area, classification.requires_browser) {
            // The report does not need the browser, or the run would have been skipped.
            "repro-admin" | "repro-public" if !browser::is_installed() => "repro-api",
            skill => skill,
        }
    }

    /// Proves the claim at the base commit, or at an older `release`.
    async fn prove(
        &mut self,
        bench: &Bench,
        claim: &Reproduction,
        release: Option<&str>,
        desk: &mut Desk,
    ) -> Result<ProvenReproduction> {
        let (recipe, files) = (self.recipe(claim)?, desk.collect_listed(&claim.files).await?);
        let mut proven = match release {
            Some(release) => bench.prove_already_fixed(claim, recipe, files, release).await?,
            None => bench.prove_reproduction(claim, recipe, files).await?,
        };
        // Pictures that the model took by hand, and the command does not.
        for shot in pictures::declared(desk, claim).await? {
            if proven.shots.iter().all(|taken| taken.description != shot.description) {
                proven.shots.push(shot);
            }
        }
        self.keep_reproduction(bench, &proven);
        Ok(proven)
    }
}
