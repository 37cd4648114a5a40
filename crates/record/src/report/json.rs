//! An issue as `gh`, the REST API and webhooks write it.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::{Comment, IssueRef, Report, ReportError, unix_lines};

static ISSUE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[{,]\s*["'“]?(?:title|body|number)["'”]?\s*:"#).expect("a valid pattern")
});

/// Whether `text` is JSON, or an export that is broken. A report may open with a bracket too, as
/// `[Bug] ...` does, or with the very JSON that it is about.
pub fn is_meant(text: &str) -> bool {
    let text = text.trim();
    let inside = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    if !text.starts_with(['{', '[']) || !(inside.starts_with('{') || matches!(inside, "" | "]")) {
        return false;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => {
            let (first, rest) = text.split_at(values.byte_offset());
            let opens_a_sentence = rest.trim_start_matches(' ').starts_with(char::is_alphabetic);
            (ISSUE_FIELD.is_match(first) && !opens_a_sentence) || values.all(|value| value.is_ok())
        }
        Some(Err(error)) if error.is_eof() => true,
        _ => ISSUE_FIELD.is_match(text),
    }
}

/// Whether `text` is an export under a comment or in a code fence, which would pass for one report.
pub fn is_wrapped(text: &str) -> bool {
    let (first, rest) = text.trim().split_once('\n').unwrap_or_default();
    let is_issue = |entry: &Value| entry["title"].is_string() && entry["number"].is_u64();
    (first.starts_with("```") || first.starts_with("//"))
        && entries(rest.trim_end_matches('`'))
            .is_ok_and(|entries| entries.iter().flatten().all(is_issue))
}

/// The entries of one value, a list, JSON Lines, or the pages of `gh api --paginate`.
pub fn entries(text: &str) -> Result<Vec<Entry>, ReportError> {
    let broken = |error: serde_json::Error| ReportError::BrokenJson(error.to_string());
    let lines = || text.lines().filter(|line| !line.trim().is_empty()).map(serde_json::from_str);
    let is_json_lines = || lines().next().is_some_and(|first| first.is_ok()) && lines().count() > 1;
    let mut entries = Vec::new();
    match serde_json::Deserializer::from_str(text).into_iter().collect() {
        Ok(values) => flatten(Value::Array(values), &mut entries),
        // In JSON Lines, a broken line spoils only itself.
        Err(_) if is_json_lines() => lines().for_each(|line| match line {
            Ok(value) => flatten(value, &mut entries),
            Err(error) => entries.push(Err(broken(error))),
        }),
        Err(error) => return Err(broken(error)),
    }
    if entries.is_empty() { Err(ReportError::NoIssues) } else { Ok(entries) }
}

type Entry = Result<Value, ReportError>;

fn flatten(value: Value, entries: &mut Vec<Entry>) {
    match value {
        Value::Array(list) => list.into_iter().for_each(|value| flatten(value, entries)),
        // A page of search results.
        Value::Object(mut page)
            if page.contains_key("total_count") && page.contains_key("items") =>
        {
            flatten(page["items"].take(), entries);
        }
        entry => entries.push(Ok(entry)),
    }
}

pub fn report(mut root: Value) -> Result<Report, ReportError> {
    let nested = ["issue", "pull_request"].into_iter().find(|key| {
        // A REST issue that is a pull request has a `pull_request` of its own, with only links.
        root[key].is_object() && root.get("title").is_none()
    });
    let mut issue = match nested {
        Some(key) => root[key].take(),
        None => root.take(),
    };
    require_body(&issue)?;

    let comments = thread(&mut root, &mut issue)?;
    let named = [&root, &issue].into_iter().find_map(|holder| {
        let repository = &holder["repository"];
        repository["full_name"].as_str().or(repository["nameWithOwner"].as_str()).map(String::from)
    });
    let labels = issue["labels"].as_array().into_iter().flatten();
    let labels = labels.filter_map(|label| label["name"].as_str().or(label.as_str()));
    let labels = labels.map(String::from).collect();
    let issue: Issue = read(issue, "")?;
    let (url, address) = [issue.html_url, issue.url]
        .into_iter()
        .flatten()
        .find_map(|url| IssueRef::parse(&url).map(|address| (url, address)))
        .unzip();
    Ok(Report {
        title: issue.title.unwrap_or_default(),
        body: unix_lines(&issue.body.unwrap_or_default()),
        author: issue.user.or(issue.author).and_then(Author::into_login),
        created_at: issue.created_at.and_then(|time| time.as_str()?.parse().ok()),
        comments,
        url,
        number: issue.number.or(address.as_ref().map(|address| address.number)),
        repository: address.map(|address| address.repository).or(named),
        labels,
    })
}

