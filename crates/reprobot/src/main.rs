//! The `reprobot` program: flags, configuration and wiring.

mod cli;
mod commands;
mod settings;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use reprobot_record::redact::Redacted;

/// Bad usage, config or input. A run that fails reports that itself, with exit code 1.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    if let Some(code) = reprobot_sandbox::helper::run_if_asked() {
        return code;
    }
    cli::Cli::parse().run().unwrap_or_else(|error| {
        eprintln!("error: {}", Redacted::new(format!("{error:#}")));
        ExitCode::from(BAD_INPUT)
    })
}
