//! Exports, live issues, and what triage is told.

use std::process::Command;

use serde_json::json;

use super::{Shop, each, issue, triaged};
use crate::github::fake::Fake;
use crate::github::host::Host;
use crate::support::{Machine, Ran};

#[test]
fn a_bad_entry_stops_nothing() {
    let shop = Shop::new();
    let at = |url: &str| json!({"url": format!("https://github.com/{url}"), "title": "Elsewhere", "body": ""});
    let lines = [
        issue(1, "One", "").to_string(),
        "{\"number\": 2, \"title\": \"cut sh".into(),
        json!({"number": 3, "title": 7, "body": ""}).to_string(),
        json!({"title": "No number"}).to_string(),
        at("acme/other/issues/1").to_string(),
        at("acme/cart/pull/5").to_string(),
        issue(6, "Six", "").to_string(),
    ];
    shop.machine.write("issues.json", lines.join("\n"));
    let ran = shop.run(&["--budget-usd", "0", "--json"]).exits(2);
    assert_eq!(each(ran.json()["issues"].as_array().unwrap(), "title"), json!(["One", "Six"]));
    ran.says("entry 2: it is not valid JSON").says("entry 3: ").says("entry 4: ").says("entry 5: ");
}

#[test]
fn triage_is_given_lookalikes_and_labels_and_its_words_stay_words() {
    let shop = Shop::new();
    let question = "Which version?'; touch planted #\n```\n$(touch planted) @everyone";
    let actions = [("label", "area: totals"), ("label", "invented"), ("ask", question)];
    let actions = actions.map(|(kind, detail)| json!({"type": kind, "detail": detail}));
    shop.model.on("triage", [triaged("needs-info", "low", json!(actions))]);
    let mut original = issue(4, "Coupon is applied twice", "The coupon comes off the total twice.");
    original["labels"] = json!([{"name": "area: totals"}]);
    shop.export(&[original.clone()]);
    shop.issues(&[]);
    shop.export(&[original, issue(9, "Total has the coupon twice", "One coupon, applied twice.")]);

    let issues = shop.issues(&["--out", "out"]);
    assert_eq!(each(&issues, "possiblySame"), json!([[9], [4]]));
    assert_eq!(each(&issues, "duplicateOf"), json!([null, null]));
    let heard = shop.model.heard("triage");
    for told in ["labels: \"area: totals\"", "earlier issue #4", "comes off the total"] {
        assert!(heard.contains(told), "{heard}");
    }

    let page = shop.machine.read("out/backlog.md");
    let commands = page.split_once("```sh\n").unwrap().1.strip_suffix("```\n").unwrap();
    let script = format!("gh() {{ echo \"$# $2 $3 $7\"; }}\n{commands}");
    let ran =
        Ran::of(Command::new("bash").args(["-c", &script]).current_dir(shop.machine.path("")))
            .exits(0);
    let calls: Vec<_> = ran.stdout.lines().map(|line| &line[..line.len().min(26)]).collect();
    assert_eq!(
        calls,
        ["7 comment 4 Which version?", "7 edit 9 area: totals", "7 comment 9 Which version?"]
    );
    assert!(!shop.machine.path("planted").exists() && !page.contains("@everyone"));
}

#[test]
fn with_no_export_the_open_issues_are_read_and_nothing_is_written() {
    let (machine, fake) = (Machine::new(), Fake::start());
    let host = Host::new(&machine, &fake.url, &[("README", "")]);
    let numbers = ["Open", "Closed", "Also open"].map(|title| host.open_issue(title, "Text"));
    host.close(numbers[1]);
    host.say(numbers[2], "sam", "Me too");
    let before = fake.world().requests.len();

    let mut command = machine.reprobot(&["backlog", "--repo", "checkout", "--json"]);
    let api = host.env().into_iter().filter(|(name, _)| name.starts_with("GITHUB_"));
    let command =
        command.envs(api).env("GITHUB_REPOSITORY", "acme/cart").env("GITHUB_TOKEN", "token-of-sam");
    let sheet = Ran::of(command).exits(0).json();
    assert_eq!(each(sheet["issues"].as_array().unwrap(), "title"), json!(["Open", "Also open"]));
    let requests = &fake.world().requests[before..];
    assert!(requests.iter().all(|request| request.method == "GET"));
    assert!(requests.iter().any(|request| request.path.contains("/issues/3/comments")));
}
