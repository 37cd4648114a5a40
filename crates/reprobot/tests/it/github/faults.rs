//! Conversations in which GitHub, the runner or the order of events lets the bot down.

use std::fs;

use axum::http::Method;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::fake::{Fake, Fault};
use super::host::{BRANCH, Delivery};
use super::life_cycle::daily;
use super::scene::{FIXED_CART, Scene};
use crate::support::{Ran, Reply};

fn fault(method: Method, on: &'static str, status: u16) -> Fault {
    Fault { method, on, status, ..Fault::default() }
}

/// Runs `job`, and kills it right after its `nth` write to the API or to git. False if it made fewer.
pub fn killed_after_write(
    scene: &Scene,
    fake: &Fake,
    job: &str,
    event: &Delivery,
    nth: usize,
) -> bool {
    let dir = scene.machine.path("");
    let script = format!(
        "#!/bin/sh\ncd '{}'; echo >>writes; [ $(wc -l <writes) = {nth} ] || exit 0\n\
         until [ -s pid ]; do sleep 0.01; done; kill -9 $(cat pid)\n",
        dir.display()
    );
    let hook = git_hook(scene, "post-receive", &script);
    fake.world().after_write = Some(hook.clone());
    let mut process = scene.command(job, event).env("TMPDIR", &dir).spawn().unwrap();
    scene.machine.write("pid", process.id().to_string());
    let status = process.wait().unwrap();
    fake.world().after_write = None;
    fs::remove_file(hook).unwrap();
    assert!(status.success() || status.code().is_none(), "{status}");
    !status.success()
}

fn git_hook(scene: &Scene, name: &str, script: &str) -> std::path::PathBuf {
    // Through a child, since a file that this process has open for writing could not be run.
    let (source, hook) =
        (scene.machine.write(name, script), scene.host.origin.path.join("hooks").join(name));
    Ran::of(std::process::Command::new("install").arg("-D").args([&source, &hook])).exits(0);
    hook
}

#[test]
fn a_publisher_killed_after_any_write_ends_in_the_same_state_when_run_again() {
    let mut kills = 0;
    loop {
        let (scene, fake) = Scene::new();
        let trigger = scene.trigger();
        scene.plan(&trigger);
        scene.hand_over(&scene.fixed(FIXED_CART));
        if !killed_after_write(&scene, &fake, "publish", &trigger, kills + 1) {
            break;
        }
        kills += 1;
        scene.job("publish", &trigger);

        scene.is_in("awaiting-reporter");
        let comment = scene.has_said(1, &scene.tip("bot/fix-1"));
        assert!(comment.contains(&scene.tip("bot/artifacts-1")));
        assert_eq!(scene.host.origin.git(&["rev-list", "--count", "bot/artifacts-1"]), "1");
    }
    assert_eq!(kills, 7, "a token, two branches, a new comment, an old one and two labels");
}

#[test]
fn so_does_a_confirmation() {
    let mut kills = 0;
    loop {
        let (scene, fake) = Scene::offered();
        let yes = scene.reply("It works.", "positive");
        if !killed_after_write(&scene, &fake, "plan", &yes, kills + 1) {
            break;
        }
        kills += 1;
        scene.handles(&yes);

        scene.is_in("verified");
        scene.has_said(2, "#2");
        assert_eq!(scene.host.pull_requests().len(), 1);
    }
    assert_eq!(kills, 5, "a token, the pull request, a comment and two labels");
}

#[test]
fn even_one_that_was_picked_up_at_someone_elses_comment() {
    let (scene, fake) = Scene::offered();
    scene.reply("It works.", "positive");
    let chatter = scene.say("sam", "+1");
    assert!(killed_after_write(&scene, &fake, "plan", &chatter, 3));
    scene.is_in("awaiting-reporter");
    scene.handles(&chatter);
    scene.is_in("verified");
    scene.has_said(2, "#2");
}

#[test]
fn and_so_does_the_start_of_a_retry_or_a_run() {
    for is_retry in [true, false] {
        // After the first write, which mints a token, come the labels and the comment.
        for nth in 2..if is_retry { 5 } else { 6 } {
            let (scene, fake) = Scene::offered();
            let event =
                if is_retry { scene.say("mia", "@reprobot reject") } else { scene.trigger() };
            assert!(killed_after_write(&scene, &fake, "plan", &event, nth));
            scene.job("plan", &event);
            assert_eq!(scene.machine.read("output"), "work=true\n");
            scene.is_in("reproducing");
            scene.has_said(2, "The result will follow");
        }
    }
}

