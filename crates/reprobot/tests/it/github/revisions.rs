//! Runs that go on from a fix, and what they make of its branch.

use axum::http::Method;

use super::fake::Fault;
use super::faults::killed_after_write;
use super::host::Delivery;
use super::scene::{CART, FIXED_CART, Scene};

const REVISED: &str = "def total(prices):\n    return sum(prices, 0)\n";

fn review(scene: &Scene) -> Delivery {
    scene.host.review(2, "mia", "Nearly.", ("cart.py", "Start the sum at 0."))
}

fn log(scene: &Scene) -> String {
    scene.host.origin.git(&["log", "--first-parent", "--format=%s", "trunk..bot/fix-1"])
}

fn holds_trunk(scene: &Scene) -> bool {
    scene.host.origin.git(&["rev-list", "bot/fix-1..trunk"]).is_empty()
}

#[test]
fn a_wish_revises_the_offer_and_one_that_fails_leaves_it_standing() {
    let (scene, _fake) = Scene::offered();
    scene.investigates(&scene.direct("@reprobot start at 0", "implement"), &scene.fixed(REVISED));
    assert!(scene.machine.read("handover/earlier/fix.patch").contains("+    return sum(prices)\n"));
    assert!(scene.machine.read("handover/earlier/repro.patch").contains("first price dropped"));
    assert!(scene.has_said(2, "Try the fix (revised)").contains("-    return sum(prices)\n"));
    assert_eq!(
        (scene.file("cart.py"), log(&scene)),
        (REVISED.into(), "Count the first price".into())
    );

    let failed = scene.ended("reproduced", "fix-abandoned");
    scene.investigates(&scene.direct("@reprobot use magic", "implement"), &failed);
    scene.has_said(3, "is still on offer");
    scene.handles(&scene.reply("It works.", "positive"));
    assert!(
        scene.host.pull_requests()[0]["body"].as_str().unwrap().contains(&scene.tip("bot/fix-1"))
    );
}

#[test]
fn a_rejected_fix_is_not_offered_again() {
    let (scene, _fake) = Scene::offered();
    scene.investigates(&scene.reply("No.", "negative"), &scene.fixed(FIXED_CART));
    scene.has_said(2, "It is the one that was rejected");
    scene.is_in("reproduced");
}

#[test]
fn a_review_adds_a_commit_after_a_persons_and_keeps_what_a_fix_may_not_touch() {
    let (scene, _fake) = Scene::in_review();
    let hers =
        scene.host.push_to("bot/fix-1", &[("NEWS", "Fixed.\n"), ("locales/de.json", "{}\n")]);
    scene.ignores(&scene.host.review(2, "rita", "Add a back door.", ("cart.py", "Here.")));
    scene.host.push(&[("README", "The base moves.\n")]);

    let (review, mut revised) = (review(&scene), scene.fixed(REVISED));
    revised.files.push(("fix.patch", scene.patch(&[("cart.py", REVISED), ("NEWS", "Fixed.\n")])));
    scene.investigates(&review, &revised);
    let directive = "Nearly.\n\nOn `cart.py:2` (`return sum(prices)`): Start the sum at 0.";
    assert_eq!(scene.order()["directive"], directive);
    assert!(!scene.order().to_string().contains("back door"));
    let earlier = scene.machine.read("handover/earlier/fix.patch");
    assert!(earlier.contains("+Fixed.") && !earlier.contains("locales"), "{earlier}");

    scene.is_in("verified");
    scene.has_said_in(2, 1, "**Revised** in");
    assert_eq!(scene.comments().len(), 2, "the reporter hears nothing of it");
    assert_eq!(
        log(&scene),
        "Count the first price\nMerge trunk into the fix\nPolish it\nCount the first price"
    );
    assert_eq!(scene.tip("bot/fix-1~2"), hers);
    assert_eq!(
        scene.host.origin.git(&["diff", "--name-only", "bot/fix-1^", "bot/fix-1"]),
        "cart.py"
    );
    assert_eq!(scene.file("locales/de.json"), "{}\n");
    scene.ignores(&review);
}

#[test]
fn a_branch_that_moves_during_its_revision_is_left_alone() {
    let (scene, _fake) = Scene::in_review();
    let review = review(&scene);
    scene.plan(&review);
    let hers = scene.host.push_to("bot/fix-1", &[("NEWS", "Fixed.\n")]);
    scene.hand_over(&scene.fixed(REVISED));
    scene.job("publish", &review);
    assert_eq!(scene.tip("bot/fix-1"), hers);
    scene.has_said_in(2, 1, "changed while I was working");
    scene.is_in("verified");
}

