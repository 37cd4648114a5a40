//! Writes the project file for a person to read and edit.

use toml::{Table, Value};

use super::Project;

const HEADER: &str = "\
# How reprobot sets up, builds and checks this repository. Only the commands in this file run.
# Each runs in bash, from the repository's root. Try them with `reprobot doctor`.
";

/// A key, what it is for, and what to show in its place when it is not set. Tables come last.
const KEYS: [(&str, &str, &str); 15] = [
    ("setup", "Installs what is needed. No other command has the network.", "setup = \"npm ci\""),
    ("build", "Runs again whenever the source has changed.", "build = \"npm run build\""),
    ("format", "Runs before a fix is proven.", "format = \"npm run format\""),
    ("source", "The product's code, if the default guess is wrong.", "source = [\"src/**\"]"),
    ("tests", "Tests and their helpers, if the default guess is wrong.", "tests = [\"test/**\"]"),
    (
        "protected",
        "What no fix may touch, beside .github and .reprobot.",
        "protected = [\"vendor\"]",
    ),
    (
        "try_fix",
        "Tells the reporter how to try a fix. {commit} and {branch} are filled in.",
        "try_fix = \"npm install https://example.test/pkg@{commit}\"",
    ),
    ("try_fix_ready", "The reporter is asked once this address answers.", ""),
    (
        "tools",
        "Fetched from conda-forge when PATH has no such version.",
        "[tools]\nnodejs = \"22\"",
    ),
    ("env", "Variables for every command. They may refer to others.", "[env]\nNODE_ENV = \"test\""),
    (
        "services",
        "Servers on the loopback address: postgresql, mysql, redis, or `run` and `port`.",
        "[services.db]\nuse = \"postgresql\"",
    ),
    (
        "network",
        "Hosts that tests and the model may reach.",
        "[network]\nallow = [\"example.test\"]",
    ),
    (
        "checks",
        "A fix must leave each check no worse. With `junit`, tests are compared one by one.",
        "[checks.test]\nrun = \"npm test\"",
    ),
    (
        "areas",
        "For HTTP and browser bugs: a server to start, and a path that signs the browser in.",
        "[areas.admin]\nserve = \"npm run dev\"\nurl = \"http://127.0.0.1:3000\"\nlogin = \"/dev-login\"",
    ),
    ("github", "How the bot behaves on GitHub.", ""),
];

impl Project {
    /// The text of the project file, with a comment for each key and examples of the unset ones.
    pub fn to_toml(&self) -> String {
        let table =
            |project| Table::try_from(project).expect("a project is a table of plain values");
        let (mut settings, defaults) = (table(self), table(&Self::default()));
        let mut text = String::from(HEADER);
        for (key, about, example) in KEYS {
            let value = settings.remove(key).filter(|value| defaults.get(key) != Some(value));
            let lines = match value {
                Some(value) => assignment(key, value),
                None => example.lines().map(|line| format!("# {line}\n")).collect(),
            };
            if !lines.is_empty() {
                text += &format!("\n# {about}\n{lines}");
            }
        }
        text
    }
}

fn assignment(key: &str, value: Value) -> String {
    Table::from_iter([(key.to_owned(), value)]).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_survives_being_written() {
        let text = r#"
            setup = "set -e\necho \"$HOME\" '\\'"
            build = "make"
            format = "make format"
            source = ["lib/**"]
            tests = []
            protected = ["locales/**"]
            try_fix = "get {commit}"
            try_fix_ready = "https://example.test/{commit}"
            env = { PATH = "$PWD/bin:$PATH" }
            tools = { nodejs = "^20.1 || 22", make = "*" }
            services.db = { use = "redis", version = "7", port = 7000, env = { A = "b" } }
            network.allow = ["example.test"]
            checks."@a/b" = { run = "make test", junit = "out.xml", paths = ["lib"] }
            areas.web = { serve = "make serve", url = "http://localhost:1", login = "/in" }
            github.draft = true
        "#;
        let project = Project::parse(text).unwrap();
        let again = Project::parse(&project.to_toml()).unwrap();
        assert_eq!(Table::try_from(again), Table::try_from(project));
    }

    #[test]
    fn the_examples_are_valid_once_uncommented() {
        let project = Project::parse(&KEYS.map(|(.., example)| example).join("\n")).unwrap();
        assert_eq!(project.areas["admin"].login.as_deref(), Some("/dev-login"));
        assert!(Project::default().to_toml().contains("\n# [areas.admin]\n# serve = "));
    }
}
