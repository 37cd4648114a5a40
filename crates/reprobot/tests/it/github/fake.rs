//! A GitHub with one repository and a memory, over HTTP on loopback. It can be made to misbehave.
//!
//! The token `token-of-NAME` signs in as NAME. Lists come three to a page, so that all tests page.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::{Json, Router};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::host::{APP, BRANCH, REPOSITORY};

const PAGE: usize = 3;

#[derive(Clone)]
pub struct Fake {
    pub url: String,
    world: Arc<Mutex<World>>,
}

#[derive(Default)]
pub struct World {
    /// Issues and pull requests, by number.
    pub issues: BTreeMap<u64, Value>,
    comments: Vec<Value>,
    events: Vec<Value>,
    reviews: Vec<Value>,
    line_comments: Vec<Value>,
    labels: Vec<Value>,
    roles: HashMap<String, String>,
    /// Each write moves it by a second.
    pub now: Timestamp,
    pub requests: Vec<Request>,
    pub faults: Vec<Fault>,
    /// The ends of the paths that it does not serve.
    pub lacks: Vec<&'static str>,
    /// A program to run after each write.
    pub after_write: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub user: String,
    pub method: Method,
    pub path: String,
    pub query: HashMap<String, String>,
    pub body: Value,
}

/// Spoils the next request with this method whose path ends in `on`.
#[derive(Clone, Default)]
pub struct Fault {
    pub method: Method,
    pub on: &'static str,
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// The request takes effect all the same.
    pub too_late: bool,
}

impl Fake {
    pub fn start() -> Self {
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        let roles = [("acme".into(), "admin".into())].into();
        let world = Arc::new(Mutex::new(World { now, roles, ..World::default() }));
        Self { url: serve(Router::new().fallback(answer).with_state(world.clone())), world }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}

/// Serves `app` on loopback until the tests end, and returns its address.
pub fn serve(app: Router) -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (sender, address) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
            sender.send(listener.local_addr()?).unwrap();
            axum::serve(listener, app).await
        })
    });
    format!("http://{}", address.recv().unwrap())
}

async fn answer(
    State(world): State<Arc<Mutex<World>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, HeaderMap, Json<Value>) {
    let token = headers.get("authorization").map_or("", |value| value.to_str().unwrap());
    let user = token.strip_prefix("Bearer token-of-").unwrap_or_default().to_owned();
    let body = serde_json::from_str(&body).unwrap_or_default();
    let request = Request { user, method, path: uri.path().into(), query, body };

    let mut world = world.lock().unwrap();
    world.requests.push(request.clone());
    let spoils = |fault: &Fault| fault.method == request.method && request.path.ends_with(fault.on);
    let fault = world.faults.iter().position(spoils).map(|index| world.faults.remove(index));
    let mut reply = HeaderMap::new();
    let (mut status, mut body) = match &fault {
        Some(fault) if !fault.too_late => (0, Value::Null),
        _ => world.route(&request).unwrap_or((404, json!({"message": "Not Found"}))),
    };
    if let Some(fault) = fault {
        (status, body) = (fault.status, json!({"message": "Spoiled"}));
        for (name, value) in fault.headers {
            reply.insert(name, value.parse().unwrap());
        }
    } else if let (Value::Array(items), Some(page)) = (&mut body, request.query.get("page")) {
        items.drain(..items.len().min((page.parse::<usize>().unwrap() - 1) * PAGE));
        if items.len() > PAGE {
            items.truncate(PAGE);
            reply.insert("link", "<http://next.invalid>; rel=\"next\"".parse().unwrap());
        }
    }
    if request.method != Method::GET {
        world.now += SignedDuration::from_secs(1);
        world.after_write.iter().for_each(|program| drop(Command::new("sh").arg(program).status()));
    }
    (StatusCode::from_u16(status).unwrap(), reply, Json(body))
}

impl World {
    fn route(&mut self, request: &Request) -> Option<(u16, Value)> {
        let Request { user, query, body, .. } = request;
        let path = request.path.replace(&format!("/repos/{REPOSITORY}"), "/repo");
        let path: Vec<String> = path
            .split('/')
            .skip(1)
            .map(|part| part.replace("%2F", "/").replace("%3A", ":"))
            .collect();
        let path: Vec<&str> = path.iter().map(String::as_str).collect();
        let ok = |body| Some((200, body));
        match (request.method.as_str(), &path[..]) {
            _ if self.lacks.iter().any(|end| request.path.ends_with(end)) => None,
            ("GET", ["app"]) => ok(json!({"slug": APP})),
            ("GET", ["repo", "installation"]) => ok(json!({"id": 100})),
            ("POST", ["app", "installations", "100", "access_tokens"]) => {
                let expires_at = Timestamp::now() + SignedDuration::from_hours(1);
                Some((
                    201,
                    json!({"token": format!("token-of-{APP}[bot]"), "expires_at": expires_at}),
                ))
            }
            _ if user.is_empty() => None,
            ("GET", ["user"]) if user.ends_with("[bot]") => {
                Some((403, json!({"message": "Not a user"})))
            }
            ("GET", ["user"]) => ok(json!({"login": user})),
            ("GET", ["repo"]) => ok(json!({"default_branch": BRANCH})),
            ("PUT", ["repo", "collaborators", login]) => {
                self.roles.insert((*login).into(), body["permission"].as_str()?.into());
                Some((201, json!({})))
            }
            ("GET", ["repo", "collaborators", login, "permission"]) => ok(
                json!({"permission": "read", "role_name": self.roles.get(*login).map_or("read", |role| role)}),
            ),
            ("GET", ["repo", "labels"]) => ok(json!(self.labels)),
            ("POST", ["repo", "labels"]) => {
                self.labels.push(body.clone());
                Some((201, body.clone()))
            }
            ("GET", ["repo", list @ ("issues" | "pulls")]) => {
                ok(self.list(*list == "pulls", query))
            }
            ("POST", ["repo", "issues" | "pulls"]) => Some(self.create(user, body.clone())),
            (method, ["repo", "issues", "comments", id]) => {
                let id: u64 = id.parse().ok()?;
                let comment = self.comments.iter_mut().find(|comment| comment["id"] == id)?;
                match method {
                    "PATCH" => comment["body"] = body["body"].clone(),
                    _ => *comment = Value::Null,
                }
                ok(comment.clone())
            }
            ("POST", ["repo", "actions", "runs", _, "cancel"]) => Some((202, json!({}))),
            (method, ["repo", "pulls", number, list @ ("reviews" | "comments")]) => {
                self.on_reviews(method, number.parse().ok()?, list, request)
            }
            (method, ["repo", "issues" | "pulls", number, rest @ ..]) => {
                self.on_issue(method, number.parse().ok()?, rest, request)
            }
            _ => None,
        }
    }

