//! From an untrusted bundle to branches. Patches are applied to an index: no file is checked out,
//! so nothing in them can run or be followed.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use reprobot_bundle::Bundle;
use reprobot_ecosystems::project::Project;
use reprobot_ecosystems::try_fix::Candidate;
use reprobot_record::findings::{FIX_PATCH, Findings, Outcome, REPRO_PATCH};
use reprobot_record::paths::{SCRATCH, is_scratch};
use reprobot_record::render::text::{is_commit_id, one_line};
use reprobot_record::report::decode;

use crate::bot::Bot;
use crate::http::client;
use crate::issue::{artifacts_branch, fix_branch};
use crate::mirror::{Mirror, TRUNK};
use crate::wording::{Delivery, Pushed, commit_message};

const READY_WITHIN: Duration = Duration::from_secs(10 * 60);

/// Why nothing of a bundle may be published.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Untrusted(pub String);

fn untrusted<T>(why: impl Into<String>) -> Result<T, Untrusted> {
    Err(Untrusted(why.into()))
}

/// A bundle whose record is whole, and is about the right issue.
pub struct Parcel<'a> {
    issue: u64,
    bundle: &'a Bundle,
    findings: &'a Findings,
    pub outcome: Outcome,
    retries: u32,
}

#[derive(Default)]
pub struct Shipped {
    pub fix: Option<Delivery>,
    /// The commit that holds the screenshots.
    pub artifacts: Option<String>,
}

impl<'a> Parcel<'a> {
    pub fn new(issue: u64, bundle: &'a Bundle, retries: u32) -> Result<Self, Untrusted> {
        let findings = bundle.record.findings();
        let Some((findings, outcome)) =
            findings.and_then(|findings| Some((findings, findings.outcome?)))
        else {
            return untrusted("the record is not that of a finished investigation");
        };
        if bundle.record.issue_number.is_some_and(|number| number != issue) {
            return untrusted("the record is about another issue");
        }
        if bundle.record.error.is_some() && outcome != Outcome::Failed {
            return untrusted("the record has an error, and yet says that the run did not fail");
        }
        if !findings.is_supported()
            || (outcome == Outcome::Fixed && !bundle.attachments.contains_key(FIX_PATCH))
        {
            return untrusted(format!("the bundle lacks the proof of its outcome, {outcome}"));
        }
        Ok(Self { issue, bundle, findings, outcome, retries })
    }

    fn patch(&self, name: &str) -> Option<&[u8]> {
        self.bundle.attachments.get(name).map(Vec::as_slice)
    }

    fn screenshots(&self) -> Vec<(&String, &Vec<u8>)> {
        self.bundle
            .attachments
            .iter()
            .filter(|(name, _)| name.starts_with("screenshots/"))
            .collect()
    }

    fn scratch_patch(&self) -> Option<&[u8]> {
        self.patch(REPRO_PATCH).filter(|patch| String::from_utf8_lossy(patch).contains(SCRATCH))
    }
}

impl Bot {
    /// Checks everything, and then pushes. A fault of the server costs the branch, not the report.
    pub(crate) async fn deliver(
        &self,
        parcel: &Parcel<'_>,
        project: &Result<Project>,
    ) -> Result<Shipped, Untrusted> {
        let has_fix = parcel.outcome == Outcome::Fixed;
        if !has_fix && parcel.screenshots().is_empty() && parcel.scratch_patch().is_none() {
            return Ok(Shipped::default());
        }
        let mut shipped = Shipped::default();
        if let Err(error) = self.ship(parcel, project, &mut shipped).await {
            let why = match error.downcast::<Untrusted>() {
                Ok(untrusted) => return Err(untrusted),
                Err(error) => format!("{error:#}"),
            };
            tracing::warn!("pushing failed: {}", one_line(&why));
            shipped.fix = has_fix.then_some(Delivery::Refused(why.into()));
        }
        Ok(shipped)
    }

    async fn ship(
        &self,
        parcel: &Parcel<'_>,
        project: &Result<Project>,
        shipped: &mut Shipped,
    ) -> Result<()> {
        let project = project.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let (mirror, trunk) = (self.mirror().await?, self.http.default_branch().await?);
        let branches = mirror.branches().await?;
        mirror.fetch_history(&trunk).await?;

        // Otherwise the branch could bring in commits that no one has reviewed.
        let base = &*parcel.findings.base_commit;
        let history = mirror.git.run(&["rev-list", TRUNK]).await?;
        if !is_commit_id(base) || !history.lines().any(|commit| commit == base) {
            bail!(Untrusted(format!("the commit that was investigated is not on {trunk}")));
        }
        let fix = match parcel.patch(FIX_PATCH).filter(|_| parcel.outcome == Outcome::Fixed) {
            Some(patch) => Some(commit_fix(&mirror, parcel, project, patch).await?),
            None => None,
        };
        let scratch = scratch_files(&mirror, parcel).await?;

        let branch = artifacts_branch(parcel.issue);
        let tip = branches.get(&branch).map(String::as_str);
        if let Some(commit) = commit_artifacts(&mirror, parcel, scratch, tip).await? {
            match mirror.push(&branch, tip, Some(&commit)).await {
                Ok(()) => shipped.artifacts = Some(commit),
                Err(error) => {
                    tracing::warn!("{branch} was not pushed: {}", one_line(&error.to_string()))
                }
            }
        }

        let Some((commit, title)) = fix else { return Ok(()) };
        let branch = fix_branch(parcel.issue);
        let tip = branches.get(&branch).map(String::as_str);
        if let Some(tip) = tip.filter(|tip| *tip != commit)
            && self.is_in_use(&mirror, &branch, tip).await?
        {
            shipped.fix = Some(Delivery::BranchInUse);
            return Ok(());
        }
        let candidate = Candidate { remote: &self.remote(), branch: &branch, commit: &commit };
        let try_fix = match &project.try_fix {
            Some(template) => candidate.fill(template),
            None => install_command(&mirror, base, &candidate).await?,
        };
        mirror.push(&branch, tip, Some(&commit)).await?;
        let is_ready = match &project.try_fix_ready {
            Some(template) => {
                tokio::time::timeout(READY_WITHIN, answers(&candidate.fill(template))).await
                    == Ok(true)
            }
            None => true,
        };
        let moved_on = (!history.starts_with(base)).then_some(trunk);
        shipped.fix = Some(Delivery::Pushed(Pushed {
            commit,
            title,
            try_fix,
            is_ready,
            retries: parcel.retries,
            moved_on,
        }));
        Ok(())
    }
}

