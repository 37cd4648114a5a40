//! Reads a change that someone proposes, and the project settings that may be trusted for it.

use anyhow::{Context, Result, ensure};
use reprobot_ecosystems::layout::litter;
use reprobot_ecosystems::project::{PROJECT_FILE, Project};
use reprobot_git::{Changes, Repository};
use reprobot_record::commit::Commit;
use reprobot_record::report::decode;
use reprobot_workspace::project;

/// Where a change is.
pub enum Head {
    WorkingTree,
    Revision(String),
    Patch {
        name: String,
        bytes: Vec<u8>,
    },
    /// `remote` is an address, and by default the origin.
    PullRequest {
        remote: Option<String>,
        number: u64,
    },
}

pub(crate) struct Proposal {
    pub title: String,
    pub base: Commit,
    pub head: Option<Commit>,
    pub files: Changes,
}

impl Proposal {
    /// The change starts where `head` left `base`, or else the default branch.
    pub async fn read(repository: &Repository, head: &Head, base: Option<&str>) -> Result<Self> {
        let named = match base {
            Some(revision) => Some(repository.resolve(revision).await?),
            None => None,
        };
        let (title, base, head, tree) = match head {
            Head::WorkingTree => {
                let base = start(repository, &repository.resolve("HEAD").await?, named).await?;
                // A file with a name such as `*.log` may well be a test's data.
                let folders =
                    Vec::from_iter(litter().filter(|it| it.ends_with('/') && !it.starts_with('!')));
                let tree = repository.working_tree(&folders).await?;
                ("The working tree".into(), base, None, tree)
            }
            Head::Patch { name, bytes } => {
                let base = match named {
                    Some(base) => base,
                    None => repository.resolve("HEAD").await?,
                };
                repository.ensure_files(&base).await?;
                let tree = repository.patched(&base, bytes).await?;
                (name.clone(), base, None, tree)
            }
            Head::Revision(revision) => {
                let head = repository.resolve(revision).await?;
                let mut base = start(repository, &head, named.clone()).await?;
                // A commit of the default branch stands for itself.
                if base == head && named.is_none() {
                    base = repository.first_parent(&head).await.unwrap_or(base);
                }
                (repository.subject(&head).await?, base, Some(head.clone()), head.to_string())
            }
            Head::PullRequest { remote, number } => {
                let (head, target) = repository.pull_request(remote.as_deref(), *number).await?;
                let base = start(repository, &head, named.or(Some(target))).await?;
                ensure!(
                    base != head,
                    "pull request {number} is merged; name its start with --base"
                );
                (format!("Pull request {number}"), base, Some(head.clone()), head.to_string())
            }
        };
        for commit in head.iter().chain([&base]) {
            repository.ensure_files(commit).await?;
        }
        Ok(Self { title, files: repository.proposed_changes(&base, &tree).await?, base, head })
    }

    /// Set-up has the network, so its commands never come from the change.
    pub async fn project(&self, repository: &Repository) -> Result<Project> {
        let mut listing = repository.list(&self.base).await?;
        let committed =
            repository.read([(PROJECT_FILE.into(), listing.remove(PROJECT_FILE))].into());
        if let Some(file) = committed.await?.remove(PROJECT_FILE).flatten() {
            let place = || format!("{PROJECT_FILE} at {}", self.base.short());
            return Project::parse(&decode(file.bytes())?).with_context(place);
        }
        let is_the_users_own =
            !self.files.contains_key(PROJECT_FILE) && !repository.is_tracked(PROJECT_FILE).await;
        if is_the_users_own && let Some(project) = project::configured(repository.root())? {
            return Ok(project);
        }
        Ok(project::detected(repository.private_folder(), &self.base)?.project)
    }
}

/// Where `head` left `base`, or else the default branch.
async fn start(repository: &Repository, head: &Commit, base: Option<Commit>) -> Result<Commit> {
    match base {
        Some(base) => repository.fork_point(head, &[base]).await,
        None => repository.fork_point(head, &repository.default_branch().await?).await,
    }
}
