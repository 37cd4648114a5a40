//! The command with which a reporter tries a fix.

use serde_json::Value;

pub struct Candidate<'a> {
    /// The address to clone.
    pub remote: &'a str,
    pub branch: &'a str,
    pub commit: &'a str,
}

impl Candidate<'_> {
    /// The files that [`Self::install_command`] may ask for.
    pub const MANIFESTS: [&'static str; 7] = [
        "pyproject.toml",
        "setup.py",
        "package.json",
        "Cargo.toml",
        "src/main.rs",
        "go.mod",
        "main.go",
    ];

    /// Fills in a project's `try_fix` or `try_fix_ready`.
    pub fn fill(&self, template: &str) -> String {
        template.replace("{commit}", self.commit).replace("{branch}", self.branch)
    }

    /// Installs the package at the repository's root, or failing that checks the commit out.
    pub fn install_command<'a>(&self, file: impl Fn(&str) -> Option<&'a str>) -> String {
        let Self { remote, branch, commit } = self;
        let toml = |name| file(name).and_then(|text| text.parse::<toml::Table>().ok());
        let npm = file("package.json").and_then(|text| serde_json::from_str::<Value>(text).ok());
        let is_python = toml("pyproject.toml").is_some_and(|manifest| {
            // Other projects keep their tools' settings in this file too.
            manifest.contains_key("project") || manifest.contains_key("build-system")
        });
        let cargo = toml("Cargo.toml");
        let krate = cargo.as_ref().and_then(|cargo| cargo.get("package")?.get("name")?.as_str());
        let module = file("go.mod").and_then(|text| {
            text.lines().find_map(|line| line.strip_prefix("module ")?.split_whitespace().next())
        });

        if is_python || file("setup.py").is_some() {
            // pip would keep an installed copy that has the same version number.
            format!("pip install --force-reinstall \"git+{remote}@{commit}\"")
        } else if npm.is_some_and(|npm| npm["name"].is_string() && npm["private"] != true) {
            format!("npm install \"git+{remote}#{commit}\"")
        } else if let Some(name) = krate {
            let verb = if file("src/main.rs").is_some() { "install" } else { "add" };
            format!("cargo {verb} {name} --git {remote} --rev {commit}")
        } else if let Some(module) = module {
            let verb = if file("main.go").is_some() { "install" } else { "get" };
            format!("go {verb} {module}@{commit}")
        } else {
            format!("git fetch {remote} {branch}\ngit checkout {commit}")
        }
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
                "npm install \"git+URL#SHA\"",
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
