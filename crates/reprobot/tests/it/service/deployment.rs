//! A repository with a bug, a model that can fix it, and the settings of a server for both.

use std::process::Command;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::api::server::{Answer, Server, eventually, send};
use crate::github::host::{APP, Delivery, Host};
use crate::support::{Machine, Model, Reply};

pub const SECRET: &str = "the-webhook-secret";

pub struct Deployment {
    pub machine: Machine,
    pub model: Model,
    pub host: Host,
}

impl Deployment {
    /// `config` is appended to the `[server]` table.
    pub fn new(github_api: &str, config: &str) -> Self {
        let model = Model::start();
        let reproduction = json!({
            "outcome": "reproduced", "notes": "Seen", "symptom": "the total is -1",
            "command": "total=$(sh src/total.sh 1 2); echo \"the total is $total\"; [ \"$total\" = 3 ]",
        });
        let diagnosis = json!({
            "rootCause": "It subtracts", "confidence": "high", "fixApproach": "mechanical",
            "proposedFix": "Add",
        });
        let verdict = json!({"verdict": "bug", "matchesReport": true, "explanation": "Plainly"});
        let reading = json!({"classification": "positive", "explanation": "She says so"});
        let directive = json!({"intent": "close", "directive": "", "explanation": "She says so"});
        model
            .on("classify", [classified("bug")])
            .on("reproduce", [Reply::tool("submit_reproduction", reproduction)])
            .on("diagnose", [Reply::tool("submit_diagnosis", diagnosis)])
            .on("verify", [Reply::tool("submit_verdict", verdict)])
            .on("fix", fix())
            .on("reply", [Reply::tool("submit_reply", reading)])
            .on("directive", [Reply::tool("submit_directive", directive)]);

        let config = format!("[server]\nrepositories = ['Acme/Cart']\n{config}");
        let machine = Machine::with_model(&model, &config);
        let files = [("src/total.sh", "echo $(($1 - $2))\n"), (".reprobot/project.toml", "")];
        let host = Host::new(&machine, github_api, &files);
        Self { machine, model, host }
    }

    pub fn command(&self, address: &str) -> Command {
        let mut command = Server::command_at(&self.machine, address);
        command.envs(self.host.env()).env("REPROBOT_WEBHOOK_SECRET", SECRET);
        command
    }

    pub async fn server(&self) -> Server {
        Server::spawn(&mut self.command("127.0.0.1:0")).await
    }

    pub fn open_issue(&self) -> u64 {
        self.host.open_issue("The total is wrong", "1 and 2 make -1. Write to rita@example.test")
    }

    pub async fn reaches(&self, issue: u64, state: &str) {
        let is_there =
            async || (self.host.labels(issue) == [format!("triage/{state}")]).then_some(());
        eventually(&format!("issue {issue} to be {state}"), is_there).await;
    }

    pub fn comments(&self, issue: u64) -> Vec<String> {
        self.host.comments_by(issue, &format!("{APP}[bot]"))
    }

    pub fn calls(&self, stage: &str) -> usize {
        self.model.requests().iter().filter(|request| request.stage == stage).count()
    }

    pub async fn is_called(&self, stage: &str, times: usize) {
        eventually(&format!("stage {stage}"), async || (self.calls(stage) >= times).then_some(()))
            .await;
    }
}

pub fn classified(kind: &str) -> Reply {
    let fields =
        json!({"kind": kind, "area": "api", "requiresBrowser": false, "summary": "Totals"});
    Reply::tool("submit_classification", fields)
}

pub fn fix() -> [Reply; 2] {
    let done = json!({"fixed": true, "commitMessage": "Add the prices", "notes": "Done"});
    [Reply::bash("sed -i 's/ - / + /' src/total.sh"), Reply::tool("submit_fix", done)]
}

pub fn silence() -> Reply {
    Reply::text("").after(Duration::from_hours(1))
}

pub fn signed(
    server: &Server,
    secret: &str,
    id: &str,
    event: &str,
    body: String,
) -> RequestBuilder {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(&body);
    server
        .anonymous(Method::POST, "/webhooks/github")
        .header(
            "x-hub-signature-256",
            format!("sha256={}", hex::encode(mac.finalize().into_bytes())),
        )
        .header("x-github-delivery", id)
        .header("x-github-event", event)
        .body(body)
}

pub async fn deliver(server: &Server, id: &str, delivery: &Delivery) -> Answer {
    send(signed(server, SECRET, id, delivery.name, delivery.payload.to_string())).await
}

/// Waits until no job is left, on any machine, and returns every run.
pub async fn settled(server: &Server) -> Vec<Value> {
    eventually("the queues to empty", async || {
        let metrics = server.get("/metrics").await.text;
        let is_idle = metrics.contains("\nreprobot_events_open 0\n")
            && metrics.contains("\nreprobot_investigations_open 0\n");
        is_idle.then_some(())
    })
    .await;
    server.runs("limit=200").await
}
