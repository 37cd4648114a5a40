//! A scripted model, served over HTTP on loopback in whichever wire format it is asked in.

mod formats;

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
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
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
    /// What it was answered, whole and, if it asked for that, as a stream.
    pub reply: Value,
    pub stream: String,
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
    /// A request that is not a model call goes by its path, and is left out of `requests`.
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
    body: Bytes,
) -> Response {
    let reply = script.lock().unwrap().answer(&uri, headers, &body);
    tokio::time::sleep(reply.delay).await;
    let Form::Stream(pieces, pause) = reply.form else {
        return (reply.status, reply.headers, Json(reply.body)).into_response();
    };
    let pieces = stream::iter(pieces).then(move |piece| async move {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        Ok::<_, Infallible>(piece)
    });
    ([(CONTENT_TYPE, "text/event-stream")], reply.headers, Body::from_stream(pieces))
        .into_response()
}

impl Script {
    fn answer(&mut self, uri: &Uri, headers: HeaderMap, body: &[u8]) -> Reply {
        let Some(stage) = headers.get("x-reprobot-stage") else {
            return self.next(uri.path()).unwrap_or(Reply::raw(404, Value::Null));
        };
        let stage = stage.to_str().unwrap().to_owned();
        let unscripted = Reply::raw(400, json!({"error": {"message": "this stage has no script"}}));
        let (mut reply, turn) = (self.next(&stage).unwrap_or(unscripted), self.requests.len() + 1);
        let (body, mut stream): (Value, _) = (serde_json::from_slice(body).unwrap(), String::new());
        for (index, call) in reply.calls().into_iter().flatten().enumerate() {
            call["id"] = json!(format!("call_{turn}{}", "b".repeat(index)));
        }
        if let Form::Completion = reply.form {
            let events;
            (reply.body, events) = formats::render(uri.path(), reply.body, turn);
            if body["stream"] == true || uri.query() == Some("alt=sse") {
                stream = formats::event_stream(&events);
                reply.form = Form::Stream(vec![stream.clone().into()], Duration::ZERO);
            }
        }
        let path = uri.to_string();
        self.requests.push(Request {
            stage,
            path,
            headers,
            body,
            reply: reply.body.clone(),
            stream,
        });
        reply
    }

    fn next(&mut self, key: &str) -> Option<Reply> {
        let replies = self.replies.get_mut(key)?;
        if replies.len() > 1 { replies.pop_front() } else { replies.front().cloned() }
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    delay: Duration,
    form: Form,
    pub body: Value,
}

#[derive(Clone, Debug)]
enum Form {
    /// The body is sent as it is.
    Raw,
    /// The body is a chat completion, and is sent in the format and manner that was asked for.
    Completion,
    /// These pieces are sent, with a pause before each.
    Stream(Vec<Bytes>, Duration),
}

impl Reply {
    pub fn raw(status: u16, body: Value) -> Self {
        let status = StatusCode::from_u16(status).unwrap();
        Self { status, headers: HeaderMap::new(), delay: Duration::ZERO, form: Form::Raw, body }
    }

    pub fn stream(pieces: impl IntoIterator<Item = impl Into<Bytes>>, pause: Duration) -> Self {
        let form = Form::Stream(pieces.into_iter().map(Into::into).collect(), pause);
        Self { form, ..Self::raw(200, Value::Null) }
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
        let body = json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": "scripted",
            "choices": [choice], "usage": usage,
        });
        Self { form: Form::Completion, ..Self::raw(200, body) }
    }
}
