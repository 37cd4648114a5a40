//! What `reprobot backlog` remembers: the steps that it has taken, and its latest result.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::{json, now, text};
use crate::{Result, Store};

impl Store {
    /// The run that the step `key` belongs to, and what was noted of the step.
    pub async fn step<T: DeserializeOwned>(&self, key: &str) -> Result<Option<(String, T)>> {
        let sql = "SELECT run_id, answer FROM backlog_steps WHERE key = $1";
        let query = sqlx::query_as::<_, (String, String)>(sql).bind(key);
        let row = query.fetch_optional(&self.database.reads).await?;
        row.map(|(run_id, answer)| Ok((run_id, serde_json::from_str(&answer)?))).transpose()
    }

    /// The note is forgotten with its run, which must have been saved.
    pub async fn note_step(&self, key: &str, run_id: &str, answer: impl Serialize) -> Result<()> {
        let sql = "INSERT INTO backlog_steps VALUES ($1, $2, $3) \
                   ON CONFLICT (key) DO UPDATE SET run_id = $2, answer = $3";
        let query = sqlx::query(sql).bind(key).bind(run_id).bind(json(&answer));
        query.execute(&self.database.writes).await?;
        Ok(())
    }

    pub async fn save_backlog(&self, name: &str, sheet: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO backlogs VALUES ($1, $2, $3) \
                   ON CONFLICT (name) DO UPDATE SET made_at = $2, sheet = $3";
        let query = sqlx::query(sql).bind(text(name)).bind(now()).bind(json(sheet));
        query.execute(&self.database.writes).await?;
        Ok(())
    }

    /// The latest first.
    pub async fn backlog_names(&self) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT name FROM backlogs ORDER BY made_at DESC");
        Ok(query.fetch_all(&self.database.reads).await?)
    }

    pub async fn backlog<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let query = sqlx::query_scalar("SELECT sheet FROM backlogs WHERE name = $1");
        let sheet: Option<String> =
            query.bind(text(name)).fetch_optional(&self.database.reads).await?;
        Ok(sheet.as_deref().map(serde_json::from_str).transpose()?)
    }
}
