//! The project file, and what is particular to each language. Nothing here does I/O.

mod ci;
pub mod detect;
mod ecosystem;
mod languages;
pub mod layout;
mod pattern;
pub mod project;
pub mod results;
pub mod services;
pub mod snippet;
pub mod tools;
pub mod try_fix;

pub use self::languages::rust::inline_tests;

/// The variables of every command in every project, which the project's own `env` may override.
/// They turn caches of results off, and make a runner say which tests it skipped.
pub fn variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    languages::ALL.iter().flat_map(|ecosystem| ecosystem.variables).copied()
}
