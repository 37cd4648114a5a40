//! A bundle, once its record has been checked.

use reprobot_bundle::Bundle;
use reprobot_record::findings::{FIX_PATCH, Findings, Outcome};

/// Why nothing of a bundle may be published.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Untrusted(pub String);

/// A bundle whose record is whole, and is about the right issue.
pub struct Parcel<'a> {
    pub issue: u64,
    pub bundle: &'a Bundle,
    pub findings: &'a Findings,
    pub outcome: Outcome,
}

impl<'a> Parcel<'a> {
    pub fn new(issue: u64, bundle: &'a Bundle) -> Result<Self, Untrusted> {
        let untrusted = |why: &str| Err(Untrusted(why.into()));
        let findings = bundle.record.findings();
        let Some((findings, outcome)) =
            findings.and_then(|findings| Some((findings, findings.outcome?)))
        else {
            return untrusted("the record is not that of a finished investigation");
        };
        if bundle.record.issue_number.is_some_and(|number| number != issue) {
            return untrusted("the record is about another issue");
        }
        if bundle.record.error.is_some() && outcome != Outcome::Failed {
            return untrusted("the record has an error, and yet says that the run did not fail");
        }
        if !findings.is_supported()
            || (outcome == Outcome::Fixed && !bundle.attachments.contains_key(FIX_PATCH))
        {
            return untrusted(&format!("the bundle lacks the proof of its outcome, {outcome}"));
        }
        Ok(Self { issue, bundle, findings, outcome })
    }

    pub fn base(&self) -> &str {
        &self.findings.base_commit
    }

    pub fn file(&self, name: &str) -> Option<&[u8]> {
        self.bundle.attachments.get(name).map(Vec::as_slice)
    }

    pub fn fix(&self) -> Option<&[u8]> {
        self.file(FIX_PATCH).filter(|_| self.outcome == Outcome::Fixed)
    }

    pub fn screenshots(&self) -> impl Iterator<Item = (&String, &Vec<u8>)> {
        self.bundle.attachments.iter().filter(|(name, _)| name.starts_with("screenshots/"))
    }
}
