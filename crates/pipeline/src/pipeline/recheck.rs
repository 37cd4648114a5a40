//! An earlier run's reproduction at a later commit, with no model.

use anyhow::Result;
use reprobot_prover::{already_fixed, reproduction, ruling};
use reprobot_record::findings::{Conclusion, Findings, Outcome, REPRO_PATCH, Reason};

use super::history::search_history;
use super::{Results, Run, ready_made, revise};

pub(super) async fn recheck(run: &mut Run<'_>, earlier: &Results) -> Result<Conclusion> {
    let Results { findings: known, attachments } = earlier;
    let patch = attachments.get(REPRO_PATCH).map_or(&[][..], Vec::as_slice);
    let was_gone = known.reason == Some(Reason::AlreadyFixed);
    let prover = run.prepare().await?;

    if let Ok(failing) = ruling(already_fixed::prove_again(&prover, known, patch).await)? {
        run.keep_reproduction(&failing);
        if was_gone && known.history.fixed_by.is_some() {
            run.results.findings.history.clone_from(&known.history);
        }
        search_history(run, &prover, &failing, None).await?;
        return Ok((Outcome::NotReproduced, Reason::AlreadyFixed));
    }
    if known.fix_proof().is_some() {
        return revise::revise(run, None, earlier).await;
    }
    let again = ruling(reproduction::prove_again(&prover.checkout, known, patch).await)?;
    let (Ok(failing), Some(proof)) = (again, &known.proof) else {
        return ready_made::without_model(run).await;
    };
    run.keep_reproduction(&failing);
    run.keep_witness(proof.witness.as_ref());
    // A bug that has come back needs a new look. Of any other, what was judged still stands.
    let Some(conclusion) = known.outcome.zip(known.reason).filter(|_| !was_gone) else {
        return Ok((Outcome::Reproduced, Reason::NeedsModel));
    };
    run.finish(|findings| {
        let Findings { classification, diagnosis, verdict, history, .. } = known.clone();
        *findings = Findings { classification, diagnosis, verdict, history, ..findings.clone() };
        if let Some(own) = &mut findings.proof {
            own.without_source.clone_from(&proof.without_source);
        }
    });
    Ok(conclusion)
}
