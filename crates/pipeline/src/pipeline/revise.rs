//! Goes on from an earlier run: on a base that has moved, or with a maintainer's wish.

use anyhow::Result;
use reprobot_models::Session;
use reprobot_prover::{reproduction, ruling};
use reprobot_record::findings::{Conclusion, FIX_PATCH, FixProof, Outcome, REPRO_PATCH, Reason};
use reprobot_record::stage::Stage;

use super::fix::{self, Start};
use super::{Results, Run};
use crate::gates::needs_a_witness;

pub(super) async fn revise(
    run: &mut Run<'_>,
    session: Option<&Session>,
    earlier: &Results,
) -> Result<Conclusion> {
    let Results { findings: known, attachments } = earlier;
    let patch = |name| attachments.get(name).map_or(&[][..], Vec::as_slice);
    run.finish(|findings| {
        findings.classification.clone_from(&known.classification);
        findings.diagnosis.clone_from(&known.diagnosis);
        findings.verdict.clone_from(&known.verdict);
        findings.history.clone_from(&known.history);
    });
    let prover = run.prepare().await?;
    let base = &prover.checkout;
    let failing = match ruling(reproduction::prove_again(base, known, patch(REPRO_PATCH)).await)? {
        Ok(failing) => failing,
        Err(disproof) => {
            run.refuse(Stage::Reproduce, disproof);
            return Ok((Outcome::NotReproduced, Reason::NotSeen));
        }
    };
    run.keep_reproduction(&failing);

    let changes = base.codebase.repository.apply(&base.commit, patch(FIX_PATCH)).await?;
    let mut trouble = None;
    if let (None, Some(changes), Some(claim)) = (&run.findings().directive, &changes, &known.fix) {
        match ruling(
            reprobot_prover::fix::prove(&prover, claim, &failing, &[], changes.clone()).await,
        )? {
            Ok(mending) => {
                let before = known.fix_proof();
                let counterexamples =
                    before.into_iter().flat_map(|proof| proof.counterexamples.clone()).collect();
                let challenged = before.is_some_and(|proof| proof.challenged);
                run.results.findings.fix = Some(claim.clone());
                fix::keep(
                    run,
                    &mending,
                    FixProof { challenged, counterexamples, ..mending.proof.clone() },
                );
                return Ok((Outcome::Fixed, Reason::ProvenFix));
            }
            Err(disproof) => trouble = Some(run.refuse(Stage::Fix, disproof)),
        }
    }
    let start = Start::Revising { patch: patch(FIX_PATCH), changes, trouble };
    let conclusion = match session {
        Some(session) => Box::pin(fix::fix(run, &prover, session, &failing, start)).await?,
        None => (Outcome::Reproduced, Reason::NeedsModel),
    };
    // The earlier run's witness still shows that this command's failure is the product's.
    run.keep_witness(known.proof.as_ref().and_then(|proof| proof.witness.as_ref()));
    Ok(needs_a_witness(conclusion, &mut run.results.findings))
}
