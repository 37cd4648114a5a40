//! The proxy, against servers that the test starts on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::scene::*;
use crate::support::Reply;

struct Listener {
    port: u16,
    /// The first line that each connection sent.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Listener {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, requests) =
            (listener.local_addr().unwrap().port(), Arc::<Mutex<Vec<_>>>::default());
        let seen = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                seen.lock().unwrap().push(head.first().cloned().unwrap_or_default());
                let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello");
            }
        });
        Self { port, requests }
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn curl(&self, flags: &str, path: &str) -> Reply {
        Reply::bash(&format!("curl -sS {flags} http://127.0.0.1:{}/{path}", self.port))
    }
}

const THROUGH_PROXY: &str = "--noproxy ''";
const THROUGH_TUNNEL: &str = "--noproxy '' --proxytunnel";

#[test]
fn set_up_has_the_hosts_network_and_nothing_else_does() {
    let (scene, listener) = (Scene::new(), Listener::start());
    let fetch = |path: &str| format!("curl -s http://127.0.0.1:{}/{path} || true", listener.port);
    scene.project(&format!("setup = '{}'\nbuild = '{}'", fetch("setup"), fetch("build")));
    let [direct, proxied, tunnelled] = scene.results([
        listener.curl("", "a"),
        listener.curl(THROUGH_PROXY, "b"),
        listener.curl(THROUGH_TUNNEL, "c"),
    ]);

    assert!(direct.contains("[exit 7]"), "{direct}");
    assert!(proxied.contains("127.0.0.1 is not in network.allow"), "{proxied}");
    assert!(tunnelled.contains("blocked a connection to 127.0.0.1"), "{tunnelled}");
    assert_eq!(listener.requests(), ["GET /setup HTTP/1.1"]);
    let record: Value = serde_json::from_str(&scene.machine.read("out/run.json")).unwrap();
    assert_eq!(record["result"]["blockedHosts"], json!(["127.0.0.1"]));
    assert!(scene.machine.read("out/report.md").contains("127.0.0.1"));
}

#[test]
fn a_project_cannot_allow_itself_a_private_address() {
    let (scene, listener) = (Scene::new(), Listener::start());
    scene.project("[network]\nallow = ['127.0.0.1']");
    let [proxied] = scene.results([listener.curl(THROUGH_PROXY, "")]);
    assert!(proxied.contains("has a private address"), "{proxied}");
    assert!(listener.requests().is_empty());
}

#[test]
fn a_host_that_both_list_is_reached_on_that_port_only() {
    let (open, other) = (Listener::start(), Listener::start());
    let scene = Scene::empty(&format!("[sandbox]\nprivate_hosts = ['127.0.0.1:{}']", open.port));
    scene.commit_project();
    scene.project("[network]\nallow = ['127.0.0.1']");
    let [proxied, tunnelled, refused] = scene.results([
        open.curl(THROUGH_PROXY, "a"),
        open.curl(THROUGH_TUNNEL, "b"),
        other.curl(THROUGH_PROXY, "c"),
    ]);

    assert_eq!([proxied, tunnelled], ["hello", "hello"]);
    assert_eq!(open.requests(), ["GET /a HTTP/1.1", "GET /b HTTP/1.1"]);
    assert!(refused.contains("blocked") && other.requests().is_empty(), "{refused}");
}

#[test]
fn set_up_for_a_fix_has_no_open_network() {
    let (scene, listener) = (Scene::new(), Listener::start());
    scene.repo.commit("Require", &[("requirements.txt", "old")]);
    scene.project(&format!(
        "setup = 'curl -s http://127.0.0.1:{}/$(cat requirements.txt) || true'",
        listener.port
    ));
    scene
        .model
        .on("fix", [write("calc.py", FIXED), write("requirements.txt", "new"), fix(json!({}))]);
    scene.investigate(&["--bisect-seconds=0"]).ends("fixed", "proven-fix");
    assert_eq!(listener.requests(), ["GET /old HTTP/1.1"]);
}

#[test]
fn a_server_that_does_not_answer_shows_its_log_and_fails_the_run() {
    let scene = Scene::new();
    scene.project(
        "[areas.api]\nserve = 'sleep 0.2; echo port in use'\nurl = 'http://127.0.0.1:8000'",
    );
    scene.model.on("reproduce", [reproduction(json!({"outcome": "not-reproduced"}))]);
    let record = scene.fail().ends("failed", "setup-failed");
    assert!(record.0["error"]["message"].as_str().unwrap().contains("port in use"));
    assert!(scene.model.heard("reproduce").contains("port in use"));
}

#[test]
fn the_model_can_restart_the_server_on_its_changes() {
    let scene = Scene::new();
    scene.project(
        "build = 'mkdir -p site && cp README.md site'\n\
         [areas.api]\nserve = 'python3 -m http.server -d site -b 127.0.0.1 8000'\nurl = 'http://127.0.0.1:8000'",
    );
    let fetch = || Reply::bash("curl -sS $APP_URL/README.md");
    let [_, stale, _, fresh] = scene.results([
        write("README.md", "new"),
        fetch(),
        Reply::tool("restart_server", json!({})),
        fetch(),
    ]);
    assert!(stale.starts_with("Subtraction"), "{stale}");
    assert_eq!(fresh, "new");
}
