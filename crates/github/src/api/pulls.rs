//! Pull requests and their reviews.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::{escaped, login};
use crate::http::{Account, Http, Result};
use crate::issue::{LineComment, Pull, PullState, Review};

#[derive(Deserialize)]
pub struct PullData {
    pub number: u64,
    pub head: Head,
    state: String,
    merged_at: Option<Timestamp>,
    #[serde(default)]
    locked: bool,
}

#[derive(Deserialize)]
pub struct Head {
    pub r#ref: String,
}

#[derive(Deserialize)]
struct ReviewData {
    id: u64,
    user: Option<Account>,
    state: String,
    body: Option<String>,
    submitted_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct LineCommentData {
    pull_request_review_id: Option<u64>,
    path: String,
    line: Option<u64>,
    /// It ends with the line that the comment is on.
    #[serde(default)]
    diff_hunk: String,
    body: String,
}

impl From<PullData> for Pull {
    fn from(pull: PullData) -> Self {
        let state = match (pull.state.as_str(), pull.merged_at) {
            ("open", _) => PullState::Open,
            (_, Some(_)) => PullState::Merged,
            (_, None) => PullState::Closed,
        };
        Self { number: pull.number, state, is_locked: pull.locked, reviews: Vec::new() }
    }
}

impl From<&LineCommentData> for LineComment {
    fn from(comment: &LineCommentData) -> Self {
        let last = comment.diff_hunk.lines().last().and_then(|line| line.get(1..));
        Self {
            path: comment.path.clone(),
            line: comment.line,
            code: last.unwrap_or_default().into(),
            body: comment.body.clone(),
        }
    }
}

impl Http {
    pub async fn pull(&self, number: u64) -> Result<PullData> {
        self.get(&format!("/pulls/{number}")).await
    }

    /// The open pull request from `branch` of the repository itself, or else the newest.
    pub async fn pull_from(&self, branch: &str) -> Result<Option<PullData>> {
        let head = escaped(&format!("{}:{branch}", self.owner()));
        let pulls: Vec<PullData> = self.pages(&format!("/pulls?state=all&head={head}")).await?;
        let pulls = pulls.into_iter().filter(|pull| pull.head.r#ref == branch);
        Ok(pulls.max_by_key(|pull| (pull.state == "open", pull.number)))
    }

    pub async fn open_pull_from(&self, branch: &str) -> Result<Option<PullData>> {
        Ok(self.pull_from(branch).await?.filter(|pull| pull.state == "open"))
    }

    pub async fn create_pull_request(
        &self,
        branch: &str,
        base: &str,
        title: &str,
        body: &str,
        draft: bool,
    ) -> Result<u64> {
        let pull =
            json!({"head": branch, "base": base, "title": title, "body": body, "draft": draft});
        Ok(self.create("/pulls", &pull, || self.open_pull_from(branch)).await?.number)
    }

    pub async fn reviews(&self, pull: u64) -> Result<Vec<Review>> {
        let mut reviews: Vec<ReviewData> = self.pages(&format!("/pulls/{pull}/reviews")).await?;
        reviews.retain(|review| !matches!(review.state.as_str(), "PENDING" | "DISMISSED"));
        if reviews.is_empty() {
            return Ok(Vec::new());
        }
        let lines: Vec<LineCommentData> = self.pages(&format!("/pulls/{pull}/comments")).await?;
        let reviews = reviews.into_iter().map(|review| {
            let own = lines.iter().filter(|line| line.pull_request_review_id == Some(review.id));
            Review {
                id: review.id,
                author: login(review.user),
                asks_for_changes: review.state == "CHANGES_REQUESTED",
                body: review.body.unwrap_or_default(),
                lines: own.map(LineComment::from).collect(),
                submitted_at: review.submitted_at.unwrap_or_default(),
            }
        });
        Ok(reviews.collect())
    }
}
