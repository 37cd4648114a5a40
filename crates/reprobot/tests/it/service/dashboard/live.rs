//! A run's page while the run goes on.

use reprobot_record::event::Event;
use reprobot_record::findings::Execution;
use reprobot_record::redact::Redacted;
use serde_json::json;

use super::{fixed, running, store_of};
use crate::api::server::Server;
use crate::service::browser::Browser;
use crate::support::Machine;

fn command(number: u32) -> Event {
    let output = Redacted::new("a line\n".repeat(60));
    let execution = Execution { exit_code: Some(0), timed_out: false, duration_ms: 5, output };
    Event::Command { command: Redacted::new(format!("step-{number}")), execution }
}

#[tokio::test]
async fn an_update_keeps_the_readers_place_focus_and_open_output() {
    let machine = Machine::new();
    let store = store_of(&machine).await;
    let mut nothing_yet = fixed();
    for field in ["outcome", "reason", "reproduction", "proof", "diagnosis", "verdict", "fix"] {
        nothing_yet[field] = json!(null);
    }
    store.save(&running("live", 7, nothing_yet)).await.unwrap();
    (0..40).for_each(|number| store.append("live", command(number)));
    store.flush().await.unwrap();
    let server = Server::start(&machine).await;
    let browser = Browser::on(&server);
    browser.open(&server, "/runs/live");

    browser.click("#activity li:nth-child(20) summary");
    browser.act(&["press", "Tab"]);
    browser.eval("document.activeElement.scrollTop = 90");
    let place = || {
        let state = "(it => [it.tagName, it.scrollTop, it.closest('details')?.open])";
        assert_eq!(
            browser.eval(&format!("{state}(document.activeElement)")),
            json!(["PRE", 90, true])
        );
        browser.eval("document.activeElement.getBoundingClientRect().top").as_f64().unwrap()
    };
    let before = place();
    // Findings arrive above the log, and a command below it.
    let mut found = fixed();
    found["outcome"] = json!(null);
    store.append("live", command(40));
    store.save(&running("live", 7, found)).await.unwrap();
    browser.sees("step-40");
    browser.sees("It rounds twice");
    // A page scrolls by whole pixels.
    assert!((place() - before).abs() <= 1.0);

    // Pause is in the keyboard's reach, and keeps its focus through an update.
    browser.open(&server, "/runs/live");
    let is_on_pause = || browser.eval("document.activeElement.id") == "pause";
    assert!((0..12).any(|_| {
        browser.act(&["press", "Tab"]);
        is_on_pause()
    }));
    store.append("live", command(41));
    store.flush().await.unwrap();
    browser.sees("step-41");
    assert!(is_on_pause());
    browser.act(&["press", "Enter"]);
    store.append("live", command(42));
    store.flush().await.unwrap();
    browser.act(&["wait", "4500"]);
    assert!(!browser.text("#activity").contains("step-42"));
    assert_eq!(browser.text("#pause"), "Resume updates");
    browser.act(&["press", "Enter"]);
    browser.sees("step-42");
}
