//! The worker for one queue. The store decides which job may start, and which processes are alive.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use reprobot_github::ApiError;
use reprobot_store::{Job, NewJob, Queue, retry_while_unavailable};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::Service;
use super::job::{Payload, Step};

/// How soon a job that another machine stored or gave up is noticed.
const POLL: Duration = Duration::from_millis(500);
/// With their waits, the attempts last about half an hour. A crash counts as an attempt.
const MAX_ATTEMPTS: i64 = 14;
/// About a day, for a run that is paid for and only waits for GitHub to come back.
const MAX_ATTEMPTS_TO_PUBLISH: i64 = 300;
const LONGEST_WAIT: Duration = Duration::from_mins(5);

/// Runs up to `here` jobs at once, while all machines together run up to `overall`.
pub async fn work(service: Arc<Service>, queue: Queue, here: u16, overall: u16) {
    if here == 0 {
        return;
    }
    let mut running = JoinSet::new();
    loop {
        // A job is claimed only once there is room for it, so another machine can take it meanwhile.
        if running.len() >= usize::from(here) {
            running.join_next().await;
        }
        let job = next_job(&service, queue, overall).await;
        running.spawn(handle(job, service.clone()));
    }
}

async fn next_job(service: &Service, queue: Queue, overall: u16) -> Job {
    loop {
        let changed = service.queue_changed.notified();
        // A store that is down is reported by the upkeep, at a pace that a log can bear.
        if let Ok(Some(job)) = service.runner.store.claim(queue, overall.into()).await {
            return job;
        }
        _ = timeout(POLL, changed).await;
    }
}

async fn handle(job: Job, service: Arc<Service>) {
    let store = &service.runner.store;
    let stored = match attempt(&service, &job).await {
        Ok(next) => retry_while_unavailable(|| store.finish(&job, next.as_ref())).await,
        Err(error) => {
            let wait = Duration::from_secs(1 << job.attempts.min(9)).min(LONGEST_WAIT);
            tracing::warn!("{}: will try again in {wait:?}: {error:#}", job.lane);
            retry_while_unavailable(|| store.postpone(&job, wait)).await
        }
    };
    if let Err(error) = stored {
        tracing::error!("{}: could not release the job: {error}", job.lane);
    }
    service.queue_changed.notify_waiters();
}

/// An error means that the job is worth another try.
async fn attempt(service: &Arc<Service>, job: &Job) -> anyhow::Result<Option<NewJob>> {
    let payload: Payload = serde_json::from_str(&job.payload)?;
    let error = if job.attempts > most_attempts(&payload.step, true) {
        anyhow!("the processes that took the job kept stopping")
    } else {
        let (service, job, payload) = (service.clone(), job.clone(), payload.clone());
        // In a task of its own, a panic is one failed attempt.
        let task = tokio::spawn(async move { service.perform(&job, &payload).await });
        match AbortOnDropHandle::new(task).await {
            Ok(Ok(next)) => return Ok(next),
            Ok(Err(error)) => error,
            Err(panic) => panic.into(),
        }
    };
    let may_pass =
        error.downcast_ref::<ApiError>().is_some_and(|error| error.retry_after.is_some());
    if job.attempts < most_attempts(&payload.step, may_pass) {
        return Err(error);
    }
    tracing::error!("{}: given up: {error:#}", job.lane);
    service.give_up(&payload, &error).await
}

/// A fault that will not pass gets no more patience, since the later jobs wait behind it.
fn most_attempts(step: &Step, fault_may_pass: bool) -> i64 {
    match step {
        Step::Publish { .. } if fault_may_pass => MAX_ATTEMPTS_TO_PUBLISH,
        _ => MAX_ATTEMPTS,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_run_waits_out_a_long_outage() {
        let publish = Step::Publish { run_id: "1".into() };
        assert!(LONGEST_WAIT * most_attempts(&publish, true) as u32 >= Duration::from_hours(24));
        assert_eq!(most_attempts(&publish, false), most_attempts(&Step::Decide, true));
    }
}
