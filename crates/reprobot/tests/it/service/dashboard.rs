//! The dashboard, in a real browser.

use std::time::Duration;

use jiff::Timestamp;
use reprobot_record::event::Event;
use reprobot_record::findings::Attachments;
use reprobot_record::redact::Redacted;
use reprobot_record::run::{Mode, RunRecord, RunResult, State};
use reprobot_store::{Location, Store};
use reqwest::Method;
use serde_json::json;

use super::browser::Browser;
use crate::api::server::{Server, TOKEN, send};
use crate::api::{answer, request, triaging};
use crate::support::Machine;

const MARKUP: &str =
    "\"'></pre></title><img class=planted src=x><script>document.title='planted'</script>";
/// One transparent pixel.
const PNG: &str = "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489\
                   0000000b49444154789c6360000200000500017a5eab3f0000000049454e44ae426082";

/// Stores a fixed bug, with markup wherever a stranger could have put text.
async fn store_investigation(machine: &Machine) {
    let store = Store::open(&Location::Folder(machine.path("data"))).await.unwrap();
    let escaped = json!(MARKUP).to_string();
    let findings =
        include_str!("investigated.json").replace("MARKUP", &escaped[1..escaped.len() - 1]);
    let mut record = RunRecord::accepted("fixed".into(), Mode::Investigate, Timestamp::now());
    record.input.context.title = Redacted::new(format!("Rounding {MARKUP}"));
    record.input.context.body = Redacted::new(format!("{MARKUP} {}", "long".repeat(200)));
    record.issue_url = Some(Redacted::new("javascript:alert(1)"));
    record.result = Some(RunResult::Investigation(serde_json::from_str(&findings).unwrap()));
    store.save(&record).await.unwrap();

    let execution = record.findings().unwrap().proof.clone().unwrap().before;
    store.append("fixed", Event::Command { command: Redacted::new(MARKUP), execution });
    let patch = format!("diff --git a/cart.py b/cart.py\n@@ -1 +1 @@\n-twice\n+once {MARKUP}\n");
    let files = [("fix.patch", patch.into()), ("screenshots/cart.png", hex::decode(PNG).unwrap())];
    let files: Attachments = files.map(|(name, content)| (name.into(), content)).into();
    store.attach("fixed", files).await.unwrap();
    record.enter(State::Succeeded, Timestamp::now());
    store.save(&record).await.unwrap();
}

#[tokio::test]
async fn a_maintainer_signs_in_reads_the_proof_and_cancels_a_run() {
    let (model, machine) = triaging([answer()], "");
    let (server, browser) = (Server::start(&machine).await, Browser::new());
    let open = |path: &str| browser.act(&["open", &format!("{}{path}", server.url)]);

    // Signing in, by keyboard alone, leads back to the page that was asked for.
    open("/runs");
    for (token, shown) in [("wrong", "not this server's token"), (TOKEN, "No runs yet")] {
        browser.act(&["wait", "#token:focus"]);
        browser.act(&["keyboard", "type", token]);
        browser.act(&["press", "Enter"]);
        browser.sees(shown);
    }
    browser.act(&["press", "Tab"]);
    assert_eq!(browser.text(":focus"), "Skip to content");
    for (path, advice) in
        [("/", "reprobot investigate"), ("/spend", "Nothing spent yet"), ("/lost", "See all runs")]
    {
        open(path);
        browser.sees(advice);
    }

    store_investigation(&machine).await;
    let triage = server.triage(&request(json!({"recordedContext": {"title": MARKUP}}))).await.json;
    open("/");
    browser.act(&["click", ".card"]);
    browser.sees("Proof");
    assert!(browser.text(".execution.bad").contains("expected 30, got 29"));
    assert!(browser.text(".execution.good").contains("all is well"));
    assert_eq!(browser.text(".diff .good"), format!("+once {MARKUP}"));
    browser.act(&["wait", "--fn", "document.querySelector('figure img').naturalWidth == 1"]);
    open("/spend");
    browser.sees("local/big");

    open("/runs");
    browser.act(&["select", "[name=mode]", "investigate"]);
    browser.act(&["click", ".filters button"]);
    browser.sees("Clear");
    assert_eq!(browser.eval("document.querySelectorAll('tbody tr').length"), 1);

    // On a phone, in the dark: nothing overflows, and a stranger's text is only text.
    browser.act(&["set", "viewport", "360", "740"]);
    browser.act(&["set", "media", "dark"]);
    let triage = format!("/runs/{}", triage["runId"].as_str().unwrap());
    for path in ["/", "/runs", "/runs/fixed", &triage, "/spend", "/runs?repository=%22><script>"] {
        open(path);
        let seen = browser.eval(
            "[document.querySelectorAll('.planted, script, [href^=javascript]').length, \
             document.documentElement.scrollWidth <= 360, getComputedStyle(document.body).backgroundColor]",
        );
        assert_eq!(seen, json!([0, true, "rgb(14, 16, 21)"]), "{path}");
    }

    // A live page follows its run without being reloaded.
    model.on("triage", [answer().after(Duration::from_hours(1))]);
    let live = send(server.post(&request(json!({}))).header("prefer", "respond-async")).await.json;
    open(&format!("/runs/{}?paused", live["runId"].as_str().unwrap()));
    browser.act(&["click", "button.danger"]);
    browser.sees("the run was cancelled");
    open("/spend");
    browser.sees("counts against today's limit");

    browser.act(&["click", "button.plain"]);
    browser.sees("API token");
    open("/runs/fixed");
    assert!(!browser.text("body").contains("Rounding"));
}

#[tokio::test]
async fn pages_and_files_give_a_browser_nothing_to_run() {
    let machine = Machine::new();
    store_investigation(&machine).await;
    let server = Server::start(&machine).await;
    let page = server.get("/runs/fixed").await;
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(
        page.status == 200
            && policy.starts_with("default-src 'none'")
            && !policy.contains("script")
    );
    let patch = server.get("/runs/fixed/files/fix.patch").await;
    assert_eq!(patch.headers["content-disposition"], "attachment");
    assert_eq!(patch.headers["x-content-type-options"], "nosniff");

    let forged = server.request(Method::POST, "/runs/fixed/cancel");
    let forged =
        forged.header("content-type", "application/x-www-form-urlencoded").body("proof=guess");
    assert_eq!(send(forged).await.status, 400);
    for (path, status) in
        [("/runs/unknown", 404), ("/runs/fixed/files/unknown", 404), ("/runs?state=x", 400)]
    {
        let answer = server.get(path).await;
        assert!(answer.status == status && answer.text.contains("<h1>"), "{answer:?}");
    }
}
