//! The repository `acme/cart` as its people use it: an API, fake or emulated, and a real bare
//! repository. Mia has the triage role, Rita reports bugs, and Sam passes by.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::emulate::APP_PRIVATE_KEY;
use crate::support::{Machine, Repo};

pub const REPOSITORY: &str = "acme/cart";
pub const BRANCH: &str = "trunk";
pub const PEOPLE: [&str; 4] = ["acme", "mia", "rita", "sam"];
pub const APP: &str = "cart-bot";
pub const APP_ID: u64 = 12345;

pub struct Host {
    api: String,
    server: PathBuf,
    pub origin: Repo,
    /// Mia's clone.
    pub checkout: Repo,
}

/// An event, as GitHub would send it.
#[derive(Clone)]
pub struct Delivery {
    pub name: &'static str,
    pub payload: Value,
}

impl Host {
    /// A repository whose one commit holds `files`.
    pub fn new(machine: &Machine, api: &str, files: &[(&str, &str)]) -> Self {
        let checkout = Repo::init(machine.path("checkout"));
        let origin = Repo { path: machine.path(&format!("server/{REPOSITORY}.git")) };
        let address = origin.path.to_str().unwrap();
        checkout.git(&["init", "--quiet", "--bare", "--initial-branch", BRANCH, address]);
        origin.git(&["config", "uploadpack.allowFilter", "true"]);
        checkout.git(&["remote", "add", "origin", address]);
        let host = Self { api: api.into(), server: machine.path("server"), origin, checkout };
        host.push(files);
        host.call("acme", "PUT", "/collaborators/mia", json!({"permission": "triage"}));
        host
    }

