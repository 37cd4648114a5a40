use std::os::unix::fs::PermissionsExt;

use futures_util::future::join_all;
use reprobot_record::run::State;
use reprobot_store::{Error, Filter, Location, Queue, Store};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyPool, Executor, SqlSafeStr};

use crate::{Place, running};

on_both_databases!(
    many_can_open_a_new_store_at_once,
    rows_of_the_first_release_survive_every_migration,
    a_store_from_a_newer_release_is_refused,
);

async fn raw(place: &Place) -> AnyPool {
    sqlx::any::install_default_drivers();
    let url = match &place.location {
        Location::Postgres(url) => url.clone(),
        Location::Folder(folder) => {
            std::fs::create_dir_all(folder).unwrap();
            let file = url::Url::from_file_path(folder.join("runs.sqlite")).unwrap();
            format!("sqlite://{}?mode=rwc", file.path())
        }
    };
    AnyPool::connect(&url).await.unwrap()
}

async fn many_can_open_a_new_store_at_once(place: Place) {
    let opens = (0..8).map(async |n| {
        let store = place.open().await;
        store.save(&running(&n.to_string())).await.unwrap();
        store
    });
    let stores = join_all(opens).await;
    let running = Filter { state: Some(State::Running), ..Filter::default() };
    assert_eq!(stores[0].list(&running, 10).await.unwrap().runs.len(), 8);
}

async fn rows_of_the_first_release_survive_every_migration(place: Place) {
    let pool = raw(&place).await;
    let schema = include_str!("../../migrations/1_first.sql").into_sql_str();
    let first = Migration::new(1, "".into(), MigrationType::Simple, schema, false);
    Migrator::with_migrations(vec![first]).run(&pool).await.unwrap();
    pool.execute(include_str!("first_release.sql")).await.unwrap();
    pool.close().await;

    let store = place.open().await;
    let record = store.get("sample").await.unwrap().unwrap();
    assert_eq!((record.state, &*record.input.context.title), (State::Succeeded, "It crashes"));
    assert_eq!(store.events("sample").await.unwrap().len(), 1);
    let page = store.summaries(&Filter::default(), 10).await.unwrap();
    assert_eq!(page.runs, [reprobot_store::Summary::of(&record)]);
    store.check_health().await.unwrap();
    assert_eq!(store.claim(Queue::Events, 1).await.unwrap().unwrap().id, "delivery");
}

async fn a_store_from_a_newer_release_is_refused(place: Place) {
    drop(place.open().await);
    raw(&place)
        .await
        .execute("UPDATE _sqlx_migrations SET version = version + 1000")
        .await
        .unwrap();
    assert!(matches!(Store::open(&place.location).await, Err(Error::TooNew)));
}

#[tokio::test]
async fn the_folder_and_all_in_it_are_private() {
    let place = Place::sqlite();
    let store = place.open().await;
    store.save(&running("a")).await.unwrap();
    let Location::Folder(folder) = &place.location else { unreachable!() };
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in entries.chain([folder.clone()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
