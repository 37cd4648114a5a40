//! What every test needs: a private machine, a repository and a scripted model.

mod machine;
mod model;
mod repo;

pub use machine::{Machine, Ran};
pub use model::{Model, Reply};
pub use repo::Repo;
