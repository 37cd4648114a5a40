//! A scripted model, served over HTTP on loopback in the OpenAI dialect.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::{Json, Router};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Model {
    url: String,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    replies: HashMap<String, VecDeque<Reply>>,
    requests: Vec<Request>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub stage: String,
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Model {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let script = Arc::<Mutex<Script>>::default();
        let app = Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::disable())
            .with_state(script.clone());
        std::thread::spawn(move || serve(listener, app));
        Self { url, script }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Sets the replies for a stage. They are served in order, and the last one repeats.
    pub fn on(&self, stage: &str, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.script.lock().unwrap().replies.insert(stage.into(), replies.into_iter().collect());
        self
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script.lock().unwrap().requests.clone()
    }

    /// Everything that the model had been told by its last request in `stage`.
    pub fn heard(&self, stage: &str) -> String {
        let request = self.requests().into_iter().rfind(|request| request.stage == stage);
        let request = request.unwrap_or_else(|| panic!("stage {stage} never ran"));
        let messages = request.body["messages"].as_array().unwrap().iter();
        let told = messages
            .filter(|message| message["role"] != "assistant")
            .map(|message| &message["content"]);
        let texts =
            told.map(|content| content.as_str().map_or_else(|| content.to_string(), String::from));
        texts.collect::<Vec<_>>().join("\n")
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn serve(listener: std::net::TcpListener, app: Router) {
    axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app).await.unwrap();
}

async fn answer(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> (StatusCode, HeaderMap, Json<Value>) {
    let stage = headers["x-reprobot-stage"].to_str().unwrap().to_owned();
    let reply =
        script.lock().unwrap().next(Request { stage, path: uri.path().into(), headers, body });
    tokio::time::sleep(reply.delay).await;
    (reply.status, reply.headers, Json(reply.body))
}

impl Script {
    fn next(&mut self, request: Request) -> Reply {
        let mut reply = match self.replies.get_mut(&request.stage) {
            Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
            Some(replies) => replies[0].clone(),
            None => Reply::raw(400, json!({"error": {"message": "this stage has no script"}})),
        };
        self.requests.push(request);
        for (index, call) in reply.calls().into_iter().flatten().enumerate() {
            call["id"] = json!(format!("call_{}{}", self.requests.len(), "b".repeat(index)));
        }
        reply
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    delay: Duration,
    pub body: Value,
}

impl Reply {
    pub fn raw(status: u16, body: Value) -> Self {
        let status = StatusCode::from_u16(status).unwrap();
        Self { status, headers: HeaderMap::new(), delay: Duration::ZERO, body }
    }

    pub fn text(text: &str) -> Self {
        Self::completion(json!({"role": "assistant", "content": text}), "stop")
    }

    pub fn tool(name: &str, args: Value) -> Self {
        let function = json!({"name": name, "arguments": args.to_string()});
        let call = json!({"id": "", "type": "function", "function": function});
        Self::completion(json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
    }

    pub fn bash(command: &str) -> Self {
        Self::tool("bash", json!({"command": command}))
    }

    /// One turn with this reply's calls, and then those of `next`.
    pub fn and(mut self, mut next: Self) -> Self {
        self.calls().unwrap().append(next.calls().unwrap());
        self
    }

    fn calls(&mut self) -> Option<&mut Vec<Value>> {
        self.body.pointer_mut("/choices/0/message/tool_calls")?.as_array_mut()
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(HeaderName::from_static(name), value.parse().unwrap());
        self
    }

    fn completion(message: Value, finish_reason: &str) -> Self {
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
        let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
        Self::raw(200, json!({"object": "chat.completion", "choices": [choice], "usage": usage}))
    }
}
