//! The router's daily limit, kept in the store.

use futures_util::future::BoxFuture;
use reprobot_models::{Ledger, Settle};
use reprobot_rules::record::{ErrorCode, RunError};
use reprobot_store::Store;

pub struct StoredLedger(pub Store);

impl Ledger for StoredLedger {
    fn reserve(&self, usd: f64, day_limit: f64) -> BoxFuture<'_, Result<Option<Settle>, RunError>> {
        let store = self.0.clone();
        Box::pin(async move {
            let reserved = store.reserve(usd, day_limit).await;
            let reserved =
                reserved.map_err(|error| RunError::new(ErrorCode::Internal, error.to_string()))?;
            Ok(reserved.map(|it| Box::new(move |usd| store.settle(it, usd)) as Settle))
        })
    }
}
