//! An apalis worker for one queue, fed from the store.
//!
//! apalis's own SQL backends have no lanes, and would judge liveness apart from the runs' owners.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use apalis::prelude::{BackendBuilder, Data, TaskBuilder, WorkerBuilder, WorkerBuilderExt};
use futures_util::{StreamExt, sink, stream};
use reprobot_store::{Job, NewJob, Queue, insist};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::Service;
use super::job::Order;

/// How soon a job that another machine stored or gave up is noticed.
const POLL: Duration = Duration::from_millis(500);
/// With the waits between them, about half an hour. A crash uses one up too.
const MOST_ATTEMPTS: i64 = 14;
const LONGEST_WAIT: Duration = Duration::from_mins(5);

/// Runs up to `here` jobs at once, while all machines together run up to `overall`.
pub async fn work(service: Arc<Service>, queue: Queue, here: u16, overall: u16) {
    if here == 0 {
        return;
    }
    let backend = BackendBuilder::new()
        .database(service.clone())
        .fetcher(move |service, _, _| {
            let claims = stream::unfold(service.clone(), move |service| async move {
                let task = TaskBuilder::new(next_job(&service, queue, overall).await).build();
                Some((Ok::<_, Infallible>(Some(task)), service))
            });
            claims.boxed()
        })
        .sink(|_, _| sink::drain())
        .build()
        .expect("every part is given");
    let worker = WorkerBuilder::new(queue.name()).backend(backend).concurrency(here.into());
    if let Err(error) = worker.data(service).build(handle).run().await {
        tracing::error!("the worker for {} has stopped: {error}", queue.name());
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

async fn handle(job: Job, service: Data<Arc<Service>>) -> reprobot_store::Result<()> {
    let store = &service.runner.store;
    match attempt(&service, &job).await {
        Ok(next) => insist(|| store.finish(&job, next.as_ref())).await?,
        Err(error) => {
            let wait = Duration::from_secs(1 << job.attempts.min(9)).min(LONGEST_WAIT);
            tracing::warn!("{}: will try again in {wait:?}: {error:#}", job.lane);
            insist(|| store.postpone(&job, wait)).await?;
        }
    }
    service.queue_changed.notify_waiters();
    Ok(())
}

/// An error means that the job is worth another try.
async fn attempt(service: &Arc<Service>, job: &Job) -> anyhow::Result<Option<NewJob>> {
    let order: Order = serde_json::from_str(&job.payload)?;
    let error = if job.attempts > MOST_ATTEMPTS {
        anyhow!("the processes that took the job kept stopping")
    } else {
        let (service, job, order) = (service.clone(), job.clone(), order.clone());
        // In a task of its own, a panic is one failed attempt.
        let task = tokio::spawn(async move { service.perform(&job, &order).await });
        match AbortOnDropHandle::new(task).await {
            Ok(Ok(next)) => return Ok(next),
            Ok(Err(error)) => error,
            Err(panic) => panic.into(),
        }
    };
    if job.attempts < MOST_ATTEMPTS {
        return Err(error);
    }
    tracing::error!("{}: given up: {error:#}", job.lane);
    service.give_up(&order, &error).await
}
