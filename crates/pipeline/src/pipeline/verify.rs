//! The verify stage.

use anyhow::Result;
use reprobot_agent::ToolSpec;
use reprobot_models::Session;
use reprobot_prover::reproduction::Failing;
use reprobot_prover::{Proven, Prover, ruling, verdict};
use reprobot_record::claims::{Judgment, Review, Verdict};
use reprobot_record::redact::Redacted;
use reprobot_record::stage::Stage;
use serde_json::json;

use super::Run;
use super::briefing::{Briefing, code_at_fault};

/// A judgment that was not given is not a yes, so with no valid review the run fails.
pub(super) async fn verify(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    failing: &Proven<Failing>,
) -> Result<Verdict> {
    if let Some(done) = &run.findings().verdict {
        return Ok(done.clone());
    }
    run.begin(Stage::Verify);
    let tree = prover.checkout.with(&failing.files);
    let mut briefing = Briefing::open(
        run,
        prover,
        &tree,
        session,
        Stage::Verify,
        vec![ToolSpec::submit::<Review>()],
    )
    .await?;
    let more = json!({"code": code_at_fault(run, &prover.checkout).await?});
    let instructions = briefing.instructions(run, "verify", "verify", Some(failing), more)?;

    let mut stage = briefing.conversation.begin::<Review>(instructions);
    let mut review = stage.valid_submission().await?;
    let verdict = loop {
        if !review.matches_report || review.verdict == Judgment::Unclear {
            stage.fail_if_cut_short()?;
        }
        match ruling(verdict::prove(&prover.checkout, &review).await)? {
            Ok(checked) => break Verdict::clone(&checked),
            Err(disproof) => stage.reject(run.refuse(Stage::Verify, disproof)),
        }
        match stage.next_submission().await? {
            Some(mended) => review = mended,
            None => {
                let reasoning = Redacted::new(
                    "The model held this to be intended, but cited nothing that says so.",
                );
                break Verdict {
                    verdict: Judgment::Unclear,
                    reasoning,
                    citations: Vec::new(),
                    ..review.into()
                };
            }
        }
    };
    run.finish(|findings| findings.verdict = Some(verdict.clone()));
    Ok(verdict)
}
