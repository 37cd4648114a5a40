//! Issues as release 0.1.0 left them.

use serde_json::json;

use super::scene::{FIXED_CART, Scene};

const BOT: &str = "cart-bot[bot]";

/// An issue in `state`, with these markers. It kept no findings on a branch, and announced no run.
fn left(state: &str, markers: &[&str]) -> Scene {
    let (scene, _fake) = Scene::new();
    let patch = scene.machine.write("fix.patch", scene.patch(&[("cart.py", FIXED_CART)]));
    let git = |args: &[&str]| scene.host.origin.git(args);
    git(&["read-tree", "trunk"]);
    git(&["apply", "--cached", patch.to_str().unwrap()]);
    let tree = git(&["write-tree"]);
    let commit =
        git(&["-c", "user.name=reprobot", "commit-tree", &tree, "-p", "trunk", "-m", "Fix"]);
    git(&["branch", "bot/fix-1", &commit]);
    // That release did not answer it, and no later one may act on it.
    scene.say("mia", "@reprobot stop");
    for marker in markers {
        let marker = marker.replace("COMMIT", &commit);
        scene.say(
            BOT,
            &format!("<!-- reprobot {marker} -->\n<!-- proof k -->\nPROOF\n<!-- /proof k -->"),
        );
    }
    scene.host.call(
        BOT,
        "POST",
        "/issues/1/labels",
        json!({"labels": [format!("triage/{state}")]}),
    );
    scene
}

const OFFER: &str = r#"{"kind":"report","run":"k","state":"awaiting-reporter","offer":{"commit":"COMMIT","title":"Fix","retries":1,"directive":"Option A"}}"#;

#[test]
fn an_offer_is_confirmed_and_its_pull_request_revised() {
    let asked_again =
        r#"{"kind":"answer","to":1000,"from":"awaiting-reporter","state":"awaiting-reporter"}"#;
    let scene = left("awaiting-reporter", &[OFFER, asked_again]);
    scene.handles(&scene.reply("It works.", "positive"));
    assert!(scene.host.pull_requests()[0]["body"].as_str().unwrap().contains("PROOF"));

    let review = scene.host.review(2, "mia", "Nearly.", ("cart.py", "Shorter."));
    scene.investigates(&review, &scene.fixed("total = sum\n"));
    assert!(scene.machine.read("handover/earlier/fix.patch").contains("+    return sum(prices)"));
    scene.has_said_in(2, 1, "**Revised** in");
}

#[test]
fn a_retry_goes_on_counting_whether_or_not_it_had_begun() {
    for state in ["awaiting-reporter", "reproducing"] {
        let scene = left(state, &[OFFER]);
        let no = scene.reply("No.", "negative");
        assert_eq!(scene.plan(&no), state != "reproducing");
        scene.hand_over(&scene.fixed("total = sum\n"));
        scene.job("publish", &no);
        assert!(scene.has_said(2, "retry 2 of 3").contains(r#""directive":"Option A""#));
        scene.is_in("awaiting-reporter");
    }
}

#[test]
fn an_issue_that_waited_for_a_maintainer_takes_a_directive() {
    for state in ["reproduced", "not-reproduced", "skipped", "failed", "by-design"] {
        let scene = left(state, &[&format!(r#"{{"kind":"report","run":"k","state":"{state}"}}"#)]);
        scene.ignores(&scene.say("rita", "Any news?"));
        assert!(scene.plan(&scene.direct("@reprobot fix it", "implement")));
    }
}
