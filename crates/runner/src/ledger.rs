//! The router's daily limit, kept in the store.

use futures_util::future::BoxFuture;
use reprobot_models::{Ledger, Reservation};
use reprobot_rules::record::{ErrorCode, RunError};
use reprobot_store::{self as store, Store};

pub struct StoredLedger(pub Store);

impl Ledger for StoredLedger {
    fn reserve<'a>(
        &'a self,
        _run_id: &'a str,
        usd: f64,
        day_limit: f64,
    ) -> BoxFuture<'a, Result<Option<Reservation>, RunError>> {
        Box::pin(async move {
            let reserved = self.0.reserve(usd, day_limit).await;
            let reserved =
                reserved.map_err(|error| RunError::new(ErrorCode::Internal, error.to_string()))?;
            Ok(reserved.map(|it| Reservation(format!("{} {}", it.day, it.amount))))
        })
    }

    fn settle(&self, Reservation(name): Reservation, usd: f64) {
        let (day, amount) = name.split_once(' ').expect("named by `reserve`");
        let amount = amount.parse().expect("named by `reserve`");
        self.0.settle(store::Reservation { day: day.into(), amount }, usd);
    }
}
