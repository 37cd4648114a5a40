//! The folder of evidence that an investigation leaves.
