//! The durable queue. Jobs in one lane of a queue run one at a time, in the order they came.
//!
//! The queue shares a database with the runs, so the two agree: a job and its run are made in one
//! transaction, and pass to another process by the same test of liveness.

use std::time::Duration;

use reprobot_record::run::RunRecord;

use crate::database::{Transaction, now, text};
use crate::events::next_micros;
use crate::runs::{self, Row};
use crate::{Error, Result, Store, board, retry_while_unavailable};

/// Long runs have a queue of their own, so that they never delay the short jobs.
#[derive(Clone, Copy, Debug)]
pub enum Queue {
    Events,
    Runs,
}

impl Queue {
    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Runs => "runs",
        }
    }
}

pub struct NewJob {
    /// A job with an id that has been seen before is dropped.
    pub id: String,
    pub queue: Queue,
    pub lane: String,
    pub payload: String,
    /// A run that waits for this job, and resumes with it if its process dies.
    pub run: Option<RunRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub id: String,
    pub lane: String,
    pub payload: String,
    /// How often the job has been claimed, this time included.
    pub attempts: i64,
}

impl Store {
    /// Stores a job durably. False if its id has been seen before.
    pub async fn enqueue(&self, job: &NewJob) -> Result<bool> {
        let mut transaction = self.database.begin().await?;
        let is_new = self.insert(&mut transaction, job).await?;
        transaction.commit().await?;
        Ok(is_new)
    }

    /// Takes the oldest job that may start, unless all processes together already run `at_most` jobs.
    pub async fn claim(&self, queue: Queue, at_most: u32) -> Result<Option<Job>> {
        let next = || {
            let sql = "SELECT id FROM jobs AS job \
                WHERE queue = $1 AND payload IS NOT NULL AND owner IS NULL AND due_at <= $2 \
                AND (SELECT COUNT(*) FROM jobs WHERE owner IS NOT NULL AND queue = $1) < $3 \
                AND lane NOT IN (SELECT lane FROM jobs WHERE owner IS NOT NULL AND queue = $1) \
                AND NOT EXISTS (SELECT 1 FROM jobs WHERE queue = $1 AND lane = job.lane \
                    AND payload IS NOT NULL AND (at_micros, id) < (job.at_micros, job.id)) \
                ORDER BY at_micros LIMIT 1";
            sqlx::query_scalar::<_, String>(sql)
                .bind(queue.name())
                .bind(now())
                .bind(i64::from(at_most))
        };
        // An idle worker asks often, and should not take the write lock to hear "none".
        if next().fetch_optional(&self.database.reads).await?.is_none() {
            return Ok(None);
        }
        let mut transaction = self.database.begin_exclusive().await?;
        let Some(id) = next().fetch_optional(&mut *transaction).await? else { return Ok(None) };
        let sql = "UPDATE jobs SET owner = $2, attempts = attempts + 1 WHERE id = $1 \
                   RETURNING lane, payload, attempts";
        let take = sqlx::query_as(sql).bind(&id).bind(self.owner.id);
        let (lane, payload, attempts) = take.fetch_one(&mut *transaction).await?;
        let job = Job { id, lane, payload, attempts };
        if let Err(error) = transaction.commit().await {
            // The commit may have gone through unheard, and no one else would ever take the job.
            retry_while_unavailable(|| self.postpone(&job, Duration::ZERO)).await?;
            return Err(error.into());
        }
        Ok(Some(job))
    }

    /// Keeps what a job has achieved so far, for whoever tries it next.
    pub async fn update_payload(&self, job: &Job, payload: &str) -> Result<()> {
        let sql = "UPDATE jobs SET payload = $3 WHERE id = $1 AND owner = $2";
        let update_payload = sqlx::query(sql).bind(&job.id).bind(self.owner.id).bind(payload);
        match update_payload.execute(&self.database.writes).await?.rows_affected() {
            0 => Err(Error::NotOurs),
            _ => Ok(()),
        }
    }

    /// Ends a job and stores the `next` in one step, unless another process has taken the job.
    pub async fn finish(&self, job: &Job, next: Option<&NewJob>) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        let sql = "UPDATE jobs SET owner = NULL, payload = NULL WHERE id = $1 AND owner = $2";
        let finish = sqlx::query(sql).bind(&job.id).bind(self.owner.id);
        if finish.execute(&mut *transaction).await?.rows_affected() > 0
            && let Some(next) = next
        {
            self.insert(&mut transaction, next).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Gives a job back, with its run, for any process to take after `delay`.
    pub async fn postpone(&self, job: &Job, delay: Duration) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        let sql = "UPDATE runs SET owner = NULL \
                   WHERE owner = $2 AND id = (SELECT run_id FROM jobs WHERE id = $1)";
        sqlx::query(sql).bind(&job.id).bind(self.owner.id).execute(&mut *transaction).await?;
        let sql = "UPDATE jobs SET owner = NULL, due_at = $3 WHERE id = $1 AND owner = $2";
        let release = sqlx::query(sql).bind(&job.id).bind(self.owner.id);
        release.bind(now() + delay.as_millis() as i64).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The lane of each job that is waiting or running.
    pub async fn open_lanes(&self, queue: Queue) -> Result<Vec<String>> {
        let sql = "SELECT lane FROM jobs WHERE queue = $1 AND payload IS NOT NULL";
        Ok(sqlx::query_scalar(sql).bind(queue.name()).fetch_all(&self.database.reads).await?)
    }

    /// Cancels the runs that are waiting or running in `lane`.
    pub async fn cancel_lane(&self, lane: &str) -> Result<()> {
        let sql = "SELECT run_id FROM jobs WHERE lane = $1 AND payload IS NOT NULL AND run_id IS NOT NULL";
        let query = sqlx::query_scalar::<_, String>(sql).bind(lane);
        for run_id in query.fetch_all(&self.database.reads).await? {
            self.cancel(&run_id).await?;
        }
        Ok(())
    }

    async fn insert(&self, transaction: &mut Transaction, job: &NewJob) -> Result<bool> {
        let sql = "INSERT INTO jobs VALUES ($1, $2, $3, $4, 0, 0, NULL, $5, $6) \
                   ON CONFLICT DO NOTHING";
        let insert = sqlx::query(sql)
            .bind(text(&job.id))
            .bind(job.queue.name())
            .bind(&job.lane)
            .bind(next_micros())
            .bind(job.run.as_ref().map(|run| run.run_id.as_str()))
            .bind(&job.payload);
        let is_new = insert.execute(&mut **transaction).await?.rows_affected() > 0;
        if is_new && let Some(run) = &job.run {
            let row = Row::of(run);
            runs::upsert(transaction, self.owner.id, &[&row]).await?;
            board::follow(transaction, &row).await?;
            let disown = sqlx::query("UPDATE runs SET owner = NULL WHERE id = $1").bind(&row.id);
            disown.execute(&mut **transaction).await?;
        }
        Ok(is_new)
    }
}
