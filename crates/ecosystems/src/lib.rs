//! The project file, and what is particular to each language. Nothing here does I/O.

pub mod detect;
pub mod inline_tests;
pub mod layout;
pub mod project;
pub mod results;
pub mod snippet;
pub mod try_fix;