/// The fix on the commit where it was proven, and its title. A second try makes the same commit.
async fn commit_fix(
    mirror: &Mirror,
    parcel: &Parcel<'_>,
    project: &Project,
    patch: &[u8],
) -> Result<(String, String)> {
    let base = &*parcel.findings.base_commit;
    let tree = patched(mirror, base, FIX_PATCH, patch).await?;
    let changed = mirror.git.run(&["diff-tree", "-r", "-z", "--name-only", base, &tree]).await?;
    let mut changed = changed.split_terminator('\0').peekable();
    if changed.peek().is_none() {
        bail!(Untrusted("the fix changes nothing".into()));
    }
    if let Some(path) = changed.find(|path| project.is_protected(path) || is_scratch(path)) {
        bail!(Untrusted(format!("the fix touches {path}, which it may not")));
    }
    if let Some(kind) = mirror.git.added_secret(base, &tree).await? {
        bail!(Untrusted(format!("the fix adds what looks like a secret ({kind})")));
    }

    let by_model = parcel.findings.fix.as_ref().map_or("", |fix| &fix.commit_message);
    let (title, message) = commit_message(by_model, parcel.issue);
    let ended =
        parcel.bundle.record.transitions.last().map_or(0, |last| last.at.as_second().max(0));
    let date = format!("@{ended} +0000");
    let git = mirror.git.clone().with("GIT_AUTHOR_DATE", &date).with("GIT_COMMITTER_DATE", &date);
    Ok((git.pipe(&["commit-tree", &tree, "-p", base], message.as_bytes()).await?, title))
}

/// The reproduction's plain scratch files, as entries for an index.
async fn scratch_files(mirror: &Mirror, parcel: &Parcel<'_>) -> Result<String> {
    let Some(patch) = parcel.scratch_patch() else { return Ok(String::new()) };
    let base = &*parcel.findings.base_commit;
    let tree = patched(mirror, base, REPRO_PATCH, patch).await?;
    if mirror.git.added_secret(base, &tree).await?.is_some() {
        return Ok(String::new());
    }
    let entries = mirror.git.run(&["ls-tree", "-r", "-z", &tree, "--", SCRATCH]).await?;
    Ok(entries.split_inclusive('\0').filter(|entry| entry.starts_with("100")).collect())
}

/// Adds to the orphan branch, so that the pictures in earlier comments stay.
async fn commit_artifacts(
    mirror: &Mirror,
    parcel: &Parcel<'_>,
    mut entries: String,
    tip: Option<&str>,
) -> Result<Option<String>> {
    let git = &mirror.git;
    for (name, image) in parcel.screenshots() {
        let blob = git.pipe(&["hash-object", "-w", "--stdin"], image).await?;
        entries += &format!("100644 blob {blob}\t{name}\0");
    }
    if entries.is_empty() {
        return Ok(None);
    }
    git.run(&["read-tree", tip.unwrap_or("--empty")]).await?;
    git.pipe(&["update-index", "--replace", "-z", "--index-info"], entries.as_bytes()).await?;
    let tree = git.run(&["write-tree", "--missing-ok"]).await?;
    let message = format!("Keep the evidence for issue {}", parcel.issue);
    let mut commit = vec!["commit-tree", &tree, "-m", &message];
    if let Some(tip) = tip {
        if git.run(&["rev-parse", &format!("{tip}^{{tree}}")]).await? == tree {
            return Ok(Some(tip.into()));
        }
        commit.extend(["-p", tip]);
    }
    git.run(&commit).await.map(Some)
}

async fn patched(mirror: &Mirror, base: &str, name: &str, patch: &[u8]) -> Result<String> {
    let tree = mirror.git.patched_tree(base, patch, &[]).await?;
    Ok(tree.map_err(|why| Untrusted(format!("{name} does not apply: {why}")))?)
}

/// Reads the manifests from before the fix, so that the model has no say in the command.
async fn install_command(mirror: &Mirror, base: &str, candidate: &Candidate<'_>) -> Result<String> {
    let mut manifests = HashMap::new();
    for name in Candidate::manifests() {
        let text = mirror.file(base, name).await?.and_then(|bytes| decode(&bytes).ok());
        manifests.extend(text.map(|text| (name, text)));
    }
    Ok(candidate.install_command(|name| manifests.get(name).map(String::as_str)))
}

/// Waits until `url` answers with success. False if it never can.
async fn answers(url: &str) -> bool {
    let Ok(client) = client(url) else { return false };
    let mut wait = Duration::from_millis(250);
    loop {
        match client.get(url).send().await {
            Ok(response) if response.status().is_success() => return true,
            Err(error) if error.is_builder() => return false,
            _ => tokio::time::sleep(wait).await,
        }
        wait = (wait * 2).min(Duration::from_secs(15));
    }
}
