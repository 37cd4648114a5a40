//! Connections and transactions, and the few values that both databases need in the same form.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{Any, AnyPool, ConnectOptions, Executor, SqlSafeStr};
use url::Url;

use crate::{Error, Location, Result};

pub type Transaction = sqlx::Transaction<'static, Any>;

/// Append only: a released migration never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/1_first.sql"),
    include_str!("../migrations/2_sign_outs_and_health.sql"),
    include_str!("../migrations/3_backlog.sql"),
];

const SQLITE_SESSION: &str = "PRAGMA busy_timeout = 20000; PRAGMA synchronous = FULL; \
                              PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = FAST";
// Filters differ too much in what they match for one cached plan to suit them all.
const POSTGRES_SESSION: &str = "SET plan_cache_mode = force_custom_plan; SET jit = off; \
                                SET idle_in_transaction_session_timeout = '20s'";

pub struct Database {
    pub reads: AnyPool,
    /// For SQLite one connection, so that this process's writers queue fairly instead of polling.
    pub writes: AnyPool,
    /// Where SQLite keeps its files. `None` for PostgreSQL.
    pub folder: Option<PathBuf>,
}

impl Database {
    pub async fn open(location: &Location) -> Result<Self> {
        sqlx::any::install_default_drivers();
        match location {
            Location::Folder(folder) => Self::sqlite(folder).await,
            Location::Postgres(url) => Self::postgres(url).await,
        }
    }

    async fn sqlite(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        // SQLite does not wait its turn to change the journal mode, and sqlx takes no lock to migrate.
        let turn = create_private_file(&folder.join("open.lock"))?;
        let _turn = tokio::task::spawn_blocking(|| turn.lock().map(|()| turn))
            .await
            .map_err(io::Error::other)??;
        let path = folder.canonicalize()?.join("runs.sqlite");
        // Closing any descriptor of a file drops this process's locks on it, so never reopen it.
        if !path.exists() {
            create_private_file(&path)?;
        }
        let file_url = Url::from_file_path(path).expect("a canonical path is absolute");
        let options = connect_options(&format!("sqlite://{}", file_url.path()))?;
        let pool = |size| {
            pool_options(size, SQLITE_SESSION)
                .test_before_acquire(false)
                .connect_lazy_with(options.clone())
        };
        let database = Self { reads: pool(4), writes: pool(1), folder: Some(folder.into()) };
        database.writes.execute("PRAGMA journal_mode = WAL").await?;
        migrator().run(&database.writes).await?;
        Ok(database)
    }

    async fn postgres(url: &str) -> Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(Error::NotPostgres);
        }
        let options = connect_options(url)?;
        // A pool would retry, and then report its own timeout instead of the cause.
        migrator().run(&mut options.connect().await?).await?;
        let pool = pool_options(8, POSTGRES_SESSION)
            .acquire_timeout(Duration::from_secs(4))
            .connect_lazy_with(options);
        Ok(Self { reads: pool.clone(), writes: pool, folder: None })
    }

    fn is_sqlite(&self) -> bool {
        self.folder.is_some()
    }

    pub async fn begin(&self) -> Result<Transaction> {
        let statement = if self.is_sqlite() { "BEGIN IMMEDIATE" } else { "BEGIN" };
        Ok(self.writes.begin_with(statement).await?)
    }

    /// A transaction that overlaps no other exclusive transaction, on any machine.
    pub async fn begin_exclusive(&self) -> Result<Transaction> {
        let mut transaction = self.begin().await?;
        if !self.is_sqlite() {
            transaction.execute("SELECT 1 FROM pg_advisory_xact_lock(0)").await?;
        }
        Ok(transaction)
    }
}

pub fn connect_options(url: &str) -> Result<AnyConnectOptions> {
    Ok(url.parse::<AnyConnectOptions>()?.disable_statement_logging())
}

fn pool_options(size: u32, session: &'static str) -> AnyPoolOptions {
    AnyPoolOptions::new().max_connections(size).after_connect(move |connection, _| {
        Box::pin(async move { connection.execute(session).await.map(drop) })
    })
}

fn migrator() -> Migrator {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, sql)| {
        Migration::new(version, "".into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    Migrator::with_migrations(migrations.collect())
}

/// Makes a folder, and any above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a file to read and append. A new one is for this user alone.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::options().create(true).read(true).append(true).mode(0o600).open(path)
}

/// Outside text for a column or a comparison. PostgreSQL refuses NUL.
pub fn text(outside: &str) -> String {
    outside.replace('\0', "\u{fffd}")
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have string keys")
}

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn day(at: Timestamp) -> String {
    at.strftime("%F").to_string()
}

pub fn to_nanos(usd: f64) -> i64 {
    // Bounded at a million dollars, so that no sum of a provider's figures can overflow.
    (usd.clamp(0.0, 1e6) * 1e9).round() as i64
}

pub fn to_usd(nanos: i64) -> f64 {
    nanos as f64 / 1e9
}
