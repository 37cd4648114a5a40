//! The command line.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    backlog, backtest, doctor, github, init, investigate, mcp, prove, replay, runs, serve, triage,
};
use crate::settings::Settings;

#[derive(Parser)]
#[command(version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Reproduce, diagnose and fix a reported bug, without touching GitHub or your checkout
    Investigate(investigate::Args),
    /// Check that a change's tests fail without it and pass with it, and that nothing else breaks
    Prove(prove::Args),
    /// Run saved reproductions again, with no model
    Replay(replay::Args),
    /// Triage reports with one model call each, and no checkout
    Triage(triage::Args),
    /// Sort all open issues by their next move: already fixed, duplicate, fix to review, decide, ask
    Backlog(backlog::Args),
    /// Query the record of runs
    Runs(runs::Args),
    /// Write a repository's config and workflow
    Init(init::Args),
    /// Check that the sandbox, the project, the browser and the models work
    Doctor(doctor::Args),
    /// Run one job of the Actions workflow
    Github(github::Args),
    /// Serve the HTTP API, webhooks and the dashboard
    Serve(serve::Args),
    /// Serve the prover to your own coding agent, over MCP on standard input and output
    Mcp(mcp::Args),
    /// Score reprobot on bugs whose real fix is known
    Backtest(backtest::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    #[tokio::main]
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let settings = &self.settings;
        match self.command {
            Command::Investigate(args) => args.run(settings).await,
            Command::Prove(args) => args.run(settings).await,
            Command::Replay(args) => args.run(settings).await,
            Command::Triage(args) => args.run(settings).await,
            Command::Backlog(args) => args.run(settings).await,
            Command::Runs(args) => args.run(settings).await,
            Command::Init(args) => args.run(settings).await,
            Command::Doctor(args) => args.run(settings).await,
            Command::Github(args) => args.run(settings).await,
            Command::Serve(args) => args.run(settings).await,
            Command::Mcp(args) => args.run(settings).await,
            Command::Backtest(args) => args.run(settings).await,
            Command::Completions { shell } => {
                clap_complete::generate(
                    shell,
                    &mut Self::command(),
                    "reprobot",
                    &mut std::io::stdout(),
                );
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
