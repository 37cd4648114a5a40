//! The dashboard, in a real browser.

mod board;
mod lists;
mod live;
mod reading;

use jiff::Timestamp;
use reprobot_record::event::Event;
use reprobot_record::findings::Attachments;
use reprobot_record::redact::Redacted;
use reprobot_record::run::{Mode, RunRecord, RunResult, State};
use reprobot_store::{Location, Store};
use reqwest::Method;
use serde_json::{Value, json};

use super::browser::Browser;
use crate::api::server::{Server, TOKEN, send};
use crate::api::{answer, request, triaging};
use crate::support::Machine;

const MARKUP: &str =
    "\"'></pre></title><img class=planted src=x><script>document.title='planted'</script>";
/// One transparent pixel.
const PNG: &str = "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489\
                   0000000b49444154789c6360000200000500017a5eab3f0000000049454e44ae426082";

async fn store_of(machine: &Machine) -> Store {
    Store::open(&Location::Folder(machine.path("data"))).await.unwrap()
}

/// The findings of a fixed bug, with markup wherever a stranger could have put text.
fn fixed() -> Value {
    let escaped = json!(MARKUP).to_string();
    let findings =
        include_str!("investigated.json").replace("MARKUP", &escaped[1..escaped.len() - 1]);
    serde_json::from_str(&findings).unwrap()
}

/// A running investigation of the issue `number`.
fn running(id: &str, number: u64, findings: Value) -> RunRecord {
    let mut record = RunRecord::accepted(id.into(), Mode::Investigate, Timestamp::now());
    record.enter(State::Running, Timestamp::now());
    (record.repository, record.issue_number) = (Some(Redacted::new("acme/cart")), Some(number));
    record.input.context.title = Redacted::new(format!("Rounding {MARKUP}"));
    let body = format!("{MARKUP} {}\n```js\ntotal([0.1])\n```", "long".repeat(200));
    record.input.context.body = Redacted::new(body);
    record.result = Some(RunResult::Investigation(serde_json::from_value(findings).unwrap()));
    record
}

async fn store_investigation(machine: &Machine) {
    let store = store_of(machine).await;
    let mut findings = fixed();
    findings["directive"] = json!("Round half to even");
    findings["blockedHosts"] = json!(["rates.example.test"]);
    findings["fix"]["notes"] = json!("Old invoices keep their totals");
    findings["fix"]["removedTests"] = json!(["rounds_twice"]);
    let mut record = running("fixed", 7, findings);
    record.issue_url = Some(Redacted::new("javascript:alert(1)"));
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
async fn a_maintainer_signs_in_and_reviews_a_fix() {
    let (_model, machine) = triaging([answer()], "");
    let (server, browser) = (Server::start(&machine).await, Browser::new());
    let open = |path: &str| browser.open(&server, path);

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
    for (path, advice) in [
        ("/", "reprobot investigate"),
        ("/backlog", "reprobot backlog"),
        ("/spend", "Nothing spent yet"),
        ("/lost", "See all runs"),
    ] {
        open(path);
        browser.sees(advice);
    }

    store_investigation(&machine).await;
    let triage = server.triage(&request(json!({"recordedContext": {"title": MARKUP}}))).await.json;
    open("/");
    browser.click(".card");
    browser.sees("Reproduced and fixed");
    assert_eq!(browser.all("main h2")[..2], ["What to do next", "Report"]);
    assert_eq!(browser.text("#report pre code"), "total([0.1])");
    let page = browser.text("main");
    for shown in [
        "expected 30, got 29",
        "all is well",
        "Old invoices keep their totals",
        "rounds_twice",
        "rates.example.test",
        "Round half to even",
        "It first fails at 0123456",
    ] {
        assert!(page.contains(shown), "{shown} is not in:\n{page}");
    }
    assert_eq!(browser.text(".diff .good"), format!("+once {MARKUP}"));
    browser.act(&["wait", "--fn", "document.querySelector('figure img').naturalWidth == 1"]);
    open("/spend");
    browser.sees("local/big");

    open("/runs");
    browser.act(&["select", "[name=mode]", "investigate"]);
    browser.click(".filters button");
    browser.sees("Clear");
    assert_eq!(browser.eval("document.querySelectorAll('tbody tr').length"), 1);

    // On a phone, in the dark: nothing overflows, and a stranger's text is only text.
    browser.act(&["set", "viewport", "360", "740"]);
    browser.act(&["set", "media", "dark"]);
    let triage = format!("/runs/{}", triage["runId"].as_str().unwrap());
    for path in [
        "/",
        "/board/maintainer",
        "/runs",
        "/runs/fixed",
        &triage,
        "/spend",
        "/runs?repository=%22><script>",
    ] {
        open(path);
        let seen = browser.eval(
            "[document.querySelectorAll('.planted, body script, [href^=javascript]').length, \
             document.documentElement.scrollWidth <= 360, getComputedStyle(document.body).backgroundColor]",
        );
        assert_eq!(seen, json!([0, true, "rgb(14, 16, 21)"]), "{path}");
    }

    browser.click("button.plain");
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
            && policy.contains("script-src 'self';")
    );
    let patch = server.get("/runs/fixed/files/fix.patch").await;
    assert_eq!(patch.headers["content-disposition"], "attachment");
    assert_eq!(patch.headers["x-content-type-options"], "nosniff");

    for action in ["cancel", "again"] {
        let forged = server.request(Method::POST, &format!("/runs/fixed/{action}"));
        let forged = forged.header("content-type", "application/x-www-form-urlencoded");
        let answer = send(forged.body("proof=guess")).await;
        assert!(answer.status == 400 && answer.text.contains("did not come from"), "{answer:?}");
    }
    for (path, status) in
        [("/runs/unknown", 404), ("/runs/fixed/files/unknown", 404), ("/runs?state=x", 400)]
    {
        let answer = server.get(path).await;
        assert!(answer.status == status && answer.text.contains("<h1>"), "{answer:?}");
    }
}
