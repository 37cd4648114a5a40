//! The service: webhooks, workers and the dashboard.

mod browser;
mod checkout;
mod cluster;
mod dashboard;
mod deployment;
mod webhooks;
mod workers;
