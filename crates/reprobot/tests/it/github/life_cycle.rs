//! Conversations in which nothing goes wrong.

use serde_json::{Value, json};

use super::host::{BRANCH, Delivery};
use super::scene::{FIXED_CART, SCRIPT, Scene};
use crate::support::Ran;

/// From the label to the closed issue, on whichever GitHub the scene has.
pub fn whole_life(scene: &Scene) {
    let host = &scene.host;
    scene.ignores(&scene.say("sam", "@reprobot have a look"));

    let trigger = scene.trigger();
    scene.investigates(&trigger, &scene.fixed(FIXED_CART));
    scene.is_in("awaiting-reporter");
    let offered = scene.tip("bot/fix-1");
    scene.has_said(1, &format!("cart.git@{offered}"));
    assert_eq!(host.origin.git(&["show", "bot/fix-1:cart.py"]), FIXED_CART.trim_end());
    assert_eq!(
        host.origin.git(&["show", "bot/artifacts-1:.bot-artifacts/repro.py"]),
        SCRIPT.trim_end()
    );
    assert_eq!(host.origin.git(&["rev-list", "--count", "bot/artifacts-1"]), "1");
    scene.ignores(&trigger);
    scene.ignores(&scene.say("sam", "Works for me!\n@reprobot confirm"));

    let thanks = scene.reply("Yes, I get 3 now.", "positive");
    scene.handles(&thanks);
    scene.is_in("verified");
    scene.has_said(2, "#2");
    let [pull] = &host.pull_requests()[..] else { panic!("expected one pull request") };
    assert_eq!(pull["title"], "Count the first price");
    assert_eq!((&pull["head"]["ref"], &pull["base"]["ref"]), (&json!("bot/fix-1"), &json!(BRANCH)));
    for part in
        ["Closes #1", "> Yes, I get 3 now.", "first price dropped", "A model wrote", &offered]
    {
        assert!(pull["body"].as_str().unwrap().contains(part), "{part} in {}", pull["body"]);
    }
    scene.ignores(&thanks);
    scene.handles(&scene.trigger());
    scene.is_in("verified");
    scene.has_said(3, "I have taken `bot:repro` off. The fix is in review in #2");

    let closed = host.close(1);
    scene.handles(&closed);
    assert_eq!(host.bot_branches(), ["bot/fix-1"]);
    host.call("acme", "PATCH", "/pulls/2", json!({"state": "closed"}));
    scene.handles(&closed);
    scene.handles(&daily());
    assert_eq!(host.bot_branches(), [""; 0]);
}

pub fn daily() -> Delivery {
    Delivery { name: "schedule", payload: json!({"schedule": "23 4 * * *"}) }
}

