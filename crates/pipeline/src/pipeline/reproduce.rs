//! The reproduce stage.

use anyhow::Result;
use reprobot_agent::ToolSpec;
use reprobot_models::Session;
use reprobot_prover::already_fixed::{self, Past};
use reprobot_prover::reproduction::{self, Failing};
use reprobot_prover::{Proven, Prover, Unproven, pictures, ruling};
use reprobot_record::claims::{Attempt, Diagnosis, Reproduction};
use reprobot_record::findings::{Conclusion, Moment, REPRO_PATCH};
use reprobot_record::redact::Evidence;
use reprobot_record::stage::Stage;
use reprobot_workspace::{Shell, browser};
use serde_json::json;

use super::briefing::{Briefing, await_quick_checks};
use super::{Run, ready_made, revise, uploads};
use crate::gates::unreproduced;
use crate::hints::nearest_tests;

/// A failing command, or the conclusion that there is none. `investigator` is left with the
/// conversation, if there was one, for diagnose to go on with.
pub(super) async fn reproduce(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    investigator: &mut Option<Briefing>,
) -> Result<Result<Proven<Failing>, Conclusion>> {
    let findings = run.findings();
    let failing =
        match run.results.attachments.get(REPRO_PATCH).filter(|_| findings.proof.is_some()) {
            Some(patch) => Some(reproduction::recall(&prover.checkout, findings, patch).await?),
            None if findings.reproduction.is_some() => None,
            None => {
                run.begin(Stage::Reproduce);
                let is_given = run.assignment.given.is_some();
                match ready_made::first_proven(run, prover, is_given).await? {
                    Some(given) if is_given => Some(given),
                    head_start => ask(run, prover, session, investigator, head_start).await?,
                }
            }
        };
    Ok(failing.ok_or_else(|| unreproduced(run.findings())))
}

/// If the model does no better, `head_start` stands.
async fn ask(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    investigator: &mut Option<Briefing>,
    head_start: Option<Proven<Failing>>,
) -> Result<Option<Proven<Failing>>> {
    if run.assignment.fix {
        await_quick_checks(prover, &[]).await;
    }
    let earlier = revise::earlier_files(run);
    let mut files = head_start.as_ref().map(|failing| failing.files.clone()).unwrap_or_default();
    files.extend(earlier.clone());
    let tree = prover.checkout.with(&files);
    let submit_tools = vec![ToolSpec::submit::<Reproduction>(), ToolSpec::submit::<Diagnosis>()];
    let briefing = investigator
        .insert(Briefing::open(run, prover, &tree, session, Stage::Reproduce, submit_tools).await?);
    let report = &run.assignment.report;
    let tests = nearest_tests(&tree, &format!("{0} {0} {1}", report.title, report.body));
    let has_history = tree.codebase.repository.first_parent(&tree.commit).await.is_some();
    let more = json!({"tests": tests, "has_history": has_history, "earlier": Vec::from_iter(earlier.keys())});
    let instructions =
        briefing.instructions(run, "reproduce", skill(run), head_start.as_ref(), more)?;

    briefing.conversation.show(uploads::images(&run.assignment.uploads));
    let mut stage = briefing.conversation.begin::<Reproduction>(instructions);
    let mut last_claim = None;
    while let Some(claim) = stage.next_submission().await? {
        let claim = last_claim.insert(claim);
        let past = past_of(claim).filter(|_| head_start.is_none());
        if claim.outcome != Attempt::Reproduced && past.is_none() {
            stage.fail_if_cut_short()?;
            break;
        }
        match ruling(prove(run, prover, claim, past, &mut stage.toolbox().shell).await)? {
            Ok(failing) => return Ok(Some(failing)),
            Err(disproof) => stage.reject(run.refuse(Stage::Reproduce, disproof)),
        }
    }
    if let Some(claim) = last_claim.filter(|_| head_start.is_none()) {
        run.keep_pictures(
            Moment::Before,
            &pictures::declared(&mut stage.toolbox().shell, &claim.screenshots).await?,
        );
        run.finish(|findings| findings.reproduction = Some(claim));
    }
    Ok(head_start)
}

/// Where a bug that does not show at the base commit is said to show.
fn past_of(claim: &Reproduction) -> Option<Past<'_>> {
    fn given(field: &Option<Evidence>) -> Option<&str> {
        field.as_deref().filter(|text| !text.is_empty())
    }
    let past = given(&claim.fixed_by)
        .map(Past::Undoing)
        .or(given(&claim.reported_release).map(Past::Release));
    past.filter(|_| claim.outcome == Attempt::NotReproduced)
}

fn skill<'a>(run: &Run<'a>) -> &'a str {
    let classification = run.findings().classification.as_ref().expect("classify comes first");
    match run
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

async fn prove(
    run: &mut Run<'_>,
    prover: &Prover,
    claim: &Reproduction,
    past: Option<Past<'_>>,
    shell: &mut Shell,
) -> Result<Proven<Failing>, Unproven> {
    let (files, classification) =
        (shell.collect_listed(&claim.files).await??, run.findings().classification.as_ref());
    let failing = match past {
        Some(past) => already_fixed::prove(prover, claim, classification, files, past).await?,
        None => reproduction::prove(&prover.checkout, claim, classification, files).await?,
    };
    // Pictures that the model took by hand, and the command does not.
    let mut by_hand = pictures::declared(shell, &claim.screenshots).await?;
    by_hand.retain(|shot| failing.shots.iter().all(|taken| taken.description != shot.description));
    run.keep_pictures(Moment::Before, failing.shots.iter().chain(&by_hand));
    run.keep_reproduction(&failing);
    Ok(failing)
}
