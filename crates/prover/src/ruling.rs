//! What the prover answers.

use std::ops::Deref;

use reprobot_record::redact::HoldsSecret;
use reprobot_workspace::Unfit;

pub type Result<T, E = Unproven> = std::result::Result<T, E>;

/// A value that the prover has vouched for. Other crates can only read it.
#[derive(Clone)]
pub struct Proven<T>(pub(crate) T);

impl<T> Deref for Proven<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Why a claim is not proven.
#[derive(Debug)]
pub enum Unproven {
    Refused(Disproof),
    /// The machinery failed, which says nothing of the claim.
    Fault(anyhow::Error),
}

/// Why a claim was refused: a sentence for the record, and what its author needs to do better.
#[derive(Debug)]
pub struct Disproof {
    pub why: String,
    pub evidence: String,
}

impl Disproof {
    pub fn new(why: impl Into<String>) -> Self {
        Self { why: why.into(), evidence: String::new() }
    }

    pub fn because(self, evidence: impl Into<String>) -> Self {
        Self { evidence: evidence.into(), ..self }
    }
}

/// Lets `?` pass a fault on, and leaves the claim's own outcome.
pub fn ruling<T>(result: Result<T>) -> anyhow::Result<Result<T, Disproof>> {
    match result {
        Ok(proven) => Ok(Ok(proven)),
        Err(Unproven::Refused(disproof)) => Ok(Err(disproof)),
        Err(Unproven::Fault(error)) => Err(error),
    }
}

pub(crate) fn refuse<T>(why: impl Into<String>, evidence: impl Into<String>) -> Result<T> {
    Err(Disproof::new(why).because(evidence).into())
}

impl From<Disproof> for Unproven {
    fn from(disproof: Disproof) -> Self {
        Self::Refused(disproof)
    }
}

impl From<Unfit> for Unproven {
    fn from(Unfit(why): Unfit) -> Self {
        Disproof::new(why).into()
    }
}

impl From<HoldsSecret> for Unproven {
    fn from(_: HoldsSecret) -> Self {
        Disproof::new("It holds one of reprobot's own secrets.").into()
    }
}

impl From<anyhow::Error> for Unproven {
    fn from(error: anyhow::Error) -> Self {
        Self::Fault(error)
    }
}

impl From<reprobot_sandbox::Error> for Unproven {
    fn from(error: reprobot_sandbox::Error) -> Self {
        Self::Fault(error.into())
    }
}
