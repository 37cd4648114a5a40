//! The service: webhooks, workers and the dashboard.

mod browser;
mod dashboard;
