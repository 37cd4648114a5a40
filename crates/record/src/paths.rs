//! Paths inside a repository, as a model or a bundle names them.

/// Scratch scripts and screenshots go here. They never enter a fix.
pub const SCRATCH: &str = ".bot-artifacts/";

pub fn is_scratch(path: &str) -> bool {
    path.starts_with(SCRATCH)
}

/// `path` from the repository's root, or `None` if it leads outside or into git's own folder.
pub fn relative_path(path: &str, root: &str) -> Option<String> {
    let path = path.strip_prefix(root).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path);
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty() && *part != ".").collect();
    let is_plain = |part: &&str| {
        *part != ".." && !part.eq_ignore_ascii_case(".git") && !part.contains(char::is_control)
    };
    (!path.starts_with('/') && !parts.is_empty() && parts.iter().all(is_plain))
        .then(|| parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_inside_the_repository() {
        for path in ["tests/a.py", "./tests//a.py", "/repo/tests/a.py"] {
            assert_eq!(relative_path(path, "/repo").as_deref(), Some("tests/a.py"));
        }
        for path in [
            "",
            ".",
            "../a",
            "a/../../b",
            "/etc/passwd",
            "/repository/a",
            ".git/config",
            "a/.GIT/x",
            "a\nb",
        ] {
            assert_eq!(relative_path(path, "/repo"), None, "{path}");
        }
    }
}
