//! What an investigation leaves beside its record: its events and its files.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use jiff::Timestamp;
use reprobot_record::event::Event;
use reprobot_record::findings::Attachments;
use serde::Serialize;

use crate::database::{Transaction, json, text};
use crate::writer::Write;
use crate::{Error, Result, Store};

#[derive(Debug, PartialEq, Serialize)]
pub struct StoredEvent {
    /// Unique within a run.
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

pub struct NewEvent {
    run_id: String,
    at_micros: i64,
    event: String,
}

impl Store {
    /// Adds an event to a saved run, without waiting. Any later `save` waits for the event.
    pub fn append(&self, run_id: &str, event: Event) {
        self.tally(&event);
        let event =
            NewEvent { run_id: text(run_id), at_micros: next_micros(), event: json(&event) };
        self.writer.send(Write::Event(event));
    }

    pub async fn events(&self, run_id: &str) -> Result<Vec<StoredEvent>> {
        let sql = "SELECT at_micros, event FROM events WHERE run_id = $1 ORDER BY at_micros";
        let query = sqlx::query_as::<_, (i64, String)>(sql).bind(text(run_id));
        let rows = query.fetch_all(&self.database.reads).await?;
        let read = |(at_micros, event): (i64, String)| {
            let at = Timestamp::from_microsecond(at_micros).unwrap_or_default();
            Ok(StoredEvent { at, event: serde_json::from_str(&event)? })
        };
        rows.into_iter().map(read).collect()
    }

    /// Replaces the files of a run that this process may save, durably.
    pub async fn attach(&self, run_id: &str, attachments: Attachments) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        let sql = "SELECT 1 FROM runs \
                   WHERE id = $1 AND state IN ('accepted', 'running') AND COALESCE(owner, $2) = $2";
        let ours = sqlx::query(sql).bind(run_id);
        ours.bind(self.owner.id).fetch_optional(&mut *transaction).await?.ok_or(Error::NotOurs)?;
        let clear = sqlx::query("DELETE FROM attachments WHERE run_id = $1").bind(run_id);
        clear.execute(&mut *transaction).await?;
        for (name, content) in attachments {
            let insert = sqlx::query("INSERT INTO attachments VALUES ($1, $2, $3)");
            insert.bind(run_id).bind(text(&name)).bind(content).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn attachments(&self, run_id: &str) -> Result<Attachments> {
        let query = sqlx::query_as("SELECT name, content FROM attachments WHERE run_id = $1");
        Ok(query.bind(text(run_id)).fetch_all(&self.database.reads).await?.into_iter().collect())
    }

    pub async fn attachment(&self, run_id: &str, name: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT content FROM attachments WHERE run_id = $1 AND name = $2";
        let query = sqlx::query_scalar(sql).bind(text(run_id)).bind(text(name));
        Ok(query.fetch_optional(&self.database.reads).await?)
    }
}

/// The time in microseconds, strictly rising, so that it orders events, even a resumed run's.
pub fn next_micros() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_max(Timestamp::now().as_microsecond(), Relaxed);
    LAST.fetch_add(1, Relaxed)
}

pub async fn insert(transaction: &mut Transaction, events: &[&NewEvent]) -> Result<()> {
    // An event with no run is dropped: it must not fail the others in its group.
    let sql = "INSERT INTO events SELECT id, $2, $3 FROM runs WHERE id = $1 ON CONFLICT DO NOTHING";
    for NewEvent { run_id, at_micros, event } in events {
        sqlx::query(sql)
            .bind(run_id)
            .bind(at_micros)
            .bind(event)
            .execute(&mut **transaction)
            .await?;
    }
    Ok(())
}
