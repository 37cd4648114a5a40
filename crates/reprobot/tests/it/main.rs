//! The real program, run as users run it. One executable, so that it links once.

mod api;
mod backlog;
mod backtest;
mod first_release;
mod github;
mod investigate;
mod projects;
mod prove;
mod routing;
mod service;
mod support;
