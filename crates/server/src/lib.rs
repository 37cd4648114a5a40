//! The HTTP API, webhooks, workers and dashboard.
