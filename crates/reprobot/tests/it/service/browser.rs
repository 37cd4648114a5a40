//! A real Chromium, driven through agent-browser.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::api::server::{Server, TOKEN};
use crate::support::Ran;

const QUIET: &str = "--disable-background-networking,--disable-component-update,--disable-sync,\
                     --no-first-run,--disable-quic,--disable-gpu";

pub struct Browser {
    home: TempDir,
    chromium: PathBuf,
}

impl Browser {
    pub fn new() -> Self {
        let chromium =
            ["chromium", "google-chrome"].into_iter().find_map(reprobot_sandbox::find_program);
        let chromium = chromium.expect("run the tests with scripts/test, which installs a browser");
        Self { home: TempDir::new().unwrap(), chromium }
    }

    /// A browser that is signed in to `server`.
    pub fn on(server: &Server) -> Self {
        let browser = Self::new();
        browser.open(server, "/sign-in");
        browser.act(&["fill", "#token", TOKEN]);
        browser.act(&["press", "Enter"]);
        browser.sees("Sign out");
        browser
    }

    #[track_caller]
    pub fn open(&self, server: &Server, path: &str) {
        self.act(&["open", &format!("{}{path}", server.url)]);
    }

    /// Waits for the element first, since an earlier click may still be loading its page.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act(&["wait", selector]);
        self.act(&["click", selector]);
    }

    /// Waits until the element that `selector` finds shows `text`.
    #[track_caller]
    pub fn sees_in(&self, selector: &str, text: &str) {
        let (selector, text) = (json!(selector), json!(text));
        self.act(&[
            "wait",
            "--fn",
            &format!("document.querySelector({selector})?.innerText.includes({text})"),
        ]);
    }

    /// The text of each element that `selector` finds.
    #[track_caller]
    pub fn all(&self, selector: &str) -> Vec<String> {
        let texts = format!(
            "[...document.querySelectorAll({})].map(it => it.innerText.trim())",
            json!(selector)
        );
        serde_json::from_value(self.eval(&texts)).unwrap()
    }

    #[track_caller]
    pub fn act(&self, args: &[&str]) -> String {
        Ran::of(self.command().args(args)).exits(0).stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        serde_json::from_str(&self.act(&["eval", expression])).unwrap()
    }

    /// Waits until the page shows `text`.
    #[track_caller]
    pub fn sees(&self, text: &str) {
        self.act(&["wait", "--text", text]);
    }

    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.act(&["get", "text", selector])
    }

    fn command(&self) -> Command {
        let mut command = Command::new("agent-browser");
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home.path())
            .env("AGENT_BROWSER_EXECUTABLE_PATH", &self.chromium)
            .env("AGENT_BROWSER_NO_VERSION_CHECK", "1")
            .env("AGENT_BROWSER_ARGS", QUIET);
        command
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.command().arg("close").output();
    }
}
