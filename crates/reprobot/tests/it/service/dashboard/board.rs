//! The board, moved by what happens on GitHub and by a maintainer's own buttons.

use crate::github::fake::Fake;
use crate::service::browser::Browser;
use crate::service::deployment::{Deployment, classified, deliver, settled, silence};

#[tokio::test]
async fn a_run_is_cancelled_and_directed_and_its_card_follows_github() {
    let site = Deployment::new(&Fake::start().url, "");
    site.model.on("classify", [silence()]);
    let server = site.server().await;
    settled(&server).await;
    let browser = Browser::on(&server);
    let issue = site.open_issue();
    deliver(&server, "1", &site.host.trigger(issue, "mia")).await;
    site.is_called("classify", 1).await;
    browser.sees_in("#investigating", "The total is wrong");

    browser.click(".card");
    browser.click("#cancel");
    browser.sees("Cancel this run?");
    browser.act(&["press", "Enter"]);
    assert_eq!(browser.eval("document.querySelector('#confirm').matches(':popover-open')"), false);
    assert_eq!(server.runs("").await[0]["state"], "running");
    browser.click("#cancel");
    browser.click("#confirm .danger");
    browser.sees_in(".verdict .neutral", "Cancelled");
    site.reaches(issue, "failed").await;
    settled(&server).await;
    browser.open(&server, "/");
    assert_eq!(browser.all("#aside .badge"), ["Cancelled"]);
    browser.open(&server, "/spend");
    browser.sees("counts against today's limit");

    site.model.on("classify", [classified("bug")]);
    browser.open(&server, "/");
    browser.click(".card");
    browser.click("[name=directive]");
    browser.act(&["fill", "[name=directive]", "Add the prices up"]);
    browser.click("#next button");
    site.reaches(issue, "awaiting-reporter").await;
    browser.sees_in("#as-a-maintainer-directed", "Add the prices up");
    assert!(site.model.heard("fix").contains("Add the prices up"));

    browser.open(&server, "/");
    browser.sees_in("#reporter", "A proven fix is on offer");
    deliver(&server, "2", &site.host.say(issue, "rita", "That fixes it, thanks")).await;
    site.reaches(issue, "verified").await;
    browser.sees_in("#pull-request", "pull request #2");
    browser.click(".card");
    browser.sees_in("#next a[href$='/pull/2']", "pull request #2");

    browser.open(&server, "/");
    deliver(&server, "3", &site.host.close(issue)).await;
    browser.sees("No issue is in triage");
    browser.open(&server, "/runs");
    browser.click("tbody a");
    browser.click("#next button");
    browser.sees("No run was started: the issue is closed");
}
