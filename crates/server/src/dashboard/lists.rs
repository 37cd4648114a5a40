//! The board, the list of runs and the spend.

use std::time::Duration;

use axum::extract::State;
use axum::http::Uri;
use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use reprobot_record::run::{self, Mode};
use reprobot_store::{Grouping, Spend};
use strum::VariantArray;

use super::{Page, render};
use crate::Shared;
use crate::api::RunsQuery;

const COLUMNS: [(&str, &[&str]); 5] = [
    ("Investigating", &["running"]),
    ("Needs a maintainer", &["reproduced", "failed"]),
    ("Fix to confirm", &["fixed", "awaiting-reporter"]),
    ("Pull request open", &["verified"]),
    ("No fix", &["needs-info", "not-reproduced", "by-design", "skipped"]),
];
const SPEND_DAYS: u64 = 30;

pub async fn board(State(app): Shared) -> Page {
    let mut columns = Vec::new();
    for (name, states) in COLUMNS {
        columns.push(context!(name, issues => Serde(app.runner.store.column(states, 25).await?)));
    }
    let repositories: Vec<_> = app.config.repositories.iter().map(|name| name.0.clone()).collect();
    Ok(render("board.html", context!(columns, repositories)))
}

pub async fn runs(State(app): Shared, uri: Uri) -> Page {
    // A form sends its empty fields too.
    let filled = uri.query().unwrap_or_default().split('&').filter(|pair| !pair.ends_with('='));
    let query = RunsQuery::parse(&filled.collect::<Vec<_>>().join("&"))?;
    let page = app.runner.store.summaries(&query.filter()?, query.limit()?).await?;
    let older = page.next.and_then(|cursor| {
        serde_urlencoded::to_string(RunsQuery { cursor: Some(cursor.to_string()), ..query.clone() })
            .ok()
    });
    let context = context! {
        filtered => query != RunsQuery::default(),
        query => Serde(query),
        runs => Serde(page.runs),
        states => Serde(run::State::VARIANTS),
        modes => Serde(Mode::VARIANTS),
        older,
    };
    Ok(render("runs.html", context))
}

pub async fn spend(State(app): Shared) -> Page {
    let store = &app.runner.store;
    let now = Timestamp::now();
    let days_ago = |days: u64| now - Duration::from_hours(24 * days);
    let since = days_ago(SPEND_DAYS - 1);
    let mut busy_days = store.spend(Grouping::Day, since).await?.into_iter().peekable();
    let days = (0..SPEND_DAYS).rev().map(|ago| {
        let name = days_ago(ago).strftime("%F").to_string();
        busy_days.next_if(|day| day.name == name).unwrap_or(Spend { name, ..Spend::default() })
    });
    let days: Vec<_> = days.collect();
    let models = store.spend(Grouping::Model, since).await?;
    let stages = store.spend(Grouping::Stage, since).await?;
    let today = store.committed_today_usd().await?;
    let day_limit = app.runner.router.limits().day_usd();
    let context = context!(days => Serde(days), models => Serde(models), stages => Serde(stages), today, day_limit);
    Ok(render("spend.html", context))
}
