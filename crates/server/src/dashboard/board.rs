//! The board: each investigated issue, by who has the next move.

use axum::extract::{Path, State};
use axum::http::Uri;
use minijinja::value::Serde;
use minijinja::{Value, context};
use reprobot_record::account::Account;
use reprobot_record::findings::Outcome;
use reprobot_record::run::{self, RunRecord};
use reprobot_store::{Card, Store, Summary};

use super::paging::Paging;
use super::{Page, render};
use crate::Shared;
use crate::refusal::{Code, Refusal};

struct Column {
    path: &'static str,
    name: &'static str,
    states: &'static [&'static str],
}

const COLUMNS: [Column; 5] = [
    Column { path: "investigating", name: "Investigating", states: &["running"] },
    Column {
        path: "maintainer",
        name: "Needs a maintainer",
        states: &["fixed", "already-fixed", "reproduced", "failed"],
    },
    Column {
        path: "reporter",
        name: "Waits for the reporter",
        states: &["needs-info", "awaiting-reporter"],
    },
    Column { path: "pull-request", name: "Pull request open", states: &["verified"] },
    Column {
        path: "aside",
        name: "Set aside",
        states: &["not-reproduced", "by-design", "skipped", "cancelled"],
    },
];
const CARDS_IN_A_COLUMN: u32 = 10;

pub async fn page(State(app): Shared) -> Page {
    let mut columns = Vec::new();
    for column in &COLUMNS {
        columns.push(column.load(&app.runner.store, Paging::first(CARDS_IN_A_COLUMN)).await?);
    }
    let repositories: Vec<_> = app.config.repositories.iter().map(|name| name.0.clone()).collect();
    Ok(render("board.html", context!(columns, repositories)))
}

pub async fn column(State(app): Shared, Path(path): Path<String>, uri: Uri) -> Page {
    let column = COLUMNS.iter().find(|column| column.path == path);
    let column =
        column.ok_or_else(|| Refusal::new(Code::NotFound, "the board has no such column"))?;
    let column = column.load(&app.runner.store, Paging::of(&uri)?).await?;
    Ok(render("column.html", context!(column)))
}

impl Column {
    async fn load(&self, store: &Store, paging: Paging) -> reprobot_store::Result<Value> {
        let issues = store.column(self.states, paging.range()).await?;
        let mut cards = Vec::new();
        for card in issues.cards {
            let Some(record) = store.get(&card.run_id).await? else { continue };
            let (why, run) = (why(&card, &record), Serde(Summary::of(&record)));
            cards.push(context!(state => card.state, why, run));
        }
        let (Self { path, name, .. }, total) = (self, issues.total);
        Ok(
            context!(path => *path, name => *name, total, cards, pages => paging.links(total as usize)),
        )
    }
}

/// What has happened on GitHub since the run, or else the run's own account.
fn why(card: &Card, record: &RunRecord) -> String {
    let outcome = record.findings().and_then(|findings| findings.outcome);
    match (&*card.state, card.pull_request) {
        ("running", _) if record.state == run::State::Accepted => "it waits for a worker".into(),
        ("awaiting-reporter", _) => "a proven fix is on offer, for the reporter to try".into(),
        ("verified", Some(number)) => {
            format!("the fix is confirmed, and is pull request #{number}")
        }
        ("verified", None) => "the fix is confirmed".into(),
        ("by-design", _) if outcome != Some(Outcome::ByDesign) => {
            "a maintainer says that it is intended".into()
        }
        ("reproduced", _) if outcome == Some(Outcome::Fixed) => "its fix was not taken".into(),
        _ => Account::of(record).why,
    }
}