    fn list(&self, pulls: bool, query: &HashMap<String, String>) -> Value {
        let state = query.get("state").map_or("open", |state| state);
        let listed = self.issues.values().filter(|issue| {
            (!pulls || issue["head"].is_object())
                && (state == "all" || issue["state"] == state)
                && query.get("labels").is_none_or(|name| {
                    issue["labels"].as_array().unwrap().contains(&json!({"name": name}))
                })
                && query.get("head").is_none_or(|head| issue["head"]["label"] == **head)
        });
        listed.cloned().collect()
    }

    fn create(&mut self, user: &str, mut issue: Value) -> (u16, Value) {
        let number = self.issues.len() as u64 + 1;
        if let Some(head) = issue["head"].as_str() {
            issue["head"] = json!({"ref": head, "label": format!("acme:{head}")});
            issue["base"] = json!({"ref": issue["base"]});
            issue["pull_request"] = json!({});
            if self
                .issues
                .values()
                .any(|other| other["head"] == issue["head"] && other["state"] == "open")
            {
                return (422, json!({"message": "A pull request already exists"}));
            }
        }
        let fields = json!({
            "number": number, "state": "open", "user": {"login": user}, "labels": [], "updated_at": self.now,
            "created_at": self.now,
            "html_url": format!("https://github.com/{REPOSITORY}/issues/{number}"),
        });
        issue.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.issues.insert(number, issue.clone());
        (201, issue)
    }

    fn on_reviews(
        &mut self,
        method: &str,
        pull: u64,
        list: &str,
        request: &Request,
    ) -> Option<(u16, Value)> {
        let Request { user, body, .. } = request;
        if method == "GET" {
            let all = if list == "reviews" { &self.reviews } else { &self.line_comments };
            return Some((200, of_issue(pull, all)));
        }
        let id = self.reviews.len() + 1;
        for comment in body["comments"].as_array().into_iter().flatten() {
            self.line_comments.push(json!({
                "issue": pull, "pull_request_review_id": id, "path": comment["path"], "body": comment["body"],
                "line": comment["position"], "diff_hunk": "@@ -1,2 +1,2 @@\n+    return sum(prices)",
            }));
        }
        let state =
            if body["event"] == "REQUEST_CHANGES" { "CHANGES_REQUESTED" } else { "COMMENTED" };
        self.reviews.push(json!({
            "id": id, "issue": pull, "user": {"login": user}, "state": state, "body": body["body"],
            "submitted_at": self.now,
        }));
        Some((200, self.reviews.last()?.clone()))
    }

    fn on_issue(
        &mut self,
        method: &str,
        number: u64,
        path: &[&str],
        request: &Request,
    ) -> Option<(u16, Value)> {
        let Request { user, body, .. } = request;
        let issue = self.issues.get_mut(&number)?;
        if method != "GET" {
            issue["updated_at"] = json!(self.now);
        }
        match (method, path) {
            ("GET", []) => {}
            ("PATCH", []) => issue.as_object_mut()?.extend(body.as_object()?.clone()),
            ("PUT", ["lock"]) => issue["locked"] = json!(true),
            ("POST", ["comments"]) if issue["locked"] == true && user.ends_with("[bot]") => {
                return Some((
                    403,
                    json!({"message": "Unable to create comment because issue is locked."}),
                ));
            }
            ("GET", ["comments"]) => return Some((200, of_issue(number, &self.comments))),
            ("GET", ["events"]) => return Some((200, of_issue(number, &self.events))),
            ("POST", ["comments"]) if body["body"].as_str()?.chars().count() > 65_536 => {
                return Some((422, json!({"message": "Body is too long"})));
            }
            ("POST", ["comments"]) => {
                self.comments.push(json!({
                    "id": 1_001 + self.comments.len(), "issue": number, "user": {"login": user},
                    "body": body["body"], "created_at": self.now,
                }));
                return Some((201, self.comments.last()?.clone()));
            }
            ("POST", ["labels"]) => {
                let label = json!({"name": body["labels"][0]});
                let labels = issue["labels"].as_array_mut()?;
                if !labels.contains(&label) {
                    labels.push(label.clone());
                    self.events.push(json!({
                        "event": "labeled", "issue": number, "label": label, "actor": {"login": user},
                        "created_at": self.now,
                    }));
                }
            }
            ("DELETE", ["labels", name]) => {
                let labels = issue["labels"].as_array_mut()?;
                labels.remove(labels.iter().position(|label| label["name"] == *name)?);
            }
            _ => return None,
        }
        Some((200, issue.clone()))
    }
}

fn of_issue(number: u64, all: &[Value]) -> Value {
    all.iter().filter(|item| item["issue"] == number).cloned().collect()
}