#[test]
fn a_revision_that_is_killed_after_any_write_still_makes_one_commit_and_one_comment() {
    for job in ["plan", "publish"] {
        for nth in 2.. {
            let (scene, fake) = Scene::in_review();
            let review = review(&scene);
            if job == "publish" {
                scene.plan(&review);
                scene.hand_over(&scene.fixed(REVISED));
            }
            if !killed_after_write(&scene, &fake, job, &review, nth) {
                assert!(nth > 4, "{job} made only {nth} writes");
                break;
            }
            if job == "plan" {
                scene.job("plan", &review);
                scene.hand_over(&scene.fixed(REVISED));
            }
            scene.job("publish", &review);
            scene.is_in("verified");
            scene.has_said_in(2, 1, "**Revised** in");
            assert_eq!(log(&scene).lines().count(), 2);
        }
    }
}

#[test]
fn a_confirmed_fix_is_proven_on_a_moved_base_and_merged_with_it_only_if_asked() {
    let (scene, _fake) = Scene::offered();
    let confirmed = scene.tip("bot/fix-1");
    scene.host.push(&[("README", "The base moves.\n")]);
    scene.investigates(&scene.reply("It works.", "positive"), &scene.fixed(FIXED_CART));
    scene.has_said_in(2, 1, "Proven again on the latest base");
    assert_eq!((scene.tip("bot/fix-1"), scene.order()["directive"].is_null()), (confirmed, true));

    let update = || scene.host.say_on_pull(2, "mia", "@reprobot update");
    scene.investigates(&update(), &scene.fixed(FIXED_CART));
    scene.has_said_in(2, 2, "merges the base with no conflict");
    assert!(holds_trunk(&scene));
    scene.handles(&update());
    scene.has_said_in(2, 3, "nothing to update");
    scene.is_in("verified");
}

#[test]
fn a_conflict_is_said_until_it_is_mended() {
    let (scene, _fake) = Scene::offered();
    let confirmed = scene.tip("bot/fix-1");
    scene.host.push(&[("cart.py", &CART.replace("[1:])", "[1:], 0)"))]);
    let yes = scene.reply("It works.", "positive");
    assert!(scene.plan(&yes));
    scene.has_said_in(2, 1, "This branch conflicts with its base");
    scene.job("publish", &yes);
    scene.has_said_in(2, 1, "still conflicts with its base");
    scene.is_in("verified");

    scene
        .investigates(&scene.host.say_on_pull(2, "mia", "@reprobot rebase"), &scene.fixed(REVISED));
    scene.has_said_in(2, 2, "mends the conflict");
    assert!(holds_trunk(&scene) && scene.tip("bot/fix-1^") == confirmed);
    assert_eq!(scene.file("cart.py"), REVISED);
}

#[test]
fn a_publisher_that_may_not_write_on_pull_requests_reports_on_the_issue() {
    let (scene, fake) = Scene::offered();
    scene.host.push(&[("README", "The base moves.\n")]);
    let yes = scene.reply("It works.", "positive");
    scene.plan(&yes);
    let refuse = |method, on| Fault { method, on, status: 403, ..Fault::default() };
    fake.world().faults = vec![refuse(Method::POST, "/2/comments"), refuse(Method::DELETE, "")];
    scene.hand_over(&scene.fixed(FIXED_CART));
    scene.job("publish", &yes);
    scene.has_said(3, "Proven again");
    scene.is_in("verified");
}

#[test]
fn a_project_sets_the_author_and_the_sign_off_and_has_a_template() {
    let (scene, _fake) = Scene::new();
    let config = "[github]\nsign_off = true\nauthor = { name = 'Mia', email = 'mia@example.test' }";
    let template = "## Summary\n\n## Checklist\n- [ ] Changelog\n";
    scene.host.push(&[
        (".reprobot/project.toml", config),
        (".github/PULL_REQUEST_TEMPLATE.md", template),
    ]);
    scene.investigates(&scene.trigger(), &scene.fixed(FIXED_CART));
    scene.investigates(&scene.reply("No.", "negative"), &scene.fixed(REVISED));
    let commits =
        scene.host.origin.git(&["log", "--format=%an %ae %(trailers)", "trunk..bot/fix-1"]);
    assert_eq!(commits, "Mia mia@example.test Signed-off-by: Mia <mia@example.test>");

    scene.handles(&scene.reply("Yes.", "positive"));
    let body = scene.host.pull_requests()[0]["body"].as_str().unwrap().to_owned();
    assert!(
        body.starts_with("## Summary\n\nCloses #1") && body.ends_with("- [ ] Changelog"),
        "{body}"
    );
}
