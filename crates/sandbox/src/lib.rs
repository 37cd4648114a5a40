//! Isolated processes, private workspaces and the allow-list proxy.
