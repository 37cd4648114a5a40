//! One module for each subcommand.

pub mod backlog;
pub mod backtest;
mod budget;
pub mod doctor;
pub mod github;
pub mod init;
pub mod investigate;
pub mod mcp;
pub mod prove;
pub mod replay;
pub mod runs;
pub mod serve;
pub mod triage;
