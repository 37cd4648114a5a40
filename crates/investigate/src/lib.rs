//! The stages of an investigation, and the prover that checks their claims.
