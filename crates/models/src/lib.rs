//! The one router for every model call, with its budgets and providers.
