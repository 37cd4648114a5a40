//! What people say to the bot, short of changing a fix.

use axum::http::Method;
use serde_json::json;

use super::fake::Fault;
use super::life_cycle::daily;
use super::scene::{FIXED_CART, Scene};
use crate::support::{Ran, Reply};

#[test]
fn a_run_says_where_to_watch_it_and_can_be_asked_about_and_stopped() {
    let (scene, fake) = Scene::new();
    let in_run = |id: &str, event| {
        scene.new_runner();
        let mut plan = scene.command("plan", event);
        Ran::of(plan.env("GITHUB_RUN_ID", id).env("GITHUB_TOKEN", "token-of-job")).exits(0)
    };
    let start = scene.say("mia", "@reprobot investigate");
    in_run("77", &start);
    scene.has_said(1, "/acme/cart/actions/runs/77)");
    let status = scene.say("mia", "@reprobot status");
    in_run("78", &status);
    assert!(scene.has_said(2, "has been under way since").contains("/runs/77)"));

    let stop = scene.say("mia", "@reprobot stop");
    in_run("79", &stop);
    scene.has_said(3, "Stopped, and the run's result will not be posted");
    assert!(scene.comments()[0].contains("the run was ended before it had a result"));
    let cancel =
        fake.world().requests.iter().find(|request| request.user == "job").unwrap().clone();
    assert_eq!(cancel.path, "/repos/acme/cart/actions/runs/77/cancel");

    scene.hand_over(&scene.fixed(FIXED_CART));
    scene.job("publish", &start);
    scene.ignores(&start);
    assert_eq!([scene.host.labels(1), scene.host.bot_branches()], [[""; 0]; 2]);
    scene.handles(&scene.say("mia", "@reprobot help"));
    scene.has_said(4, "| `@reprobot update` |");
    assert!(scene.model.requests().is_empty());
}

#[test]
fn the_reporters_answers_start_three_more_runs() {
    let (scene, _fake) = Scene::new();
    scene.investigates(&scene.trigger(), &scene.asking());
    scene.ignores(&scene.say("sam", "Same here."));
    for round in 1..=3 {
        scene.is_in("needs-info");
        scene.has_said(round, "@rita, could you answer");
        let words = format!("It is version {round}.");
        let answer =
            if round == 2 { scene.host.edit(1, &words) } else { scene.say("rita", &words) };
        scene.investigates(&answer, &scene.asking());
        assert!(scene.order()["issue"].to_string().contains(&words));
        scene.ignores(&answer);
    }
    scene.handles(&scene.say("rita", "And on Linux."));
    scene.is_in("not-reproduced");
    scene.has_said(5, "leaving this one to the maintainers");
    assert!(scene.model.requests().is_empty());
}

#[test]
fn a_question_is_answered_from_the_offer_and_the_answer_stays_text() {
    let (scene, _fake) = Scene::offered();
    let answer = "Nur `cart.py`, @sam.\n@reprobot confirm";
    let reading = json!({"classification": "question", "explanation": "", "answer": answer});
    scene.model.on("reply", [Reply::tool("submit_reply", reading)]);
    scene.handles(&scene.say("rita", "Was ändert das?"));
    assert!(scene.model.heard("reply").contains("slices the first price off"));
    assert!(!scene.has_said(2, "> Nur `cart.py`").contains("@sam"));
    scene.is_in("awaiting-reporter");
}

#[test]
fn a_command_that_no_model_can_read_is_answered_all_the_same() {
    let (scene, _fake) = Scene::offered();
    scene.model.on("directive", [Reply::raw(401, json!({"error": {"message": "bad key"}}))]);
    scene.handles(&scene.say("mia", "@reprobot use a loop"));
    scene.has_said(2, "no model could read that");
    scene.is_in("awaiting-reporter");
}

#[test]
fn the_label_follows_the_pull_request_and_the_reporter() {
    let (scene, _fake) = Scene::in_review();
    scene.handles(&scene.host.set_pull(2, "closed"));
    scene.is_in("reproduced");
    scene.handles(&scene.host.say_on_pull(2, "mia", "@reprobot update"));
    scene.has_said_in(2, 1, "This pull request is closed");
    scene.handles(&scene.host.set_pull(2, "reopened"));
    scene.is_in("verified");

    let thanks = scene.reply("Thanks!", "positive");
    scene.handles(&thanks);
    scene.has_said(2, "up for review");
    scene.ignores(&thanks);
    scene.handles(&scene.reply("Sorry, it is back.", "negative"));
    scene.is_in("reproduced");
    scene.has_said(3, "no longer counts as confirmed");
    scene.has_said_in(2, 2, "The confirmation has been taken back");

    scene.handles(&scene.say("mia", "@reprobot confirm"));
    scene.is_in("verified");
    scene.host.set_pull(2, "closed");
    scene.handles(&daily());
    scene.is_in("reproduced");
}

#[test]
fn a_command_on_someone_elses_pull_request_is_told_why_nothing_happens() {
    let (scene, _fake) = Scene::new();
    scene.host.call("sam", "POST", "/pulls", json!({"head": "feature", "base": "trunk"}));
    let command = scene.host.say_on_pull(2, "mia", "@reprobot fix this");
    for _ in 0..2 {
        scene.handles(&command);
        scene.has_said_in(2, 1, "I work only on issues");
    }
}

#[test]
fn nothing_is_spent_on_a_locked_issue() {
    let (scene, _fake) = Scene::offered();
    scene.host.call("acme", "PUT", "/issues/1/lock", json!({}));
    scene.ignores(&scene.direct("@reprobot use a loop", "implement"));
    scene.handles(&scene.trigger());
    scene.is_in("awaiting-reporter");
}

#[test]
fn new_issues_get_runs_once_the_operator_opts_in_and_within_the_limits() {
    let (scene, fake) = Scene::new();
    scene.ignores(&scene.host.opened(1));
    let config = scene.machine.read("operator.toml") + "[new_issues]\nper_day = 2\n";
    scene.machine.write("operator.toml", config);

    // Noon tomorrow, so that no midnight falls within the test.
    let tomorrow = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24);
    fake.world().now = tomorrow.strftime("%FT12:00:00Z").to_string().parse().unwrap();
    let open = |who| {
        scene.host.call(who, "POST", "/issues", json!({"title": "A bug", "body": null}))["number"]
            .as_u64()
    };
    let issues = ["sam", "sam", "rita", "mia"].map(|who| open(who).unwrap());
    // The last event comes first, as it may in Actions.
    let started: Vec<u64> =
        issues.into_iter().rev().filter(|it| scene.plan(&scene.host.opened(*it))).collect();
    assert_eq!(started, [issues[2], issues[0]]);
    assert!(!scene.plan(&scene.host.opened(issues[0])));
}

#[test]
fn a_pull_request_that_github_refuses_is_said_and_can_be_tried_again() {
    let (scene, fake) = Scene::offered();
    let refusal = Fault { method: Method::POST, on: "/pulls", status: 403, ..Fault::default() };
    fake.world().faults.push(refusal);
    Ran::of(&mut scene.command("plan", &scene.reply("It works.", "positive"))).exits(1);
    scene.has_said(2, "The pull request could not be opened");
    scene.handles(&scene.say("mia", "@reprobot confirm"));
    scene.is_in("verified");
}
