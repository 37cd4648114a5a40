//! Finds the commit that brought a bug, or took it away, by running the reproduction.
//!
//! Set-up and build are most of a step's time. So if the reproduction can do without them, a scout
//! searches first without them, and the real search starts where the scout ended.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::Result;
use reprobot_record::commit::Commit;
use reprobot_record::findings::{CommitRange, History, Witness};
use reprobot_record::redact::Redacted;
use reprobot_workspace::{Checkout, Steps};
use tokio::time::{Instant, timeout};

use crate::reproduction::Failing;
use crate::search::{look_back, next_suspect};
use crate::{Portable, Proven, Sighting, ruling};

/// With another commit's dependencies, a command may wait for the network. A scout gives it this many
/// times as long as it took at the base commit.
const STALLED_AFTER: u32 = 4;
const LEAST_PATIENCE: Duration = Duration::from_secs(10);

/// What a search found, and a commit at which the reproduction passed, if there was one.
pub struct Searched {
    pub history: History,
    pub witness: Option<Witness>,
}

/// Looks for the commit that brought the bug, or for a bug of the past the one that took it away.
/// Once `time_is_up`, it gives what it knows by then.
pub async fn search(
    base: &Checkout,
    failing: &Proven<Failing>,
    time_is_up: impl Future,
) -> Result<Proven<Searched>> {
    let Failing { experiment, patch, proof, .. } = &**failing;
    let mut searched = match &proof.undone {
        Some(commit) => Searched {
            history: History { fixed_by: Some(commit.clone()), ..History::default() },
            witness: None,
        },
        None if proof.is_intermittent() => {
            let note = Some(Redacted::new("A bug that shows only sometimes is not bisected."));
            Searched { history: History { note, ..History::default() }, witness: None }
        }
        None => {
            Search::new(base, Portable { experiment, patch, origin: &base.commit }, &proof.commit)
                .run(time_is_up)
                .await
        }
    };
    let (history, repository) = (&mut searched.history, &base.codebase.repository);
    if let Some(commit) = history.broken_by.as_ref().or(history.fixed_by.as_ref()) {
        history.subject = repository.show(commit).await?.lines().next().map(Redacted::new);
    }
    if let Some(commit) = &history.fixed_by {
        history.first_release = repository.first_release_with(commit).await?.map(Redacted::new);
    }
    Ok(Proven(searched))
}

#[derive(Clone)]
struct Search<'a> {
    base: &'a Checkout,
    /// How long a scout waits for the command. `None` for the real search.
    patience: Option<Duration>,
    reproduction: Portable<'a>,
    /// What the base commit shows.
    now: Sighting,
    seen: HashMap<Commit, Sighting>,
    /// The oldest commit found that is like the base.
    newer: Commit,
    /// The commits found that are unlike it, in the order found.
    older: Vec<Commit>,
}

enum Ending {
    Found,
    /// Only commits that could not be tested lie between.
    Blocked,
    NeverOtherwise,
    Inconsistent,
    OutOfTime,
    Broken(String),
}

impl<'a> Search<'a> {
    /// `seen_at` is where the bug was proven. If that is not the checkout's commit, it has gone since.
    fn new(base: &'a Checkout, reproduction: Portable<'a>, seen_at: &Commit) -> Self {
        let newer = base.commit.clone();
        let now = if *seen_at == newer { Sighting::Present } else { Sighting::Gone };
        let seen = HashMap::from([(newer.clone(), now)]);
        let mut search =
            Self { base, patience: None, reproduction, now, seen, newer, older: Vec::new() };
        search.note(seen_at, Sighting::Present);
        search
    }

    async fn run(mut self, time_is_up: impl Future) -> Searched {
        let mut scout = None;
        let ending = tokio::select! {
            biased;
            ending = self.scout_and_narrow(&mut scout) => ending,
            _ = time_is_up => Ok(Ending::OutOfTime),
        };
        // The search is a bonus, so its failure is a note and not the end of the run.
        let ending =
            ending.unwrap_or_else(|error| Ending::Broken(format!("The search failed: {error:#}")));
        let Self { base, now, seen, newer, mut older, .. } = scout.unwrap_or(self);
        let passing = older
            .last()
            .filter(|_| now == Sighting::Present && !matches!(ending, Ending::Inconsistent));
        let witness = passing.map(|commit| Witness::Commit { commit: commit.clone() });
        let note = match &ending {
            Ending::Found => {
                let (broken_by, fixed_by) = if now == Sighting::Present {
                    (Some(newer), None)
                } else {
                    (None, Some(newer))
                };
                return Searched {
                    history: History { broken_by, fixed_by, ..History::default() },
                    witness,
                };
            }
            Ending::Blocked => "The commits in between do not build, or fail in another way.",
            Ending::OutOfTime => "The search ran out of time.",
            Ending::Broken(why) => why,
            Ending::Inconsistent => {
                older.clear();
                "The bug comes and goes through the history, so no one commit is named."
            }
            Ending::NeverOtherwise if !base.codebase.repository.shallow_boundary().is_empty() => {
                "The clone is shallow and could not be deepened, and no commit in it passes."
            }
            Ending::NeverOtherwise
                if seen.values().any(|sighting| *sighting == Sighting::Unknown) =>
            {
                "No older commit that was tried passes: the bug may be as old as the code that it is in."
            }
            Ending::NeverOtherwise => "The bug is there in the repository's first commit.",
        };
        let range = older.pop().map(|after| CommitRange { after, until: newer });
        Searched {
            history: History { range, note: Some(Redacted::new(note)), ..History::default() },
            witness,
        }
    }

