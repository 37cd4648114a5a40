//! The reproduce stage.

use anyhow::Result;
use reprobot_agent::ToolSpec;
use reprobot_models::Session;
use reprobot_prover::{ProvenReproduction, Prover, Unproven, pictures, ruling};
use reprobot_record::claims::{Attempt, Diagnosis, Reproduction};
use reprobot_record::findings::{Conclusion, Moment, REPRO_PATCH};
use reprobot_record::stage::Stage;
use reprobot_workspace::{Shell, browser};
use serde_json::json;

use super::Run;
use super::briefing::Briefed;
use crate::gates::unreproduced;

impl Run<'_> {
    /// A proven reproduction, or the conclusion that there is none. `investigator` is left with the
    /// conversation, if there was one, for diagnose to go on with.
    pub(super) async fn reproduce(
        &mut self,
        prover: &Prover,
        session: &Session,
        investigator: &mut Option<Briefed>,
    ) -> Result<Result<ProvenReproduction, Conclusion>> {
        let proven = match self.results.findings.reproduction {
            Some(_) => self.recall(prover).await?,
            None => {
                self.begin(Stage::Reproduce);
                let is_given = self.assignment.given.is_some();
                match self.try_ready_made(prover, is_given).await? {
                    Some(given) if is_given => Some(given),
                    head_start => {
                        let submit_tools = vec![
                            ToolSpec::submit::<Reproduction>(),
                            ToolSpec::submit::<Diagnosis>(),
                        ];
                        let briefed = investigator.insert(
                            self.brief(prover, session, head_start.as_ref(), submit_tools).await?,
                        );
                        self.ask_for_reproduction(prover, briefed, head_start).await?
                    }
                }
            }
        };
        Ok(proven.ok_or_else(|| unreproduced(&self.results.findings)))
    }

    async fn recall(&self, prover: &Prover) -> Result<Option<ProvenReproduction>> {
        let (findings, attachments) = (&self.results.findings, &self.results.attachments);
        match (&findings.reproduction, &findings.proof, attachments.get(REPRO_PATCH)) {
            (Some(claim), Some(proof), Some(patch)) => prover
                .recall(
                    claim,
                    self.experiment(claim).map_err(|stored| anyhow::anyhow!(stored.why))?,
                    patch,
                    proof,
                )
                .await
                .map(Some),
            _ => Ok(None),
        }
    }

    /// If the model does no better, `head_start` stands.
    async fn ask_for_reproduction(
        &mut self,
        prover: &Prover,
        briefed: &mut Briefed,
        head_start: Option<ProvenReproduction>,
    ) -> Result<Option<ProvenReproduction>> {
        let instructions =
            self.instructions(briefed, "reproduce", self.skill(), head_start.as_ref(), json!({}))?;
        let mut stage = briefed.conversation.begin::<Reproduction>(instructions);
        let mut last_claim = None;
        while let Some(claim) = stage.next_submission().await? {
            let claim = last_claim.insert(claim);
            let shell = &mut stage.toolbox().shell;
            let release = claim.reported_release.as_deref().filter(|tag| !tag.is_empty());
            let attempt = match (claim.outcome, release) {
                (Attempt::Reproduced, _) => self.prove(prover, claim, None, shell).await,
                (Attempt::NotReproduced, Some(_)) if head_start.is_none() => {
                    self.prove(prover, claim, release, shell).await
                }
                _ => {
                    stage.fail_if_cut_short()?;
                    break;
                }
            };
            match ruling(attempt)? {
                Ok(proven) => return Ok(Some(proven)),
                Err(disproof) => stage.reject(self.refuse(Stage::Reproduce, disproof)),
            }
        }
        if let Some(claim) = last_claim.filter(|_| head_start.is_none()) {
            let shots = pictures::declared(&mut stage.toolbox().shell, &claim).await?;
            self.keep_pictures(Moment::Before, &shots);
            self.finish(|findings| findings.reproduction = Some(claim));
        }
        Ok(head_start)
    }

    fn skill(&self) -> &str {
        let classification =
            self.results.findings.classification.as_ref().expect("classify comes first");
        match self
            .assignment
            .codebase
            .project
            .skill(&classification.area, classification.requires_browser)
        {
            // The report does not need the browser, or the run would have been skipped.
            "repro-admin" | "repro-public" if !browser::is_installed() => "repro-api",
            skill => skill,
        }
    }

    /// Proves the claim at the base commit, or at an older `release`.
    async fn prove(
        &mut self,
        prover: &Prover,
        claim: &Reproduction,
        release: Option<&str>,
        shell: &mut Shell,
    ) -> Result<ProvenReproduction, Unproven> {
        let (experiment, files) =
            (self.experiment(claim)?, shell.collect_listed(&claim.files).await??);
        let mut proven = match release {
            Some(release) => prover.prove_already_fixed(claim, experiment, files, release).await?,
            None => prover.prove_reproduction(claim, experiment, files).await?,
        };
        // Pictures that the model took by hand, and the command does not.
        for shot in pictures::declared(shell, claim).await? {
            if proven.shots.iter().all(|taken| taken.description != shot.description) {
                proven.shots.push(shot);
            }
        }
        self.keep_reproduction(prover, &proven);
        Ok(proven)
    }
}
