//! Whether the store takes writes.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use tokio::time::timeout;

use crate::{Result, Store};

/// Anyone may ask for a check, so a good answer is reused rather than paid for with a sync each time.
const ANSWER_LIFETIME: Duration = Duration::from_secs(1);
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);
/// On a full disk the check's one page may still fit into SQLite's log, where a run would not.
const LEAST_FREE_BYTES: u64 = 1 << 20;

impl Store {
    /// Fails if the database cannot be reached or written.
    pub async fn check_health(&self) -> Result<()> {
        let check = async {
            let mut last_healthy = self.last_healthy.lock().await;
            if last_healthy.is_none_or(|at| at.elapsed() > ANSWER_LIFETIME) {
                self.database.folder.as_deref().map_or(Ok(()), require_room)?;
                let write = sqlx::query("UPDATE health SET checks = checks + 1");
                write.execute(&self.database.writes).await?;
                *last_healthy = Some(Instant::now());
            }
            Ok(())
        };
        timeout(CHECK_TIMEOUT, check).await.map_err(io::Error::from)?
    }
}

fn require_room(folder: &Path) -> io::Result<()> {
    let disk = rustix::fs::statvfs(folder)?;
    let is_full = disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES;
    if is_full {
        Err(io::Error::new(io::ErrorKind::StorageFull, "its disk is full"))
    } else {
        Ok(())
    }
}
