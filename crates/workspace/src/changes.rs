//! Takes changed files out of a shell's tree, and puts them into another.

use anyhow::Result;
use reprobot_git::{Changes, deletions_first};
use reprobot_record::paths::{SCRATCH, is_scratch, relative_path};
use reprobot_record::redact::Evidence;
use reprobot_sandbox::{Command, Found, REPO};

use crate::shell::{null_joined, null_separated};
use crate::{Shell, line_ends, state};

pub const MAX_CHANGED_BYTES: u64 = 8 << 20;
const MAX_CHANGED_FILES: usize = 500;

/// Why some files cannot be a patch. It is their author's fault, not the machine's.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unfit(pub String);

impl Shell {
    /// The files that were edited, deleted or added since the build, but for ignored ones.
    pub async fn changes(&mut self) -> Result<Result<Changes, Unfit>> {
        let mut paths = match state::changed_paths(self).await {
            Ok(paths) => paths,
            // A command can wreck the record that they are measured against.
            Err(error) if !error.is::<reprobot_sandbox::Error>() => {
                return Ok(Err(Unfit(format!(
                    "The workspace's changes cannot be listed: {error}"
                ))));
            }
            Err(error) => return Err(error),
        };
        paths.retain(|path| !is_scratch(path));
        self.collect(paths).await
    }

    /// Deletes what set-up and the build generated, but for dependencies.
    pub async fn remove_generated(&mut self) -> Result<()> {
        state::remove_generated(self).await
    }

    /// Some of the tracked files that set-up or the build changed.
    pub async fn touched_by_setup(&mut self) -> Result<Vec<String>> {
        state::touched_by_setup(self).await
    }

    /// Like [`Self::collect`], for paths that the model named: they may lead through a linked folder.
    pub async fn collect_listed(&mut self, listed: &[Evidence]) -> Result<Result<Changes, Unfit>> {
        let resolve = r#"while IFS= read -r -d '' path; do
            printf '%s/%s\0' "$(realpath -m -- "$(dirname -- "$path")")" "${path##*/}"
        done 2>/dev/null"#;
        let resolved = self.run_internal(Command::new(resolve).input(null_joined(listed))).await?;
        self.collect(null_separated(&resolved)).await
    }

    /// Reads the files at `paths`, as git would store them.
    pub async fn collect(&mut self, paths: Vec<String>) -> Result<Result<Changes, Unfit>> {
        let unfit = |why| Ok(Err(Unfit(why)));
        if paths.len() > MAX_CHANGED_FILES {
            let (count, some) = (paths.len(), paths[..5].join(", "));
            return unfit(format!(
                "It changes {count} files, and the limit is {MAX_CHANGED_FILES}: {some} and more."
            ));
        }
        let (mut changes, mut room) = (Changes::new(), MAX_CHANGED_BYTES);
        for given in paths {
            let Some(path) = relative_path(&given, REPO) else {
                return unfit(format!("`{given}` is not a path inside the repository."));
            };
            let file = match self.sandbox.read(&path, room).await? {
                Found::File(file) => Some(file),
                Found::Nothing | Found::Folder => None,
                Found::Unreadable(why) => {
                    return unfit(format!("`{path}` cannot go in a patch: {why}."));
                }
            };
            room = room.saturating_sub(file.as_ref().map_or(0, |file| file.bytes().len() as u64));
            changes.insert(path, file);
        }
        line_ends::convert(self, &mut changes, line_ends::STORED).await?;
        Ok(Ok(changes))
    }

    pub async fn apply(&mut self, changes: &Changes) -> Result<Result<(), Unfit>> {
        let mut changes = changes.clone();
        line_ends::convert(self, &mut changes, line_ends::CHECKED_OUT).await?;
        for (path, file) in deletions_first(&changes) {
            if let Err(why) = self.sandbox.write(path, file.as_ref()).await? {
                return Ok(Err(Unfit(format!(
                    "`{path}` cannot be written in a fresh checkout: {why}."
                ))));
            }
        }
        self.write_text(&format!("{SCRATCH}.gitignore"), "*\n").await.map(Ok)
    }
}
