//! Carries a run from accepted to its terminal state, on the record.
