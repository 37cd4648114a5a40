//! A running `reprobot serve`, and a client for it.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::RUNS;
use crate::support::Machine;

pub const TOKEN: &str = "a-token-for-the-tests";

pub struct Server {
    pub url: String,
    child: Child,
    log: NamedTempFile,
    client: Client,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Server {
    pub fn command(machine: &Machine) -> Command {
        Self::command_at(machine, "127.0.0.1:0")
    }

    pub fn command_at(machine: &Machine, address: &str) -> Command {
        let mut command = machine.reprobot(&["serve", "--listen", address]);
        command.env("REPROBOT_API_TOKEN", TOKEN);
        command
    }

    pub async fn start(machine: &Machine) -> Self {
        Self::spawn(&mut Self::command(machine)).await
    }

    pub async fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let stderr = File::options().append(true).open(log.path()).unwrap();
        let child = command.stderr(stderr).spawn().unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut server = Self { url: String::new(), child, log, client };
        server.url = eventually("the server to listen", async || {
            let log = server.log();
            assert!(server.child.try_wait().unwrap().is_none(), "the server exited:\n{log}");
            Some(log.split_once("Listening on ")?.1.split_once('\n')?.0.to_owned())
        })
        .await;
        server
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(TOKEN)
    }

    pub fn post(&self, body: &Value) -> RequestBuilder {
        self.request(Method::POST, RUNS).json(body)
    }

    pub async fn triage(&self, body: &Value) -> Answer {
        send(self.post(body)).await
    }

    pub async fn get(&self, path: &str) -> Answer {
        send(self.request(Method::GET, path)).await
    }

    /// The records of the first page. `query` has no `?`.
    pub async fn runs(&self, query: &str) -> Vec<Value> {
        let answer = self.get(&format!("{RUNS}?{query}")).await;
        answer.json["runs"].as_array().unwrap_or_else(|| panic!("{answer:?}")).clone()
    }

    pub async fn stored(&self, run: &Value) -> Value {
        self.get(&format!("{RUNS}/{}", run["runId"].as_str().unwrap())).await.json
    }

    pub async fn ended(&self, run: &Value) -> Value {
        eventually("the run to end", async || Some(self.stored(run).await).filter(has_ended)).await
    }

    /// Sends SIGTERM, and returns the exit code.
    pub async fn stop(&mut self) -> Option<i32> {
        let kill = format!("kill {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        eventually("the server to exit", async || self.child.try_wait().unwrap()).await.code()
    }
}

/// Dropping a server kills it, with no chance to clean up.
impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("the server's log:\n{}", self.log());
        }
    }
}

pub fn has_ended(run: &Value) -> bool {
    !matches!(run["state"].as_str().unwrap(), "accepted" | "running")
}

pub async fn send(request: RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let text = response.text().await.unwrap();
    Answer { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text }
}

/// Polls until `probe` gives a value. The deadline only keeps a broken test from hanging.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = probe().await {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
