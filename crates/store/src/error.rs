use std::sync::Arc;

use sqlx::migrate::MigrateError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Cloneable, because one failed commit fails every write in its group.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the run store is unavailable: {0}")]
    Unavailable(Arc<sqlx::Error>),
    #[error("the run store was upgraded by a newer reprobot: upgrade this one too")]
    TooNew,
    #[error("the database URL must start with postgres:// or postgresql://")]
    NotPostgres,
    #[error("a stored value cannot be read: {0}")]
    Unreadable(String),
    #[error("it has already ended, or another process has taken it over")]
    NotOurs,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Unavailable(Arc::new(error))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        sqlx::Error::from(error).into()
    }
}

impl From<MigrateError> for Error {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(_) => Self::TooNew,
            other => sqlx::Error::from(other).into(),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
