//! The stages of an investigation, and the prover that checks their claims.

pub mod project;
