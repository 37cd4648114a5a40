use std::time::Duration;

use futures_util::future::join_all;
use reprobot_record::run::{RunRecord, State};
use reprobot_store::{NewJob, Queue, Store};

use crate::{Place, ended, reap_until, running, state_of};

on_both_databases!(
    a_lane_runs_one_job_at_a_time_in_order,
    racing_workers_keep_to_the_overall_limit,
    a_dead_workers_job_and_run_pass_to_another,
);

async fn enqueue(store: &Store, id: &str, lane: &str, run: Option<&RunRecord>) -> bool {
    store.enqueue(&NewJob { run: run.cloned(), ..job(id, lane) }).await.unwrap()
}

fn job(id: &str, lane: &str) -> NewJob {
    NewJob { id: id.into(), queue: Queue::Runs, lane: lane.into(), payload: id.into(), run: None }
}

async fn a_lane_runs_one_job_at_a_time_in_order(place: Place) {
    let store = place.open().await;
    for (id, lane) in [("a1", "a"), ("a2", "a"), ("b1", "b")] {
        assert!(enqueue(&store, id, lane, None).await);
    }
    let claim = async || store.claim(Queue::Runs, 9).await.unwrap();
    let (a1, b1) = (claim().await.unwrap(), claim().await.unwrap());
    assert_eq!((&*a1.payload, &*b1.payload, claim().await), ("a1", "b1", None));

    store.update_payload(&a1, "half done").await.unwrap();
    store.postpone(&a1, Duration::ZERO).await.unwrap();
    let a1 = claim().await.unwrap();
    assert_eq!((&*a1.payload, a1.attempts), ("half done", 2));
    let stranger = place.open().await;
    assert!(stranger.update_payload(&a1, "").await.is_err());
    stranger.finish(&a1, Some(&job("never", "c"))).await.unwrap();
    store.finish(&a1, Some(&job("sequel", "c"))).await.unwrap();
    assert!(!enqueue(&store, "a1", "a", None).await, "a finished job is remembered");
    assert_eq!(claim().await.unwrap().id, "a2");
    assert_eq!(claim().await.unwrap().id, "sequel");

    enqueue(&store, "b2", "b", None).await;
    store.postpone(&b1, Duration::from_hours(1)).await.unwrap();
    assert_eq!(claim().await, None, "a postponed job keeps its place");
}

async fn racing_workers_keep_to_the_overall_limit(place: Place) {
    let stores = [place.open().await, place.open().await];
    for n in 0..10 {
        enqueue(&stores[0], &n.to_string(), &n.to_string(), None).await;
    }
    let claims = join_all((0..10).map(|n| stores[n % 2].claim(Queue::Runs, 3))).await;
    let mut ids: Vec<_> = claims.into_iter().flat_map(Result::unwrap).map(|job| job.id).collect();
    ids.sort();
    assert_eq!(ids, ["0", "1", "2"]);
}

async fn a_dead_workers_job_and_run_pass_to_another(place: Place) {
    let (living, dying, heir) = (place.open().await, place.open().await, place.open().await);
    for (worker, id) in [(&living, "live"), (&dying, "orphan")] {
        enqueue(&heir, id, id, Some(&running(id))).await;
        worker.claim(Queue::Runs, 9).await.unwrap().unwrap();
        worker.save(&running(id)).await.unwrap();
    }
    drop(dying);

    reap_until(&heir, async || !heir.is_cancelled("orphan").await.unwrap()).await;
    let job = heir.claim(Queue::Runs, 9).await.unwrap().unwrap();
    assert_eq!((&*job.id, job.attempts), ("orphan", 2));
    assert_eq!(heir.claim(Queue::Runs, 9).await.unwrap(), None);
    assert_eq!(state_of(&heir, "orphan").await, State::Running);
    heir.attach("orphan", Default::default()).await.unwrap();
    heir.save(&ended(running("orphan"))).await.unwrap();
}
