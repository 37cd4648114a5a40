//! Where each investigated issue stands. A card follows the issue's latest run, and then its label.

use reprobot_record::run::{Mode, RunRecord};
use serde::Serialize;

use crate::database::{Transaction, now, text};
use crate::runs::{Row, repository_key};
use crate::{Result, Store, Summary};

#[derive(Debug, Serialize)]
pub struct Column {
    pub total: i64,
    /// The cards that changed most recently.
    pub cards: Vec<Card>,
}

#[derive(Debug, Serialize)]
pub struct Card {
    /// `running`, the run's outcome, or what `move_issue` was given.
    pub state: String,
    pub run: Summary,
}

impl Store {
    /// The issues in any of `states`.
    pub async fn column(&self, states: &[&str], limit: u32) -> Result<Column> {
        let count = "SELECT COUNT(*) FROM issues WHERE state = $1";
        let newest = "SELECT changed_at, summary FROM issues JOIN runs ON runs.id = run_id \
                      WHERE issues.state = $1 ORDER BY changed_at DESC LIMIT $2";
        let (mut total, mut cards) = (0, Vec::new());
        for &state in states {
            let reads = &self.database.reads;
            total += sqlx::query_scalar::<_, i64>(count).bind(state).fetch_one(reads).await?;
            let query = sqlx::query_as::<_, (i64, String)>(newest).bind(state);
            for (changed_at, summary) in query.bind(i64::from(limit)).fetch_all(reads).await? {
                let card = Card { state: state.into(), run: serde_json::from_str(&summary)? };
                cards.push((changed_at, card));
            }
        }
        cards.sort_by_key(|(changed_at, _)| -changed_at);
        let cards = cards.into_iter().map(|(_, card)| card).take(limit as usize).collect();
        Ok(Column { total, cards })
    }

    pub async fn move_issue(&self, repository: &str, number: u64, state: &str) -> Result<()> {
        let sql = "UPDATE issues SET state = $2, changed_at = $3 WHERE name = $1 AND state <> $2";
        let query = sqlx::query(sql).bind(issue_name(repository, number)).bind(state).bind(now());
        query.execute(&self.database.writes).await?;
        Ok(())
    }
}

pub struct Placement {
    name: String,
    state: String,
}

impl Placement {
    pub fn of(record: &RunRecord) -> Option<Self> {
        if record.mode != Mode::Investigate {
            return None;
        }
        let title = &record.input.context.title;
        let name = match (&record.repository, record.issue_number) {
            (Some(repository), Some(number)) => issue_name(repository, number),
            // A report from a file has only its title to be known by.
            _ if !title.is_empty() => text(&title[..title.floor_char_boundary(500)]),
            _ => text(&record.run_id),
        };
        let state = match record.findings().and_then(|findings| findings.outcome) {
            _ if !record.state.is_terminal() => "running".into(),
            Some(outcome) => outcome.to_string(),
            None => "failed".into(),
        };
        Some(Self { name, state })
    }
}

fn issue_name(repository: &str, number: u64) -> String {
    format!("{}#{number}", repository_key(repository))
}

pub async fn follow(transaction: &mut Transaction, row: &Row) -> Result<()> {
    let Some(Placement { name, state }) = &row.placement else { return Ok(()) };
    let sql = "INSERT INTO issues VALUES ($1, $2, $3, $4) ON CONFLICT (name) \
               DO UPDATE SET run_id = $2, state = $3, changed_at = $4 \
               WHERE $5 >= (SELECT created_at FROM runs WHERE id = issues.run_id)";
    let query = sqlx::query(sql).bind(name).bind(&row.id).bind(state).bind(now());
    query.bind(row.created_at).execute(&mut **transaction).await?;
    Ok(())
}
