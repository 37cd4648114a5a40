//! A GitHub that answers in its rarer ways.

use axum::http::Method;
use serde_json::json;

use super::fake::Fault;
use super::life_cycle::whole_life;
use super::scene::{FIXED_CART, Scene};
use crate::support::Ran;

#[test]
fn the_life_cycle_passes_with_a_workflows_token_and_no_partial_clone() {
    let (mut scene, _fake) = Scene::new();
    scene.token_of = Some("github-actions[bot]");
    scene.host.origin.git(&["config", "uploadpack.allowFilter", "false"]);
    whole_life(&scene);
}

#[test]
fn a_404_for_what_github_always_serves_fails_the_job() {
    let (scene, fake) = Scene::offered();
    let confirmation = scene.say("mia", "@reprobot confirm");
    fake.world().lacks = vec!["/app"];
    Ran::of(&mut scene.command("plan", &confirmation)).exits(1).says("/app: 404 Not Found");
    scene.is_in("awaiting-reporter");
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
