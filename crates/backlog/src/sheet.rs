//! The result: each issue with its next move, and why.

mod commands;
mod markdown;

use std::collections::HashMap;

use jiff::Timestamp;
use reprobot_record::commit::Commit;
use reprobot_record::findings::{Conclusion, Outcome, Reason};
use reprobot_record::redact::Redacted;
use reprobot_record::render::text::one_line;
use reprobot_record::triage::{ActionKind, Decision, Severity};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::duplicates;
use crate::issue::{Investigated, Issue};

/// It is stored for the dashboard, so a new field needs a default.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sheet {
    /// `owner/name`
    pub repository: Option<String>,
    pub commit: Commit,
    pub made_at: Timestamp,
    /// What the pass spent. Null if a call had an unknown cost.
    pub cost_usd: Option<f64>,
    pub issues: Vec<Row>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub issue_number: u64,
    /// The investigation, else the triage. Null if nothing has been run.
    pub run_id: Option<String>,
    pub outcome: Outcome,
    pub reason: Reason,
    pub fixed_by: Option<Commit>,
    /// The lowest number among the reports that are shown to be this bug, unless that is its own.
    pub duplicate_of: Option<u64>,
    /// Issues that only read alike.
    pub possibly_same: Vec<u64>,
    pub next: Move,
    pub why: Redacted,
    pub title: Redacted,
    pub url: Option<Redacted>,
    pub severity: Option<Severity>,
    /// The run whose fix is to be reviewed, which may be a duplicate's.
    pub fix_run_id: Option<String>,
    pub questions: Vec<Redacted>,
    /// Those of the repository's labels that triage would add.
    pub labels: Vec<Redacted>,
}

#[derive(Clone, Copy, Debug, PartialEq, VariantArray, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Move {
    CloseAsFixed,
    CloseAsDuplicate,
    ReviewFix,
    Decide,
    Ask,
    Investigate,
}

impl Move {
    pub fn heading(self) -> &'static str {
        match self {
            Self::CloseAsFixed => "Close as fixed",
            Self::CloseAsDuplicate => "Close as duplicate",
            Self::ReviewFix => "Review a fix",
            Self::Decide => "Decide",
            Self::Ask => "Ask the reporter",
            Self::Investigate => "Not investigated yet",
        }
    }
}

impl Sheet {
    /// The moves that have issues. In each, a proven bug or a grave one comes first.
    pub fn groups(&self) -> impl Iterator<Item = (Move, Vec<&Row>)> {
        Move::VARIANTS.iter().filter_map(|&next| {
            let mut rows: Vec<_> = self.issues.iter().filter(|row| row.next == next).collect();
            rows.sort_by_key(|row| {
                let severity = row.severity.map_or(u8::MAX, |severity| severity as u8);
                (
                    row.severity != Some(Severity::Critical),
                    row.outcome != Outcome::Reproduced,
                    severity,
                )
            });
            (!rows.is_empty()).then_some((next, rows))
        })
    }
}

pub(crate) fn rows(issues: &[Issue], labels: &[String]) -> Vec<Row> {
    let firsts = duplicates::firsts(issues);
    let fixed = issues.iter().zip(&firsts).filter(|(issue, _)| issue.has_fix());
    // Reversed, so that of several fixes for one bug the first remains.
    let fixes: HashMap<_, _> = fixed.rev().map(|(issue, &first)| (first, issue)).collect();
    let rows = issues.iter().zip(&firsts).enumerate().map(|(place, (issue, &first))| {
        let mut row = Row::of(issue, labels);
        let outlives =
            |a: &Issue, b: &Issue| a.is(Investigated::is_present) && b.is(Investigated::is_gone);
        let unproven = issue.similar.iter().filter(|&&other| {
            firsts[other] != first
                && !outlives(issue, &issues[other])
                && !outlives(&issues[other], issue)
        });
        row.possibly_same = unproven.map(|&other| issues[other].number).collect();
        row.duplicate_of = (first != place).then_some(issues[first].number);
        if row.duplicate_of.is_some() && row.next != Move::CloseAsFixed {
            (row.next, row.why) = (Move::CloseAsDuplicate, evidence(issue, &issues[first], issues));
        } else if let Some(fixed) = fixes.get(&place) {
            row.next = Move::ReviewFix;
            row.fix_run_id = fixed.investigation.as_ref().map(|found| found.run_id.clone());
            if fixed.number != issue.number {
                row.why =
                    Redacted::new(format!("Its duplicate #{} has a proven fix.", fixed.number));
            }
        }
        row
    });
    rows.collect()
}

