//! The life cycle of an issue on GitHub.
