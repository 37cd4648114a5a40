//! `reprobot serve`

use std::process::ExitCode;

use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub async fn run(self, _settings: &Settings) -> anyhow::Result<ExitCode> {
        anyhow::bail!("`serve` is not built yet")
    }
}
