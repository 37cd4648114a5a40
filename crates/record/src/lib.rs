//! What a run is given and what it finds: the stored types, their redaction and their wording.
//!
//! Nothing here does I/O.

pub mod account;
pub mod change;
pub mod claims;
pub mod commit;
pub mod cut;
pub mod event;
pub mod findings;
pub mod paths;
pub mod redact;
pub mod render;
pub mod report;
pub mod run;
pub mod stage;
pub mod triage;
