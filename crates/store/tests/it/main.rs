//! Every test that takes a [`Place`] runs on SQLite and on PostgreSQL.

use jiff::Timestamp;
use reprobot_record::run::{Mode, RunRecord, State};
use reprobot_store::{Location, Store};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tempfile::TempDir;

macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test(crate::Place::sqlite()).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$test(crate::Place::postgres().await).await;
            }
        }
    )*};
}

mod budget;
mod jobs;
mod opening;
mod runs;

struct Place {
    location: Location,
    _folder: Option<TempDir>,
}

impl Place {
    fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            location: Location::Folder(folder.path().join("my data?%20")),
            _folder: Some(folder),
        }
    }

    async fn postgres() -> Self {
        let server = std::env::var("REPROBOT_TEST_POSTGRES")
            .expect("run the tests with scripts/test, which starts PostgreSQL");
        let name = format!("store_{}", rand::random::<u64>());
        let mut admin = PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
        admin.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
        Self { location: Location::Postgres(format!("{server}/{name}")), _folder: None }
    }

    /// Each store is an owner of its own, as a process would be, and dies when it is dropped.
    async fn open(&self) -> Store {
        Store::open(&self.location).await.unwrap()
    }
}

fn running(id: &str) -> RunRecord {
    running_since(id, Timestamp::now())
}

fn running_since(id: &str, at: Timestamp) -> RunRecord {
    let mut record = RunRecord::accepted(id.into(), Mode::Investigate, at);
    record.enter(State::Running, at);
    record
}

fn ended(mut record: RunRecord) -> RunRecord {
    record.enter(State::Succeeded, Timestamp::now());
    record
}

async fn state_of(store: &Store, id: &str) -> State {
    store.get(id).await.unwrap().unwrap().state
}

/// PostgreSQL frees a dead owner's lock a moment after its connection closes.
async fn reap_until(store: &Store, done: impl AsyncFn() -> bool) {
    for _ in 0..200 {
        store.reap().await.unwrap();
        if done().await {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    panic!("the dead owner was never noticed");
}
