//! The budget, the order of the work, and going on after a stop.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::{BY_ZERO, Shop, classified, crash, each, fixes_with, issue, triaged};
use crate::api::server::eventually;
use crate::support::{Ran, Reply};

fn reports(count: u64) -> Vec<Value> {
    (1..=count).map(|n| issue(n, &format!("Fault{n}"), &format!("Steps{n}"))).collect()
}

/// About a cent.
fn dear(mut reply: Reply) -> Reply {
    reply.body["usage"] =
        json!({"prompt_tokens": 1000, "completion_tokens": 500, "total_tokens": 1500});
    reply
}

#[test]
fn a_budget_holds_and_the_next_pass_pays_only_for_what_is_left_or_changed() {
    let shop = Shop::new();
    shop.model.on("triage", [dear(triaged("answer", "low", json!([])))]);
    let mut reports = reports(12);
    shop.export(&reports);
    let sheet =
        shop.run(&["--budget-usd", "0.06", "--json"]).exits(0).says("The budget is spent").json();
    let paid = shop.calls("triage");
    assert!((1..6).contains(&paid) && sheet["costUsd"].as_f64().unwrap() <= 0.06, "{sheet:#}");

    assert_eq!(each(&shop.issues(&[]), "next"), json!(vec!["decide"; 12]));
    assert_eq!(shop.calls("triage"), 12);

    reports[0]["comments"] = json!([{"author": {"login": "rita"}, "body": "More detail"}]);
    reports[1]["comments"] = json!([{"author": {"login": "stale[bot]"}, "body": "Is this stale?"}]);
    shop.export(&reports);
    shop.repo.commit("Triage does not read the code", &[]);
    shop.issues(&[]);
    assert_eq!(shop.calls("triage"), 13);
}

#[test]
fn an_unusable_answer_is_not_paid_for_again() {
    let shop = Shop::new();
    shop.model.on("triage", [Reply::text("I would rather not.")]);
    shop.export(&reports(1));
    shop.issues(&[]);
    shop.issues(&[]);
    assert_eq!(shop.machine.run(&["runs", "list", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn a_proven_crash_and_then_the_gravest_report_are_investigated_first() {
    let shop = Shop::new();
    // A budget this small has triage go one report at a time, the newest first.
    let answers = [("reproduce", "low"), ("reproduce", "high"), ("needs-info", "high")];
    shop.model
        .on("triage", answers.map(|(decision, severity)| triaged(decision, severity, json!([]))))
        .on("classify", [classified("question")]);
    shop.export(
        &[reports(3), vec![crash(4, "mean([])", BY_ZERO), crash(5, "split(1, 0)", BY_ZERO)]]
            .concat(),
    );
    // The duplicate is not paid for, though the model sets its original aside.
    assert_eq!(shop.issues(&["--budget-usd", "0.4"])[4]["duplicateOf"], 4);
    let asked = shop.model.requests().into_iter().filter(|request| request.stage == "classify");
    let titles = ["mean([])", "split(1, 0)", "Fault1", "Fault2", "Fault3"];
    let asked =
        asked.map(|it| titles.into_iter().find(|title| it.body.to_string().contains(title)));
    assert_eq!(asked.flatten().collect::<Vec<_>>(), ["mean([])", "Fault2", "Fault3"]);
}

#[tokio::test]
async fn a_pass_that_is_stopped_or_killed_goes_on_from_its_last_stage() {
    for signal in ["INT", "KILL"] {
        let shop = Shop::new();
        let edit = "sed -i 's|amount / among$|amount / (among or 1)|' cart.py";
        fixes_with(&shop.model, edit);
        shop.model.on("verify", [Reply::text("").after(Duration::from_hours(1))]);
        shop.export(&[crash(1, "mean([])", BY_ZERO)]);
        let mut command = shop.machine.reprobot(&["backlog", "issues.json", "--repo", "repo"]);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the verify stage", async || (shop.calls("verify") > 0).then_some(())).await;
        // A second process leaves the live run alone.
        shop.run(&[]).exits(0).says("Another process is at work on it");
        Ran::of(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]))
            .exits(0);
        let stopped = Ran::from(child.wait_with_output().unwrap());
        if signal == "INT" {
            stopped.exits(1).says("Run it again to go on").says("mean([]) crashes");
        }

        fixes_with(&shop.model, edit);
        assert_eq!(shop.issues(&[])[0]["outcome"], "fixed");
        assert_eq!([shop.calls("classify"), shop.calls("diagnose")], [1, 2], "{signal}");
    }
}

#[test]
fn a_fault_that_every_run_would_meet_stops_the_pass_and_is_not_remembered() {
    let shop = Shop::new();
    shop.model.on("triage", [Reply::raw(401, json!({"error": {"message": "bad key"}}))]);
    shop.export(&reports(30));
    shop.run(&[]).exits(1).says("Mend this");
    assert!(shop.calls("triage") <= 8);
    shop.model.on("triage", [triaged("answer", "low", json!([]))]);
    assert_eq!(each(&shop.issues(&[]), "next"), json!(vec!["decide"; 30]));

    shop.repo.write(".reprobot/project.toml", "setup = 'echo no registry; false'");
    shop.export(&[crash(1, "mean([])", BY_ZERO), crash(2, "rate(1, 0)", BY_ZERO)]);
    let ran = shop.run(&[]).exits(1).says("no registry");
    assert_eq!(ran.stderr.matches("Could not finish").count(), 1, "{}", ran.stderr);
}
