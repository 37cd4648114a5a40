//! The service: webhooks, workers and the dashboard.

mod browser;
mod checkout;
mod cluster;
mod dashboard;
pub mod deployment;
mod webhooks;
mod workers;