/// What shows that `issue` is one bug with `first`.
fn evidence(issue: &Issue, first: &Issue, issues: &[Issue]) -> Redacted {
    let number = first.number;
    let mender = |issue: &Issue| issue.mended_by.first().map(|&other| issues[other].number);
    Redacted::new(match (issue.crash(), mender(issue), mender(first)) {
        (Some(crash), ..) if Some(crash) == first.crash() => {
            format!("It fails with the same error as #{number}, at {}.", crash.frames[0])
        }
        (_, Some(fix), _) if fix == number => {
            format!("The fix for #{number} makes its reproduction pass.")
        }
        (.., Some(fix)) if fix == issue.number => {
            format!("Its fix makes the reproduction of #{number} pass.")
        }
        _ => format!("It and #{number} are each shown to be the same bug as another report."),
    })
}

impl Row {
    /// The row of an issue taken alone.
    fn of(issue: &Issue, known_labels: &[String]) -> Self {
        let triage = issue.triage.as_ref().map(|triage| &triage.answer);
        let proposed = |kind| {
            let actions = triage.into_iter().flat_map(|triage| &triage.actions);
            actions.filter(move |action| action.kind == kind).map(|action| action.detail.clone())
        };
        let is_new = |label: &Redacted| {
            let is_among = |labels: &[String]| labels.iter().any(|known| **known == **label);
            is_among(known_labels) && !is_among(&issue.report.labels)
        };
        let found = issue.investigation.as_ref().filter(|found| found.says_something());
        let (next, (outcome, reason), why) = match (found, triage) {
            (Some(found), _) => (after(found), (found.outcome, found.reason), &*found.headline),
            (None, Some(triage)) => {
                let (next, conclusion) = after_triage(triage.decision);
                (next, conclusion, &*triage.summary)
            }
            (None, None) => {
                let why = match issue.investigation {
                    Some(_) => "Running its code proved nothing. It needs a model.",
                    None => "It needs a model.",
                };
                (Move::Investigate, (Outcome::Skipped, Reason::NeedsModel), why)
            }
        };
        let triage_id = issue.triage.as_ref().map(|triage| &triage.run_id);
        let tried_id = issue.investigation.as_ref().map(|tried| &tried.run_id);
        Self {
            issue_number: issue.number,
            run_id: found.map(|found| &found.run_id).or(triage_id).or(tried_id).cloned(),
            outcome,
            reason,
            fixed_by: found.and_then(|found| found.fixed_by.clone()),
            duplicate_of: None,
            possibly_same: Vec::new(),
            next,
            why: Redacted::new(one_line(why)),
            title: Redacted::new(one_line(&issue.report.title)),
            url: issue.report.url.as_ref().map(Redacted::new),
            severity: triage.map(|triage| triage.severity),
            fix_run_id: None,
            questions: found
                .map_or_else(|| proposed(ActionKind::Ask).collect(), |it| it.questions.clone()),
            labels: proposed(ActionKind::Label).filter(is_new).collect(),
        }
    }
}

fn after(found: &Investigated) -> Move {
    match found.reason {
        Reason::AlreadyFixed => Move::CloseAsFixed,
        Reason::NeedsInfo | Reason::NotSeen | Reason::ReportMismatch => Move::Ask,
        _ if found.outcome == Outcome::Failed && !found.is_settled => Move::Investigate,
        _ => Move::Decide,
    }
}

/// Triage only reads, so nothing is closed on its word.
fn after_triage(decision: Decision) -> (Move, Conclusion) {
    let skipped = |reason| (Outcome::Skipped, reason);
    match decision {
        Decision::NeedsInfo => (Move::Ask, skipped(Reason::NeedsInfo)),
        Decision::Answer | Decision::Enhancement | Decision::Close => {
            (Move::Decide, skipped(Reason::NotABug))
        }
        Decision::Escalate | Decision::Duplicate => (Move::Decide, skipped(Reason::NeedsModel)),
        Decision::Reproduce => (Move::Investigate, skipped(Reason::NeedsModel)),
    }
}
