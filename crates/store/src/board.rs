//! Where each investigated issue stands. A card follows the issue's latest run, and then its label.

use std::ops::Range;

use reprobot_record::findings::Reason;
use reprobot_record::run::{Mode, RunRecord};
use serde::Serialize;

use crate::database::{Transaction, now, text};
use crate::runs::{Row, repository_key};
use crate::{Result, Store};

/// States that say more than the label that goes with them, each with that label's state.
const FINER_STATES: [(&str, &str); 2] =
    [("cancelled", "failed"), ("already-fixed", "not-reproduced")];

#[derive(Debug)]
pub struct Column {
    pub total: i64,
    /// Those that changed last come first.
    pub cards: Vec<Card>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Card {
    /// `running`, how the run ended, or what `move_issue` was given.
    pub state: String,
    pub run_id: String,
    pub pull_request: Option<i64>,
}

impl Store {
    /// The issues in any of `states`, from the place `wanted.start` on.
    pub async fn column(&self, states: &[&str], wanted: Range<u32>) -> Result<Column> {
        let count = "SELECT COUNT(*) FROM issues WHERE state = $1";
        let newest = "SELECT changed_at, run_id, pull_request FROM issues WHERE state = $1 \
                      ORDER BY changed_at DESC LIMIT $2";
        let (mut total, mut cards) = (0, Vec::new());
        for &state in states {
            let reads = &self.database.reads;
            total += sqlx::query_scalar::<_, i64>(count).bind(state).fetch_one(reads).await?;
            let query = sqlx::query_as(newest).bind(state).bind(i64::from(wanted.end));
            let rows: Vec<(i64, _, _)> = query.fetch_all(reads).await?;
            cards.extend(rows.into_iter().map(|(changed_at, run_id, pull_request)| {
                (changed_at, Card { state: state.into(), run_id, pull_request })
            }));
        }
        cards.sort_by_key(|(changed_at, _)| -changed_at);
        let cards = cards.into_iter().skip(wanted.start as usize).take(wanted.len());
        Ok(Column { total, cards: cards.map(|(_, card)| card).collect() })
    }

    pub async fn card(&self, repository: &str, number: u64) -> Result<Option<Card>> {
        let sql = "SELECT state, run_id, pull_request FROM issues WHERE name = $1";
        let query = sqlx::query_as(sql).bind(issue_name(repository, number));
        let row = query.fetch_optional(&self.database.reads).await?;
        Ok(row.map(|(state, run_id, pull_request)| Card { state, run_id, pull_request }))
    }

    /// Follows the issue's label, and notes the bot's open pull request for it.
    pub async fn move_issue(
        &self,
        repository: &str,
        number: u64,
        state: &str,
        pull_request: Option<u64>,
    ) -> Result<()> {
        let Some(card) = self.card(repository, number).await? else { return Ok(()) };
        if card.state == state || FINER_STATES.contains(&(&card.state, state)) {
            return Ok(());
        }
        let sql = "UPDATE issues SET state = $2, changed_at = $3, \
                   pull_request = COALESCE($4, pull_request) WHERE name = $1";
        let query = sqlx::query(sql).bind(issue_name(repository, number)).bind(state).bind(now());
        query.bind(pull_request.map(u64::cast_signed)).execute(&self.database.writes).await?;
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
        let state = match record.findings().and_then(|found| found.outcome.zip(found.reason)) {
            _ if !record.state.is_terminal() => "running".into(),
            _ if record.was_cancelled() => "cancelled".into(),
            Some((_, reason @ (Reason::NeedsInfo | Reason::AlreadyFixed))) => reason.to_string(),
            Some((outcome, _)) => outcome.to_string(),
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
    let sql = "INSERT INTO issues VALUES ($1, $2, $3, $4, NULL) ON CONFLICT (name) \
               DO UPDATE SET run_id = $2, state = $3, changed_at = $4 \
               WHERE $5 >= (SELECT created_at FROM runs WHERE id = issues.run_id)";
    let query = sqlx::query(sql).bind(name).bind(&row.id).bind(state).bind(now());
    query.bind(row.created_at).execute(&mut **transaction).await?;
    Ok(())
}
