//! The decisions and the record of reprobot, free of I/O.

pub mod claims;
pub mod detect;
pub mod event;
pub mod findings;
pub mod gates;
pub mod issue;
pub mod layout;
pub mod project;
pub mod proof;
pub mod record;
pub mod redact;
pub mod render;
pub mod report;
pub mod snippet;
pub mod stage;
pub mod triage;
