//! Running totals of model calls, by day, model and stage. They outlive the runs that made them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use reprobot_record::event::Event;
use serde::Serialize;
use sqlx::AssertSqlSafe;

use crate::database::{Transaction, day, text, to_nanos, to_usd};
use crate::writer::Write;
use crate::{Result, Store};

#[derive(Clone, Copy)]
pub enum Grouping {
    Day,
    Model,
    Stage,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Spend {
    /// The day, the model or the stage.
    pub name: String,
    pub calls: i64,
    /// Calls whose cost is unknown, and so missing from `cost_usd`.
    pub unpriced_calls: i64,
    pub tokens: i64,
    pub cost_usd: f64,
}

pub struct Call {
    /// The day, the model and the stage.
    key: [String; 3],
    tokens: u32,
    cost: Option<i64>,
}

impl Store {
    /// Counts a model call without keeping the event. `append` counts the calls that it is given.
    pub fn tally(&self, event: &Event) {
        if let Event::ModelCall { stage, target, accounting, .. } = event {
            self.writer.send(Write::Call(Call {
                key: [day(Timestamp::now()), text(&target.to_string()), stage.to_string()],
                tokens: accounting.total_tokens.unwrap_or(0).try_into().unwrap_or(u32::MAX),
                cost: accounting.cost_usd.map(to_nanos),
            }));
        }
    }

    /// Totals from the day of `since` on, in order of name.
    pub async fn spend(&self, by: Grouping, since: Timestamp) -> Result<Vec<Spend>> {
        let column = match by {
            Grouping::Day => "day",
            Grouping::Model => "model",
            Grouping::Stage => "stage",
        };
        let sql = format!(
            "SELECT {column}, CAST(SUM(calls) AS BIGINT), CAST(SUM(unpriced_calls) AS BIGINT), \
             CAST(SUM(tokens) AS BIGINT), CAST(SUM(cost) AS BIGINT) \
             FROM spend WHERE day >= $1 GROUP BY {column} ORDER BY {column}"
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(day(since));
        let rows = query.fetch_all(&self.database.reads).await?.into_iter();
        let totals = rows.map(|(name, calls, unpriced_calls, tokens, cost)| Spend {
            name,
            calls,
            unpriced_calls,
            tokens,
            cost_usd: to_usd(cost),
        });
        Ok(totals.collect())
    }
}

pub async fn add(transaction: &mut Transaction, calls: &[&Call]) -> Result<()> {
    let mut totals = BTreeMap::<_, [i64; 4]>::new();
    for call in calls {
        let [calls, unpriced_calls, tokens, cost] = totals.entry(&call.key).or_default();
        *calls += 1;
        *unpriced_calls += i64::from(call.cost.is_none());
        *tokens += i64::from(call.tokens);
        *cost += call.cost.unwrap_or(0);
    }
    let sql = "INSERT INTO spend VALUES ($1, $2, $3, $4, $5, $6, $7) \
               ON CONFLICT (day, model, stage) DO UPDATE SET calls = spend.calls + $4, \
               unpriced_calls = spend.unpriced_calls + $5, tokens = spend.tokens + $6, \
               cost = spend.cost + $7";
    for (key, sums) in totals {
        let query = key.iter().fold(sqlx::query(sql), |query, part| query.bind(part));
        sums.iter().fold(query, |query, sum| query.bind(sum)).execute(&mut **transaction).await?;
    }
    Ok(())
}
