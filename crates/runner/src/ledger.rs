//! The router's daily limit, kept in the store.

use futures_util::future::BoxFuture;
use reprobot_models::{Ledger, Settle};
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_store::{Store, retry_while_unavailable};

pub struct StoredLedger {
    pub store: Store,
    /// Wait for a store that is down, rather than fail a run that has work to lose.
    pub is_patient: bool,
}

impl Ledger for StoredLedger {
    fn reserve(&self, usd: f64, day_limit: f64) -> BoxFuture<'_, Result<Option<Settle>, RunError>> {
        let store = self.store.clone();
        Box::pin(async move {
            let reserve = || store.reserve(usd, day_limit);
            let reserved = if self.is_patient {
                retry_while_unavailable(reserve).await
            } else {
                reserve().await
            };
            let reserved =
                reserved.map_err(|error| RunError::new(ErrorCode::Internal, error.to_string()))?;
            Ok(reserved.map(|it| Box::new(move |usd| store.settle(it, usd)) as Settle))
        })
    }
}
