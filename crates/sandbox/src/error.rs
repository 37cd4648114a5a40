//! What can go wrong with a sandbox, as opposed to inside one.

use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the sandbox needs Linux and bubblewrap 0.8 or later, and there is no `bwrap` on PATH\n\
         Install it: sudo apt-get install bubblewrap"
    )]
    NoBubblewrap,
    #[error(
        "the sandbox cannot start: {0}\n\
         It needs bubblewrap 0.8 or later, and user namespaces.\n\
         On Ubuntu 24.04 and later, enable AppArmor's bwrap-userns-restrict profile, or on a throwaway machine run\n  \
         sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n\
         In Docker, pass --security-opt seccomp=unconfined --security-opt apparmor=unconfined \
         --security-opt systempaths=unconfined"
    )]
    CannotStart(String),
    #[error(
        "micromamba is needed to fetch tools, and cannot be downloaded: {0}\n\
         Put micromamba, or the tools themselves, on PATH"
    )]
    NoInstaller(String),
    #[error(
        "the disk that holds {} is full\n\
         Free some space, or set REPROBOT_DATA_DIR to a folder on a larger disk",
        .0.display()
    )]
    DiskFull(PathBuf),
    #[error("the sandbox ended unexpectedly: {0}")]
    Lost(io::Error),
    #[error("cannot copy a workspace: {0}")]
    Copy(String),
    #[error("cannot use the workspace folder: {0}")]
    Io(#[from] io::Error),
}
