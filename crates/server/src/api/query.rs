//! The filters of a list of runs, for the API and the dashboard alike.

use std::num::NonZeroU64;

use jiff::Timestamp;
use reprobot_record::run::{Mode, State};
use reprobot_store::Filter;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::refusal::Refusal;

const MAX_LIMIT: usize = 200;

// A misspelt filter is refused, or it would quietly match everything.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunsQuery {
    /// `owner/name`
    pub repository: Option<String>,
    #[schemars(range(max = u64::MAX))]
    pub issue_number: Option<NonZeroU64>,
    #[schemars(transform = without_null)]
    pub state: Option<State>,
    #[schemars(transform = without_null)]
    pub mode: Option<Mode>,
    /// Only runs accepted at or after this time.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub since: Option<Timestamp>,
    /// The most runs on a page. A page of very large runs holds fewer.
    #[schemars(range(min = 1, max = MAX_LIMIT), extend("default" = 50))]
    pub limit: Option<usize>,
    /// The `nextCursor` of the page before.
    #[schemars(regex(pattern = r"^[0-9]{1,18}\.[0-9a-f-]+$"))]
    pub cursor: Option<String>,
}

/// A query parameter is left out, never null.
fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}

impl RunsQuery {
    pub fn parse(query: &str) -> Result<Self, Refusal> {
        let pairs = url::form_urlencoded::parse(query.as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
            .map_err(Refusal::invalid)
    }

    pub fn filter(&self) -> Result<Filter, Refusal> {
        let cursor = self.cursor.as_deref().map(str::parse).transpose();
        Ok(Filter {
            repository: self.repository.clone(),
            issue_number: self.issue_number.map(NonZeroU64::get),
            state: self.state,
            mode: self.mode,
            since: self.since,
            cursor: cursor.map_err(|error| Refusal::invalid(format!("cursor: {error}")))?,
        })
    }

    pub fn limit(&self) -> Result<usize, Refusal> {
        match self.limit.unwrap_or(50) {
            limit @ 1..=MAX_LIMIT => Ok(limit),
            _ => Err(Refusal::invalid(format!("limit: expected 1 to {MAX_LIMIT}"))),
        }
    }
}
