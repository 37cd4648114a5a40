//! Pages of runs, newest first.

use std::fmt;
use std::str::FromStr;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use reprobot_record::findings::Reason;
use reprobot_record::run::{Mode, RunRecord, RunResult, State};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::any::AnyArguments;
use sqlx::query::QueryAs;
use sqlx::{Any, AssertSqlSafe};

use crate::database::text;
use crate::runs::repository_key;
use crate::{Result, Store};

/// A page of large records ends early, so that its size does not depend on what was reported.
const PAGE_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub repository: Option<String>,
    pub issue_number: Option<u64>,
    pub state: Option<State>,
    pub mode: Option<Mode>,
    pub since: Option<Timestamp>,
    pub cursor: Option<Cursor>,
}

pub struct Page<T> {
    pub runs: Vec<T>,
    pub next: Option<Cursor>,
}

/// The place after one run. Runs that arrive later do not shift it.
#[derive(Clone, Debug, PartialEq)]
pub struct Cursor {
    created_at: i64,
    run_id: String,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.created_at, self.run_id)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(cursor: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (created_at, run_id) = cursor.split_once('.')?;
            Some(Self { created_at: created_at.parse().ok()?, run_id: text(run_id) })
        };
        parse().ok_or("expected the cursor of an earlier page")
    }
}

/// What a list shows of a run. Its text comes from the record, so it is redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub run_id: String,
    pub created_at: Timestamp,
    pub mode: Mode,
    pub state: State,
    pub repository: Option<String>,
    pub issue_number: Option<u64>,
    pub title: String,
    /// The outcome or `already-fixed`, the decision or the error code.
    pub result: Option<String>,
    pub cost_usd: Option<f64>,
    pub runtime_ms: u64,
}

impl Summary {
    pub fn of(record: &RunRecord) -> Self {
        let result = match (&record.error, &record.result) {
            (Some(error), _) => Some(error.code.to_string()),
            (_, Some(RunResult::Investigation(found)))
                if found.reason == Some(Reason::AlreadyFixed) =>
            {
                Some(Reason::AlreadyFixed.to_string())
            }
            (_, Some(RunResult::Investigation(found))) => found.outcome.map(|it| it.to_string()),
            (_, Some(RunResult::Triage(result))) => Some(result.triage.decision.to_string()),
            (_, Some(RunResult::Change(proof))) => Some(proof.outcome.to_string()),
            (None, None) => record.dry_run.then(|| "dry-run".into()),
        };
        Self {
            run_id: record.run_id.clone(),
            created_at: record.transitions.first().map(|first| first.at).unwrap_or_default(),
            mode: record.mode,
            state: record.state,
            repository: record.repository.as_deref().map(String::from),
            issue_number: record.issue_number,
            title: record.input.context.title.chars().take(200).collect(),
            result,
            cost_usd: record.accounting.cost_usd,
            runtime_ms: record.accounting.runtime_ms,
        }
    }
}

impl Store {
    /// Whole records, as the JSON that was stored.
    pub async fn list(&self, filter: &Filter, limit: usize) -> Result<Page<Box<RawValue>>> {
        self.page("record", filter, limit).await
    }

    pub async fn summaries(&self, filter: &Filter, limit: usize) -> Result<Page<Summary>> {
        self.page("summary", filter, limit).await
    }

    /// The cursor of the page of `limit` runs before `filter`'s. `None` if that is the first page.
    pub async fn newer(&self, filter: &Filter, limit: usize) -> Result<Option<Cursor>> {
        let matching = filter.sql(">=");
        let sql = format!("{matching} ORDER BY created_at, id LIMIT 1 OFFSET $8");
        let query = filter.bind(sqlx::query_as(AssertSqlSafe(sql)), limit);
        let row = query.fetch_optional(&self.database.reads).await?;
        Ok(row.map(|(created_at, run_id)| Cursor { created_at, run_id }))
    }

    async fn page<T: DeserializeOwned>(
        &self,
        column: &'static str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Page<T>> {
        let matching = filter.sql("<");
        // The inner query reads only the index; the outer one reads only the page.
        let sql = format!(
            "SELECT page.created_at, page.id, runs.{column} \
             FROM ({matching} ORDER BY created_at DESC, id DESC LIMIT $8) AS page \
             JOIN runs ON runs.id = page.id ORDER BY page.created_at DESC, page.id DESC"
        );
        let query = sqlx::query_as::<_, (i64, String, String)>(AssertSqlSafe(sql));
        let mut rows = filter.bind(query, limit.saturating_add(1)).fetch(&self.database.reads);

        let (mut runs, mut bytes, mut last) = (Vec::new(), 0, None);
        while let Some((created_at, run_id, json)) = rows.try_next().await? {
            if runs.len() == limit || bytes > PAGE_BYTES {
                return Ok(Page { runs, next: last });
            }
            runs.push(serde_json::from_str(&json)?);
            bytes += json.len();
            last = Some(Cursor { created_at, run_id });
        }
        Ok(Page { runs, next: None })
    }
}

type Query<'a, Row> = QueryAs<'a, Any, Row, AnyArguments>;

impl Filter {
    /// Selects the matching runs on one `side` of the cursor.
    fn sql(&self, side: &str) -> String {
        // Spelled out, so that SQLite can see that its own index serves.
        let of_issue = if self.issue_number.is_some() { "issue_number = $5" } else { "$5 IS NULL" };
        format!(
            "SELECT created_at, id FROM runs \
             WHERE created_at >= $1 AND (created_at, id) {side} ($2, $3) \
             AND ($4 IS NULL OR repository = $4) AND {of_issue} \
             AND ($6 IS NULL OR state = $6) AND ($7 IS NULL OR mode = $7)"
        )
    }

    /// Gives the values of [`Self::sql`], and `count` as `$8`.
    fn bind<'a, Row>(&self, query: Query<'a, Row>, count: usize) -> Query<'a, Row> {
        let start = Cursor { created_at: i64::MAX, run_id: String::new() };
        let cursor = self.cursor.clone().unwrap_or(start);
        query
            .bind(self.since.map_or(i64::MIN, Timestamp::as_millisecond))
            .bind(cursor.created_at)
            .bind(cursor.run_id)
            .bind(self.repository.as_deref().map(repository_key))
            .bind(self.issue_number.map(u64::cast_signed))
            .bind(self.state.map(|state| state.to_string()))
            .bind(self.mode.map(|mode| mode.to_string()))
            .bind(i64::try_from(count).unwrap_or(i64::MAX))
    }
}
