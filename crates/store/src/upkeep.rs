//! Clearing up after dead processes, and forgetting what is old.

use std::time::Duration;

use jiff::Timestamp;
use reprobot_record::run::{ErrorCode, RunError, RunRecord};

use crate::runs::{self, Row};
use crate::{Result, Store, board};

/// GitHub can redeliver a webhook for three days.
const JOB_MEMORY: Duration = Duration::from_hours(7 * 24);

impl Store {
    /// Returns the jobs of dead processes to the queue, and fails their runs that have no job.
    pub async fn reap(&self) -> Result<()> {
        let sql = "SELECT owner FROM runs WHERE owner IS NOT NULL \
                   UNION SELECT owner FROM jobs WHERE owner IS NOT NULL";
        let owners = sqlx::query_scalar(sql).fetch_all(&self.database.writes).await?;
        for owner in self.owner.dead_among(owners, &self.database.reads).await? {
            self.release_work_of(owner).await?;
        }
        Ok(())
    }

    async fn release_work_of(&self, owner: i64) -> Result<()> {
        let mut transaction = self.database.begin_exclusive().await?;
        for release in [
            "UPDATE jobs SET owner = NULL WHERE owner = $1",
            "UPDATE runs SET owner = NULL WHERE owner = $1 \
             AND id IN (SELECT run_id FROM jobs WHERE payload IS NOT NULL)",
        ] {
            sqlx::query(release).bind(owner).execute(&mut *transaction).await?;
        }
        let query = sqlx::query_scalar::<_, String>("SELECT record FROM runs WHERE owner = $1");
        for record in query.bind(owner).fetch_all(&mut *transaction).await? {
            let mut record: RunRecord = serde_json::from_str(&record)?;
            let error = RunError::new(ErrorCode::OwnerDied, "the process that ran it has stopped");
            record.fail(error, Timestamp::now());
            let row = Row::of(&record);
            runs::upsert(&mut transaction, owner, &[&row]).await?;
            board::follow(&mut transaction, &row).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Deletes the ended runs that began before `cutoff`, with their events and files, and the
    /// backlog results of that age.
    pub async fn forget_runs(&self, cutoff: Timestamp) -> Result<()> {
        // In portions, so that other writers get their turn.
        let sql = "DELETE FROM runs WHERE id IN (SELECT id FROM runs \
                   WHERE created_at < $1 AND state NOT IN ('accepted', 'running') LIMIT 500)";
        let delete = || sqlx::query(sql).bind(cutoff.as_millisecond());
        while delete().execute(&self.database.writes).await?.rows_affected() > 0 {}
        let sheets = sqlx::query("DELETE FROM backlogs WHERE made_at < $1");
        sheets.bind(cutoff.as_millisecond()).execute(&self.database.writes).await?;
        Ok(())
    }

    /// Deletes the finished jobs that are too old to be delivered again.
    pub async fn forget_jobs(&self) -> Result<()> {
        let delete = sqlx::query("DELETE FROM jobs WHERE payload IS NULL AND at_micros < $1");
        let cutoff = Timestamp::now() - JOB_MEMORY;
        delete.bind(cutoff.as_microsecond()).execute(&self.database.writes).await?;
        Ok(())
    }
}
