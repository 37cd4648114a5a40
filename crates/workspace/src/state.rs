//! What reprobot notes about a tree, in a folder beside the checkout.
//!
//! Only this module and its scripts know that folder. A script gets each place as a variable.

use std::collections::HashSet;

use anyhow::Result;
use reprobot_ecosystems::layout::dependency_folders;
use reprobot_record::commit::Commit;
use reprobot_sandbox::{Command, HISTORY};

use crate::shell::{Shell, null_separated};

const FOLDER: &str = "../state";
/// Files from the host, for the checkout's git folder.
const GIT_FILES: &str = "git-files";
const PLACES: [(&str, &str); 6] = [
    ("GIT_FILES", GIT_FILES),
    // The git folder of an earlier commit, while a new one is made.
    ("OLD_GIT", "old-git"),
    // A second git folder, whose index is what changes are measured against.
    ("BASELINE_GIT", "baseline-git"),
    // The tracked files that set-up or the build changed, one to a line.
    ("TOUCHED", "touched"),
    // An empty file that is older than all that set-up and the build wrote.
    ("CHECKED_OUT", "checked-out"),
    // The tracked files that they wrote, even with the same content, each ended by a null.
    ("REGENERATED", "regenerated"),
];
const MAX_LIST_BYTES: u64 = 128 << 20;

fn script(text: &str) -> Command {
    let places = PLACES.map(|(variable, name)| format!("{variable}={FOLDER}/{name}\n"));
    Command::new(places.concat() + text).keep(MAX_LIST_BYTES)
}

/// Makes the tree a checkout of `commit`. `git_files` go into its git folder, by their path there.
pub async fn check_out(
    shell: &mut Shell,
    commit: &Commit,
    git_files: &[(&str, String)],
) -> Result<()> {
    remove_generated(shell).await?;
    for (name, text) in git_files {
        shell.write_text(&format!("{FOLDER}/{GIT_FILES}/{name}"), text).await?;
    }
    let format = shell.codebase.repository.object_format();
    let check_out =
        script(include_str!("scripts/check-out.sh")).arg(&**commit).arg(format).arg(HISTORY);
    shell.run_internal(check_out).await.map(drop)
}

/// Moves the checkout to `commit`, and says whether it could. `pack` has the objects that its history lacks.
pub async fn move_to(shell: &mut Shell, commit: &Commit, pack: Vec<u8>) -> Result<bool> {
    remove_generated(shell).await?;
    let command = script(include_str!("scripts/move.sh")).arg(&**commit).input(pack);
    Ok(shell.sandbox.run(command).await?.succeeded())
}

/// Deletes what an earlier set-up or build generated, which could hide a bug or bring one along.
/// Dependencies stay, since their tools can tell what is out of date.
pub async fn remove_generated(shell: &mut Shell) -> Result<()> {
    let kept = dependency_folders().map(|pattern| format!("--exclude=*{pattern}"));
    let clean = script(r#"[[ ! -d .git ]] || git clean -fdxq "$@" || true"#);
    shell.run_internal(kept.fold(clean, Command::arg)).await.map(drop)
}

/// When each tracked file was last written. No command can set that time back.
pub struct Stamps(HashSet<String>);

impl Stamps {
    pub async fn take(shell: &mut Shell) -> Result<Self> {
        let stamps = list(shell, include_str!("scripts/stamps.sh")).await?;
        Ok(Self(stamps.into_iter().collect()))
    }

    /// A tracked file that has been written or deleted since, even if it was then put back.
    pub async fn first_touched(&self, shell: &mut Shell) -> Result<Option<String>> {
        let now = Self::take(shell).await?;
        let touched = self.0.difference(&now.0).filter_map(|stamp| stamp.split_once(' '));
        Ok(touched.map(|(_, path)| path.to_owned()).min())
    }
}

pub async fn record_baseline(shell: &mut Shell) -> Result<()> {
    shell.run_internal(script(include_str!("scripts/record-baseline.sh"))).await.map(drop)
}

pub async fn changed_paths(shell: &mut Shell) -> Result<Vec<String>> {
    let git = r#"git --git-dir="$BASELINE_GIT" --work-tree=."#;
    list(shell, &format!("{git} ls-files -z --modified --others --exclude-standard 2>/dev/null"))
        .await
}

pub async fn touched_by_setup(shell: &mut Shell) -> Result<Vec<String>> {
    list(shell, r#"head -n 20 "$TOUCHED" | tr '\n' '\0'"#).await
}

async fn list(shell: &mut Shell, text: &str) -> Result<Vec<String>> {
    Ok(null_separated(&shell.run_internal(script(text)).await?))
}
