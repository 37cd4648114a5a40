//! The command with which a reporter tries a fix.

use crate::languages::ALL;

/// Gives the text of one of [`Candidate::manifests`].
pub(crate) type Manifests<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Candidate<'a> {
    /// The address to clone.
    pub remote: &'a str,
    pub branch: &'a str,
    pub commit: &'a str,
}

impl Candidate<'_> {
    /// The files that [`Self::install_command`] may ask for.
    pub fn manifests() -> impl Iterator<Item = &'static str> {
        ALL.iter().flat_map(|ecosystem| ecosystem.files.read_to_try_fix).copied()
    }

    /// Fills in a project's `try_fix` or `try_fix_ready`.
    pub fn fill(&self, template: &str) -> String {
        template.replace("{commit}", self.commit).replace("{branch}", self.branch)
    }

    /// Installs the package at the repository's root, or failing that checks the commit out.
    pub fn install_command<'a>(&self, file: impl Fn(&str) -> Option<&'a str>) -> String {
        let Self { remote, branch, commit } = self;
        let file = |name: &str| file(name).map(String::from);
        let install = ALL.iter().find_map(|ecosystem| (ecosystem.try_fix)(self, &file));
        install.unwrap_or_else(|| format!("git fetch {remote} {branch}\ngit checkout {commit}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ecosystem_gets_its_install_command() {
        let candidate = Candidate { remote: "URL", branch: "bot/fix-1", commit: "SHA" };
        let krate = ("Cargo.toml", "[package]\nname = 'cart'");
        let cases: [(&[(&str, &str)], &str); 7] = [
            (
                &[("pyproject.toml", "[project]"), krate],
                "pip install --force-reinstall \"git+URL@SHA\"",
            ),
            (
                &[("package.json", r#"{"name": "cart"}"#), ("pyproject.toml", "[tool.ruff]")],
                "npm install --allow-git=all \"git+URL#SHA\"",
            ),
            (&[krate], "cargo add cart --git URL --rev SHA"),
            (&[krate, ("src/main.rs", "")], "cargo install cart --git URL --rev SHA"),
            (&[("go.mod", "module example.test/cart // v1")], "go get example.test/cart@SHA"),
            (
                &[("package.json", r#"{"name": "root", "private": true}"#)],
                "git fetch URL bot/fix-1\ngit checkout SHA",
            ),
            (&[("Cargo.toml", "[workspace]")], "git fetch URL bot/fix-1\ngit checkout SHA"),
        ];
        for (files, command) in cases {
            let file = |name: &str| files.iter().find(|file| file.0 == name).map(|file| file.1);
            assert_eq!(candidate.install_command(file), command);
        }
    }
}
