//! The runnable block and the error that a report quotes.
