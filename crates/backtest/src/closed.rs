//! Cases from a repository's closed issues: those that a commit or a pull request closed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use reprobot_github::GitHubRepository;
use reprobot_record::report::Report;
use serde_json::Value;

use crate::case::{Case, Facts};

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 5;
/// GitHub closes an issue within moments of merging the pull request that fixes it.
const CLOSING_DELAY: SignedDuration = SignedDuration::from_secs(60);

/// The `count` newest such issues with `label`. `repo` is a clone that holds their commits.
pub async fn read(repo: &Path, label: &str, count: usize) -> Result<Vec<Case>> {
    let github = GitHubRepository::of(repo).await?;
    let encoded: String = url::form_urlencoded::byte_serialize(label.as_bytes()).collect();
    let mut cases = Vec::new();
    for page in 1..=MAX_PAGES {
        let list =
            format!("/issues?state=closed&labels={encoded}&per_page={PAGE_SIZE}&page={page}");
        let issues: Vec<Value> = github.get(&list).await?;
        let is_last_page = issues.len() < PAGE_SIZE;
        for issue in issues.into_iter().filter(|issue| issue["pull_request"].is_null()) {
            cases.extend(case_of(&github, repo, issue).await?);
            if cases.len() == count {
                return Ok(cases);
            }
        }
        if is_last_page {
            break;
        }
    }
    ensure!(
        !cases.is_empty(),
        "no commit or pull request has closed an issue labelled {label:?} in {}; name the label \
         that your bugs have with --label",
        github.name
    );
    Ok(cases)
}

async fn case_of(github: &GitHubRepository, repo: &Path, issue: Value) -> Result<Option<Case>> {
    let number = issue["number"].as_u64().context("GitHub listed an issue with no number")?;
    let timeline: Vec<Value> =
        github.get(&format!("/issues/{number}/timeline?per_page={PAGE_SIZE}")).await?;
    let (fix, commits) = match closer(&timeline, &issue["repository_url"]) {
        Some(Closer::PullRequest(number)) => merged_commits(github, number).await?,
        Some(Closer::Commit(id)) => (id.into(), 1),
        None => return Ok(None),
    };
    // The comments are left out, since they tend to hold the diagnosis and the fix.
    let Ok(report) = Report::from_json(issue) else { return Ok(None) };
    let facts =
        Facts { before: Some(format!("{fix}~{commits}")), fix: Some(fix), ..Facts::default() };
    // A fix on another branch, or in a fork, is not in this clone.
    let clone = reprobot_git::Repository::open(repo).await?;
    if clone.resolve(facts.before.as_deref().unwrap_or_default()).await.is_err() {
        return Ok(None);
    }
    Case::new(format!("#{number}"), report, repo, facts).await.map(Some)
}

#[derive(Debug, PartialEq)]
enum Closer<'a> {
    Commit(&'a str),
    PullRequest(u64),
}

/// A `closed` event names a commit, but never a pull request: that is known by when it was merged.
fn closer<'a>(timeline: &'a [Value], repository_url: &Value) -> Option<Closer<'a>> {
    let time = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
    let closing = timeline.iter().rfind(|event| event["event"] == "closed")?;
    let closed_at = time(&closing["created_at"])?;
    let mut referrers = timeline.iter().map(|event| &event["source"]["issue"]);
    let pull_request = referrers.rfind(|referrer| {
        let delay =
            time(&referrer["pull_request"]["merged_at"]).map(|at| closed_at.duration_since(at));
        referrer["repository_url"] == *repository_url
            && delay.is_some_and(|delay| delay.abs() <= CLOSING_DELAY)
    });
    let pull_request = pull_request.and_then(|referrer| referrer["number"].as_u64());
    pull_request.map(Closer::PullRequest).or(closing["commit_id"].as_str().map(Closer::Commit))
}

/// The last commit that a pull request put on its base branch, and how many it put there.
async fn merged_commits(github: &GitHubRepository, number: u64) -> Result<(String, u64)> {
    let pull: Value = github.get(&format!("/pulls/{number}")).await?;
    let commit = async |id: &Value| {
        github.get::<Value>(&format!("/git/commits/{}", id.as_str().unwrap_or_default())).await
    };
    let (merged, head) =
        (commit(&pull["merge_commit_sha"]).await?, commit(&pull["head"]["sha"]).await?);
    // A rebase keeps each commit's message and date. A merge or a squash makes one new commit.
    let is_rebased = merged["message"] == head["message"] && merged["author"] == head["author"];
    let commits = pull["commits"].as_u64().filter(|_| is_rebased).unwrap_or(1);
    Ok((merged["sha"].as_str().unwrap_or_default().into(), commits))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_closed_the_issue_is_its_fix() {
        let closed = |commit: Value| json!({"event": "closed", "created_at": "2025-01-01T12:00:02Z", "commit_id": commit});
        let mention = |number: u64, repository: &str, merged_at: &str| {
            let pull = json!({"merged_at": merged_at});
            let issue =
                json!({"number": number, "repository_url": repository, "pull_request": pull});
            json!({"event": "cross-referenced", "source": {"issue": issue}})
        };
        let fix = mention(1, "ours", "2025-01-01T12:00:00Z");
        let earlier = mention(2, "ours", "2024-12-01T12:00:00Z");
        let foreign = mention(3, "theirs", "2025-01-01T12:00:00Z");

        let ours = json!("ours");
        let by_pull_request = [fix, earlier.clone(), foreign.clone(), closed(Value::Null)];
        assert_eq!(closer(&by_pull_request, &ours), Some(Closer::PullRequest(1)));
        assert_eq!(closer(&[closed(json!("abc"))], &ours), Some(Closer::Commit("abc")));
        assert_eq!(closer(&[earlier, foreign, closed(Value::Null)], &ours), None);
    }
}