#[test]
fn errors_and_rate_limits_are_waited_out_and_nothing_is_made_twice() {
    let (scene, fake) = Scene::new();
    let reset = Timestamp::now().as_second().to_string();
    let spent = vec![("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", reset)];
    let trigger = scene.trigger();
    fake.world().faults = vec![
        Fault { headers: spent, ..fault(Method::GET, "/permission", 403) },
        Fault {
            headers: vec![("retry-after", "0".into())],
            ..fault(Method::POST, "/1/labels", 429)
        },
        fault(Method::GET, "/pulls", 401),
        fault(Method::POST, "/access_tokens", 500),
        fault(Method::POST, "/comments", 503),
        Fault { too_late: true, ..fault(Method::POST, "/comments", 502) },
        Fault { too_late: true, ..fault(Method::DELETE, "reproducing", 502) },
        Fault { too_late: true, ..fault(Method::POST, "/pulls", 504) },
    ];
    scene.investigates(&trigger, &scene.fixed(FIXED_CART));
    scene.handles(&scene.reply("It works.", "positive"));

    assert!(fake.world().faults.is_empty());
    scene.is_in("verified");
    scene.has_said(2, "#2");
    assert_eq!(scene.host.pull_requests().len(), 1);
}

#[test]
fn a_reply_that_could_not_be_read_is_read_at_the_next_event() {
    let (scene, _fake) = Scene::offered();
    let yes = scene.reply("It works.", "positive");
    scene
        .model
        .on("reply", [Reply::raw(401, json!({"error": {"message": "bad key\n::error::owned"}}))]);
    let failed = Ran::of(&mut scene.command("plan", &yes)).exits(1).says("could not be read");
    assert!(!failed.stderr.contains("\n::"));
    scene.is_in("awaiting-reporter");

    scene.model.on(
        "reply",
        [Reply::tool("submit_reply", json!({"classification": "positive", "explanation": ""}))],
    );
    let chatter: Vec<_> = (0..7).map(|_| scene.say("sam", "+1")).collect();
    scene.handles(&chatter[6]);
    scene.is_in("verified");
}

#[test]
fn events_during_a_run_neither_start_another_nor_end_it() {
    let (scene, _fake) = Scene::new();
    let trigger = scene.trigger();
    scene.plan(&trigger);
    scene.new_runner();
    scene.job("publish", &scene.say("sam", "Any news?"));
    scene.is_in("reproducing");
    let early = scene.reply("It works.", "positive");
    for event in [&trigger, &early, &daily()] {
        scene.ignores(event);
    }
    let too_soon = scene.say("mia", "@reprobot confirm");
    scene.handles(&too_soon);
    scene.has_said(2, "A run is under way");
    scene.new_runner();
    scene.job("publish", &too_soon);

    scene.hand_over(&scene.fixed(FIXED_CART));
    scene.job("publish", &trigger);
    scene.ignores(&early);
    scene.is_in("awaiting-reporter");
}

#[test]
fn an_old_result_does_not_end_a_newer_run() {
    let (scene, _fake) = Scene::new();
    let (first, old) = (scene.trigger(), scene.ended("reproduced", "low-confidence"));
    scene.investigates(&first, &old);
    scene.plan(&scene.trigger());
    scene.hand_over(&old);
    scene.job("publish", &first);
    scene.is_in("reproducing");
}

#[test]
fn a_work_job_that_dies_is_reported_each_time() {
    let (scene, _fake) = Scene::new();
    let dispatch = json!({"inputs": {"issue": "1"}, "sender": {"login": "mia"}});
    let dispatch = Delivery { name: "workflow_dispatch", payload: dispatch };
    for count in 1..=2 {
        scene.plan(&dispatch);
        scene.new_runner();
        scene.job("publish", &dispatch);
        scene.job("publish", &dispatch);
        scene.is_in("failed");
        scene.has_said(count, "ended without a result");
    }
}

