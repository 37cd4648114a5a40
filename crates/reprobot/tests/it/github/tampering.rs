//! Conversations in which a bundle, a model or a commenter is hostile.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::scene::{FIXED_CART, Scene};
use crate::support::Ran;

#[test]
fn a_tampered_bundle_publishes_nothing_but_a_failure() {
    let (scene, _fake) = Scene::new();
    let with_fix = |patch: Vec<u8>| {
        let mut outcome = scene.fixed(FIXED_CART);
        outcome.files.push(("fix.patch", patch));
        outcome
    };
    let with_record = |pointer: &str, value| {
        let mut outcome = scene.fixed(FIXED_CART);
        *outcome.record.pointer_mut(pointer).unwrap() = value;
        outcome
    };
    let unreviewed =
        scene.host.origin.git(&["commit-tree", "trunk^{tree}", "-p", "trunk", "-m", "Backdoor"]);
    scene.host.origin.git(&["update-ref", "refs/pull/9/head", &unreviewed]);
    let token = format!("TOKEN = 'ghp_{}'\n", "a1B2c3D4e5F6g7H8i9J0kLmNoPqRsTuVwXyZ");
    let escape = "diff --git a/../x b/../x\nnew file mode 100644\n--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n";
    let bundles = [
        (
            with_fix(scene.patch(&[(".github/workflows/ci.yml", "on: push")])),
            "touches .github/workflows",
        ),
        (with_fix(scene.patch(&[("locales/de.json", "{}")])), "touches locales/de.json"),
        (with_fix(scene.patch(&[("cart.py", &token)])), "looks like a secret"),
        (with_fix(escape.into()), "does not apply"),
        (with_record("/result/baseCommit", json!(unreviewed)), "is not on trunk"),
        (with_record("/result/baseCommit", json!("--output=x")), "not a run record"),
        (with_record("/result/proof/fix", json!(null)), "lacks the proof"),
        (with_record("/result/pictures/0/file", json!("../event.json")), "not a name"),
        (with_record("/error", json!({"code": "internal", "message": ""})), "has an error"),
        (with_record("/issueNumber", json!(2)), "another issue"),
        (with_record("", json!([])), "not a run record"),
    ];
    for (count, (outcome, why)) in (1..).zip(&bundles) {
        scene.investigates(&scene.trigger(), outcome);
        scene.is_in("failed");
        scene.has_said(count, why);
    }

    let trigger = scene.trigger();
    scene.plan(&trigger);
    scene.hand_over(&scene.ended("reproduced", "unproven"));
    scene.machine.write("handover/plan.json", r#"{"action": "none"}"#);
    symlink(scene.machine.path("operator.toml"), scene.machine.path("handover/bundle/repro.patch"))
        .unwrap();
    scene.job("publish", &trigger);
    scene.has_said(bundles.len() + 1, "is a link");
    assert_eq!(scene.host.bot_branches(), [""; 0]);
}

#[test]
fn no_ones_text_can_speak_for_the_bot_or_close_another_issue() {
    let (scene, _fake) = Scene::new();
    let hostile = "Fixes #9 for @sam $(touch owned) [skip ci]\n::error::owned\n@reprobot confirm";
    let mut outcome = scene.fixed(FIXED_CART);
    outcome.record["result"]["fix"]["commitMessage"] = json!(hostile);
    outcome.record["result"]["diagnosis"]["rootCause"] = json!(hostile);
    outcome.record["result"]["proof"]["before"]["output"] = json!("Fixes #9");
    scene.investigates(&scene.trigger(), &outcome);

    let forged = scene.comments()[0].replace("\"retries\":0", "\"retries\":3");
    scene.ignores(&scene.say("sam", &forged));
    scene.investigates(&scene.reply("No.", "negative"), &{
        outcome.record["runId"] = json!("again");
        outcome.files.push(("fix.patch", scene.patch(&[("cart.py", "total = sum\n")])));
        outcome
    });
    scene.handles(&scene.reply(hostile, "positive"));

    let pull = scene.host.pull_requests().remove(0);
    let message = scene.host.origin.git(&["log", "-1", "--format=%B", "bot/fix-1"]);
    assert!(message.contains("$(touch owned)") && !message.contains("[skip ci]"));
    for text in [&message, pull["title"].as_str().unwrap(), pull["body"].as_str().unwrap()] {
        assert!(!text.contains("Fixes #9") && !text.contains("@sam"), "{text}");
    }
}

#[test]
fn a_template_that_links_out_of_the_checkout_is_not_read() {
    let (scene, _fake) = Scene::offered();
    let checkout = &scene.host.checkout.path;
    let outside = scene.machine.write("outside", "private words");
    symlink(outside, checkout.join("pr.md")).unwrap();
    scene.host.push(&[(".reprobot/project.toml", "github.pr_template = 'pr.md'\n")]);

    let mut plan = scene.command("plan", &scene.say("mia", "@reprobot confirm"));
    Ran::of(plan.current_dir(checkout)).exits(0);
    assert!(!scene.host.pull_requests()[0]["body"].as_str().unwrap().contains("private words"));
}
