//! The diagnose stage, and the probe that shows its cause by experiment.

use anyhow::Result;
use reprobot_agent::{OpenStage, ToolSpec, parse_args};
use reprobot_models::Session;
use reprobot_prover::reproduction::{self, Failing};
use reprobot_prover::witness::{self, Probe};
use reprobot_prover::{Disproof, Proven, Prover, Unproven, ruling};
use reprobot_record::claims::{Diagnosis, Location, Reproduction};
use reprobot_record::findings::History;
use reprobot_record::paths::relative_path;
use reprobot_record::stage::Stage;
use reprobot_sandbox::REPO;
use serde_json::json;

use super::briefing::Briefing;
use super::{Run, if_possible};
use crate::tools::Tools;

const NO_PROBE: &str = "Nothing shows yet that the product causes this failure. Change its code, however crudely, \
                        so that the reproduction passes, and submit again. If you cannot, submit as it is.";
const MEND_EITHER: &str = "Mend the probe. If the reproduction is at fault, mend that and call submit_reproduction again first.";

/// Goes on with the `investigator`'s conversation, in which the reproduction may be mended.
pub(super) async fn diagnose(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    investigator: Option<Briefing>,
    failing: &mut Proven<Failing>,
) -> Result<(Diagnosis, Option<Proven<Probe>>)> {
    if let Some(done) = &run.findings().diagnosis {
        return Ok((done.clone(), None));
    }
    let (mut briefing, instructions) =
        brief(run, prover, session, investigator, Some(failing)).await?;
    let mut stage = briefing.conversation.begin::<Diagnosis>(instructions);
    stage.allow_amending::<Reproduction>();
    let mut diagnosis = stage.valid_submission().await?;
    let mut has_asked = false;
    let probe = loop {
        match ruling(try_probe(run, prover, failing, &mut stage).await)? {
            Ok(Some(probe)) => break Some(probe),
            Ok(None) if has_asked || has_witness(run) => break None,
            Ok(None) => {
                has_asked = true;
                stage.reject(NO_PROBE);
            }
            Err(disproof) => {
                stage.reject(format!("{}\n{MEND_EITHER}", run.refuse(Stage::Diagnose, disproof)))
            }
        }
        match stage.next_submission().await? {
            Some(mended) => diagnosis = mended,
            None => break None,
        }
    };
    run.keep_witness(probe.as_ref().map(|probe| &probe.witness));
    Ok((keep(run, prover, diagnosis), probe))
}

/// Asks where a bug that was not reproduced could come from. The run's outcome does not hang on it.
pub(super) async fn look_for_a_lead(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    investigator: Option<Briefing>,
) {
    if run.findings().diagnosis.is_none() {
        let ask = async {
            let (mut briefing, instructions) =
                brief(run, prover, session, investigator, None).await?;
            let diagnosis =
                briefing.conversation.begin::<Diagnosis>(instructions).valid_submission().await?;
            Ok(keep(run, prover, diagnosis))
        };
        if_possible(session, ask).await;
    }
}

async fn brief(
    run: &mut Run<'_>,
    prover: &Prover,
    session: &Session,
    investigator: Option<Briefing>,
    failing: Option<&Proven<Failing>>,
) -> Result<(Briefing, String)> {
    run.begin(Stage::Diagnose);
    let culprit = match &run.findings().history.broken_by {
        Some(commit) => Some(prover.checkout.codebase.repository.show(commit).await?),
        None => None,
    };
    let more = json!({"is_first": investigator.is_none(), "culprit": culprit});
    let briefing = match investigator {
        Some(briefing) => briefing,
        None => {
            let tree = prover
                .checkout
                .with(&failing.map(|failing| failing.files.clone()).unwrap_or_default());
            let submit_tools =
                vec![ToolSpec::submit::<Reproduction>(), ToolSpec::submit::<Diagnosis>()];
            Briefing::open(run, prover, &tree, session, Stage::Diagnose, submit_tools).await?
        }
    };
    let instructions = briefing.instructions(run, "diagnose", "diagnose", failing, more)?;
    Ok((briefing, instructions))
}

/// Proves a mended reproduction, if there is one, and then the workspace's product changes, if any.
async fn try_probe(
    run: &mut Run<'_>,
    prover: &Prover,
    failing: &mut Proven<Failing>,
    stage: &mut OpenStage<'_, Diagnosis, Tools>,
) -> Result<Option<Proven<Probe>>, Unproven> {
    let (base, amendment) = (&prover.checkout, stage.take_amendment());
    let shell = &mut stage.toolbox().shell;
    if let Some(arguments) = amendment {
        let claim: Reproduction = parse_args(arguments).map_err(Disproof::new)?;
        let files =
            reproduction::without_product(base, &shell.collect_listed(&claim.files).await??)
                .await?;
        *failing = reproduction::prove(base, &claim, run.findings().classification.as_ref(), files)
            .await?;
        run.results.findings.history = History::default();
        run.keep_reproduction(failing);
    }
    let changes = shell.changes().await??;
    if witness::product_changes(base, failing, changes.clone()).await?.is_empty() {
        return Ok(None);
    }
    witness::prove_probe(prover, failing, changes).await.map(Some)
}

fn has_witness(run: &Run) -> bool {
    run.findings().proof.as_ref().is_some_and(|proof| proof.witness.is_some())
}

fn keep(run: &mut Run, prover: &Prover, mut diagnosis: Diagnosis) -> Diagnosis {
    // A location becomes a link, so it must be a file of the commit.
    let real = |Location { path, line }| {
        let path =
            relative_path(&path, REPO).filter(|path| prover.checkout.files.contains_key(path))?;
        Some(Location { path: path.try_into().ok()?, line })
    };
    diagnosis.locations = diagnosis.locations.into_iter().filter_map(real).collect();
    run.finish(|findings| findings.diagnosis = Some(diagnosis.clone()));
    diagnosis
}
