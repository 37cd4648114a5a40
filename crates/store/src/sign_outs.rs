//! The dashboard's sign-ins that have ended. A cookie is signed, so live ones need no row.

use jiff::Timestamp;

use crate::database::now;
use crate::{Result, Store};

impl Store {
    /// Ends `session` on every machine. It is remembered until it would have expired anyway.
    pub async fn sign_out(&self, session: &str, expires: Timestamp) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        let forget = sqlx::query("DELETE FROM sign_outs WHERE expires_at < $1");
        forget.bind(now()).execute(&mut *transaction).await?;
        let insert = sqlx::query("INSERT INTO sign_outs VALUES ($1, $2) ON CONFLICT DO NOTHING");
        insert.bind(session).bind(expires.as_millisecond()).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn is_signed_out(&self, session: &str) -> Result<bool> {
        let query = sqlx::query("SELECT 1 FROM sign_outs WHERE session = $1").bind(session);
        Ok(query.fetch_optional(&self.database.reads).await?.is_some())
    }
}
