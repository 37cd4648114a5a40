//! A fix is tried on other open issues, and the comment names those that it mends.

use super::fake::Fake;
use super::host::{APP, Host};
use super::scene::Scene;
use crate::backlog::{BY_ZERO, CART, crash, fixes_with};
use crate::service::deployment::{Deployment, deliver};
use crate::support::Model;

/// Returns the issue to investigate. Its fix mends the next issue, and neither of the two after.
fn open_issues(host: &Host, model: &Model) -> u64 {
    host.push(&[("cart.py", CART), (".reprobot/project.toml", "")]);
    fixes_with(model, "sed -i 's|amount / among$|amount / (among or 1)|' cart.py");
    let open = |call| host.open_issue(call, crash(0, call, BY_ZERO)["body"].as_str().unwrap());
    ["mean([])", "split(1, 0)", "rate(1, 0)", "split(1, 1)"].map(open)[0]
}

#[track_caller]
fn names_the_next_issue(host: &Host, issue: u64) {
    let comment = host.comments_by(issue, &format!("{APP}[bot]")).pop().unwrap();
    assert!(comment.contains(&format!("open issues pass:** #{}\n", issue + 1)), "{comment}");
}

#[test]
fn in_actions() {
    let (scene, _fake) = Scene::new();
    let issue = open_issues(&scene.host, &scene.model);
    scene.workflow(&scene.host.trigger(issue, "mia"));
    names_the_next_issue(&scene.host, issue);
}

#[tokio::test]
async fn on_a_server() {
    let site = Deployment::new(&Fake::start().url, "");
    let issue = open_issues(&site.host, &site.model);
    let server = site.server().await;
    deliver(&server, "1", &site.host.trigger(issue, "mia")).await;
    site.reaches(issue, "awaiting-reporter").await;
    names_the_next_issue(&site.host, issue);
}
