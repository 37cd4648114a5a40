//! Classify, diagnose, verify and fix.

use anyhow::Result;
use reprobot_agent::{ToolSpec, ask};
use reprobot_models::Session;
use reprobot_prover::{ProvenFix, ProvenReproduction, Prover, ruling};
use reprobot_record::claims::{Classification, Diagnosis, Fix, Judgment, Location, Verdict};
use reprobot_record::findings::{Conclusion, FIX_PATCH, Moment, Outcome, Reason};
use reprobot_record::paths::relative_path;
use reprobot_record::redact::Redacted;
use reprobot_record::stage::{Role, Stage};
use reprobot_sandbox::REPO;
use serde_json::json;

use super::Run;
use super::briefing::Briefed;
use crate::prompts;

impl Run<'_> {
    pub(super) async fn classify(&mut self, session: &Session) -> Result<Classification> {
        if let Some(done) = &self.results.findings.classification {
            return Ok(done.clone());
        }
        self.begin(Stage::Classify);
        let areas = self.assignment.codebase.project.areas();
        let system = prompts::render("classify", &json!({"areas": areas}))?;
        let mut classification: Classification =
            ask(session, system, self.report_for(session, Role::Classify)).await?;
        let area = areas.keys().find(|name| name.eq_ignore_ascii_case(&classification.area));
        classification.area = Redacted::new(area.map_or("other", String::as_str));
        self.finish(|findings| findings.classification = Some(classification.clone()));
        Ok(classification)
    }

    /// Goes on with the `investigator`'s conversation. Without `proven`, the diagnosis is only a lead.
    pub(super) async fn diagnose(
        &mut self,
        prover: &Prover,
        session: &Session,
        investigator: Option<Briefed>,
        proven: Option<&ProvenReproduction>,
    ) -> Result<Diagnosis> {
        if let Some(done) = &self.results.findings.diagnosis {
            return Ok(done.clone());
        }
        self.begin(Stage::Diagnose);
        let culprit = match &self.results.findings.history.broken_by {
            Some(commit) => Some(prover.checkout.codebase.repository.show(commit).await?),
            None => None,
        };
        let more = json!({"is_first": investigator.is_none(), "culprit": culprit});
        let mut briefed = match investigator {
            Some(briefed) => briefed,
            None => {
                self.brief(prover, session, proven, vec![ToolSpec::submit::<Diagnosis>()]).await?
            }
        };
        let instructions = self.instructions(&briefed, "diagnose", "diagnose", proven, more)?;
        let mut diagnosis =
            briefed.conversation.begin::<Diagnosis>(instructions).valid_submission().await?;

        // A location becomes a link, so it must be a file of the commit.
        let real = |Location { path, line }| {
            let path = relative_path(&path, REPO)
                .filter(|path| prover.checkout.files.contains_key(path))?;
            Some(Location { path: path.try_into().ok()?, line })
        };
        diagnosis.locations = diagnosis.locations.into_iter().filter_map(real).collect();
        self.finish(|findings| findings.diagnosis = Some(diagnosis.clone()));
        Ok(diagnosis)
    }

    pub(super) async fn verify(
        &mut self,
        prover: &Prover,
        session: &Session,
        proven: &ProvenReproduction,
    ) -> Result<Verdict> {
        if let Some(done) = &self.results.findings.verdict {
            return Ok(done.clone());
        }
        self.begin(Stage::Verify);
        let mut briefed =
            self.brief(prover, session, Some(proven), vec![ToolSpec::submit::<Verdict>()]).await?;
        let code = self.code_at_fault(prover).await?;
        let instructions = self.instructions(&briefed, "verify", "verify", Some(proven), code)?;
        let mut stage = briefed.conversation.begin::<Verdict>(instructions);
        let reasoning = Redacted::new("The model gave no verdict that could be checked.");
        let mut verdict = Verdict {
            verdict: Judgment::Unclear,
            matches_report: true,
            reasoning,
            citations: Vec::new(),
        };
        while let Some(claim) = stage.next_submission().await? {
            if !claim.matches_report || claim.verdict == Judgment::Unclear {
                stage.fail_if_cut_short()?;
            }
            verdict.matches_report = claim.matches_report;
            match ruling(prover.prove_verdict(&claim).await)? {
                Ok(checked) => {
                    verdict = checked;
                    break;
                }
                Err(disproof) => stage.reject(self.refuse(Stage::Verify, disproof)),
            }
        }
        self.finish(|findings| findings.verdict = Some(verdict.clone()));
        Ok(verdict)
    }

    pub(super) async fn fix(
        &mut self,
        prover: &Prover,
        session: &Session,
        proven: &ProvenReproduction,
    ) -> Result<Conclusion> {
        self.begin(Stage::Fix);
        let mut briefed =
            self.brief(prover, session, Some(proven), vec![ToolSpec::submit::<Fix>()]).await?;
        let code = self.code_at_fault(prover).await?;
        let instructions = self.instructions(&briefed, "fix", "fix", Some(proven), code)?;
        let mut stage = briefed.conversation.begin::<Fix>(instructions);
        while let Some(claim) = stage.next_submission().await? {
            self.results.findings.fix = Some(claim.clone());
            if !claim.fixed {
                stage.fail_if_cut_short()?;
                return Ok((Outcome::Reproduced, Reason::FixAbandoned));
            }
            match ruling(prover.prove_fix(&claim, proven, &mut stage.toolbox().shell).await)? {
                Ok(fix) => {
                    self.keep_fix(fix);
                    return Ok((Outcome::Fixed, Reason::ProvenFix));
                }
                Err(disproof) => stage.reject(self.refuse(Stage::Fix, disproof)),
            }
        }
        Ok((Outcome::Reproduced, Reason::Unproven))
    }

    fn keep_fix(&mut self, ProvenFix { patch, proof: fix_proof, shots, .. }: ProvenFix) {
        self.results.attachments.insert(FIX_PATCH.into(), patch);
        self.keep_pictures(Moment::After, &shots);
        self.results.findings.proof.as_mut().expect("a fix follows a proof").fix = Some(fix_proof);
    }
}
