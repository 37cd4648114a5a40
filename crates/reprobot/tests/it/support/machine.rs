//! A user's machine in a temporary folder: a home, a config and an otherwise empty environment.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::Model;

pub struct Machine {
    root: TempDir,
}

impl Machine {
    pub fn new() -> Self {
        let machine = Self { root: TempDir::new().unwrap() };
        machine.write("operator.toml", "");
        machine
    }

    /// A machine whose one model, `local/big`, is `model`. `more` is appended to its config.
    pub fn with_model(model: &Model, more: &str) -> Self {
        let machine = Self::new();
        let config = format!(
            "[providers.local]\napi = 'openai'\nbase_url = '{}'\n\
             [models.'local/big']\ninput_usd_per_mtok = 3.0\noutput_usd_per_mtok = 15.0\n\
             [routing]\ninvestigate = ['local/big']\n{more}",
            model.url()
        );
        machine.write("operator.toml", config);
        machine
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// The program, to be started in this machine's folder.
    pub fn reprobot(&self, args: &[&str]) -> Command {
        let toolchains =
            std::env::vars().filter(|(name, _)| name == "PATH" || name == "RUSTUP_HOME");
        let mut command = Command::new(env!("CARGO_BIN_EXE_reprobot"));
        command
            .args(args)
            .current_dir(self.root.path())
            .stdin(Stdio::null())
            .env_clear()
            .envs(toolchains)
            .env("HOME", self.path("home"))
            .env("REPROBOT_CONFIG", self.path("operator.toml"))
            .env("REPROBOT_DATA_DIR", self.path("data"));
        command
    }

    /// How many commands that start with `start` the latest run ran.
    pub fn runs_of(&self, start: &str) -> usize {
        let runs = self.run(&["runs", "list", "--json"]).json();
        let id = runs[0]["runId"].as_str().unwrap();
        let events = self.run(&["runs", "show", id, "--events", "--json"]).json();
        let commands = events.as_array().unwrap().iter().filter(|it| it["type"] == "command");
        commands.filter(|it| it["command"].as_str().unwrap().starts_with(start)).count()
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.reprobot(args))
    }
}

/// The variables by which this machine reaches the package registries.
pub fn registry_settings() -> impl Iterator<Item = (String, String)> {
    let parts = ["CERT", "_CA_", "PROXY", "REGISTRY", "INDEX_URL"];
    std::env::vars()
        .filter(move |(name, _)| parts.iter().any(|part| name.to_uppercase().contains(part)))
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "expected {text:?} in:\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
