//! Which new issues get a run that no maintainer asked for.

use std::collections::HashMap;

use serde::Deserialize;

/// The operator's `[new_issues]` table. To have it is to opt in.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewIssues {
    /// For each repository, in a day by UTC.
    pub per_day: usize,
    #[serde(default = "one")]
    pub per_author: usize,
}

fn one() -> usize {
    1
}

pub struct Opening {
    pub issue: u64,
    pub author: String,
}

impl NewIssues {
    /// Whether `issue` is among the first that the limits let in, of all that opened on its `day`.
    ///
    /// It goes by the order of the issues, and counts no runs. So it needs no database, and jobs
    /// that decide at the same moment cannot both take the last place.
    pub fn admits(self, issue: u64, mut day: Vec<Opening>) -> bool {
        day.sort_by_key(|opening| opening.issue);
        day.dedup_by_key(|opening| opening.issue);
        let mut by_author = HashMap::new();
        let within_share = day.iter().filter(|opening| {
            let count = by_author.entry(&opening.author).or_insert(0);
            *count += 1;
            *count <= self.per_author
        });
        within_share.take(self.per_day).any(|opening| opening.issue == issue)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_authors_flood_takes_only_that_authors_share() {
        let authors = ["sam", "sam", "sam", "sam", "rita", "ann", "bo"];
        let day = || (1..).zip(authors).map(|(issue, by)| Opening { issue, author: by.into() });
        let limits = NewIssues { per_day: 4, per_author: 2 };
        let admitted = (1..=8).filter(|issue| limits.admits(*issue, day().collect()));
        assert_eq!(admitted.collect::<Vec<_>>(), [1, 2, 5, 6]);
    }
}