#[test]
fn the_comment_and_the_pull_request_read_well() {
    let (scene, _fake) = Scene::offered();
    scene.handles(&scene.reply("Yes, I get 3 now. Thanks!", "positive"));
    let comment = scene.comments().remove(0);
    let key = comment.split_once("<!-- proof ").unwrap().1[..16].to_owned();
    let mut text = format!(
        "{comment}\n\n==== pull request ====\n\n{}",
        scene.host.pull_requests()[0]["body"].as_str().unwrap()
    );
    text = text
        .replace(
            &format!("file://{}", scene.machine.path("server").display()),
            "https://github.com",
        )
        .replace(&key, "KEY")
        .replace(&comment.split_once(r#""event":""#).unwrap().1[..16], "EVENT");
    for (branch, name) in [(BRANCH, "BASE"), ("bot/fix-1", "FIX"), ("bot/artifacts-1", "ARTIFACTS")]
    {
        let commit = scene.tip(branch);
        text = text.replace(&commit, name).replace(&commit[..7], name);
    }
    insta::assert_snapshot!(text);
}

#[test]
fn a_token_may_be_a_workflows_own_or_a_maintainers() {
    for login in ["github-actions[bot]", "mia"] {
        let (mut scene, fake) = Scene::new();
        scene.token_of = Some(login);
        scene.investigates(&scene.trigger(), &scene.fixed(FIXED_CART));
        scene.handles(&scene.say("mia", "@reprobot confirm"));
        scene.is_in("verified");
        assert!(scene.model.requests().is_empty());
        assert!(fake.world().requests.iter().all(|request| !request.path.starts_with("/app")));
    }
}

#[test]
fn each_outcome_gets_one_comment_and_its_label() {
    let (scene, _fake) = Scene::new();
    let endings = [
        ("skipped", "not-a-bug", "**Skipped:**"),
        ("not-reproduced", "not-seen", "@rita, exact steps"),
        ("by-design", "intended-behavior", "**By design:**"),
        ("reproduced", "needs-design-decision", "**Reproduced:**"),
        ("failed", "budget-stopped", "**Could not finish:**"),
    ];
    for (count, (outcome, reason, says)) in (1..).zip(endings) {
        let mut ended = scene.ended(outcome, reason);
        ended.record["result"]["verdict"]["verdict"] = json!("intended-behavior");
        ended.record["result"]["verdict"]["citations"] =
            json!([{"path": "cart.py", "quote": "[1:]"}]);
        scene.investigates(&scene.trigger(), &ended);
        scene.is_in(outcome);
        scene.has_said(count, says);
        assert!(scene.machine.read("summary").contains(says));
    }
    assert_eq!(scene.host.bot_branches(), [""; 0]);
    assert_eq!(scene.host.get("/labels").as_array().unwrap().len(), 10);
}

#[test]
fn a_rejected_fix_is_tried_three_more_times() {
    let (scene, _fake) = Scene::offered();
    for retry in 1..=3 {
        let no = match retry {
            2 => scene.say("mia", "@reprobot reject: still wrong with 2 prices"),
            _ => scene.reply(&format!("It is still wrong with {retry} prices"), "negative"),
        };
        let cart = format!("{FIXED_CART}# try {retry}\n");
        scene.investigates(&no, &scene.fixed(&cart));
        let order = scene.order();
        assert!(order["issue"].to_string().contains(&format!("still wrong with {retry}")));
        assert_eq!(order["directive"], Value::Null, "feedback overrides no judgment");
        scene.has_said(retry + 1, &format!("retry {retry} of 3"));
        assert_eq!(scene.host.origin.git(&["show", "bot/fix-1:cart.py"]), cart.trim_end());
        scene.ignores(&no);
    }
    scene.handles(&scene.reply("No.", "negative"));
    scene.is_in("failed");
    scene.has_said(5, "Giving up");

    scene.investigates(
        &scene.direct("@reprobot try once more", "implement"),
        &scene.fixed(FIXED_CART),
    );
    scene.has_said(6, "### Try the fix\n");
}

#[test]
fn a_retry_keeps_the_maintainers_directive() {
    let (scene, _fake) = Scene::new();
    scene.investigates(&scene.trigger(), &scene.ended("reproduced", "needs-design-decision"));
    let directive = scene.direct("@reprobot Option A, as @sam said in #9", "implement");
    scene.investigates(&directive, &scene.fixed(FIXED_CART));
    assert!(!scene.has_said(2, "### Try the fix").contains("@sam"));

    assert!(scene.plan(&scene.reply("Still 2.", "negative")));
    assert_eq!(
        scene.order()["directive"],
        "Option A, as @sam said in #9\n\nUnderstood as: Sum all prices."
    );
}

#[test]
fn an_unclear_reply_is_asked_about() {
    let (scene, _fake) = Scene::offered();
    let hm = scene.reply("I will try it on Monday.", "unclear");
    scene.handles(&hm);
    scene.is_in("awaiting-reporter");
    scene.has_said(2, "@rita, I could not tell");
    scene.ignores(&hm);
    scene.handles(&scene.reply("It works.", "positive"));
    scene.is_in("verified");
}

#[test]
fn a_maintainer_directs_in_free_words() {
    let (scene, _fake) = Scene::new();
    scene.investigates(&scene.trigger(), &scene.ended("reproduced", "needs-design-decision"));
    scene.ignores(&scene.say("rita", "@reprobot go with option A"));

    scene.handles(&scene.direct("@reprobot hmm", "unclear"));
    scene.has_said(2, "I could not tell what you would like");
    scene.handles(&scene.direct("@reprobot that is intended", "close"));
    scene.is_in("by-design");
    assert_eq!(scene.host.get("/issues/1")["state"], "open");

    let go = scene.direct("On second thought:\n@reprobot go with option A", "implement");
    scene.investigates(&go, &scene.ended("reproduced", "fix-abandoned"));
    assert!(scene.model.heard("directive").contains("Option A: drop the slice."));
    assert_eq!(scene.order()["directive"], "go with option A\n\nUnderstood as: Sum all prices.");
    scene.ignores(&go);

    scene.handles(&scene.direct("@reprobot I will take it", "takeover"));
    assert_eq!(scene.host.labels(1), [""; 0]);
}

#[test]
fn only_a_maintainer_starts_a_run() {
    let (scene, _fake) = Scene::new();
    let dispatch = |who| Delivery {
        name: "workflow_dispatch",
        payload: json!({"inputs": {"issue": "#1", "directive": "Drop the slice"}, "sender": {"login": who}}),
    };
    // As when an issue form adds the label.
    scene.handles(&scene.host.trigger(1, "rita"));
    scene.has_said(1, "Only a maintainer can ask");
    assert_eq!(scene.host.labels(1), [""; 0]);
    scene.ignores(&dispatch("sam"));
    scene.investigates(&dispatch("mia"), &scene.fixed(FIXED_CART));
    assert_eq!(scene.order()["directive"], "Drop the slice");
    scene.is_in("awaiting-reporter");
}

#[test]
fn a_project_sets_the_mention_the_way_to_try_and_the_pull_request() {
    let (scene, fake) = Scene::new();
    let config = format!(
        "try_fix = 'get {{branch}} {{commit}}'\ntry_fix_ready = '{}/app?{{commit}}'\n\
         [github]\nmention = '@cartbot'\ndraft = true\npr_template = 'pr.md'\n",
        fake.url
    );
    scene.host.push(&[
        (".reprobot/project.toml", &config),
        ("pr.md", "## Checklist\n{{ confirmation }}"),
    ]);
    let not_yet = super::fake::Fault { on: "/app", status: 404, ..Default::default() };
    let trigger = scene.trigger();
    assert!(scene.plan(&trigger));
    scene.hand_over(&scene.fixed(FIXED_CART));
    fake.world().faults.push(not_yet);
    let mut publish = scene.command("publish", &trigger);
    Ran::of(
        publish
            .env("REPROBOT_WRITE_TOKEN", "token-of-cart-bot[bot]")
            .env("REPROBOT_BOT_LOGIN", "cart-bot[bot]"),
    )
    .exits(0);

    let commit = scene.tip("bot/fix-1");
    scene.has_said(1, &format!("get bot/fix-1 {commit}"));
    let polls =
        fake.world().requests.iter().filter(|request| request.query.contains_key(&commit)).count();
    assert_eq!(polls, 2);

    scene.ignores(&scene.say("mia", "@reprobot confirm"));
    scene.handles(&scene.say("mia", "@cartbot confirm"));
    let pull = scene.host.pull_requests().remove(0);
    let body = pull["body"].as_str().unwrap();
    assert!(
        body.starts_with("## Checklist\nmia [confirmed]")
            && body.contains("Closes #1")
            && body.contains("A model wrote"),
        "{body}"
    );
    assert_eq!(pull["draft"], true);
}

#[test]
fn events_that_cannot_matter_cost_no_request_and_need_no_token() {
    let (scene, fake) = Scene::offered();
    let mut on_pull_request = scene.say("rita", "Works");
    on_pull_request.payload["issue"]["pull_request"] = json!({"url": ""});
    let mut other_label = scene.trigger();
    other_label.payload["label"]["name"] = json!("bug");
    let mut its_own = scene.say("sam", "");
    its_own.payload["comment"]["body"] = json!(scene.comments()[0]);
    let elsewhere = scene.host.say(scene.host.open_issue("Other", ""), "sam", "+1");

    let before = fake.world().requests.len();
    for event in [on_pull_request, other_label, its_own, elsewhere] {
        for job in ["plan", "publish"] {
            Ran::of(scene.command(job, &event).env_remove("APP_ID")).exits(0).says("Nothing to");
        }
    }
    assert_eq!(fake.world().requests.len(), before);
    assert!(!scene.machine.path("data").exists());
}
