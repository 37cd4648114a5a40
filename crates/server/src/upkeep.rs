//! What a server does by the clock.

use std::fmt::Display;
use std::time::Duration;

use jiff::Timestamp;
use reprobot_runner::Runner;

pub async fn run(runner: &Runner) {
    let hour = Duration::from_hours(1);
    tokio::join!(
        every(Duration::from_secs(2), "look for dead workers", || runner.store.reap()),
        every(Duration::from_mins(1), "end stranded runs", || {
            // Well past the longest timeout that a request may ask for.
            runner.end_stranded_triages(Timestamp::now() - Duration::from_mins(5))
        }),
        every(hour, "apply retention", || runner.forget_old_runs()),
        every(hour, "forget old deliveries", || runner.store.forget_jobs()),
    );
}

/// Does `chore` now and after each `period`, whether or not it failed.
pub async fn every<E: Display, F: Future<Output = Result<(), E>>>(
    period: Duration,
    purpose: &str,
    chore: impl Fn() -> F,
) {
    loop {
        if let Err(error) = chore().await {
            tracing::warn!("could not {purpose}: {error:#}");
        }
        tokio::time::sleep(period).await;
    }
}
