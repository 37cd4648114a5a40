//! A real fix's tests, as the measure of another fix for the same bug.

use anyhow::{Result, bail, ensure};
use reprobot_ecosystems::results::Status;
use reprobot_git::Changes;

use super::flip::Shown;
use super::names::words;
use super::parts::Parts;
use super::trial::Trial;
use crate::checks::run_check_in;
use crate::edit::{Edit, tests_for};
use crate::witness::builds;
use crate::{Prover, ruling};

/// The runs behind a verdict.
pub struct Standard {
    pub(super) prover: Prover,
    pub(super) parts: Parts,
    pub(super) trials: Vec<Trial>,
}

impl Standard {
    /// Fails unless the tests can judge a fix whose author had read only `report`.
    pub fn ensure_fair(&self, report: &str) -> Result<()> {
        for trial in &self.trials {
            if let Some(Shown::NeedsNames(names)) = &trial.shown
                && let Some(name) =
                    names.iter().find(|name| words(report).all(|word| word != *name))
            {
                bail!("its tests need `{name}`, which only the real fix adds");
            }
        }
        ensure!(self.telling().next().is_some(), "its tests do not flip with the real fix");
        Ok(())
    }

    /// Whether all that passes with the real fix passes with the product code of `other`.
    pub async fn is_met_by(&self, other: Changes) -> Result<bool> {
        let base = &self.prover.checkout;
        let mut changes = Edit::of(base, other).await?.product(base, |_| false);
        changes.extend(tests_for(&base.with(&changes), &self.parts.tests).await?);
        let tree = match ruling(self.prover.build(&changes).await)? {
            Ok(tree) if builds(base, &tree) => tree,
            _ => return Ok(false),
        };
        for Trial { check, after, .. } in self.telling() {
            let (run, _) = run_check_in(&tree, check).await?;
            let holds = match after.tests {
                Some(_) => after
                    .with_status(Status::Passed)
                    .all(|id| run.status(id) == Some(Status::Passed)),
                None => run.passed,
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The trials that tell the real fix from the bug.
    fn telling(&self) -> impl Iterator<Item = &Trial> {
        let tells =
            |trial: &&Trial| matches!(trial.shown, Some(Shown::Flip(_) | Shown::NeedsNames(_)));
        self.trials.iter().filter(tells)
    }
}
