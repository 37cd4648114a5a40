use futures_util::future::join_all;
use jiff::Timestamp;
use reprobot_record::event::Event;
use reprobot_record::findings::Attachments;
use reprobot_record::redact::Redacted;
use reprobot_record::run::{ErrorCode, Mode, State};
use reprobot_store::{Error, Filter, IdempotencyKey, KeyUse, Store};

use crate::{Place, ended, reap_until, running, running_since, state_of};

on_both_databases!(
    a_run_keeps_its_events_in_order_and_its_latest_files,
    an_ended_run_is_final_and_a_live_one_has_one_owner,
    only_the_runs_of_a_dead_owner_are_failed,
    a_key_makes_one_run_however_many_race,
    pages_follow_filters_and_are_not_shifted_by_new_runs,
    retention_forgets_only_old_ended_runs,
    the_board_follows_an_issues_latest_run,
);

fn step(title: impl ToString) -> Event {
    Event::Step { title: Redacted::new(title.to_string()) }
}

fn second(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

async fn ids(store: &Store, filter: Filter) -> Vec<String> {
    let page = store.summaries(&filter, 100).await.unwrap();
    page.runs.into_iter().map(|run| run.run_id).collect()
}

async fn a_run_keeps_its_events_in_order_and_its_latest_files(place: Place) {
    let store = place.open().await;
    let mut record = running("a");
    record.input.context.title = Redacted::new("a NUL \0 and ünïcode");
    store.save(&record).await.unwrap();
    (0..600).for_each(|n| store.append("a", step(n)));
    store.append("no such run", step(0));
    let files =
        Attachments::from([("fix.patch".into(), vec![0, 159, 255]), ("empty".into(), vec![])]);
    store.attach("a", Attachments::from([("old".into(), vec![1])])).await.unwrap();
    store.attach("a", files.clone()).await.unwrap();
    let record = ended(record);
    store.save(&record).await.unwrap();

    let reader = place.open().await;
    assert_eq!(reader.get("a").await.unwrap(), Some(record));
    assert_eq!(reader.get("\0").await.unwrap(), None);
    assert_eq!(reader.attachments("a").await.unwrap(), files);
    let events = reader.events("a").await.unwrap();
    assert!(events.into_iter().map(|stored| stored.event).eq((0..600).map(step)));
}

async fn an_ended_run_is_final_and_a_live_one_has_one_owner(place: Place) {
    let (owner, other) = (place.open().await, place.open().await);
    let record = running("a");
    owner.save(&record).await.unwrap();
    assert!(matches!(other.save(&record).await, Err(Error::NotOurs)));

    assert!(matches!(other.attach("a", Attachments::new()).await, Err(Error::NotOurs)));

    assert!(!owner.is_cancelled("a").await.unwrap());
    assert!(other.cancel("a").await.unwrap());
    assert!(owner.is_cancelled("a").await.unwrap());

    owner.save(&ended(record.clone())).await.unwrap();
    assert!(matches!(owner.save(&record).await, Err(Error::NotOurs)));
    assert!(!other.cancel("a").await.unwrap());
    assert_eq!(state_of(&other, "a").await, State::Succeeded);
}

async fn only_the_runs_of_a_dead_owner_are_failed(place: Place) {
    let (living, dying) = (place.open().await, place.open().await);
    living.save(&running("live")).await.unwrap();
    dying.save(&running("orphan")).await.unwrap();
    drop(dying);

    let next = place.open().await;
    reap_until(&next, async || state_of(&next, "orphan").await == State::Failed).await;
    let orphan = next.get("orphan").await.unwrap().unwrap();
    assert_eq!(orphan.error.unwrap().code, ErrorCode::OwnerDied);
    assert_eq!(state_of(&next, "live").await, State::Running);
}

async fn a_key_makes_one_run_however_many_race(place: Place) {
    let stores = [place.open().await, place.open().await];
    let key =
        |request: &str| IdempotencyKey { key_sha256: "k".into(), request_sha256: request.into() };
    let race = (0..20).map(async |n| {
        stores[n % 2].save_once(&running(&n.to_string()), Some(key("same"))).await.unwrap()
    });
    let uses: Vec<_> = join_all(race).await.into_iter().flatten().collect();

    let [run_id] = ids(&stores[0], Filter::default()).await.try_into().unwrap();
    assert_eq!(uses, vec![KeyUse::SameRequest { run_id }; 19]);
    let other = stores[0].save_once(&running("x"), Some(key("other"))).await.unwrap();
    assert_eq!(other, Some(KeyUse::OtherRequest));
}

async fn pages_follow_filters_and_are_not_shifted_by_new_runs(place: Place) {
    let store = &place.open().await;
    let saves = (10..50).map(async |n: u32| {
        let mut record = running_since(&n.to_string(), second((n / 2).into()));
        record.repository = Some(Redacted::new(if n < 12 { "Acme/Old" } else { "acme/new" }));
        record.issue_number = Some((n % 20).into());
        record.mode = if n == 33 { Mode::RecordedTriage } else { Mode::Investigate };
        store.save(&if n == 44 { ended(record) } else { record }).await.unwrap();
    });
    join_all(saves).await;

    let all = Filter::default;
    assert_eq!(
        ids(store, Filter { repository: Some("acme/OLD".into()), ..all() }).await,
        ["11", "10"]
    );
    assert_eq!(ids(store, Filter { issue_number: Some(3), ..all() }).await, ["43", "23"]);
    assert_eq!(ids(store, Filter { state: Some(State::Succeeded), ..all() }).await, ["44"]);
    assert_eq!(ids(store, Filter { mode: Some(Mode::RecordedTriage), ..all() }).await, ["33"]);
    assert_eq!(ids(store, Filter { since: Some(second(24)), ..all() }).await, ["49", "48"]);

    let (mut filter, mut seen) = (all(), Vec::new());
    loop {
        let page = store.summaries(&filter, 5).await.unwrap();
        seen.extend(page.runs.into_iter().map(|run| run.run_id));
        store.save(&running(&format!("late {}", seen.len()))).await.unwrap();
        let Some(next) = page.next else { break };
        filter.cursor = Some(next.to_string().parse().unwrap());
    }
    assert_eq!(seen, (10..50).rev().map(|n| n.to_string()).collect::<Vec<_>>());
}

async fn retention_forgets_only_old_ended_runs(place: Place) {
    let store = place.open().await;
    let key = || Some(IdempotencyKey { key_sha256: "k".into(), request_sha256: "r".into() });
    store.save_once(&running_since("old", second(1)), key()).await.unwrap();
    store.append("old", step(1));
    store.attach("old", Attachments::from([("file".into(), vec![1])])).await.unwrap();
    store.save(&ended(running_since("old", second(1)))).await.unwrap();
    store.save(&running_since("old but live", second(2))).await.unwrap();
    store.save(&ended(running("new"))).await.unwrap();

    store.forget_runs(second(3)).await.unwrap();
    assert_eq!(ids(&store, Filter::default()).await, ["new", "old but live"]);
    assert!(store.events("old").await.unwrap().is_empty());
    assert!(store.attachments("old").await.unwrap().is_empty());
    assert_eq!(store.save_once(&running("again"), key()).await.unwrap(), None);
}

async fn the_board_follows_an_issues_latest_run(place: Place) {
    let store = place.open().await;
    let run = |id, at| {
        let mut record = running_since(id, second(at));
        (record.repository, record.issue_number) = (Some(Redacted::new("acme/app")), Some(7));
        record
    };
    store.save(&run("first", 1)).await.unwrap();
    store.save(&run("second", 2)).await.unwrap();
    store.save(&ended(run("first", 1))).await.unwrap();
    let column = store.column(&["running", "failed"], 0..10).await.unwrap();
    assert_eq!((column.total, &*column.cards[0].run_id), (1, "second"));
    assert!(store.column(&["running"], 1..10).await.unwrap().cards.is_empty());

    store.move_issue("Acme/App", 7, "verified", Some(8)).await.unwrap();
    assert_eq!(store.column(&["running"], 0..10).await.unwrap().total, 0);
    let card = store.card("acme/app", 7).await.unwrap().unwrap();
    assert_eq!((&*card.state, card.pull_request), ("verified", Some(8)));
}
