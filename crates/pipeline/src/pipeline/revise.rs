//! Goes on from an earlier run: on a base that has moved, or with a maintainer's wish.

use anyhow::Result;
use reprobot_git::{Changes, File};
use reprobot_models::Session;
use reprobot_prover::reproduction::Failing;
use reprobot_prover::{Prover, reproduction, ruling};
use reprobot_record::findings::{Conclusion, FIX_PATCH, FixProof, Outcome, REPRO_PATCH, Reason};
use reprobot_record::paths::SCRATCH;
use reprobot_record::stage::Stage;

use super::fix::{self, Start};
use super::{Results, Run, stages};
use crate::gates::needs_a_witness;

pub(super) async fn revise(
    run: &mut Run<'_>,
    session: Option<&Session>,
    earlier: &Results,
) -> Result<Conclusion> {
    let Results { findings: known, attachments } = earlier;
    let patch = |name| attachments.get(name).map_or(&[][..], Vec::as_slice);
    let prover = run.prepare().await?;
    let base = &prover.checkout;
    let failing = match ruling(reproduction::prove_again(base, known, patch(REPRO_PATCH)).await)? {
        Ok(failing) => failing,
        Err(disproof) => {
            run.refuse(Stage::Reproduce, disproof);
            // The bug may be gone, or only the tests round the reproduction may have changed.
            let (Some(session), Some(_)) = (session, &run.findings().classification) else {
                return Ok((Outcome::NotReproduced, Reason::NotSeen));
            };
            let conclusion = Box::pin(stages(run, &prover, session)).await?;
            return Ok(needs_a_witness(conclusion, &mut run.results.findings));
        }
    };
    run.finish(|findings| {
        findings.diagnosis.clone_from(&known.diagnosis);
        findings.verdict.clone_from(&known.verdict);
        findings.history.clone_from(&known.history);
    });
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
    // A reproduction that conflicts is carried over as whole files, which would undo the base's changes.
    let mut files = failing.files.clone();
    files.retain(|path, _| !base.files.contains_key(path));
    let applies = changes.is_some();
    files.extend(changes.unwrap_or_default());
    let start = Start::Revising { patch: patch(FIX_PATCH), files, applies, trouble };
    let conclusion = match session {
        Some(session) => Box::pin(fix::fix(run, &prover, session, &failing, start)).await?,
        None => (Outcome::Reproduced, Reason::NeedsModel),
    };
    // The earlier run's witness still shows that this command's failure is the product's.
    run.keep_witness(known.proof.as_ref().and_then(|proof| proof.witness.as_ref()));
    Ok(needs_a_witness(conclusion, &mut run.results.findings))
}

/// Where the fixer of a new reproduction starts, if there is an earlier fix.
pub(super) async fn from_earlier_fix<'a>(
    run: &Run<'a>,
    prover: &Prover,
    failing: &Failing,
) -> Result<Option<Start<'a>>> {
    let (Some(patch), base) = (earlier_patch(run, FIX_PATCH), &prover.checkout) else {
        return Ok(None);
    };
    let changes = base.codebase.repository.apply(&base.commit, patch).await?;
    let applies = changes.is_some();
    // The new reproduction's tests must not give way to the earlier fix's.
    let files = changes.into_iter().flatten().chain(failing.files.clone()).collect();
    Ok(Some(Start::Revising { patch, files, applies, trouble: None }))
}

/// An earlier run's patches as scratch files, for whoever reproduces the bug anew.
pub(super) fn earlier_files(run: &Run) -> Changes {
    let files = [REPRO_PATCH, FIX_PATCH].into_iter().filter_map(|name| {
        Some((format!("{SCRATCH}earlier-{name}"), Some(File::plain(earlier_patch(run, name)?))))
    });
    files.collect()
}

fn earlier_patch<'a>(run: &Run<'a>, name: &str) -> Option<&'a [u8]> {
    let patch = run.assignment.earlier.as_ref()?.attachments.get(name)?;
    (!patch.is_empty()).then_some(patch)
}
