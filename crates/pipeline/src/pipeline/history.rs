//! The search of the history, which goes on while the model works.

use std::time::Duration;

use anyhow::Result;
use reprobot_models::Session;
use reprobot_prover::history::{self, Searched};
use reprobot_prover::reproduction::Failing;
use reprobot_prover::{Proven, Prover};
use reprobot_record::findings::History;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::Run;

/// The culprit is the best hint that a diagnosis can have, so a search this short is waited for.
const HEAD_START: Duration = Duration::from_secs(20);
const USUAL_STEPS: u32 = 8;

pub(super) struct Search {
    /// `None` if there is nothing, or nothing more, to wait for.
    task: Option<AbortOnDropHandle<Result<Proven<Searched>>>>,
    of: Proven<Failing>,
    hurry: CancellationToken,
}

impl Search {
    pub fn start(
        run: &Run,
        prover: &Prover,
        failing: &Proven<Failing>,
        session: Option<&Session>,
    ) -> Self {
        // The search is a bonus, and must leave the later stages their share of the machine.
        let left = session.map_or(Duration::MAX, |session| session.deadline() - Instant::now());
        let limit = run.assignment.search_time.min(left / 4);
        let is_wanted = (!limit.is_zero() || failing.proof.undone.is_some())
            && run.findings().history == History::default();
        let hurry = CancellationToken::new();
        let task = is_wanted.then(|| {
            let (base, failing, hurry) = (prover.checkout.clone(), failing.clone(), hurry.clone());
            let hurried = async move { tokio::join!(sleep(HEAD_START), hurry.cancelled()) };
            let time_is_up = timeout(limit, hurried);
            let search = async move { history::search(&base, &failing, time_is_up).await };
            AbortOnDropHandle::new(tokio::spawn(search))
        });
        Self { task, of: failing.clone(), hurry }
    }

    pub async fn finish_if_quick(&mut self, run: &mut Run<'_>) -> Result<()> {
        if Duration::from_millis(self.of.proof.before.duration_ms) * USUAL_STEPS > HEAD_START {
            return Ok(());
        }
        timeout(HEAD_START, self.finish(run)).await.unwrap_or(Ok(()))
    }

    /// Ends a search that has had its head start.
    pub fn hurry(&self) {
        self.hurry.cancel();
    }

    /// The history of one reproduction says nothing of another.
    pub fn cancel_unless_of(&mut self, failing: &Failing) {
        self.task.take_if(|_| (&self.of.claim, &self.of.patch) != (&failing.claim, &failing.patch));
    }

    /// Waits for the result, and adds it to the findings.
    pub async fn finish(&mut self, run: &mut Run<'_>) -> Result<()> {
        let Some(task) = &mut self.task else { return Ok(()) };
        let searched = task.await;
        self.task = None;
        let searched = searched??;
        run.keep_witness(searched.witness.as_ref());
        run.finish(|findings| findings.history = searched.history.clone());
        Ok(())
    }
}

/// The whole search, where there is nothing to do meanwhile.
pub(super) async fn search_history(
    run: &mut Run<'_>,
    prover: &Prover,
    failing: &Proven<Failing>,
    session: Option<&Session>,
) -> Result<()> {
    Search::start(run, prover, failing, session).finish(run).await
}
