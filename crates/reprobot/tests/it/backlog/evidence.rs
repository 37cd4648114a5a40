//! What running shows: already fixed, and the same bug.

use serde_json::json;

use super::{BY_ZERO, CART, Shop, crash, each, fixes_with, issue};

const FREE: [&str; 2] = ["--budget-usd", "0"];
const NEGATIVE: &str = "ValueError: a count cannot be negative";
const OUT_OF_RANGE: &str = "IndexError: list index out of range";

#[test]
fn with_no_model_crashes_are_sorted_by_where_they_fail_and_what_fixed_them() {
    let shop = Shop::new();
    let mended = CART.replace("prices[0]", "prices[0] if prices else None");
    let fix = shop.repo.commit("Allow an empty cart", &[("cart.py", &mended)]);
    shop.repo.commit("Add notes", &[("NOTES", "")]);
    shop.export(&[
        crash(12, "split(10, 0)", BY_ZERO),
        crash(3, "mean([])", BY_ZERO),
        // The same error, in another frame.
        crash(13, "rate(1, 0)", BY_ZERO),
        // Two bugs that end in one guard.
        crash(14, "remove(1)", NEGATIVE),
        crash(15, "refund(1)", NEGATIVE),
        crash(16, "first([])", OUT_OF_RANGE),
        // It never failed, so it was never fixed.
        crash(17, "first([1])", OUT_OF_RANGE),
        issue(18, "Dark mode", "It would be nice."),
    ]);
    let issues = shop.issues(&FREE);
    assert_eq!(each(&issues, "issueNumber"), json!([3, 12, 13, 14, 15, 16, 17, 18]));
    assert_eq!(each(&issues, "duplicateOf"), json!([null, 3, null, null, null, null, null, null]));
    assert_eq!(each(&issues, "fixedBy"), json!([null, null, null, null, null, fix, null, null]));
    assert_eq!(
        each(&issues[4..], "outcome"),
        json!(["reproduced", "not-reproduced", "skipped", "skipped"])
    );
    assert_eq!(issues[5]["reason"], "already-fixed");
    assert!(issues[3]["possiblySame"].as_array().unwrap().contains(&json!(15)), "{:#}", issues[3]);

    let commands = [
        format!(
            "gh issue close 16 --repo acme/cart --reason completed --comment 'Fixed by {fix}.'"
        ),
        "gh issue close 12 --repo acme/cart --reason 'not planned' --comment 'Duplicate of #3'"
            .into(),
    ];
    let table = shop
        .run(&[&FREE[..], &["--out", "out"]].concat())
        .exits(0)
        .says("same error as #3, at cart.py:2");
    let page = shop.machine.read("out/backlog.md");
    for text in [&table.stdout, &page] {
        let order = ["Close as fixed", &commands[0], &commands[1], "rate(1, 0)", "Dark mode"];
        assert!(order.map(|part| text.find(part).expect(part)).is_sorted(), "{text}");
    }
    let runs = shop.machine.run(&["runs", "list", "--json"]).json();
    assert_eq!((runs.as_array().unwrap().len(), shop.model.requests().len()), (7, 0));
}

#[test]
fn one_fix_shows_a_duplicate_in_another_frame_and_spares_paying_for_it() {
    let shop = Shop::new();
    fixes_with(
        &shop.model,
        r"grep -q 'or \[0\]' cart.py || sed -i 's/prices\[0\]/(prices or [0])[0]/; s/min(prices)/min(prices or [0])/' cart.py",
    );
    let empty = "TypeError: 'NoneType' object is not iterable";
    shop.export(&[
        crash(1, "first([])", OUT_OF_RANGE),
        crash(2, "cheapest(None)", empty),
        crash(3, "first(list())", OUT_OF_RANGE),
    ]);
    let issues = shop.issues(&["--out", "out"]);
    assert_eq!(
        each(&issues, "next"),
        json!(["review-fix", "close-as-duplicate", "close-as-duplicate"])
    );
    assert_eq!(each(&issues, "duplicateOf"), json!([null, 1, 1]));
    assert_eq!(issues[1]["why"], "The fix for #1 makes its reproduction pass.");
    assert_eq!((shop.calls("classify"), shop.calls("triage")), (1, 0));
    shop.repo.git(&["apply", "--check", "../out/issue-1/fix.patch"]);

    let calls = shop.model.requests().len();
    assert_eq!(shop.issues(&[]), issues);
    assert_eq!(shop.model.requests().len(), calls);
}

#[test]
fn a_stored_reproduction_is_run_again_at_a_later_commit() {
    let shop = Shop::new();
    let reports = [issue(1, "A rate is too high", "See it."), issue(2, "A mean is off", "See it.")];
    shop.machine.write("none.toml", "");
    for (report, call) in reports.iter().zip(["rate(1, 0)", "mean([])"]) {
        shop.machine.write("one.json", report.to_string());
        let command = format!("python3 -c 'import cart; cart.{call}'");
        let flags = ["--config", "none.toml", "--run", &command, "--symptom", BY_ZERO];
        shop.machine
            .run(&[&["investigate", "one.json", "--repo", "repo"], &flags[..]].concat())
            .exits(0);
    }
    let mended = CART.replace("used / stock", "used / (stock or 1)");
    let fix = shop.repo.commit("Allow an empty stock", &[("cart.py", &mended)]);
    // Its frame moves, and is still the frame of a new report's crash.
    shop.repo.commit("Say what it is", &[("cart.py", &format!("# Carts\n{mended}"))]);
    shop.export(&[&reports[..], &[crash(3, "split(1, 0)", BY_ZERO)]].concat());

    let issues = shop.issues(&FREE);
    assert_eq!(each(&issues, "next"), json!(["close-as-fixed", "decide", "close-as-duplicate"]));
    assert_eq!((&issues[0]["fixedBy"], &issues[2]["duplicateOf"]), (&json!(fix), &json!(2)));
}
