//! From an untrusted bundle to branches. Patches are applied to an index: no file is checked out,
//! so nothing in them can run or be followed.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, bail};
use reprobot_ecosystems::project::Project;
use reprobot_ecosystems::try_fix::Candidate;
use reprobot_record::render::text::{is_commit_id, one_line};
use reprobot_record::report::decode;

use crate::artifacts;
use crate::bot::Bot;
use crate::commits::{Committer, Revision, fixed_tree};
use crate::http::client_builder;
use crate::issue::{Work, artifacts_branch, fix_branch};
use crate::mirror::{Mirror, TRUNK};
use crate::parcel::{Parcel, Untrusted};
use crate::wording::{Delivery, Pushed, Trial};

const READY_WITHIN: Duration = Duration::from_secs(10 * 60);

#[derive(Default)]
pub struct Shipped {
    pub fix: Option<Delivery>,
    /// The commit that holds the screenshots.
    pub artifacts: Option<String>,
}

impl Bot {
    /// Checks everything, and then pushes. A fault of the server costs the branch, not the report.
    pub(crate) async fn deliver(
        &self,
        parcel: &Parcel<'_>,
        work: &Work,
    ) -> Result<Shipped, Untrusted> {
        let mut shipped = Shipped::default();
        if parcel.has_artifacts()
            && let Err(error) = self.ship(parcel, work, &mut shipped).await
        {
            let why = match error.downcast::<Untrusted>() {
                Ok(untrusted) => return Err(untrusted),
                Err(error) => format!("{error:#}"),
            };
            tracing::warn!("pushing failed: {}", one_line(&why));
            shipped.fix = parcel.fix().map(|_| Delivery::Refused(why.into()));
        }
        Ok(shipped)
    }

    async fn ship(&self, parcel: &Parcel<'_>, work: &Work, shipped: &mut Shipped) -> Result<()> {
        let project = self.project().await??;
        let (mirror, trunk) = (self.mirror().await?, self.http.default_branch().await?);
        let branches = mirror.branches().await?;
        mirror.fetch_history(&trunk).await?;

        // Otherwise the branch could bring in commits that no one has reviewed.
        let base = parcel.base();
        let history = mirror.git.run(&["rev-list", TRUNK]).await?;
        if !is_commit_id(base) || !history.lines().any(|commit| commit == base) {
            bail!(Untrusted(format!("the commit that was investigated is not on {trunk}")));
        }
        let tree = match parcel.fix() {
            Some(patch) => Some(fixed_tree(&mirror, parcel, &project, patch).await?),
            None => None,
        };

        let branch = artifacts_branch(parcel.issue);
        let tip = branches.get(&branch).map(String::as_str);
        if let Some(commit) = artifacts::commit(&mirror, parcel, tip).await? {
            match mirror.push(&branch, tip, Some(&commit)).await {
                Ok(()) => shipped.artifacts = Some(commit),
                Err(error) => {
                    tracing::warn!("{branch} was not pushed: {}", one_line(&error.to_string()))
                }
            }
        }

        let Some(tree) = tree else { return Ok(()) };
        let (branch, committer) =
            (fix_branch(parcel.issue), Committer::new(&mirror, parcel, &project, &trunk));
        let tip = branches.get(&branch).map(String::as_str);
        let pushed = self.push_fix(&mirror, &committer, &branch, tip, &tree, work).await?;
        shipped.fix = Some(match pushed {
            Delivery::Pushed(pushed) if !work.is_in_review => {
                let candidate =
                    Candidate { remote: &self.remote(), branch: &branch, commit: &pushed.commit };
                let trial = trial(&mirror, base, &project, &candidate).await?;
                let moved_on = (!history.starts_with(base)).then(|| trunk.clone());
                Delivery::Pushed(Pushed { trial: Some(trial), moved_on, ..pushed })
            }
            other => other,
        });
        Ok(())
    }

    /// `tip` is where `branch` is now.
    async fn push_fix(
        &self,
        mirror: &Mirror,
        committer: &Committer<'_>,
        branch: &str,
        tip: Option<&str>,
        tree: &str,
        work: &Work,
    ) -> Result<Delivery> {
        let start = work.branch.as_ref().map(|branch| branch.tip.as_str());
        let (commit, change) = match start {
            Some(start) if mirror.has(start).await? => {
                match committer.after(start, tree, work).await? {
                    Revision::New { commit, change } => (commit, Some(change)),
                    Revision::Same if tip == Some(start) => return Ok(Delivery::Unchanged),
                    Revision::Same | Revision::Outdated => return Ok(Delivery::BranchMoved),
                }
            }
            Some(_) if work.is_in_review => return Ok(Delivery::BranchMoved),
            _ => (committer.alone(tree).await?, None),
        };
        match tip {
            // An earlier try has pushed it, and someone may have built on it since.
            Some(tip) if mirror.is_ancestor(&commit, tip).await? => {}
            _ if start.is_some() && tip != start && (tip.is_some() || work.is_in_review) => {
                return Ok(Delivery::BranchMoved);
            }
            Some(tip)
                if !work.is_in_review
                    && !mirror.is_ancestor(tip, &commit).await?
                    && self.is_in_use(mirror, branch, tip).await? =>
            {
                return Ok(Delivery::BranchInUse);
            }
            _ => mirror.push(branch, tip, Some(&commit)).await?,
        }
        let title = committer.title.clone();
        Ok(Delivery::Pushed(Pushed { commit, title, change, trial: None, moved_on: None }))
    }
}

async fn trial(
    mirror: &Mirror,
    base: &str,
    project: &Project,
    fix: &Candidate<'_>,
) -> Result<Trial> {
    let command = match &project.try_fix {
        Some(template) => fix.fill(template),
        None => install_command(mirror, base, fix).await?,
    };
    let is_ready = match &project.try_fix_ready {
        Some(url) => tokio::time::timeout(READY_WITHIN, answers(&fix.fill(url))).await == Ok(true),
        None => true,
    };
    Ok(Trial { command, is_ready })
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
    let Ok(client) = client_builder(url).build() else { return false };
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
