//! Finds the commit that brought a bug, or took it away, by running the reproduction.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use reprobot_record::commit::Commit;
use reprobot_record::findings::{CommitRange, History};
use reprobot_record::redact::Redacted;

use crate::Prover;
use crate::other_commit::Portable;
use crate::rules::search::{Sighting, look_back, next_suspect};

pub struct Search<'a> {
    prover: &'a Prover,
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
    pub fn new(prover: &'a Prover, reproduction: Portable<'a>, seen_at: &Commit) -> Self {
        let newer = prover.checkout.commit.clone();
        let now = if *seen_at == newer { Sighting::Present } else { Sighting::Gone };
        let seen = HashMap::from([(newer.clone(), now)]);
        let mut search = Self { prover, reproduction, now, seen, newer, older: Vec::new() };
        search.note(seen_at, Sighting::Present);
        search
    }

    pub async fn run(mut self, limit: Duration) -> anyhow::Result<History> {
        // The search is a bonus, so its failure is a note and not the end of the run.
        let ending =
            tokio::time::timeout(limit, self.narrow()).await.unwrap_or(Ok(Ending::OutOfTime));
        let ending =
            ending.unwrap_or_else(|error| Ending::Broken(format!("The search failed: {error:#}")));
        let Self { prover, now, seen, newer, mut older, .. } = self;
        let note = match &ending {
            Ending::Found => {
                let subject = prover
                    .checkout
                    .codebase
                    .repository
                    .show(&newer)
                    .await?
                    .lines()
                    .next()
                    .map(Redacted::new);
                let (broken_by, fixed_by) = if now == Sighting::Present {
                    (Some(newer), None)
                } else {
                    (None, Some(newer))
                };
                return Ok(History { broken_by, fixed_by, subject, ..History::default() });
            }
            Ending::Blocked => "The commits in between do not build, or fail in another way.",
            Ending::OutOfTime => "The search ran out of time.",
            Ending::Broken(why) => why,
            Ending::Inconsistent => {
                older.clear();
                "The bug comes and goes through the history, so no one commit is named."
            }
            Ending::NeverOtherwise
                if !prover.checkout.codebase.repository.shallow_boundary().is_empty() =>
            {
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
        Ok(History { range, note: Some(Redacted::new(note)), ..History::default() })
    }

    async fn narrow(&mut self) -> anyhow::Result<Ending> {
        self.prover.checkout.codebase.repository.deepen().await;
        if self.older.is_empty() {
            self.look_back().await?;
        }
        if self.older.is_empty() { Ok(Ending::NeverOtherwise) } else { self.bisect().await }
    }

    async fn look_back(&mut self) -> anyhow::Result<()> {
        let commits = self.prover.checkout.codebase.repository.first_parents(&self.newer).await?;
        let mut by_distance = BTreeMap::new();
        while let Some(distance) =
            look_back(&by_distance, commits.len() - 1).filter(|_| self.older.is_empty())
        {
            by_distance.insert(distance, self.test(&commits[distance]).await?);
        }
        Ok(())
    }

    async fn bisect(&mut self) -> anyhow::Result<Ending> {
        let repository = &self.prover.checkout.codebase.repository;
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

    async fn test(&mut self, commit: &Commit) -> anyhow::Result<Sighting> {
        if let Some(known) = self.seen.get(commit) {
            return Ok(*known);
        }
        self.prover
            .checkout
            .codebase
            .events
            .step(format!("Searching the history: {}", &commit[..10]));
        let sighting = self.prover.look_at(commit, self.reproduction).await?;
        self.note(commit, sighting);
        Ok(sighting)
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
