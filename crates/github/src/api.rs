//! The endpoints that the bot uses, and as much of their answers as it reads.

mod pulls;

use jiff::Timestamp;
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use crate::http::{Account, Http, Result, none_on};
use crate::wording;

#[derive(Deserialize)]
pub struct IssueData {
    pub number: u64,
    pub state: String,
    pub user: Option<Account>,
    pub labels: Vec<Label>,
    #[serde(default)]
    pub locked: bool,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Label {
    Name(String),
    Object { name: String },
}

impl Label {
    pub fn name(&self) -> &str {
        let (Self::Name(name) | Self::Object { name }) = self;
        name
    }
}

#[derive(Deserialize)]
pub struct CommentData {
    pub id: u64,
    pub user: Option<Account>,
    pub body: Option<String>,
    #[serde(default)]
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct LabelEvent {
    event: String,
    label: Option<Label>,
    pub actor: Option<Account>,
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
struct RepositoryData {
    default_branch: String,
}

/// A missing account is `ghost`, as GitHub calls a deleted one.
pub fn login(account: Option<Account>) -> String {
    account.map_or_else(|| "ghost".into(), |account| account.login)
}

impl Http {
    pub async fn default_branch(&self) -> Result<String> {
        Ok(self.get::<RepositoryData>("").await?.default_branch)
    }

    /// `None` if the issue was deleted or transferred, or is a pull request.
    pub async fn issue(&self, number: u64) -> Result<Option<IssueData>> {
        let issue: Option<IssueData> =
            none_on(StatusCode::GONE, self.get(&format!("/issues/{number}")).await)?;
        // A transfer redirects to a number that, in this repository, is some other issue's.
        Ok(issue.filter(|issue| issue.number == number && issue.pull_request.is_none()))
    }

    /// `state` is `open` or `all`.
    pub async fn issues_labelled(&self, label: &str, state: &str) -> Result<Vec<IssueData>> {
        self.issues(&format!("labels={}&state={state}", escaped(label))).await
    }

    pub async fn issues_opened_since(&self, start: Timestamp) -> Result<Vec<IssueData>> {
        // `since` goes by the last update.
        let mut issues =
            self.issues(&format!("state=all&since={}", escaped(&start.to_string()))).await?;
        issues.retain(|issue| issue.created_at >= Some(start));
        Ok(issues)
    }

    async fn issues(&self, query: &str) -> Result<Vec<IssueData>> {
        let mut issues: Vec<IssueData> = self.pages(&format!("/issues?{query}")).await?;
        issues.retain(|issue| issue.pull_request.is_none());
        Ok(issues)
    }

    pub async fn comments(&self, issue: u64) -> Result<Vec<CommentData>> {
        let mut comments: Vec<CommentData> =
            self.pages(&format!("/issues/{issue}/comments")).await?;
        comments.sort_by_key(|comment| comment.id);
        Ok(comments)
    }

    /// Posts `body`, unless a failed try turns out to have posted it after the comment `after`.
    pub async fn comment(&self, issue: u64, body: &str, after: u64) -> Result<CommentData> {
        let posted = || async {
            let is_it = |comment: &CommentData| {
                comment.id > after
                    && comment.body.as_deref().is_some_and(|text| text.trim() == body.trim())
            };
            Ok(self.comments(issue).await?.into_iter().rfind(is_it))
        };
        self.create(&format!("/issues/{issue}/comments"), &json!({"body": body}), posted).await
    }

    pub async fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        self.on_comment(Method::PATCH, id, Some(&json!({"body": body}))).await
    }

    pub async fn delete_comment(&self, id: u64) -> Result<()> {
        self.on_comment(Method::DELETE, id, None).await
    }

    async fn on_comment(&self, method: Method, id: u64, body: Option<&Value>) -> Result<()> {
        let done = self.call::<IgnoredAny>(method, &format!("/issues/comments/{id}"), body).await;
        // It has been deleted.
        none_on(StatusCode::NOT_FOUND, done).map(drop)
    }

    /// When `label` was last put on the issue, and by whom.
    pub async fn labelling(&self, issue: u64, label: &str) -> Result<Option<LabelEvent>> {
        let events: Vec<LabelEvent> = self.pages(&format!("/issues/{issue}/events")).await?;
        let events = events.into_iter().filter(|event| {
            event.event == "labeled"
                && event.label.as_ref().is_some_and(|it| it.name().eq_ignore_ascii_case(label))
        });
        Ok(events.max_by_key(|event| event.created_at))
    }

    pub async fn add_label(&self, issue: u64, label: &str) -> Result<()> {
        let body = json!({"labels": [label]});
        self.call::<IgnoredAny>(Method::POST, &format!("/issues/{issue}/labels"), Some(&body))
            .await
            .map(drop)
    }

    pub async fn remove_label(&self, issue: u64, label: &str) -> Result<()> {
        let path = format!("/issues/{issue}/labels/{}", escaped(label));
        // GitHub answers 404 if the issue does not have the label.
        none_on(StatusCode::NOT_FOUND, self.call::<IgnoredAny>(Method::DELETE, &path, None).await)
            .map(drop)
    }

    /// Creates the labels that are missing, and leaves the others as their owners made them.
    pub async fn create_labels(&self) -> Result<()> {
        let existing: Vec<Label> = self.pages("/labels").await?;
        for [name, color, description] in wording::labels() {
            if !existing.iter().any(|label| label.name().eq_ignore_ascii_case(name)) {
                let body = json!({"name": name, "color": color, "description": description});
                let created = self.call::<IgnoredAny>(Method::POST, "/labels", Some(&body)).await;
                // Another run got there first.
                none_on(StatusCode::UNPROCESSABLE_ENTITY, created)?;
            }
        }
        Ok(())
    }

    /// Whether `user` has the triage role or above. `permission` calls that role `read`, and `role_name` may be a custom one.
    pub async fn is_maintainer(&self, user: &str) -> Result<bool> {
        let path = format!("/collaborators/{}/permission", escaped(user));
        // GitHub answers 404 for a name that is no user's, such as a deleted account's.
        let access: Value =
            none_on(StatusCode::NOT_FOUND, self.get(&path).await)?.unwrap_or_default();
        let is_role =
            |role: &Value| matches!(role.as_str(), Some("triage" | "write" | "maintain" | "admin"));
        Ok(is_role(&access["role_name"])
            || is_role(&access["permission"])
            || access["user"]["permissions"]["triage"] == true)
    }

    pub async fn cancel_workflow_run(&self, run: u64) -> Result<()> {
        let path = format!("/actions/runs/{run}/cancel");
        // GitHub answers 409 if the run has already ended.
        none_on(StatusCode::CONFLICT, self.call::<IgnoredAny>(Method::POST, &path, None).await)
            .map(drop)
    }
}

fn escaped(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect()
}
