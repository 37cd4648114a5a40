//! The operator's `[sandbox]` table.

use std::path::PathBuf;

use serde::Deserialize;

use crate::kernel;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Use copy-on-write workspaces where the kernel allows them. Otherwise each is a copy.
    pub overlay: bool,
    /// The size of the cache of prepared workspaces.
    pub cache_gb: f64,
    /// How much one command may write.
    pub disk_gb: f64,
    /// How much memory the processes of one sandbox may really use.
    pub memory_gb: f64,
    pub max_processes: u32,
    /// Hosts that the proxy may reach although their addresses are private.
    pub private_hosts: Vec<String>,
    /// More folders to show, read-only, for toolchains that `PATH` does not lead to.
    pub expose: Vec<PathBuf>,
    /// Where tools come from: the channel itself, or the address of a mirror of it.
    pub conda_forge: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            overlay: true,
            cache_gb: 20.0,
            disk_gb: 20.0,
            memory_gb: default_memory_gb(),
            max_processes: 1024,
            private_hosts: Vec::new(),
            expose: Vec::new(),
            conda_forge: "conda-forge".into(),
        }
    }
}

/// A small machine keeps a fifth of its memory for everything else.
fn default_memory_gb() -> f64 {
    let machine = kernel::sum_of("/proc/meminfo", &["MemTotal"]).unwrap_or(u64::MAX);
    (machine as f64 / 1e8 * 0.8).floor().min(80.0) / 10.0
}

pub(crate) fn bytes(gigabytes: f64) -> u64 {
    (gigabytes * 1e9) as u64
}
