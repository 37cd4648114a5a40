//! Runs under concurrency, hang-ups, kills and a full disk.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use reprobot_models::Router;
use reprobot_record::run::State;
use reprobot_runner::{Runner, TriageRequest};
use reprobot_store::{Location, Store};
use reqwest::Method;
use serde_json::{Value, json};

use super::server::{Server, eventually, send};
use super::{RUNS, answer, request, triaging};
use crate::support::{Machine, Model, Reply, SmallDisk};

fn never() -> Reply {
    answer().after(Duration::from_hours(1))
}

async fn begin(server: &Server) -> Value {
    let answer = send(server.post(&request(json!({}))).header("prefer", "respond-async")).await;
    assert_eq!((answer.status, &answer.json["state"]), (202, &json!("running")));
    answer.json
}

async fn called(model: &Model, times: usize) {
    eventually("the provider to be called", async || {
        (model.requests().len() >= times).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_hundred_requests_on_two_servers_cannot_overspend_the_day() {
    // Each call costs about a tenth of the day's limit.
    let mut costly = answer().after(Duration::from_millis(50));
    costly.body["usage"] =
        json!({"prompt_tokens": 100, "completion_tokens": 3000, "total_tokens": 3100});
    let (model, machine) = triaging([costly], "[limits]\nday_usd = 0.5");
    let servers = [Server::start(&machine).await, Server::start(&machine).await];
    let body = request(json!({}));
    let mut answers = join_all((0..100).map(|n| servers[n % 2].triage(&body))).await;
    drop(servers);
    let restarted = Server::start(&machine).await;
    answers.extend(join_all((0..20).map(|_| restarted.triage(&body))).await);

    let spent: f64 =
        answers.iter().filter_map(|it| it.json["accounting"]["costUsd"].as_f64()).sum();
    assert!(spent > 0.2 && spent <= 0.5, "{spent}");
    let count = |status| answers.iter().filter(|answer| answer.status == status).count();
    assert_eq!((count(200), count(402)), (model.requests().len(), 120 - model.requests().len()));
}

#[tokio::test]
async fn hundreds_of_runs_can_be_in_flight_by_default() {
    let (model, machine) = triaging([never()], "");
    let server = Server::start(&machine).await;
    for _ in 0..10 {
        join_all((0..30).map(|_| begin(&server))).await;
    }
    called(&model, 300).await;
    assert!(server.get("/metrics").await.text.contains("\nreprobot_triages_in_flight 300\n"));
}

#[tokio::test]
async fn a_client_that_hangs_up_does_not_strand_its_run() {
    let (model, machine) = triaging([answer().after(Duration::from_secs(1))], "");
    let server = Server::start(&machine).await;
    let client = tokio::spawn(server.post(&request(json!({}))).send());
    called(&model, 1).await;
    client.abort();
    assert_eq!(server.ended(&server.runs("").await[0]).await["state"], "succeeded");
}

#[tokio::test]
async fn a_killed_servers_run_is_ended_and_a_live_servers_is_not() {
    let (_model, machine) = triaging([never()], "");
    let (living, dying) = (Server::start(&machine).await, Server::start(&machine).await);
    let (live, orphan) = (begin(&living).await, begin(&dying).await);
    drop(dying);

    let restarted = Server::start(&machine).await;
    let orphan = restarted.stored(&orphan).await;
    assert_eq!(
        (&orphan["state"], &orphan["error"]["code"]),
        (&json!("failed"), &json!("owner_died"))
    );
    assert_eq!(restarted.stored(&live).await["state"], "running");
}

#[tokio::test]
async fn shutdown_waits_for_the_runs_in_flight_but_not_for_a_stalled_client() {
    let (_model, machine) = triaging([answer().after(Duration::from_secs(1))], "");
    let mut server = Server::start(&machine).await;
    let mut stalled = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    stalled.write_all(b"GET /healthz HTTP/1.1\r\nHost:").unwrap();
    let run = begin(&server).await;
    assert_eq!(server.stop().await, Some(0));
    assert_eq!(Server::start(&machine).await.stored(&run).await["state"], "succeeded");
}

#[tokio::test]
async fn a_run_is_cancelled_through_any_server() {
    let (_model, machine) = triaging([never()], "");
    let (owner, other) = (Server::start(&machine).await, Server::start(&machine).await);
    let run = begin(&owner).await;
    let path = format!("{RUNS}/{}/cancel", run["runId"].as_str().unwrap());
    assert_eq!(send(other.request(Method::POST, &path)).await.status, 202);
    assert_eq!(other.ended(&run).await["error"]["code"], "cancelled");
    assert_eq!(send(other.request(Method::POST, &path)).await.status, 409);
}

#[tokio::test]
async fn an_idempotency_key_pays_for_one_run() {
    let (model, machine) = triaging([answer().after(Duration::from_millis(200))], "");
    let post = async |server: &Server, changes| {
        send(server.post(&request(changes)).header("idempotency-key", "order-1")).await
    };
    let server = Server::start(&machine).await;
    let mut answers = join_all((0..10).map(|_| post(&server, json!({})))).await;
    let restarted = Server::start(&machine).await;
    answers.push(post(&restarted, json!({})).await);
    for answer in &answers {
        assert_eq!((answer.status, &answer.json), (200, &answers[0].json));
    }
    assert_eq!(post(&server, json!({"timeoutMs": 5000})).await.status, 409);
    assert_eq!((model.requests().len(), server.runs("").await.len()), (1, 1));
}

#[tokio::test]
async fn a_full_disk_is_a_503_and_no_answered_run_is_lost() {
    // A limit on the size of files stands in for the disk: writes past it fail.
    let machine = Machine::new();
    let serve = Server::command(&machine);
    let mut limited = Command::new("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1000; exec \"$@\"", "-"]);
    limited.arg(serve.get_program()).args(serve.get_args()).env_clear();
    limited.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let server = Server::spawn(&mut limited).await;

    let body = request(json!({"dryRun": true, "recordedContext": {"body": "word ".repeat(5_000)}}));
    let mut answers = Vec::new();
    for _ in 0..30 {
        answers.push(server.triage(&body).await);
    }
    drop(server);
    let restarted = Server::start(&machine).await;
    let (stored, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|it| it.status == 200);
    assert!(!stored.is_empty() && !refused.is_empty());
    assert!(refused.iter().all(|answer| answer.status == 503));
    for answer in stored {
        assert_eq!(restarted.stored(&answer.json).await, answer.json);
    }
    assert!(restarted.runs("state=running").await.is_empty());
}

#[tokio::test]
async fn a_process_ends_its_own_stranded_triages_and_no_others() {
    let machine = Machine::new();
    let open = async || Runner {
        router: Router::new(Default::default(), |_| None, None).unwrap(),
        store: Store::open(&Location::Folder(machine.path("data"))).await.unwrap(),
        retention: Default::default(),
        sandboxing: None,
    };
    let strand = async |runner: &Runner| {
        let request = TriageRequest { dry_run: true, ..TriageRequest::new(Default::default()) };
        let triage = runner.prepare_triage(request).unwrap();
        triage.accept(None).await.unwrap();
        triage.record().run_id.clone()
    };
    let (runner, other) = (open().await, open().await);
    let (old, others, cutoff) = (strand(&runner).await, strand(&other).await, Timestamp::now());
    let recent = strand(&runner).await;
    runner.end_stranded_triages(cutoff).await.unwrap();
    for (id, state) in [(old, State::Failed), (others, State::Running), (recent, State::Running)] {
        assert_eq!(runner.store.get(&id).await.unwrap().unwrap().state, state);
    }
}

#[tokio::test]
async fn the_server_is_unhealthy_while_its_disk_is_full() {
    let (_model, machine) = triaging([answer()], "");
    let disk = SmallDisk::new(&machine, 8);
    let server = Server::spawn(&mut disk.under(&Server::command(&machine))).await;
    let health_is = async |status| (server.get("/healthz").await.status == status).then_some(());
    assert!(health_is(200).await.is_some());

    assert!(std::fs::write(disk.path("filler"), vec![1; 8 << 20]).is_err());
    eventually("the check to fail", async || health_is(503).await).await;
    std::fs::remove_file(disk.path("filler")).unwrap();
    assert!(health_is(200).await.is_some());
}