    /// What the program needs to find this repository, and to sign in as the App.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("GITHUB_API_URL", self.api.clone()),
            ("GITHUB_SERVER_URL", format!("file://{}", self.server.display())),
            ("GITHUB_REPOSITORY", REPOSITORY.into()),
            ("APP_ID", APP_ID.to_string()),
            ("APP_PRIVATE_KEY", APP_PRIVATE_KEY.clone()),
        ]
    }

    /// Commits to the default branch.
    pub fn push(&self, files: &[(&str, &str)]) -> String {
        let commit = self.checkout.commit("Work on the cart", files);
        self.checkout.git(&["push", "--quiet", "origin", &format!("HEAD:refs/heads/{BRANCH}")]);
        commit
    }

    /// Rita opens an issue. The first has the number 1.
    pub fn open_issue(&self, title: &str, body: &str) -> u64 {
        self.call("rita", "POST", "/issues", json!({"title": title, "body": body}))["number"]
            .as_u64()
            .unwrap()
    }

    /// The owner adds the label for `who`, since `emulate` lets no one with the triage role do so.
    pub fn trigger(&self, issue: u64, who: &str) -> Delivery {
        self.call(
            "acme",
            "POST",
            &format!("/issues/{issue}/labels"),
            json!({"labels": ["bot:repro"]}),
        );
        self.delivery(
            "issues",
            issue,
            who,
            json!({"action": "labeled", "label": {"name": "bot:repro"}}),
        )
    }

    pub fn say(&self, issue: u64, who: &str, text: &str) -> Delivery {
        let comment =
            self.call(who, "POST", &format!("/issues/{issue}/comments"), json!({"body": text}));
        self.delivery("issue_comment", issue, who, json!({"action": "created", "comment": comment}))
    }

    pub fn close(&self, issue: u64) -> Delivery {
        self.call("acme", "PATCH", &format!("/issues/{issue}"), json!({"state": "closed"}));
        self.delivery("issues", issue, "acme", json!({"action": "closed"}))
    }

    pub fn opened(&self, issue: u64) -> Delivery {
        self.delivery("issues", issue, "rita", json!({"action": "opened"}))
    }

    pub fn edit(&self, issue: u64, body: &str) -> Delivery {
        self.call("rita", "PATCH", &format!("/issues/{issue}"), json!({"body": body}));
        self.delivery("issues", issue, "rita", json!({"action": "edited"}))
    }

    pub fn say_on_pull(&self, pull: u64, who: &str, text: &str) -> Delivery {
        let comment =
            self.call(who, "POST", &format!("/issues/{pull}/comments"), json!({"body": text}));
        let issue = json!({"number": pull, "pull_request": {}});
        sent("issue_comment", who, json!({"action": "created", "comment": comment, "issue": issue}))
    }

    /// A review that asks for changes, with one line comment: its file and its text.
    pub fn review(
        &self,
        pull: u64,
        who: &str,
        text: &str,
        (path, remark): (&str, &str),
    ) -> Delivery {
        let comments = json!([{"path": path, "position": 2, "body": remark}]);
        let review = json!({"event": "REQUEST_CHANGES", "body": text, "comments": comments});
        let review = self.call(who, "POST", &format!("/pulls/{pull}/reviews"), review);
        let pull = self.get(&format!("/pulls/{pull}"));
        sent(
            "pull_request_review",
            who,
            json!({"action": "submitted", "review": review, "pull_request": pull}),
        )
    }

    /// `action` is `closed` or `reopened`.
    pub fn set_pull(&self, pull: u64, action: &str) -> Delivery {
        let state = if action == "closed" { "closed" } else { "open" };
        let pull = self.call("acme", "PATCH", &format!("/pulls/{pull}"), json!({"state": state}));
        sent("pull_request_target", "acme", json!({"action": action, "pull_request": pull}))
    }

    /// Mia commits `files` on one of the bot's branches.
    pub fn push_to(&self, branch: &str, files: &[(&str, &str)]) -> String {
        let git = |args: &[&str]| self.checkout.git(args);
        git(&["fetch", "--quiet", "origin", branch]);
        git(&["checkout", "--quiet", "FETCH_HEAD"]);
        let commit = self.checkout.commit("Polish it", files);
        git(&["push", "--quiet", "origin", &format!("HEAD:refs/heads/{branch}")]);
        git(&["checkout", "--quiet", "main"]);
        commit
    }

    pub fn labels(&self, issue: u64) -> Vec<String> {
        texts(&self.get(&format!("/issues/{issue}"))["labels"], "name")
    }

    pub fn comments_by(&self, issue: u64, login: &str) -> Vec<String> {
        let mut comments = self.get(&format!("/issues/{issue}/comments"));
        comments.as_array_mut().unwrap().retain(|comment| comment["user"]["login"] == login);
        texts(&comments, "body")
    }

    pub fn pull_requests(&self) -> Vec<Value> {
        serde_json::from_value(self.get("/pulls?state=all")).unwrap()
    }

    pub fn bot_branches(&self) -> Vec<String> {
        let names =
            self.origin.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads/bot"]);
        names.lines().map(String::from).collect()
    }

    pub fn get(&self, path: &str) -> Value {
        self.call("acme", "GET", path, Value::Null)
    }

    /// `path` follows the repository's own. It blocks, and may be called from async code too.
    pub fn call(&self, who: &str, method: &str, path: &str, body: Value) -> Value {
        let url = format!("{}/repos/{REPOSITORY}{path}", self.api);
        std::thread::scope(|scope| scope.spawn(|| request(who, method, &url, body)).join().unwrap())
    }

    fn delivery(&self, name: &'static str, issue: u64, who: &str, mut payload: Value) -> Delivery {
        payload["issue"] = self.get(&format!("/issues/{issue}"));
        sent(name, who, payload)
    }
}

fn sent(name: &'static str, who: &str, mut payload: Value) -> Delivery {
    payload["sender"] = json!({"login": who});
    payload["repository"] = json!({"full_name": REPOSITORY});
    Delivery { name, payload }
}

#[tokio::main(flavor = "current_thread")]
async fn request(who: &str, method: &str, url: &str, body: Value) -> Value {
    let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().build().unwrap();
    let mut request =
        client.request(method.parse().unwrap(), url).bearer_auth(format!("token-of-{who}"));
    if !body.is_null() {
        request = request.json(&body);
    }
    request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

fn texts(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}
