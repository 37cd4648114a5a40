//! Saving, reading and cancelling one run.

use std::collections::HashSet;
use std::time::Duration;

use reprobot_record::run::RunRecord;
use sqlx::AssertSqlSafe;

use crate::board::Placement;
use crate::database::{Transaction, json, now, text};
use crate::listing::Summary;
use crate::writer::{Answer, Write};
use crate::{Error, Queue, Result, Store};

/// Digests, because a client may put anything in a key or a request.
pub struct IdempotencyKey {
    pub key_sha256: String,
    pub request_sha256: String,
}

/// The earlier use of an idempotency key.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyUse {
    SameRequest { run_id: String },
    OtherRequest,
}

impl Store {
    /// Stores the record durably. This process owns the run until it ends, and an ended run is final.
    pub async fn save(&self, record: &RunRecord) -> Result<()> {
        self.save_once(record, None).await.map(drop)
    }

    /// Stores a new run, unless `key` has been used before.
    pub async fn save_once(
        &self,
        record: &RunRecord,
        key: Option<IdempotencyKey>,
    ) -> Result<Option<KeyUse>> {
        match self.writer.commit(Write::Run { row: Box::new(Row::of(record)), key }).await? {
            Answer::Done => Ok(None),
            Answer::KeyTaken(earlier) => Ok(Some(earlier)),
            Answer::Refused => Err(Error::NotOurs),
        }
    }

    pub async fn get(&self, run_id: &str) -> Result<Option<RunRecord>> {
        let query = sqlx::query_scalar("SELECT record FROM runs WHERE id = $1").bind(text(run_id));
        let record: Option<String> = query.fetch_optional(&self.database.reads).await?;
        Ok(record.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// The ids of up to `limit` runs that start with `prefix`.
    pub async fn ids_starting_with(&self, prefix: &str, limit: u16) -> Result<Vec<String>> {
        let sql = "SELECT id FROM runs WHERE substr(id, 1, length($1)) = $1 ORDER BY id LIMIT $2";
        let query = sqlx::query_scalar(sql).bind(text(prefix)).bind(i64::from(limit));
        Ok(query.fetch_all(&self.database.reads).await?)
    }

    /// Asks whichever process has the run, now or later, to stop it. False if the run has ended.
    pub async fn cancel(&self, run_id: &str) -> Result<bool> {
        let sql = "UPDATE runs SET cancelled_at = $2 \
                   WHERE id = $1 AND state IN ('accepted', 'running')";
        let cancel = sqlx::query(sql).bind(text(run_id)).bind(now());
        let was_live = cancel.execute(&self.database.writes).await?.rows_affected() > 0;
        // A job that only has to end its run is a short one, and need not wait for a worker.
        let sql = "UPDATE jobs SET queue = $2, due_at = 0 \
                   WHERE run_id = $1 AND payload IS NOT NULL AND owner IS NULL";
        let hurry = sqlx::query(sql).bind(text(run_id)).bind(Queue::Events.name());
        hurry.execute(&self.database.writes).await?;
        Ok(was_live)
    }

    /// Whether the run has been cancelled, or ended or taken over by another process.
    pub async fn is_cancelled(&self, run_id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM runs WHERE id = $1 AND (cancelled_at IS NOT NULL \
                   OR owner <> $2 OR state NOT IN ('accepted', 'running'))";
        let query = sqlx::query(sql).bind(text(run_id)).bind(self.owner.id);
        Ok(query.fetch_optional(&self.database.reads).await?.is_some())
    }

    /// Resolves within a second of [`Self::is_cancelled`] becoming true.
    pub async fn cancelled(&self, run_id: &str) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            if let Ok(true) = self.is_cancelled(run_id).await {
                return;
            }
        }
    }
}

/// A record as its columns, made by the caller so that the writer only writes.
pub struct Row {
    pub id: String,
    pub created_at: i64,
    pub placement: Option<Placement>,
    has_ended: bool,
    mode: String,
    state: String,
    repository: Option<String>,
    issue_number: Option<i64>,
    summary: String,
    record: String,
}

impl Row {
    pub fn of(record: &RunRecord) -> Self {
        let summary = Summary::of(record);
        Self {
            id: text(&record.run_id),
            created_at: summary.created_at.as_millisecond(),
            placement: Placement::of(record),
            has_ended: record.state.is_terminal(),
            mode: record.mode.to_string(),
            state: record.state.to_string(),
            repository: record.repository.as_deref().map(repository_key),
            issue_number: record.issue_number.map(u64::cast_signed),
            summary: json(&summary),
            record: json(record),
        }
    }
}

/// GitHub ignores case in names.
pub fn repository_key(repository: &str) -> String {
    text(repository).to_lowercase()
}

/// Writes the rows whose runs are new, unowned or `owner`'s, and returns their ids.
pub async fn upsert(
    transaction: &mut Transaction,
    owner: i64,
    rows: &[&Row],
) -> Result<HashSet<String>> {
    const COLUMNS: usize = 9;
    let mut saved = HashSet::new();
    // Several rows to a statement save round trips; few enough that each size stays prepared.
    for rows in rows.chunks(16) {
        let tuples = (0..rows.len()).map(|row| {
            let places = (0..COLUMNS).map(|column| format!("${}", 2 + row * COLUMNS + column));
            format!("({})", places.collect::<Vec<_>>().join(","))
        });
        let sql = format!(
            "INSERT INTO runs \
             (id, created_at, owner, mode, state, repository, issue_number, summary, record) \
             VALUES {} ON CONFLICT (id) DO UPDATE SET owner = excluded.owner, \
             state = excluded.state, summary = excluded.summary, record = excluded.record \
             WHERE runs.state IN ('accepted', 'running') AND COALESCE(runs.owner, $1) = $1 \
             RETURNING id",
            tuples.collect::<Vec<_>>().join(",")
        );
        let mut query = sqlx::query_scalar::<_, String>(AssertSqlSafe(sql)).bind(owner);
        for row in rows {
            query = query
                .bind(&row.id)
                .bind(row.created_at)
                .bind((!row.has_ended).then_some(owner))
                .bind(&row.mode)
                .bind(&row.state)
                .bind(&row.repository)
                .bind(row.issue_number)
                .bind(&row.summary)
                .bind(&row.record);
        }
        saved.extend(query.fetch_all(&mut **transaction).await?);
    }
    Ok(saved)
}

pub async fn take_key(
    transaction: &mut Transaction,
    key: &IdempotencyKey,
    run_id: &str,
) -> Result<bool> {
    let query =
        sqlx::query("INSERT INTO idempotency_keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING")
            .bind(&key.key_sha256)
            .bind(&key.request_sha256)
            .bind(run_id);
    Ok(query.execute(&mut **transaction).await?.rows_affected() > 0)
}

pub async fn key_use(transaction: &mut Transaction, key: &IdempotencyKey) -> Result<KeyUse> {
    let sql = "SELECT run_id FROM idempotency_keys WHERE key_sha256 = $1 AND request_sha256 = $2";
    let query = sqlx::query_scalar(sql).bind(&key.key_sha256).bind(&key.request_sha256);
    let run_id = query.fetch_optional(&mut **transaction).await?;
    Ok(run_id.map_or(KeyUse::OtherRequest, |run_id| KeyUse::SameRequest { run_id }))
}
