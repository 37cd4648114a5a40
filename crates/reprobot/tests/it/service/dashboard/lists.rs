//! Filters, pages, the backlog and the spend.

use std::fs;

use jiff::Timestamp;
use serde_json::json;

use super::{MARKUP, fixed, running, store_of};
use crate::api::server::Server;
use crate::api::{answer, request, triaging};
use crate::backlog::{BY_ZERO, CART, Shop, crash, issue};
use crate::service::browser::Browser;
use crate::support::Machine;

#[tokio::test]
async fn filters_forgive_a_slip_and_pages_turn_both_ways() {
    let machine = Machine::new();
    let store = store_of(&machine).await;
    for number in 1..=55 {
        let mut record = running(&format!("{number:02}"), number, fixed());
        record.end(Ok(()), Timestamp::now());
        store.save(&record).await.unwrap();
    }
    let server = Server::start(&machine).await;
    let browser = Browser::on(&server);
    let issues = || browser.all("tbody td:first-child .quiet").join(" ").replace("acme/cart ", "");

    for (number, shown) in [("11.0", "acme/cart #11"), ("eleven", "An issue has a whole number")] {
        browser.open(&server, "/runs");
        browser.act(&["fill", "[name=repository]", "acme/cart "]);
        browser.act(&["fill", "[name=issueNumber]", number]);
        browser.act(&["press", "Enter"]);
        browser.sees("Clear");
        browser.sees(shown);
        assert!(browser.all("tbody tr").len() <= 1);
    }
    browser.open(&server, "/sign-in");
    assert_eq!(browser.text("h1"), "Board");
    browser.open(&server, "/sign-out");
    assert_eq!(browser.text("h1"), "This address does not take that method");

    browser.open(&server, "/runs?limit=2");
    for (link, shown) in
        [("next", "#53 #52"), ("next", "#51 #50"), ("prev", "#53 #52"), ("prev", "#55 #54")]
    {
        browser.click(&format!("[rel={link}]"));
        browser.sees(&shown[..3]);
        assert_eq!(issues(), shown);
    }
    assert_eq!(browser.all(".pager a"), ["Older runs"]);

    browser.open(&server, "/");
    for (link, other_way, cards) in [("#maintainer > a", "Next", 50), ("[rel=next]", "Previous", 5)]
    {
        browser.click(link);
        browser.sees_in(".pager", other_way);
        assert_eq!(browser.all(".card").len(), cards);
    }
}

#[tokio::test]
async fn a_backlog_and_the_proof_of_a_change_are_shown() {
    let shop = Shop::new();
    let mut issues = vec![crash(1, "mean([])", BY_ZERO), crash(2, "split(1, 0)", BY_ZERO)];
    issues.extend((3..15).map(|number| issue(number, MARKUP, "")));
    shop.export(&issues);
    shop.issues(&["--budget-usd", "0"]);
    let server = Server::start(&shop.machine).await;
    let browser = Browser::on(&server);
    browser.act(&["set", "viewport", "360", "740"]);
    browser.open(&server, "/backlog");
    assert_eq!(
        browser.all("main h2"),
        ["Close as duplicate 1", "Decide 1", "Not investigated yet 12"]
    );
    assert!(browser.text("#close-as-duplicate pre").starts_with("gh issue close 2 "));
    let is_tidy =
        "!document.querySelector('.planted') && document.documentElement.scrollWidth <= 360";
    assert_eq!(browser.eval(is_tidy), true);
    browser.click("#investigate > p > a");
    browser.sees_in(".moves [aria-current]", "12");
    assert_eq!(browser.all(".rows > li").len(), 12);

    shop.repo.write("cart.py", CART.replace("used / stock", "used / (stock or 1)"));
    let command = "python3 -c 'import cart; cart.rate(1, 0)'";
    shop.machine.run(&["prove", "--repo", "repo", "--run", command]).exits(0);
    browser.open(&server, "/runs?mode=prove");
    assert_eq!(browser.all(".badge"), ["Proven"]);
    browser.click("tbody a");
    browser.sees_in(".verdict", "Proven");
    assert!(
        browser.eval("document.querySelector('main').textContent").to_string().contains(BY_ZERO)
    );
}

#[tokio::test]
async fn spend_starts_a_new_day_at_midnight_utc_and_an_unknown_cost_is_not_zero() {
    let (_model, machine) = triaging([answer()], "triage = ['local/big', 'local/unpriced']");
    let library =
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
    assert!(
        fs::exists(&library).unwrap(),
        "run the tests with scripts/test, which installs libfaketime"
    );
    let clock = machine.path("clock");
    // The server's own zone is nine hours ahead, so both times are on one local day.
    let set_clock = |local: &str| fs::rename(machine.write("next", local), &clock).unwrap();
    set_clock("2099-03-02 08:59:59");
    let mut command = Server::command(&machine);
    command.env("LD_PRELOAD", library).env("FAKETIME_TIMESTAMP_FILE", &clock);
    command.envs([("TZ", "JST-9"), ("FAKETIME_NO_CACHE", "1"), ("DONT_FAKE_MONOTONIC", "1")]);
    let server = Server::spawn(&mut command).await;
    let browser = Browser::on(&server);

    server.triage(&request(json!({"model": "big"}))).await;
    browser.open(&server, "/spend");
    assert_eq!(browser.all(".facts dd")[0], "$0.0004");
    set_clock("2099-03-02 09:00:00");
    server.triage(&request(json!({"model": "unpriced"}))).await;
    browser.open(&server, "/spend");
    browser.click("summary");
    let days = browser.all("details td:is(:first-child, :last-child)");
    assert_eq!(days, ["2099-03-02", "Unknown", "2099-03-01", "$0.0004"]);
    assert_eq!(browser.all(".facts dd")[..2], ["At least $0.0004", "2"]);
    browser.sees("The cost of 1 of these calls is unknown");
}
