//! The latest result of `reprobot backlog` for each repository.

use axum::extract::State;
use axum::http::Uri;
use minijinja::value::Serde;
use minijinja::{Value, context};
use reprobot_backlog::{Move, Row, Sheet};
use serde::Deserialize;

use super::paging::Paging;
use super::{Page, render};
use crate::Shared;
use crate::refusal::{Code, Refusal};

const ROWS_IN_A_GROUP: u32 = 8;

#[derive(Deserialize)]
struct Query {
    name: Option<String>,
    /// Only this group, in pages.
    next: Option<Move>,
}

pub async fn page(State(app): Shared, uri: Uri) -> Page {
    let query: Query = serde_urlencoded::from_str(uri.query().unwrap_or_default())
        .map_err(|_| Refusal::new(Code::NotFound, "a backlog has no such group"))?;
    let names = app.runner.store.backlog_names().await?;
    let Some(name) = query.name.or_else(|| names.first().cloned()) else {
        return Ok(render("backlog.html", context!()));
    };
    let sheet: Option<Sheet> = app.runner.store.backlog(&name).await?;
    let sheet = sheet.ok_or_else(|| Refusal::new(Code::NotFound, "there is no such backlog"))?;

    let paging =
        if query.next.is_some() { Paging::of(&uri)? } else { Paging::first(ROWS_IN_A_GROUP) };
    let groups = sheet.groups().map(|(next, rows)| {
        let is_shown = query.next.is_none_or(|wanted| wanted == next);
        let shown = rows.iter().skip(paging.range().start as usize).take(paging.range().len());
        context! {
            next => Serde(next),
            heading => next.heading(),
            total => rows.len(),
            rows => shown.filter(|_| is_shown).map(|row| shown_row(&sheet, row)).collect::<Vec<_>>(),
            pages => paging.links(rows.len()),
            is_shown,
        }
    });
    let context = context! {
        groups => groups.collect::<Vec<_>>(),
        address => serde_urlencoded::to_string([("name", &name)]).ok(),
        only => Serde(query.next),
        total => sheet.issues.len(),
        commit => sheet.commit.short(),
        made_at => sheet.made_at.to_string(),
        cost => sheet.cost_usd,
        name,
        names,
    };
    Ok(render("backlog.html", context))
}

fn shown_row(sheet: &Sheet, row: &Row) -> Value {
    context!(row => Serde(row), alike => row.possibly_same_as(), commands => sheet.commands(row))
}
