//! Reproductions that need no model: a maintainer's command, or the reporter's own code.

use anyhow::Result;
use reprobot_ecosystems::snippet::{Lack, Snippet};
use reprobot_git::{Changes, File};
use reprobot_prover::already_fixed::{self, Past};
use reprobot_prover::reproduction::{self, Failing};
use reprobot_prover::{Proven, Prover, Unproven, involvement, ruling};
use reprobot_record::claims::{Approach, Attempt, Reproduction};
use reprobot_record::findings::{Conclusion, History, Outcome, Reason};
use reprobot_record::redact::Redacted;
use reprobot_record::stage::Stage;
use reprobot_workspace::project;

use super::Run;
use super::history::search_history;
use crate::hints::versions_in;

/// Code in a report was not written to end, and may be a server or wait for input.
const SNIPPET_SECONDS: u32 = 120;
const REMEDY: &str = "Name a model with --model or REPROBOT_MODEL. Without one, it takes a --run command that passes the proof.";

pub(super) async fn without_model(run: &mut Run<'_>) -> Result<Conclusion> {
    if let Err(lack) = snippets(run)? {
        return Ok(run.skip(Reason::NeedsModel, &format!("{lack} {REMEDY}")));
    }
    let prover = run.prepare().await?;
    if let Some(failing) = first_proven(run, &prover, true).await? {
        search_history(run, &prover, &failing, None).await?;
        if run.findings().proof.as_ref().is_some_and(|proof| proof.witness.is_some())
            || is_involved(run, &prover, &failing).await?
        {
            return Ok((Outcome::Reproduced, Reason::NeedsModel));
        }
    } else if let Some(failing) = proven_at_a_release(run, &prover).await? {
        search_history(run, &prover, &failing, None).await?;
        return Ok((Outcome::NotReproduced, Reason::AlreadyFixed));
    }
    Ok(run.skip(Reason::NeedsModel, REMEDY))
}

/// The first ready-made reproduction that fails as it says. The reporter's must also be shown to
/// involve this checkout, which for a maintainer's is left to a witness.
pub(super) async fn first_proven(
    run: &mut Run<'_>,
    prover: &Prover,
    records_refusals: bool,
) -> Result<Option<Proven<Failing>>> {
    for snippet in snippets(run)?.unwrap_or_default() {
        let attempt = async {
            let (claim, files) = claim_of(snippet, run.assignment.given.is_some())?;
            let failing = reproduction::prove(
                &prover.checkout,
                &claim,
                run.findings().classification.as_ref(),
                files,
            )
            .await?;
            match run.assignment.given {
                Some(_) => Ok(failing),
                None => involvement::show(&prover.checkout, &failing).await,
            }
        };
        match ruling(attempt.await)? {
            Ok(failing) => {
                run.keep_reproduction(&failing);
                return Ok(Some(failing));
            }
            Err(disproof) if records_refusals => drop(run.refuse(Stage::Reproduce, disproof)),
            Err(_) => {}
        }
    }
    Ok(None)
}

/// Whether a failure with no witness involves this checkout. If not, it stays only as a lead.
async fn is_involved(
    run: &mut Run<'_>,
    prover: &Prover,
    failing: &Proven<Failing>,
) -> Result<bool> {
    match ruling(involvement::show(&prover.checkout, failing).await)? {
        Ok(involved) => run.keep_reproduction(&involved),
        Err(disproof) => {
            run.refuse(Stage::Reproduce, disproof);
            run.finish(|findings| {
                (findings.lead, findings.history) = (findings.proof.take(), History::default())
            });
        }
    }
    Ok(run.findings().proof.is_some())
}

/// The reporter's code, if it passes now and fails at the release that the report names.
async fn proven_at_a_release(
    run: &mut Run<'_>,
    prover: &Prover,
) -> Result<Option<Proven<Failing>>> {
    let (base, report) = (&prover.checkout, &run.assignment.report);
    let mut release = None;
    for version in versions_in(&format!("{}\n{}", report.title, report.body)) {
        if release.is_none()
            && base.codebase.repository.release(&version, &base.commit).await?.is_some()
        {
            release = Some(version);
        }
    }
    let Some(release) = release else { return Ok(None) };
    for snippet in snippets(run)?.unwrap_or_default() {
        let attempt = async {
            let (claim, files) = claim_of(snippet, run.assignment.given.is_some())?;
            let claim = Reproduction {
                outcome: Attempt::NotReproduced,
                reported_release: Some(release.clone().try_into()?),
                ..claim
            };
            let failing =
                already_fixed::prove(prover, &claim, None, files, Past::Release(&release)).await?;
            involvement::ensure_is_placed(&failing).map(|()| failing)
        };
        if let Ok(failing) = ruling(attempt.await)? {
            run.results.findings.refusals.clear();
            run.keep_reproduction(&failing);
            return Ok(Some(failing));
        }
    }
    Ok(None)
}

/// The maintainer's reproduction, or else those that the report holds.
fn snippets(run: &Run) -> Result<Result<Vec<Snippet>, Lack>> {
    let repo = run.assignment.codebase.repository.root();
    match &run.assignment.given {
        Some(given) => Ok(Ok(vec![given.clone()])),
        None => project::snippets(repo, &run.findings().base_commit, &run.assignment.report),
    }
}

pub(super) fn claim_of(
    snippet: Snippet,
    is_given: bool,
) -> Result<(Reproduction, Changes), Unproven> {
    let (notes, approach, timeout_seconds) = match is_given {
        true => ("A maintainer gave this command.", Approach::Command, None),
        false => ("This is the reporter's own code.", Approach::Script, Some(SNIPPET_SECONDS)),
    };
    let claim = Reproduction {
        notes: Redacted::new(notes),
        approach: Some(approach),
        command: Some(snippet.command.try_into()?),
        symptom: Some(snippet.symptom.try_into()?),
        files: snippet
            .files
            .iter()
            .map(|(path, _)| path.clone().try_into())
            .collect::<Result<_, _>>()?,
        timeout_seconds,
        ..Reproduction::default()
    };
    Ok((
        claim,
        snippet.files.into_iter().map(|(path, text)| (path, Some(File::plain(text)))).collect(),
    ))
}
