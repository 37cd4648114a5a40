//! The challenge stage: a fresh conversation tries to break a proven fix.

use anyhow::{Context, Result};
use reprobot_agent::ToolSpec;
use reprobot_models::Session;
use reprobot_prover::counterexample::{self, Breaking};
use reprobot_prover::fix::Mending;
use reprobot_prover::reproduction::Failing;
use reprobot_prover::{Proven, Prover, ruling};
use reprobot_record::claims::{Challenge, Objection};
use reprobot_record::paths::is_scratch;
use reprobot_record::stage::Stage;
use serde_json::json;

use super::Run;
use super::briefing::Briefing;

/// `None` if the model found nothing. An error means that the stage did not finish.
pub(super) async fn challenge(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    failing: &Proven<Failing>,
    mending: &Proven<Mending>,
) -> Result<Option<Proven<Breaking>>> {
    run.begin(Stage::Challenge);
    let tree = mending
        .tree
        .with(&failing.files.clone().into_iter().filter(|(path, _)| is_scratch(path)).collect());
    let mut briefing = Briefing::open(
        run,
        prover,
        &tree,
        session,
        Stage::Challenge,
        vec![ToolSpec::submit::<Challenge>()],
    )
    .await?;
    let more = json!({"patch": String::from_utf8_lossy(&mending.patch)});
    let instructions = briefing.instructions(run, "challenge", "challenge", Some(failing), more)?;

    let mut stage = briefing.conversation.begin::<Challenge>(instructions);
    loop {
        let claim = stage.next_submission().await?.context("no counterexample held up")?;
        if claim.outcome == Objection::None {
            stage.fail_if_cut_short()?;
            return Ok(None);
        }
        let attempt = async {
            let files = stage.toolbox().shell.collect_listed(&claim.files).await??;
            counterexample::prove(
                &prover.checkout,
                mending,
                &claim,
                run.findings().classification.as_ref(),
                files,
            )
            .await
        };
        match ruling(attempt.await)? {
            Ok(breaking) => return Ok(Some(breaking)),
            Err(disproof) => stage.reject(run.refuse(Stage::Challenge, disproof)),
        }
    }
}
