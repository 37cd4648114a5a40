//! Recorded triage: one model call on a report, with no checkout.
