//! A GitHub that lacks what the job can do without, or that answers in its rarer ways.

use axum::http::Method;
use serde_json::json;

use super::fake::Fault;
use super::life_cycle::whole_life;
use super::scene::{FIXED_CART, Scene};

#[test]
fn the_life_cycle_needs_only_issues_pull_requests_permissions_and_plain_git() {
    let (mut scene, fake) = Scene::new();
    scene.token_of = Some("github-actions[bot]");
    scene.host.origin.git(&["config", "uploadpack.allowFilter", "false"]);
    fake.world().lacks = vec!["/user", "/acme/cart", "/cart/labels", "/events"];
    whole_life(&scene);
}

#[test]
fn an_app_knows_its_own_comments_by_its_installation() {
    let (scene, fake) = Scene::offered();
    fake.world().lacks = vec!["/app"];
    scene.handles(&scene.say("mia", "@reprobot confirm"));
    scene.is_in("verified");
}

#[test]
fn an_issues_labels_may_be_bare_names() {
    let (scene, fake) = Scene::new();
    let trigger = scene.trigger();
    fake.world().issues.get_mut(&1).unwrap()["labels"] = json!(["bug", "bot:repro"]);
    assert!(scene.plan(&trigger));
}

#[test]
fn a_result_does_not_follow_a_transferred_issue_to_its_new_number() {
    let (scene, fake) = Scene::new();
    let trigger = scene.trigger();
    scene.plan(&trigger);
    scene.hand_over(&scene.fixed(FIXED_CART));
    // Stands for the issue in its new repository, and for the stranger that has that number here.
    let other = scene.host.open_issue("Another bug", "");
    scene.host.call("acme", "POST", "/issues/2/labels", json!({"labels": ["triage/reproducing"]}));
    let headers = vec![("location", format!("{}/repos/acme/cart/issues/{other}", fake.url))];
    let moved =
        Fault { method: Method::GET, on: "/issues/1", status: 301, headers, too_late: false };
    fake.world().faults.push(moved);

    scene.job("publish", &trigger);
    assert_eq!(scene.host.get("/issues/2/comments"), json!([]));
    assert_eq!(scene.host.bot_branches(), [""; 0]);
}