#[test]
fn an_issue_closed_during_its_run_gets_no_comment_and_no_branch() {
    let (scene, _fake) = Scene::new();
    let trigger = scene.trigger();
    scene.plan(&trigger);
    scene.host.close(1);
    scene.hand_over(&scene.fixed(FIXED_CART));
    scene.job("publish", &trigger);
    assert_eq!([scene.host.labels(1), scene.comments(), scene.host.bot_branches()], [[""; 0]; 3]);
}

#[test]
fn a_fix_stays_on_the_commit_where_it_was_proven() {
    let (scene, _fake) = Scene::new();
    let (outcome, proven) = (scene.fixed(FIXED_CART), scene.tip(BRANCH));
    scene.host.push(&[("cart.py", "# rewritten\n")]);
    scene.investigates(&scene.trigger(), &outcome);
    assert_eq!(scene.tip("bot/fix-1^"), proven);
    scene.has_said(1, "`trunk` has moved on");
}

#[test]
fn a_confirmation_holds_for_the_offered_commit_only() {
    let (scene, _fake) = Scene::offered();
    scene.host.push_to("bot/fix-1", &[]);
    scene.handles(&scene.reply("It works.", "positive"));
    scene.has_said(2, "no longer ends at the commit");

    scene.host.origin.git(&["branch", "-D", "bot/fix-1"]);
    scene.investigates(&scene.trigger(), &scene.fixed(FIXED_CART));
    scene.host.origin.git(&["branch", "-D", "bot/fix-1"]);
    scene.handles(&scene.say("mia", "@reprobot confirm"));
    scene.has_said(4, "has been deleted");
    scene.is_in("reproduced");
    assert!(scene.host.pull_requests().is_empty());
}

#[test]
fn a_persons_commit_is_never_overwritten_or_deleted() {
    let (scene, _fake) = Scene::offered();
    let hers = ["bot/fix-1", "bot/artifacts-1"].map(|branch| scene.host.push_to(branch, &[]));
    scene.investigates(&scene.trigger(), &scene.fixed("# another try\n"));
    scene.is_in("reproduced");
    assert!(scene.has_said(2, "holds someone's commits").contains("+# another try"));
    scene.handles(&scene.host.close(1));
    assert_eq!([scene.tip("bot/fix-1"), scene.tip("bot/artifacts-1^")], hers);
}

#[test]
fn a_refused_push_or_comment_leaves_no_issue_stuck() {
    let (scene, fake) = Scene::new();
    git_hook(&scene, "pre-receive", "#!/bin/sh\necho protected by a ruleset; exit 1\n");
    scene.investigates(&scene.trigger(), &scene.fixed(FIXED_CART));
    scene.is_in("reproduced");
    scene.has_said(1, "protected by a ruleset");

    let trigger = scene.trigger();
    scene.plan(&trigger);
    fake.world().faults.push(fault(Method::POST, "/comments", 403));
    Ran::of(&mut scene.command("publish", &trigger)).exits(1);
    scene.is_in("failed");
}

#[test]
fn the_sweep_ends_stuck_runs_and_deletes_old_artifacts() {
    let (scene, fake) = Scene::new();
    fake.world().now -= SignedDuration::from_hours(30);
    scene.investigates(&scene.trigger(), &scene.fixed(FIXED_CART));
    scene.plan(&scene.trigger());
    fake.world().now = Timestamp::now();
    scene.say("sam", "Any news?");
    for (issue, author, days) in [(2, "reprobot", 91), (3, "reprobot", 89), (4, "Mia", 91)] {
        let who = format!(
            "{author} <a@example.test> {} +0000",
            Timestamp::now().as_second() - days * 86_400
        );
        let commit =
            format!("tree {}\nauthor {who}\ncommitter {who}\n\nOld\n", scene.tip("trunk^{tree}"));
        let file = scene.machine.write("commit", commit);
        let commit =
            scene.host.origin.git(&["hash-object", "-w", "-t", "commit", file.to_str().unwrap()]);
        scene.host.origin.git(&["branch", &format!("bot/artifacts-{issue}"), &commit]);
    }

    scene.handles(&daily());
    scene.is_in("failed");
    scene.has_said(2, "ended without a result");
    assert_eq!(
        scene.host.bot_branches(),
        ["bot/artifacts-1", "bot/artifacts-3", "bot/artifacts-4", "bot/fix-1"]
    );
    scene.ignores(&daily());
}