    /// Leaves a `scout` for as long as that knows more, and has not been shown wrong.
    async fn scout_and_narrow(&mut self, scout: &mut Option<Self>) -> Result<Ending> {
        let repository = &self.base.codebase.repository;
        repository.deepen().await;
        let started = Instant::now();
        if self.can_be_scouted().await? {
            let patience = Some(LEAST_PATIENCE.max(started.elapsed() * STALLED_AFTER));
            let ahead = scout.insert(Self { patience, ..self.clone() });
            let ending = ahead.narrow().await?;
            if self.test(&ahead.newer).await? == self.now {
                let older = match ending {
                    Ending::NeverOtherwise => return Ok(ending),
                    Ending::Found => repository.first_parent(&ahead.newer).await,
                    _ => ahead.older.last().cloned(),
                };
                if let Some(older) = older {
                    self.test(&older).await?;
                }
            }
            *scout = None;
        }
        self.narrow().await
    }

    /// Whether there are steps to leave out, and the known commits show the same without them.
    async fn can_be_scouted(&self) -> Result<bool> {
        let project = self.base.project();
        if project.setup.is_none() && project.build.is_none() {
            return Ok(false);
        }
        self.base.codebase.events.step("Trying it with no set-up or build");
        for (commit, known) in &self.seen {
            if self.glance_at(commit).await? != *known {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn narrow(&mut self) -> Result<Ending> {
        if self.older.is_empty() {
            self.look_back().await?;
        }
        if self.older.is_empty() { Ok(Ending::NeverOtherwise) } else { self.bisect().await }
    }

    async fn look_back(&mut self) -> Result<()> {
        let commits = self.base.codebase.repository.first_parents(&self.newer).await?;
        let mut by_distance = BTreeMap::new();
        while let Some(distance) =
            look_back(&by_distance, commits.len() - 1).filter(|_| self.older.is_empty())
        {
            by_distance.insert(distance, self.test(&commits[distance]).await?);
        }
        Ok(())
    }

    async fn bisect(&mut self) -> Result<Ending> {
        let repository = &self.base.codebase.repository;
        loop {
            let suspects = repository.suspects(&self.newer, &self.older).await?;
            match next_suspect(&suspects, &self.seen.keys().cloned().collect()) {
                Some(suspect) => self.test(suspect).await?,
                None if suspects.len() > 1 => return Ok(Ending::Blocked),
                None => break,
            };
        }
        // Bisection only assumes that the ancestors of a passing commit pass. Blame needs more.
        let culprit = self.newer.clone();
        let Some(parent) = repository.first_parent(&culprit).await else {
            return Ok(Ending::Inconsistent);
        };
        Ok(if self.test(&parent).await? == self.now { Ending::Inconsistent } else { Ending::Found })
    }

    async fn test(&mut self, commit: &Commit) -> Result<Sighting> {
        if let Some(known) = self.seen.get(commit) {
            return Ok(*known);
        }
        self.base.codebase.events.step(format!("Searching the history: {}", &commit[..10]));
        let sighting = match self.patience {
            Some(_) => self.glance_at(commit).await?,
            None => self.look_at(commit, Steps::All).await?,
        };
        self.note(commit, sighting);
        Ok(sighting)
    }

    /// Sets up only if the commit may have failed for want of its own dependencies.
    async fn glance_at(&self, commit: &Commit) -> Result<Sighting> {
        match self.look_at(commit, Steps::Neither).await? {
            Sighting::Unknown if !self.base.has_the_manifests_of(commit).await? => {
                self.look_at(commit, Steps::SetUp).await
            }
            sighting => Ok(sighting),
        }
    }

    /// Runs the reproduction once at `commit`.
    async fn look_at(&self, commit: &Commit, steps: Steps) -> Result<Sighting> {
        self.base.codebase.repository.ensure_files(commit).await?;
        let Some(files) = self.reproduction.files_for(self.base, commit).await? else {
            return Ok(Sighting::Unknown);
        };
        let Some(mut shell) = self.base.shell_at(commit, steps).await? else {
            return Ok(Sighting::Unknown);
        };
        let run = async {
            shell.apply(&files).await??;
            self.reproduction.experiment.run_in(&mut shell).await
        };
        let Ok(seen) = timeout(self.patience.unwrap_or(Duration::MAX), run).await else {
            return Ok(Sighting::Unknown);
        };
        Ok(ruling(seen)?.map_or(Sighting::Unknown, |seen| seen.sighting))
    }

    fn note(&mut self, commit: &Commit, sighting: Sighting) {
        self.seen.insert(commit.to_owned(), sighting);
        match sighting {
            Sighting::Unknown => {}
            _ if sighting == self.now => self.newer = commit.to_owned(),
            _ => self.older.push(commit.to_owned()),
        }
    }
}
