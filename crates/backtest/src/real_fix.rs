//! Runs an investigation's results against the real fix.

use anyhow::{Result, bail, ensure};
use reprobot_ecosystems::project::Check;
use reprobot_git::Changes;
use reprobot_prover::CheckRun;
use reprobot_prover::{Prover, Sighting};
use reprobot_record::commit::Commit;
use reprobot_record::findings::{Attachments, FIX_PATCH, Findings};
use reprobot_workspace::{Checkout, Codebase};

use crate::case::Case;
use crate::comparison::{Flip, invented_name};
use crate::score::Mark;

/// A case's two commits, ready to run.
pub(crate) struct RealFix<'a> {
    case: &'a Case,
    before: Checkout,
    after: Prover,
    /// What the real fix changes in the project's tests, and in all else.
    tests: Changes,
    code: Changes,
}

impl<'a> RealFix<'a> {
    pub async fn prepare(codebase: &Codebase, case: &'a Case, commit: &Commit) -> Result<Self> {
        let changes = case.repository.changes_between(&case.before, commit).await?;
        let (tests, code) = changes.into_iter().partition(|(path, _)| case.project.is_test(path));
        let (before, after) =
            (codebase.prepare(&case.before).await??, codebase.prepare(commit).await??);
        ensure!(after.build_failure.is_none(), "the real fix does not build");
        Ok(Self { case, before, after: Prover::new(after), tests, code })
    }

    /// Does our reproduction pass on the real fix?
    pub async fn judge_reproduction(
        &self,
        findings: &Findings,
        files: &Attachments,
    ) -> Result<Mark> {
        Ok(match self.after.replay(findings, files, &Changes::new()).await?.bug {
            Sighting::Gone => Mark::Pass,
            Sighting::Present | Sighting::Unknown => Mark::Fail,
        })
    }

    /// Do the real fix's tests pass on our patch? An error says why they cannot judge it.
    pub async fn judge_patch(&self, files: &Attachments) -> Result<Mark> {
        let flips = self.flips().await?;
        let Some(patch) = files.get(FIX_PATCH) else { return Ok(Mark::Missing) };
        let Some(mut ours) = self.case.repository.apply(&self.case.before, patch).await? else {
            return Ok(Mark::Fail);
        };
        // Our own edits to the tests must not help us.
        ours.retain(|path, _| !self.case.project.is_test(path));
        ours.extend(self.tests.clone());
        for (check, flip) in flips {
            if !flip.holds_in(&run(&self.before, &ours, &check).await?.0) {
                return Ok(Mark::Fail);
            }
        }
        Ok(Mark::Pass)
    }

    /// The checks that tell the real fix from the bug.
    async fn flips(&self) -> Result<Vec<(Check, Flip)>> {
        let mut flips = Vec::new();
        for check in self.checks() {
            let (before, output) = run(&self.before, &self.tests, &check).await?;
            if before.is_clean() {
                continue;
            }
            let (after, _) = run(&self.after.checkout, &Changes::new(), &check).await?;
            let Some(flip) = Flip::between(&before, &after) else { continue };
            if let Some(name) = invented_name(&output, &text_of(&self.code), &self.known().await?) {
                bail!("its tests need `{name}`, which only the real fix adds");
            }
            flips.push((check, flip));
        }
        ensure!(!flips.is_empty(), "its tests do not flip with the real fix");
        Ok(flips)
    }

    fn checks(&self) -> Vec<Check> {
        if let Some(run) = self.case.test.clone() {
            return vec![Check { run, junit: None, paths: None }];
        }
        let is_reached = |check: &&Check| {
            let mut changed = self.tests.keys().chain(self.code.keys());
            check.paths.as_ref().is_none_or(|paths| changed.any(|path| paths.matches(path)))
        };
        self.case.project.checks.values().filter(is_reached).cloned().collect()
    }

    /// The words that a model could have met: the report's, and those of the files before the fix.
    async fn known(&self) -> Result<String> {
        let Case { repository, report, .. } = self.case;
        let old =
            repository.changes_between(&self.after.checkout.commit, &self.before.commit).await?;
        let comments: String = report.comments.iter().flat_map(|it| [&it.body, "\n"]).collect();
        Ok(format!("{}\n{}\n{comments}{}", report.title, report.body, text_of(&old)))
    }
}

/// Runs `check` once `changes` are made and built, and gives what was printed too.
async fn run(checkout: &Checkout, changes: &Changes, check: &Check) -> Result<(CheckRun, String)> {
    let tree = checkout.rebuilt_with(changes).await??;
    let (run, output) = match tree.build_failure.clone().filter(|_| !changes.is_empty()) {
        Some(output) => (CheckRun::default(), output),
        None => reprobot_prover::run_check(&mut tree.shell(&Changes::new()).await??, check).await?,
    };
    Ok((run, output.text()))
}

/// The paths and the contents of the files that exist.
fn text_of(files: &Changes) -> String {
    let files = files.iter().filter_map(|(path, file)| Some((path, file.as_ref()?)));
    files
        .map(|(path, file)| format!("{path}\n{}\n", String::from_utf8_lossy(file.bytes())))
        .collect()
}
