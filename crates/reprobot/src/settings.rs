//! The operator's side of the configuration: their file, their environment and their data.

use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Settings {
    /// The operator's config file [default: reprobot/config.toml in your config folder]
    #[arg(long, global = true, env = "REPROBOT_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
}
