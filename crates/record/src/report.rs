//! A bug report and its comments. All of it is untrusted.
//!
//! Its secrets are replaced as it is read, so nothing later holds them, not even exact evidence.

mod excerpt;
mod issue_ref;
mod json;
#[cfg(test)]
mod tests;
mod upload;

use serde_json::{Value, json};

pub use self::issue_ref::IssueRef;
pub use self::upload::Upload;
use crate::redact::{Redacted, replace_secrets, replace_secrets_in_all};
use crate::run::{Context, ContextComment};

const MEGABYTE: usize = 1_000_000;
/// A reader needs only one byte more than its limit to get the refusal.
pub const MAX_REPORT_BYTES: usize = 10 * MEGABYTE;
pub const MAX_EXPORT_BYTES: usize = 250 * MEGABYTE;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub title: String,
    pub body: String,
    pub author: Option<String>,
    pub created_at: Option<jiff::Timestamp>,
    pub comments: Vec<Comment>,
    pub url: Option<String>,
    /// `owner/name`
    pub repository: Option<String>,
    pub number: Option<u64>,
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub author: String,
    pub body: String,
    pub is_bot: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ReportError {
    #[error("the report is empty; give it a title or a description of what goes wrong")]
    Empty,
    #[error("it is over the limit of {} MB; cut long logs down, or split the file", .0 / MEGABYTE)]
    TooLarge(usize),
    #[error(transparent)]
    NotText(#[from] NotText),
    #[error("it is not valid JSON ({0}); mend that place, or export the issue again")]
    BrokenJson(String),
    #[error(
        "the JSON is not a GitHub issue ({0}); export one with \
         `gh issue view NUMBER --json number,url,title,body,author,comments`, \
         or put its text in `title`, `body` and `comments[].body`"
    )]
    NotAnIssue(String),
    #[error("it holds {0} issues where one is expected; save each in a file of its own")]
    Several(usize),
    #[error("the export holds no issues; check the filters that it was made with")]
    NoIssues,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("it is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8")]
pub struct NotText;

/// The text of a file, without a byte-order mark and with `\n` for line ends.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') { Err(NotText) } else { Ok(unix_lines(&text)) }
}

pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl Report {
    /// Reads one report: Markdown, plain text, or an issue in any of GitHub's JSON shapes.
    pub fn parse(bytes: &[u8]) -> Result<Self, ReportError> {
        match <[_; 1]>::try_from(Self::parse_within(MAX_REPORT_BYTES, bytes)?) {
            Ok([report]) => report,
            Err(reports) => {
                Err(ReportError::Several(reports.into_iter().collect::<Result<Vec<_>, _>>()?.len()))
            }
        }
    }

    /// Reads a report, a JSON list of issues or JSON Lines. A bad entry spoils only itself.
    pub fn parse_many(bytes: &[u8]) -> Result<Vec<Result<Self, ReportError>>, ReportError> {
        Self::parse_within(MAX_EXPORT_BYTES, bytes)
    }

    /// Reads the JSON of `gh`, the REST API or a webhook, or `{title, body, comments}`.
    pub fn from_json(value: Value) -> Result<Self, ReportError> {
        let mut report = json::report(value)?;
        replace_secrets_in_all(&mut report.texts());
        report.unless_empty()
    }

    /// The JSON of a fixture, which reads back as this report.
    pub fn to_json(&self) -> Value {
        let comments = self.comments.iter().map(|Comment { author, body, is_bot }| {
            json!({"author": author, "isBot": is_bot, "body": body})
        });
        json!({
            "number": self.number,
            "url": self.url,
            "repository": {"full_name": self.repository},
            "createdAt": self.created_at,
            "title": self.title,
            "author": self.author,
            "body": self.body,
            "comments": Value::from_iter(comments),
        })
    }

    pub fn context(&self) -> Context {
        let comments = self.comments.iter().map(|comment| ContextComment {
            author: Redacted::new(&comment.author),
            body: Redacted::new(&comment.body),
            is_bot: comment.is_bot,
        });
        Context {
            title: Redacted::new(&self.title),
            body: Redacted::new(&self.body),
            comments: comments.collect(),
        }
    }

    fn parse_within(
        limit: usize,
        bytes: &[u8],
    ) -> Result<Vec<Result<Self, ReportError>>, ReportError> {
        if bytes.len() > limit {
            return Err(ReportError::TooLarge(limit));
        }
        let text = decode(bytes)?;
        if json::is_meant(&text) {
            Ok(json::entries(&text)?.into_iter().map(|entry| Self::from_json(entry?)).collect())
        } else if json::is_wrapped(&text) {
            Err(ReportError::BrokenJson("line 1 is a comment or a code fence".into()))
        } else if text.len() > MAX_REPORT_BYTES {
            Err(ReportError::TooLarge(MAX_REPORT_BYTES))
        } else {
            Ok(vec![Ok(Self::from_text(&text)?)])
        }
    }

    /// A leading heading is the title. Any other first line is quoted as the title and stays in the
    /// body, since it may open a sentence or a block of code.
    fn from_text(text: &str) -> Result<Self, ReportError> {
        // Before the title is cut, since half a secret would not be recognized.
        let text = &*replace_secrets(text.trim());
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let (title, body) =
            match first.strip_prefix('#').filter(|text| text.starts_with(char::is_whitespace)) {
                Some(heading) => (heading, rest.trim_start_matches('\n')),
                None => (&first[..first.floor_char_boundary(120)], text),
            };
        Self { title: title.trim().to_owned(), body: body.to_owned(), ..Self::default() }
            .unless_empty()
    }

    fn unless_empty(mut self) -> Result<Self, ReportError> {
        let is_blank = self.texts().iter().all(|text| text.trim().is_empty());
        if is_blank { Err(ReportError::Empty) } else { Ok(self) }
    }

    fn texts(&mut self) -> Vec<&mut String> {
        let comments = self.comments.iter_mut().map(|comment| &mut comment.body);
        [&mut self.title, &mut self.body].into_iter().chain(comments).collect()
    }
}
