//! Numbered pages, for the lists that are short enough to count.

use std::num::NonZeroU16;
use std::ops::Range;

use axum::http::Uri;
use minijinja::{Value, context};
use serde::Deserialize;

use crate::refusal::Refusal;

const PAGE_SIZE: u32 = 50;

#[derive(Clone, Copy)]
pub struct Paging {
    number: u32,
    size: u32,
}

#[derive(Deserialize)]
struct Query {
    page: Option<NonZeroU16>,
}

impl Paging {
    pub fn first(size: u32) -> Self {
        Self { number: 1, size }
    }

    pub fn of(uri: &Uri) -> Result<Self, Refusal> {
        let Query { page } = serde_urlencoded::from_str(uri.query().unwrap_or_default())
            .map_err(|_| Refusal::invalid("a page has a whole number, from 1 on"))?;
        Ok(Self { number: page.map_or(1, |page| page.get().into()), size: PAGE_SIZE })
    }

    pub fn range(self) -> Range<u32> {
        (self.number - 1) * self.size..self.number * self.size
    }

    /// The numbers of the pages on either side, where there are such pages.
    pub fn links(self, total: usize) -> Value {
        let last = (total as u32).div_ceil(self.size).max(1);
        let previous = (self.number > 1).then(|| last.min(self.number - 1));
        context!(previous, next => (self.number < last).then_some(self.number + 1))
    }
}
