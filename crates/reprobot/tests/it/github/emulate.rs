//! `emulate`, a GitHub that someone else wrote. It checks an App's signature and its tokens' scopes.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::host::{APP, APP_ID, BRANCH, PEOPLE};
use crate::support::Ran;

/// Its own command line needs a newer Node than its library does.
const START: &str = "import { createEmulator } from 'emulate';
    const seed = JSON.parse(process.argv[1]);
    console.log((await createEmulator({ service: 'github', port: 0, seed })).url);";

pub static APP_PRIVATE_KEY: LazyLock<String> = LazyLock::new(|| {
    Ran::of(Command::new("openssl").args(["genrsa", "-traditional", "2048"])).exits(0).stdout
});

/// A file that `scripts/needs/github.sh` has installed.
pub fn peer(path: &str) -> PathBuf {
    let peers = std::env::var_os("GITHUB_PEERS").expect("run the tests with scripts/test");
    PathBuf::from(peers).join(path)
}

pub struct Emulate {
    pub url: String,
    process: Child,
}

impl Emulate {
    /// `webhook` is the address and the secret for the App's deliveries.
    pub fn start(webhook: Option<(&str, &str)>) -> Self {
        let mut process = Command::new("node")
            .args(["--input-type=module", "--eval", START, &seed(webhook).to_string()])
            .current_dir(peer(""))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        let url = url.expect("emulate does not start").unwrap().replace("localhost", "127.0.0.1");
        Self { url, process }
    }
}

impl Drop for Emulate {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn seed(webhook: Option<(&str, &str)>) -> Value {
    let token = |login: &&str| {
        (format!("token-of-{login}"), json!({"login": login, "scopes": ["repo", "user"]}))
    };
    json!({
        "tokens": Map::from_iter(PEOPLE.iter().map(token)),
        "github": {
            "users": PEOPLE.map(|login| json!({"login": login})),
            "repos": [{"owner": "acme", "name": "cart", "default_branch": BRANCH}],
            "apps": [{
                "app_id": APP_ID, "slug": APP, "name": APP, "private_key": *APP_PRIVATE_KEY,
                "permissions": {"issues": "write", "contents": "write", "pull_requests": "write", "metadata": "read"},
                "events": ["issues", "issue_comment", "pull_request", "pull_request_review"],
                "webhook_url": webhook.map(|(url, _)| url),
                "webhook_secret": webhook.map(|(_, secret)| secret),
                "installations": [{"installation_id": 100, "account": "acme"}],
            }],
        },
    })
}