/// Another tracker keeps the text in a field of its own, and `gh` exports only the fields that it
/// is asked for. Either would leave a title to be judged alone.
fn require_body(issue: &Value) -> Result<(), ReportError> {
    let fields: Vec<_> = issue.as_object().into_iter().flat_map(|issue| issue.keys()).collect();
    let is_all_read = fields.iter().all(|field| matches!(field.as_str(), "title" | "comments"));
    if issue.get("body").is_some() || (is_all_read && !fields.is_empty()) {
        return Ok(());
    }
    let missing = if issue.get("title").is_some() { "`body`" } else { "`title` and no `body`" };
    Err(ReportError::NotAnIssue(format!("it has no {missing}")))
}

/// The comments beside the issue, else those in it, else the one that a webhook announces.
fn thread(root: &mut Value, issue: &mut Value) -> Result<Vec<Comment>, ReportError> {
    let announced = root.get_mut("comment").map(Value::take).filter(Value::is_object);
    let listed = [root, issue]
        .into_iter()
        .filter_map(|holder| holder.get_mut("comments").map(Value::take))
        // The REST API gives only their count.
        .find(|comments| !comments.is_number() && !comments.is_null());
    let list = listed.unwrap_or_else(|| announced.into_iter().collect());
    Ok(read::<Vec<Post>>(list, "comments")?.into_iter().map(Comment::from).collect())
}

fn read<T: DeserializeOwned>(value: Value, parent: &str) -> Result<T, ReportError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let place = format!("{parent}{}", error.path());
        ReportError::NotAnIssue(format!("`{}`: {}", place.trim_end_matches('.'), error.inner()))
    })
}

#[derive(Deserialize)]
struct Issue {
    title: Option<String>,
    body: Option<String>,
    number: Option<u64>,
    #[serde(alias = "createdAt")]
    created_at: Option<Value>,
    html_url: Option<String>,
    url: Option<String>,
    user: Option<Author>,
    author: Option<Author>,
}

#[derive(Deserialize)]
#[serde(expecting = "a comment with a `body`")]
struct Post {
    /// May be null, but not absent: the text would then be in a field that is not read.
    #[serde(deserialize_with = "Option::deserialize")]
    body: Option<String>,
    user: Option<Author>,
    author: Option<Author>,
    #[serde(rename = "isBot")]
    is_bot: Option<bool>,
}

impl From<Post> for Comment {
    fn from(post: Post) -> Self {
        let author = post.user.or(post.author);
        Self {
            is_bot: post.is_bot == Some(true) || author.as_ref().is_some_and(Author::is_bot),
            // GitHub's name for a deleted account.
            author: author.and_then(Author::into_login).unwrap_or_else(|| "ghost".into()),
            body: unix_lines(&post.body.unwrap_or_default()),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name, or an account with a `login`")]
enum Author {
    Name(String),
    Account { login: Option<String>, r#type: Option<String>, is_bot: Option<bool> },
}

impl Author {
    fn into_login(self) -> Option<String> {
        match self {
            Self::Name(login) => Some(login),
            Self::Account { login, .. } => login,
        }
    }

    fn is_bot(&self) -> bool {
        match self {
            Self::Name(login) => login.ends_with("[bot]"),
            Self::Account { login, r#type, is_bot } => {
                *is_bot == Some(true)
                    || r#type.as_deref() == Some("Bot")
                    || login.as_ref().is_some_and(|login| login.ends_with("[bot]"))
            }
        }
    }
}
