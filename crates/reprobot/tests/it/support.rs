//! What every test needs: a private machine, a repository and a scripted model.

mod machine;
mod model;
mod repo;
mod small_disk;

pub use machine::{Machine, Ran, registry_settings};
pub use model::{Model, Reply, Request, serve};
pub use repo::Repo;
pub use small_disk::SmallDisk;
