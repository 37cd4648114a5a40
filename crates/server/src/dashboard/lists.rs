//! The list of runs and the spend.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use axum::extract::State;
use axum::http::Uri;
use axum::response::IntoResponse;
use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use reprobot_record::run::{self, Mode};
use reprobot_store::{Cursor, Filter, Grouping, Spend};
use strum::VariantArray;
use url::form_urlencoded;

use super::{Page, render};
use crate::Shared;
use crate::api::RunsQuery;
use crate::refusal::Refusal;

const SPEND_DAYS: u64 = 30;

pub async fn runs(State(app): Shared, uri: Uri) -> Page {
    let typed = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let typed: BTreeMap<_, _> =
        typed.map(|(name, value)| (name.to_string(), tidy(&name, &value))).collect();
    let form = context! {
        query => Serde(&typed),
        filtered => typed.iter().any(|(name, value)| name != "cursor" && !value.is_empty()),
        states => Serde(run::State::VARIANTS),
        modes => Serde(Mode::VARIANTS),
    };
    let (query, filter, limit) = match read(&typed) {
        Ok(read) => read,
        Err(refusal) => {
            let page = render("runs.html", context!(problem => &*refusal.error.message, ..form));
            return Ok((refusal.status(), page).into_response());
        }
    };
    let store = &app.runner.store;
    let page = store.summaries(&filter, limit).await?;
    let address = |cursor: Option<Cursor>| {
        let cursor = cursor.map(|cursor| cursor.to_string());
        serde_urlencoded::to_string(RunsQuery { cursor, ..query.clone() }).ok()
    };
    let newer = match filter.cursor {
        Some(_) => address(store.newer(&filter, limit).await?),
        None => None,
    };
    let older = page.next.and_then(|cursor| address(Some(cursor)));
    Ok(render("runs.html", context!(runs => Serde(page.runs), newer, older, ..form)))
}

/// A field as a person meant it. An issue may be typed as `#11`, or pasted from a sheet as `11.0`.
fn tidy(name: &str, value: &str) -> String {
    let value = value.trim();
    match name {
        "issueNumber" => value.trim_start_matches('#').trim_end_matches(".0").into(),
        _ => value.into(),
    }
}

fn read(typed: &BTreeMap<String, String>) -> Result<(RunsQuery, Filter, usize), Refusal> {
    // A form sends its empty fields too.
    let filled: BTreeMap<_, _> = typed.iter().filter(|(_, value)| !value.is_empty()).collect();
    if filled
        .iter()
        .any(|(name, value)| *name == "issueNumber" && value.parse::<NonZeroU64>().is_err())
    {
        return Err(Refusal::invalid("an issue has a whole number, such as 11"));
    }
    let query = RunsQuery::parse(&serde_urlencoded::to_string(filled).map_err(Refusal::invalid)?)?;
    let (filter, limit) = (query.filter()?, query.limit()?);
    Ok((query, filter, limit))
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
