//! Commands for a repository that has no project file.
