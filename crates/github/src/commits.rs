//! From a proven fix to commits. A second try makes the same ones.

use anyhow::{Result, bail};
use reprobot_ecosystems::project::Project;
use reprobot_git::Git;
use reprobot_record::findings::FIX_PATCH;

use crate::branch::is_open_to_fixes;
use crate::git::{BOT_EMAIL, BOT_NAME};
use crate::issue::{Purpose, Work};
use crate::mirror::{Mirror, TRUNK};
use crate::parcel::{Parcel, Untrusted};
use crate::wording::{Change, commit_message};

/// The base commit with the fix, as a tree.
pub async fn fixed_tree(
    mirror: &Mirror,
    parcel: &Parcel<'_>,
    project: &Project,
    patch: &[u8],
) -> Result<String> {
    let tree = mirror.patched(parcel.base(), FIX_PATCH, patch).await?;
    let changed = mirror.changed_paths(parcel.base(), &tree).await?;
    if changed.is_empty() {
        bail!(Untrusted("the fix changes nothing".into()));
    }
    if let Some(path) = changed.iter().find(|path| !is_open_to_fixes(project, path)) {
        bail!(Untrusted(format!("the fix touches {path}, which it may not")));
    }
    if let Some(kind) = mirror.git.added_secret(parcel.base(), &tree).await? {
        bail!(Untrusted(format!("the fix adds what looks like a secret ({kind})")));
    }
    Ok(tree)
}

/// Makes the commits of one run.
pub struct Committer<'a> {
    mirror: &'a Mirror,
    project: &'a Project,
    git: Git,
    base: &'a str,
    trunk: &'a str,
    pub title: String,
    message: String,
    /// The message for what the run changed in the fix before it.
    revision: String,
    sign_off: String,
}

/// What a run makes of the branch that it started from.
pub enum Revision {
    New {
        commit: String,
        change: Change,
    },
    /// The branch already holds this fix.
    Same,
    /// The branch holds commits of the default branch that the run did not see.
    Outdated,
}

impl<'a> Committer<'a> {
    pub fn new(
        mirror: &'a Mirror,
        parcel: &'a Parcel,
        project: &'a Project,
        trunk: &'a str,
    ) -> Self {
        let by_model = parcel.findings.fix.as_ref().map_or("", |fix| &fix.commit_message);
        let (title, message) = commit_message(by_model, parcel.issue);
        let revision = parcel.findings.fix.as_ref().and_then(|fix| fix.revision.as_deref());
        let revision = revision.filter(|text| !text.trim().is_empty()).unwrap_or(by_model);
        let (_, revision) = commit_message(revision, parcel.issue);
        let transitions = &parcel.bundle.record.transitions;
        let date =
            format!("@{} +0000", transitions.last().map_or(0, |it| it.at.as_second().max(0)));
        let author = project.github.author.as_ref();
        let (name, email) = author.map_or((BOT_NAME, BOT_EMAIL), |it| (&it.name, &it.email));
        let git = (mirror.git.clone())
            .with("GIT_AUTHOR_NAME", name)
            .with("GIT_AUTHOR_EMAIL", email)
            .with("GIT_AUTHOR_DATE", &date)
            .with("GIT_COMMITTER_DATE", &date);
        let sign_off =
            project.github.sign_off.then(|| format!("\nSigned-off-by: {name} <{email}>\n"));
        let sign_off = sign_off.unwrap_or_default();
        Self {
            mirror,
            project,
            git,
            base: parcel.base(),
            trunk,
            title,
            message,
            revision,
            sign_off,
        }
    }

    /// The fix as one commit, on the commit where it was proven.
    pub async fn alone(&self, tree: &str) -> Result<String> {
        self.commit(tree, &[self.base], &self.message).await
    }

    /// The fix as the successor of `tip`. Once anyone else has a stake in the branch, it only grows.
    pub async fn after(&self, tip: &str, tree: &str, work: &Work) -> Result<Revision> {
        let (mirror, base) = (self.mirror, self.base);
        if !mirror.is_ancestor(&mirror.fork(tip, TRUNK).await?, base).await? {
            return Ok(Revision::Outdated);
        }
        let tree = mirror.with_the_rest(tree, tip, self.project).await?;
        let (merged, is_behind) =
            (mirror.merged(tip, base).await?, !mirror.is_ancestor(base, tip).await?);
        let change = match &merged {
            None => Change::Mended,
            Some(merged) if *merged != tree => {
                Change::Diff(mirror.git.run(&["diff-tree", "-p", "-M", merged, &tree]).await?)
            }
            Some(_) if is_behind && work.purpose == Purpose::Update => Change::NewBase,
            Some(_) => return Ok(Revision::Same),
        };
        let merge = format!("Merge {} into the fix\n", self.trunk);
        let commit = match merged {
            _ if !work.is_in_review && !mirror.holds_a_persons_commit(tip).await? => {
                self.alone(&tree).await?
            }
            None => {
                self.commit(&tree, &[tip, base], &format!("{merge}\n{}", self.revision)).await?
            }
            Some(_) if !is_behind => self.commit(&tree, &[tip], &self.revision).await?,
            Some(merged) if merged == tree => self.commit(&tree, &[tip, base], &merge).await?,
            // Apart, so that a reviewer can read the change without the merge.
            Some(merged) => {
                let merge = self.commit(&merged, &[tip, base], &merge).await?;
                self.commit(&tree, &[&merge], &self.revision).await?
            }
        };
        Ok(Revision::New { commit, change })
    }

    async fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut command = vec!["commit-tree", tree];
        command.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        self.git.pipe(&command, format!("{message}{}", self.sign_off).as_bytes()).await
    }
}
