//! Clears what runs have left behind: when their issue closes, and daily.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use crate::api::IssueData;
use crate::bot::Bot;
use crate::issue::{
    ARTIFACTS_PREFIX, Event, Issue, Marker, Pull, PullState, State, artifacts_branch, fix_branch,
};
use crate::mirror::Mirror;
use crate::publish::Ending;

const KEEP_ARTIFACTS: SignedDuration = SignedDuration::from_hours(90 * 24);
/// Actions ends a job after six hours.
const STUCK_AFTER: SignedDuration = SignedDuration::from_hours(7);

impl Bot {
    /// Fails runs that are stuck, other than the `live` issues', catches up with pull requests that
    /// were closed unheard, and deletes old artifact branches.
    pub async fn sweep(&self, live: &[u64]) -> Result<()> {
        // One issue that cannot be mended must not keep the others from it.
        let mut results = Vec::new();
        for issue in self.http.issues_labelled(State::Reproducing.label(), "all").await? {
            if !live.contains(&issue.number) {
                results.push(self.end_if_stuck(issue).await);
            }
        }
        for issue in self.http.issues_labelled(State::Verified.label(), "open").await? {
            results.push(self.follow_pull(issue.number).await);
        }
        results
            .push(self.delete_unused(is_artifacts_branch, Timestamp::now() - KEEP_ARTIFACTS).await);
        results.into_iter().collect()
    }

    async fn end_if_stuck(&self, listed: IssueData) -> Result<()> {
        let started = self.run_started(listed.number).await?;
        let since = started.into_iter().chain(listed.updated_at).min();
        if since.is_none_or(|since| since > Timestamp::now() - STUCK_AFTER) {
            return Ok(());
        }
        let Some(issue) = self.thread(listed.number).await?.filter(Issue::is_running) else {
            return Ok(());
        };
        let report =
            issue.last_report().filter(|post| started.is_some_and(|start| post.created_at > start));
        match report.and_then(|post| post.marker.as_ref()) {
            _ if !issue.is_open => self.settle(&issue, None).await,
            // Only the label was left to do.
            Some(Marker::Report { state, .. }) => self.settle(&issue, Some(*state)).await,
            _ => {
                let ending = Ending::of(&issue, Event::Daily.run_key(None));
                let (marker, text) = self.failure(&ending, None).await;
                self.end_run(&ending, &marker, &text).await
            }
        }
    }

    async fn follow_pull(&self, issue: u64) -> Result<()> {
        let pull = self.http.pull_from(&fix_branch(issue)).await?.map(Pull::from);
        if pull.is_some_and(|pull| pull.state == PullState::Closed)
            && let Some(issue) = self.thread(issue).await?
            && issue.state() == Some(State::Verified)
        {
            self.settle(&issue, Some(State::Reproduced)).await?;
        }
        Ok(())
    }

    pub(crate) async fn delete_branches(&self, issue: u64) -> Result<()> {
        let names = [fix_branch(issue), artifacts_branch(issue)];
        self.delete_unused(|name| names.iter().any(|own| own == name), Timestamp::MAX).await
    }

    /// Whether replacing or deleting `branch` would lose someone's work, or close a pull request.
    pub(crate) async fn is_in_use(&self, mirror: &Mirror, branch: &str, tip: &str) -> Result<bool> {
        Ok(mirror.holds_a_persons_commit(tip).await?
            || self.http.open_pull_from(branch).await?.is_some())
    }

    async fn delete_unused(
        &self,
        is_meant: impl Fn(&str) -> bool,
        before: Timestamp,
    ) -> Result<()> {
        let mirror = self.mirror().await?;
        let mut branches = mirror.branches().await?;
        branches.retain(|name, _| is_meant(name));
        if !branches.is_empty() {
            mirror.fetch_history(&self.http.default_branch().await?).await?;
        }
        for (branch, tip) in &branches {
            if mirror.committed_at(tip).await? < before
                && !self.is_in_use(&mirror, branch, tip).await?
            {
                mirror.push(branch, Some(tip), None).await?;
            }
        }
        Ok(())
    }
}

fn is_artifacts_branch(name: &str) -> bool {
    name.strip_prefix(ARTIFACTS_PREFIX).is_some_and(|issue| issue.parse::<u64>().is_ok())
}
