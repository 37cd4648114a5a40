//! Which processes are alive.
//!
//! Each process holds a lock that its death releases: on a file beside SQLite, or an advisory lock
//! on a PostgreSQL connection of its own. No clock is involved, so a process that is merely slow or
//! suspended is never taken for dead.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::AnyConnectOptions;
use sqlx::{AnyConnection, AnyPool, ConnectOptions, Connection, Executor};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::database::{connect_options, create_private_file, create_private_folder};
use crate::{Location, Result};

const HEARTBEAT: Duration = Duration::from_millis(500);
/// A restart of PostgreSQL frees every lock, so a live process gets this many heartbeats to
/// retake its lock.
const GRACE_HEARTBEATS: u32 = 6;

pub struct Owner {
    pub id: i64,
    lock: Lock,
}

enum Lock {
    File { folder: PathBuf, _held: File },
    Advisory { _keeper: AbortOnDropHandle<()> },
}

impl Owner {
    pub async fn register(location: &Location) -> Result<Self> {
        let id = rand::random_range(1..i64::MAX);
        let lock = match location {
            Location::Folder(folder) => {
                let folder = folder.join("owners");
                create_private_folder(&folder)?;
                Lock::File { _held: lock_file(&folder.join(id.to_string()))?, folder }
            }
            Location::Postgres(url) => {
                let options = connect_options(url)?;
                let connection = lock_advisory(&options, id).await?;
                let keeper = tokio::spawn(keep_advisory(connection, options, id));
                Lock::Advisory { _keeper: AbortOnDropHandle::new(keeper) }
            }
        };
        Ok(Self { id, lock })
    }

    /// Those of `owners` that have died.
    pub async fn dead_among(&self, mut owners: Vec<i64>, pool: &AnyPool) -> Result<Vec<i64>> {
        owners.retain(|owner| *owner != self.id);
        if let Lock::File { folder, .. } = &self.lock {
            remove_unlocked(folder)?;
            owners.retain(|owner| matches!(fs::exists(folder.join(owner.to_string())), Ok(false)));
            return Ok(owners);
        }
        for _ in 0..GRACE_HEARTBEATS {
            let mut free = Vec::new();
            for owner in owners {
                let query = sqlx::query_scalar("SELECT pg_try_advisory_xact_lock_shared($1)");
                if query.bind(owner).fetch_one(pool).await? {
                    free.push(owner);
                }
            }
            owners = free;
            if owners.is_empty() {
                break;
            }
            sleep(HEARTBEAT).await;
        }
        Ok(owners)
    }
}

fn lock_file(path: &Path) -> io::Result<File> {
    loop {
        let file = create_private_file(path)?;
        file.lock()?;
        // Another process may have swept the file away before it was locked.
        if fs::exists(path)? {
            return Ok(file);
        }
    }
}

fn remove_unlocked(folder: &Path) -> io::Result<()> {
    let remove = |path: &Path| {
        let file = File::open(path)?;
        match file.try_lock_shared() {
            Ok(()) => fs::remove_file(path),
            Err(TryLockError::WouldBlock) => Ok(()),
            Err(TryLockError::Error(error)) => Err(error),
        }
    };
    for entry in fs::read_dir(folder)? {
        match remove(&entry?.path()) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

async fn lock_advisory(options: &AnyConnectOptions, id: i64) -> Result<AnyConnection> {
    let mut connection = options.connect().await?;
    // A machine that loses power closes no socket: PostgreSQL must notice by itself.
    let notice_silence = "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; \
                          SET tcp_keepalives_count = 5; SET tcp_user_timeout = 15000";
    connection.execute(notice_silence).await?;
    sqlx::query("SELECT 1 FROM pg_advisory_lock($1)").bind(id).execute(&mut connection).await?;
    Ok(connection)
}

async fn keep_advisory(mut connection: AnyConnection, options: AnyConnectOptions, id: i64) {
    let time_limit = HEARTBEAT * 20;
    loop {
        sleep(HEARTBEAT).await;
        if !matches!(timeout(time_limit, connection.ping()).await, Ok(Ok(())))
            && let Ok(Ok(fresh)) = timeout(time_limit, lock_advisory(&options, id)).await
        {
            connection = fresh;
        }
    }
}
