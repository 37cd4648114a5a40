//! The orphan branch of an issue: screenshots, scratch files, and what a later run starts from.

use anyhow::Result;
use reprobot_bundle::Bundle;
use reprobot_record::findings::{Attachments, FIX_PATCH, REPRO_PATCH};
use reprobot_record::paths::SCRATCH;
use reprobot_record::run::{Input, Mode, RunRecord, RunResult};

use crate::bot::Bot;
use crate::issue::{Work, artifacts_branch};
use crate::mirror::Mirror;
use crate::parcel::Parcel;

/// Of the last run that proved a fix. Actions keeps nothing else from one workflow run to the next.
const LAST_RECORD: &str = "last-fix/run.json";
const LAST_REPRODUCTION: &str = "last-fix/repro.patch";

impl Bot {
    /// What a run goes on from: the last fix's findings, and all that the branch now changes.
    pub async fn earlier(&self, issue: u64, work: &Work) -> Result<Option<Bundle>> {
        let Some(branch) = &work.branch else { return Ok(None) };
        let (mirror, project) = (self.mirror().await?, self.project().await?.unwrap_or_default());
        mirror.fetch_history(&self.http.default_branch().await?).await?;
        let artifacts = mirror.branches().await?.remove(&artifacts_branch(issue));
        let mut bundle = match artifacts {
            Some(tip) => last_fix(&mirror, &tip).await?,
            None => None,
        }
        .unwrap_or_else(nothing_known);
        // The reproduction of a fix that did not help has missed something.
        if !work.keeps_the_fix()
            && let Some(RunResult::Investigation(findings)) = &mut bundle.record.result
        {
            findings.proof = None;
        }
        // If someone has rewritten the branch since, `publish` says so.
        if mirror.has(&branch.tip).await? {
            bundle
                .attachments
                .insert(FIX_PATCH.into(), mirror.change(&branch.tip, &project).await?);
        }
        Ok(Some(bundle))
    }
}

async fn last_fix(mirror: &Mirror, tip: &str) -> Result<Option<Bundle>> {
    let Some(record) = mirror.file(tip, LAST_RECORD).await? else { return Ok(None) };
    // Anyone who can push may have changed it. The run can do without.
    let Ok(record) = serde_json::from_slice(&record) else { return Ok(None) };
    let patch = mirror.file(tip, LAST_REPRODUCTION).await?.unwrap_or_default();
    Ok(Some(Bundle { record, attachments: [(REPRO_PATCH.into(), patch)].into() }))
}

/// The branch has been swept, or is from a release that kept no findings there.
fn nothing_known() -> Bundle {
    let mut record = RunRecord::accepted(String::new(), Mode::Investigate, Default::default());
    record.result = Some(RunResult::Investigation(Box::default()));
    Bundle { record, attachments: Attachments::new() }
}

impl Parcel<'_> {
    pub fn has_artifacts(&self) -> bool {
        self.fix().is_some() || self.screenshots().next().is_some() || self.has_scratch_files()
    }

    fn has_scratch_files(&self) -> bool {
        self.file(REPRO_PATCH).is_some_and(|patch| String::from_utf8_lossy(patch).contains(SCRATCH))
    }
}

/// Adds to the branch at `tip`, so that the pictures in earlier comments stay.
pub async fn commit(
    mirror: &Mirror,
    parcel: &Parcel<'_>,
    tip: Option<&str>,
) -> Result<Option<String>> {
    let git = &mirror.git;
    let entries = entries(mirror, parcel).await?;
    if entries.is_empty() {
        return Ok(None);
    }
    git.run(&["read-tree", tip.unwrap_or("--empty")]).await?;
    git.pipe(&["update-index", "--replace", "-z", "--index-info"], entries.as_bytes()).await?;
    let tree = git.run(&["write-tree", "--missing-ok"]).await?;
    let message = format!("Keep the evidence for issue {}", parcel.issue);
    let mut commit = vec!["commit-tree", &tree, "-m", &message];
    if let Some(tip) = tip {
        if mirror.tree_of(tip).await? == tree {
            return Ok(Some(tip.into()));
        }
        commit.extend(["-p", tip]);
    }
    git.run(&commit).await.map(Some)
}

/// The files to add, as entries for an index.
async fn entries(mirror: &Mirror, parcel: &Parcel<'_>) -> Result<String> {
    let (git, base) = (&mirror.git, parcel.base());
    let mut files: Vec<(&str, Vec<u8>)> =
        parcel.screenshots().map(|(name, image)| (name.as_str(), image.clone())).collect();
    let mut entries = String::new();
    if parcel.fix().is_some() || parcel.has_scratch_files() {
        let patch = parcel.file(REPRO_PATCH).unwrap_or_default();
        let tree = mirror.patched(base, REPRO_PATCH, patch).await?;
        if git.added_secret(base, &tree).await?.is_none() {
            let scratch = git.run(&["ls-tree", "-r", "-z", &tree, "--", SCRATCH]).await?;
            entries.extend(scratch.split_inclusive('\0').filter(|entry| entry.starts_with("100")));
            if parcel.fix().is_some() {
                // The thread is on the issue, where its authors can still edit and delete it.
                let record = RunRecord {
                    input: Input::default(),
                    model_output: None,
                    ..parcel.bundle.record.clone()
                };
                files.push((LAST_RECORD, serde_json::to_vec_pretty(&record)?));
                files.push((LAST_REPRODUCTION, patch.into()));
            }
        }
    }
    for (name, bytes) in files {
        let blob = git.pipe(&["hash-object", "-w", "--stdin"], &bytes).await?;
        entries += &format!("100644 blob {blob}\t{name}\0");
    }
    Ok(entries)
}
