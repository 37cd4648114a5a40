//! An issue, and what is known of it so far. Only this much of each run stays in memory.

use std::cmp::Reverse;
use std::collections::HashSet;

use reprobot_record::account::Account;
use reprobot_record::claims::Kind;
use reprobot_record::commit::Commit;
use reprobot_record::findings::{Outcome, Reason};
use reprobot_record::redact::Redacted;
use reprobot_record::report::Report;
use reprobot_record::run::{RunRecord, RunResult};
use reprobot_record::triage::{Decision, Severity, Triage};

use crate::duplicates::Crash;

/// Issues refer to one another by their places in a list that is in order of number.
#[derive(Default)]
pub struct Issue {
    pub number: u64,
    pub report: Report,
    pub similar: Vec<usize>,
    /// The run that last proved its bug, at this commit or an earlier one.
    pub stored: Option<String>,
    /// Whether a model has investigated this very text at another commit.
    pub was_tried_before: bool,
    pub triage: Option<Triaged>,
    /// True even if the model gave no usable answer, which is not paid for again.
    pub was_triaged: bool,
    pub investigation: Option<Investigated>,
    /// The first that was proven. It stands whatever a model then makes of the report.
    pub crash: Option<Crash>,
    /// The issues whose proven fixes make this one's reproduction pass.
    pub mended_by: Vec<usize>,
}

pub struct Triaged {
    pub run_id: String,
    pub answer: Triage,
}

impl Triaged {
    pub fn of(record: RunRecord) -> Option<Self> {
        let Some(RunResult::Triage(result)) = record.result else { return None };
        Some(Self { run_id: record.run_id, answer: result.triage })
    }
}

pub struct Investigated {
    pub run_id: String,
    pub outcome: Outcome,
    pub reason: Reason,
    pub headline: Redacted,
    pub questions: Vec<Redacted>,
    pub fixed_by: Option<Commit>,
    pub crash: Option<Crash>,
    /// The files that its trace or its diagnosis names, and that its fix changes.
    pub files: Vec<String>,
    /// Whether a model has done all that it will do.
    pub is_settled: bool,
    pub had_model: bool,
}

impl Investigated {
    pub fn of(record: &RunRecord, crash: Option<Crash>, is_settled: bool) -> Option<Self> {
        let findings = record.findings()?;
        let diagnosed = findings.diagnosis.iter().flat_map(|diagnosis| &diagnosis.locations);
        let places = findings.frames.iter().chain(diagnosed).map(|place| &place.path);
        let fix = findings.proof.iter().filter_map(|proof| proof.fix.as_ref());
        let files = places.chain(fix.flat_map(|fix| &fix.changed_files));
        let mut headline = Account::of(record).headline();
        headline.extend(
            findings.history.fixed_by.iter().map(|it| format!(" Fixed by {}.", it.short())),
        );
        Some(Self {
            run_id: record.run_id.clone(),
            outcome: findings.outcome?,
            reason: findings.reason?,
            headline: Redacted::new(headline),
            questions: findings.questions().to_vec(),
            fixed_by: findings.history.fixed_by.clone(),
            crash,
            files: files.map(|path| path.to_string()).collect(),
            is_settled,
            had_model: !record.routing.attempts.is_empty(),
        })
    }

    /// Whether the bug is proven to be there at the base commit.
    pub fn is_present(&self) -> bool {
        matches!(self.outcome, Outcome::Reproduced | Outcome::Fixed)
    }

    pub fn is_gone(&self) -> bool {
        self.reason == Reason::AlreadyFixed
    }

    /// False for a run that had no model and proved nothing.
    pub fn says_something(&self) -> bool {
        self.had_model || !matches!(self.outcome, Outcome::Skipped | Outcome::Failed)
    }
}

impl Issue {
    pub fn is(&self, test: impl Fn(&Investigated) -> bool) -> bool {
        self.investigation.as_ref().is_some_and(test)
    }

    /// What was proven for free stands, if a model's run then broke off.
    pub fn learn(&mut self, found: Option<Investigated>) {
        let proven = found.as_ref().filter(|found| found.is_present() || found.is_gone());
        self.crash = self.crash.take().or_else(|| proven?.crash.clone());
        match (&mut self.investigation, found) {
            (Some(proven), Some(found))
                if proven.is_present() && found.outcome == Outcome::Failed =>
            {
                proven.is_settled = found.is_settled;
            }
            (known, found @ Some(_)) => *known = found,
            (_, None) => {}
        }
    }

    pub fn has_fix(&self) -> bool {
        self.is(|found| found.outcome == Outcome::Fixed)
    }

    pub fn crash(&self) -> Option<&Crash> {
        self.crash.as_ref()
    }

    /// Whether it is shown to be a bug that a model has been paid for already.
    pub fn is_covered_by(&self, paid_for: &HashSet<Crash>) -> bool {
        !self.mended_by.is_empty() || self.crash().is_some_and(|crash| paid_for.contains(crash))
    }

    pub fn needs_triage(&self) -> bool {
        !self.was_triaged && !self.is(Investigated::says_something)
    }

    /// Where it stands in the queue for a model, the lowest first. `None` if it is not worth one.
    /// `reports` counts those that are shown to be this bug.
    pub fn promise(&self, reports: usize) -> Option<impl Ord + use<>> {
        if self.is(|found| found.is_settled || found.is_gone()) {
            return None;
        }
        let triage = self.triage.as_ref().map(|triage| &triage.answer);
        let rank = match triage.map(|it| (it.decision, it.kind, it.severity)) {
            Some((Decision::Reproduce | Decision::Escalate, Kind::Bug, Severity::Critical)) => 0,
            // It is proven, or a run has begun on it.
            _ if self.is(Investigated::says_something) => 1,
            Some(
                (Decision::Reproduce, _, severity) | (Decision::Escalate, Kind::Bug, severity),
            ) => 2 + severity as u8,
            // Only running it can show that it is one.
            Some((Decision::Duplicate, Kind::Bug, _)) => u8::MAX,
            _ => return None,
        };
        Some((self.was_tried_before, rank, Reverse(reports), self.number))
    }
}
