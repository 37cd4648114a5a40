//! The durable record of runs, on SQLite or PostgreSQL.
//!
//! Any number of processes may share one store. Each query is written once, for both databases;
//! only `database` and `owner` know which is in use.

mod backlog;
mod board;
mod database;
mod error;
mod events;
mod health;
mod jobs;
mod ledger;
mod listing;
mod owner;
mod runs;
mod sign_outs;
mod spend;
mod upkeep;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use board::{Card, Column};
use database::Database;
pub use database::{create_private_file, create_private_folder};
pub use error::{Error, Result};
pub use events::StoredEvent;
pub use jobs::{Job, NewJob, Queue};
pub use ledger::Reservation;
pub use listing::{Cursor, Filter, Page, Summary};
use owner::Owner;
pub use runs::{IdempotencyKey, KeyUse};
pub use spend::{Grouping, Spend};
use writer::Writer;

#[derive(Clone)]
pub enum Location {
    /// SQLite, in this folder.
    Folder(PathBuf),
    /// PostgreSQL, at this URL.
    Postgres(String),
}

#[derive(Clone)]
pub struct Store {
    database: Arc<Database>,
    owner: Arc<Owner>,
    writer: Writer,
    last_healthy: Arc<tokio::sync::Mutex<Option<Instant>>>,
}

impl Store {
    /// Opens the store, making or upgrading it if need be, and ends the runs of dead processes.
    pub async fn open(location: &Location) -> Result<Self> {
        let database = Arc::new(Database::open(location).await?);
        let owner = Arc::new(Owner::register(location).await?);
        let writer = Writer::start(database.clone(), owner.id);
        let store = Self { database, owner, writer, last_healthy: Arc::default() };
        // A store that cannot be written can still be read.
        if let Err(error) = store.reap().await {
            tracing::warn!("could not end the runs of dead processes: {error}");
        }
        Ok(store)
    }

    /// Waits until everything that was appended or settled has been written.
    pub async fn flush(&self) -> Result<()> {
        self.writer.commit(writer::Write::Nothing).await.map(drop)
    }
}

/// Repeats `write` for as long as the store is unavailable. Use this for writes that no other
/// process may make while this process lives, such as ending its runs and jobs.
pub async fn retry_while_unavailable<T, F: Future<Output = Result<T>>>(
    write: impl Fn() -> F,
) -> Result<T> {
    loop {
        match write().await {
            Err(Error::Unavailable(_)) => {}
            settled => return settled,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
