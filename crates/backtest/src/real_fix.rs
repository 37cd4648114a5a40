//! Runs an investigation's results against the real fix.

use anyhow::{Context, Result, ensure};
use reprobot_git::Changes;
use reprobot_prover::change::{self, Change};
use reprobot_prover::{Prover, Sighting};
use reprobot_record::account::Account;
use reprobot_record::commit::Commit;
use reprobot_record::findings::{Attachments, FIX_PATCH, Findings};
use reprobot_workspace::Codebase;

use crate::case::Case;
use crate::score::Mark;

pub(crate) struct RealFix<'a> {
    pub codebase: &'a Codebase,
    pub case: &'a Case,
    pub commit: &'a Commit,
}

impl RealFix<'_> {
    /// Does our reproduction pass on the real fix?
    pub async fn judge_reproduction(
        &self,
        findings: &Findings,
        files: &Attachments,
    ) -> Result<Mark> {
        let after = self.codebase.prepare(self.commit).await??;
        ensure!(after.build_failure.is_none(), "the real fix does not build");
        Ok(match Prover::new(after).replay(findings, files, &Changes::new()).await?.bug {
            Sighting::Gone => Mark::Pass,
            Sighting::Present | Sighting::Unknown => Mark::Fail,
        })
    }

    /// Do the real fix's tests pass on our patch? An error says why they cannot judge it.
    pub async fn judge_patch(&self, files: &Attachments) -> Result<Mark> {
        let Case { repository, before, report, test, .. } = self.case;
        let real = Change {
            base: before.clone(),
            head: Some(self.commit.clone()),
            files: repository.changes_between(before, self.commit).await?,
            command: test.clone(),
            mends: None,
        };
        let ruled = change::prove(self.codebase, &real).await?;
        let standard =
            ruled.standard.as_ref().with_context(|| Account::of_change(&ruled.proof).why)?;
        let comments: String = report.comments.iter().flat_map(|it| [&it.body, "\n"]).collect();
        standard.ensure_fair(&format!("{}\n{}\n{comments}", report.title, report.body))?;

        let Some(patch) = files.get(FIX_PATCH) else { return Ok(Mark::Missing) };
        let Some(ours) = repository.apply(before, patch).await? else { return Ok(Mark::Fail) };
        Ok(if standard.is_met_by(ours).await? { Mark::Pass } else { Mark::Fail })
    }
}
