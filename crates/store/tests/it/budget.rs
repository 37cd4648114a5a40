use futures_util::future::join_all;
use jiff::Timestamp;
use reprobot_record::event::Event;
use reprobot_record::run::{Accounting, Target};
use reprobot_record::stage::Stage;
use reprobot_store::{Grouping, Spend};

use crate::Place;

on_both_databases!(racing_owners_cannot_pass_the_daily_limit, spend_adds_up_and_admits_the_unknown);

async fn racing_owners_cannot_pass_the_daily_limit(place: Place) {
    let stores = [place.open().await, place.open().await, place.open().await];
    let race = (0..90).map(|n| stores[n % 3].reserve(0.1, 1.0));
    let mut granted: Vec<_> = join_all(race).await.into_iter().flat_map(Result::unwrap).collect();
    assert_eq!(granted.len(), 10);

    let [store, other, _] = &stores;
    store.settle(granted.pop().unwrap(), 0.04);
    store.flush().await.unwrap();
    assert_eq!(other.committed_today_usd().await.unwrap(), 0.94);
    assert!(other.reserve(0.07, 1.0).await.unwrap().is_none());
    assert!(other.reserve(0.06, 1.0).await.unwrap().is_some());
}

async fn spend_adds_up_and_admits_the_unknown(place: Place) {
    let store = place.open().await;
    for (stage, cost_usd) in
        [(Stage::Fix, Some(0.1)), (Stage::Fix, Some(0.2)), (Stage::Verify, None)]
    {
        let target = Target { provider: "local".into(), model: "big".into() };
        let accounting = Accounting { total_tokens: Some(7), cost_usd, ..Accounting::default() };
        store.tally(&Event::ModelCall { stage, target, accounting, output: Default::default() });
        store.flush().await.unwrap();
    }
    let total =
        Spend { name: "local/big".into(), calls: 3, unpriced_calls: 1, tokens: 21, cost_usd: 0.3 };
    assert_eq!(store.spend(Grouping::Model, Timestamp::UNIX_EPOCH).await.unwrap(), [total]);
    let stages = store.spend(Grouping::Stage, Timestamp::UNIX_EPOCH).await.unwrap();
    assert!(stages.iter().map(|it| (&*it.name, it.calls)).eq([("fix", 2), ("verify", 1)]));
}
