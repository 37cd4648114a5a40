//! Tries a proven fix on the reproductions of other open issues.

use anyhow::Result;
use reprobot_prover::{Prover, Sighting, involvement, reproduction, ruling};
use reprobot_record::findings::{FIX_PATCH, Findings, REPRO_PATCH};
use reprobot_record::report::Report;
use reprobot_workspace::project;

use super::{Results, Run, ready_made};

pub struct OtherIssue {
    pub report: Report,
    /// A run that proved its bug. Without one, the crash that its report holds is tried.
    pub stored: Option<Results>,
}

pub(super) async fn note_those_mended(run: &mut Run<'_>, prover: &Prover) -> Result<()> {
    let (base, others) = (&prover.checkout, &run.assignment.other_issues);
    let Some(patch) = run.results.attachments.get(FIX_PATCH).filter(|_| !others.is_empty()) else {
        return Ok(());
    };
    let Some(fix) = base.codebase.repository.apply(&base.commit, patch).await? else {
        return Ok(());
    };
    base.codebase.events.step("Trying the fix on other open issues");
    for other in others {
        if let Some(Results { findings, attachments }) = failing_here(prover, other).await?
            && prover.replay(&findings, &attachments, &fix).await?.bug == Sighting::Gone
        {
            run.results.findings.also_mends.extend(other.report.number);
        }
    }
    Ok(())
}

/// The issue's reproduction, if it fails at the base commit.
async fn failing_here(prover: &Prover, other: &OtherIssue) -> Result<Option<Results>> {
    let base = &prover.checkout;
    if let Some(stored) = &other.stored {
        let replayed = prover.replay(&stored.findings, &stored.attachments, &[].into()).await?;
        return Ok((replayed.bug == Sighting::Present).then(|| stored.clone()));
    }
    let snippets = project::snippets(base.codebase.repository.root(), &base.commit, &other.report)?;
    for snippet in snippets.unwrap_or_default() {
        let attempt = async {
            let (claim, files) = ready_made::claim_of(snippet, false)?;
            involvement::show(base, &reproduction::prove(base, &claim, None, files).await?).await
        };
        if let Ok(failing) = ruling(attempt.await)? {
            let findings = Findings {
                base_commit: base.commit.clone(),
                reproduction: Some(failing.claim.clone()),
                proof: Some(failing.proof.clone()),
                ..Findings::default()
            };
            let attachments = [(REPRO_PATCH.into(), failing.patch.clone())].into();
            return Ok(Some(Results { findings, attachments }));
        }
    }
    Ok(None)
}
