//! Tries each proven fix on the reproductions of other issues.

use std::collections::HashMap;

use anyhow::{Context, Result};
use reprobot_prover::{Prover, Sighting};
use reprobot_record::event::Events;
use reprobot_record::findings::FIX_PATCH;
use reprobot_workspace::Codebase;

use super::steps::digest;
use super::{Backlog, Pass};
use crate::issue::{Investigated, Issue};

/// Each try runs a command, and trying every pair would grow with the square of the backlog.
const TRIES_PER_FIX: usize = 25;

/// The reproductions that fixes can be tried on.
pub struct Comparison {
    all: Vec<usize>,
    by_file: HashMap<String, Vec<usize>>,
    /// Set up only once it is needed.
    prover: Option<Prover>,
}

impl Comparison {
    /// Those that read like the fix's issue, then those that pass through its files, then any.
    fn likeliest(&self, issues: &[Issue], place: usize) -> Vec<usize> {
        let files = issues[place].investigation.iter().flat_map(|found| &found.files);
        let nearby = files.filter_map(|file| self.by_file.get(file)).flatten();
        let mut chosen = Vec::new();
        for &other in issues[place].similar.iter().chain(nearby).chain(&self.all) {
            if other != place
                && issues[other].is(Investigated::is_present)
                && !chosen.contains(&other)
            {
                chosen.push(other);
            }
            if chosen.len() == TRIES_PER_FIX {
                break;
            }
        }
        chosen
    }
}

impl Pass<'_> {
    pub(super) fn comparison(&self) -> Comparison {
        let mut comparison = Comparison { all: Vec::new(), by_file: HashMap::new(), prover: None };
        for (place, issue) in self.issues.iter().enumerate() {
            if let Some(found) = issue.investigation.as_ref().filter(|found| found.is_present()) {
                comparison.all.push(place);
                for file in &found.files {
                    comparison.by_file.entry(file.clone()).or_default().push(place);
                }
            }
        }
        comparison
    }

    pub(super) async fn compare_fixes(&mut self) -> Result<()> {
        let mut comparison = self.comparison();
        // A model's run may have replaced a reproduction since the last comparison.
        self.issues.iter_mut().for_each(|issue| issue.mended_by.clear());
        for place in comparison.all.clone() {
            if self.issues[place].has_fix() {
                self.try_on_others(place, &mut comparison).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn try_on_others(
        &mut self,
        place: usize,
        comparison: &mut Comparison,
    ) -> Result<()> {
        let (backlog, store) = (self.backlog, &self.backlog.runner.store);
        for other in comparison.likeliest(&self.issues, place) {
            let [fix, reproduction] = [place, other].map(|place| {
                self.issues[place].investigation.as_ref().map_or("", |found| &found.run_id)
            });
            let key = digest(("mends", fix, reproduction));
            let mut mends = store.step(&key).await?.map(|(_, mends)| mends);
            if mends.is_none() && self.can_run_commands() {
                let Issue { number, report, .. } = &self.issues[other];
                let doing =
                    format!("with the fix for #{}: {}", self.issues[place].number, report.title);
                self.watcher.begin(*number, &doing);
                let tried = backlog.mends(&mut comparison.prover, fix, reproduction);
                mends = backlog.cancel.run_until_cancelled(tried).await.transpose()?.flatten();
                if let Some(mends) = mends {
                    store.note_step(&key, fix, mends).await?;
                }
            }
            if mends == Some(true) {
                self.issues[other].mended_by.push(place);
            }
        }
        Ok(())
    }
}

impl Backlog {
    /// Whether the fix of one run makes the reproduction of another pass. `None` if set-up fails.
    async fn mends(
        &self,
        prover: &mut Option<Prover>,
        fix: &str,
        reproduction: &str,
    ) -> Result<Option<bool>> {
        let prover = match prover {
            Some(prover) => prover,
            None => {
                let host = &self.runner.sandboxing.as_ref().context("there is no sandbox")?.host;
                let (repository, project) = (self.repository.clone(), self.project.clone());
                let codebase = Codebase::new(host, repository, project, Events::ignored());
                let Ok(checkout) = codebase.prepare(&self.commit).await? else { return Ok(None) };
                prover.insert(Prover::new(checkout))
            }
        };
        let store = &self.runner.store;
        let patch = store.attachment(fix, FIX_PATCH).await?.unwrap_or_default();
        let changes = self.repository.apply(&self.commit, &patch).await?;
        let record = store.get(reproduction).await?;
        let Some((changes, findings)) = changes.zip(record.as_ref().and_then(|it| it.findings()))
        else {
            return Ok(Some(false));
        };
        let attachments = store.attachments(reproduction).await?;
        let replayed = prover.replay(findings, &attachments, &changes).await?;
        Ok(Some(replayed.bug == Sighting::Gone))
    }
}
