mod inert;

use serde_json::{Value, json};

use super::*;
use crate::findings::{FIX_PATCH, REPRO_PATCH};

const BASE: &str = "1111111111111111111111111111111111111111";

/// A proven fix with all that a report can hold, its free text being `words` where given.
fn fixed(words: Option<&str>) -> Value {
    let say = |usual| words.unwrap_or(usual);
    let output = format!("{}E  assert 2 == 3\n{}1 failed", ".\n".repeat(12), "-\n".repeat(12));
    let ran = |code: i32, output| json!({"exitCode": code, "timedOut": false, "durationMs": 40, "output": say(output)});
    let check = |name, status| json!({"name": say(name), "status": status});
    json!({
        "outcome": "fixed", "reason": "proven-fix", "baseCommit": BASE,
        "classification": {"kind": "bug", "area": "api", "requiresBrowser": false, "summary": say("A price is lost.")},
        "reproduction": {
            "outcome": "reproduced", "notes": say("Added a test with two prices."),
            "command": say("pytest tests/test_cart.py"), "symptom": say("assert 2 == 3"),
        },
        "proof": {
            "commit": BASE, "runs": 10, "failures": 4,
            "before": ran(1, &output),
            "withoutSource": ran(2, "no module"),
            "fix": {
                "passes": 10, "after": ran(0, "1 passed"),
                "checks": [check("test", "passed"), check("e2e", "passed-on-rerun"), check("lint", "already-failing"), check("docs", "not-run")],
                "changedFiles": [say("cart.py")], "changedTests": [say("tests/test_cart.py")], "changedDependencies": [say("uv.lock")],
            },
        },
        "diagnosis": {
            "rootCause": say("`total` slices the first price off."), "proposedFix": say("Drop the slice."),
            "confidence": "high", "fixApproach": "mechanical", "locations": [{"path": say("cart.py"), "line": 2}],
        },
        "verdict": {"verdict": "bug", "matchesReport": true, "reasoning": say("A total counts every price.")},
        "fix": {"fixed": true, "commitMessage": say("Count it"), "notes": say("Empty carts still work."), "removedTests": [say("test_skips_first")]},
        "history": {"brokenBy": "2".repeat(40), "subject": say("Speed up totals")},
        "frames": [{"path": say("cart.py"), "line": 2}],
        "pictures": [{"file": "screenshots/cart (1).png", "description": say("The total is 2"), "moment": "before"}],
        "refusals": [{"stage": "reproduce", "why": say("The command passed.")}],
        "blockedHosts": [say("rates.example.test")],
    })
}

fn record(findings: Value) -> RunRecord {
    let mut record = RunRecord::accepted(
        "run-1".into(),
        crate::run::Mode::Investigate,
        jiff::Timestamp::UNIX_EPOCH,
    );
    record.result = Some(serde_json::from_value(findings).unwrap());
    record
}

fn attachments(patch: &str) -> Attachments {
    [REPRO_PATCH, FIX_PATCH, "screenshots/cart (1).png"]
        .map(|name| (name.into(), patch.into()))
        .into()
}

/// The proven fix, once these parts of it have changed.
fn fixed_with(changes: Value) -> Value {
    let mut findings = fixed(None);
    for (path, value) in changes.as_object().unwrap() {
        *path.split('.').fold(&mut findings, |value, key| &mut value[key]) = value.clone();
    }
    findings
}

fn report_with(changes: Value) -> String {
    report(&record(fixed_with(changes)), &attachments("+patch"))
}

/// What a comment says of a run.
fn linked(record: &RunRecord, attachments: &Attachments, links: &Links) -> String {
    let page = Page { record, attachments, links };
    [vec![banner(record)], page.body(), page.patches(), vec![footer(record, links, None)]]
        .concat()
        .join("\n\n")
}

#[track_caller]
fn check(changes: Value, says: &[&str], never_says: &[&str]) {
    let report = report_with(changes);
    for text in says {
        assert!(report.contains(text), "expected {text:?} in:\n{report}");
    }
    for text in never_says {
        assert!(!report.contains(text), "did not expect {text:?} in:\n{report}");
    }
}

#[test]
fn a_report_with_everything() {
    insta::assert_snapshot!(report_with(json!({})));
}

#[test]
fn a_claim_without_its_proof_is_not_shown_as_fact() {
    check(
        json!({"outcome": "not-reproduced", "reason": "unproven", "proof": null, "fix": null}),
        &["**Not reproduced:**", "which is not proven", "A lead, not a finding"],
        &["### Reproduction", "pytest", "+patch", "Drop the slice"],
    );
    check(
        json!({"outcome": "reproduced", "reason": "unproven", "proof.fix": null}),
        &["**Reproduced in 4 of 10 runs:**", "No fix is offered", "untested"],
        &["**passes**", "The fix, as a patch", "git apply"],
    );
    for missing in ["proof", "proof.fix", "fix"] {
        check(json!({missing: null}), &["**Unproven:**"], &["and fixed"]);
    }
    check(json!({"outcome": "by-design"}), &["**Unproven:**"], &["By design"]);
    let unclear = json!({"verdict": "unclear", "matchesReport": true, "reasoning": "Both ways.", "citations": [{"path": "a", "quote": "invented"}]});
    check(json!({"verdict": unclear}), &["Is it a bug?"], &["invented"]);
}

#[test]
fn each_ending_shows_what_it_has() {
    let unproven = |outcome, reason, attempt| {
        json!({
            "outcome": outcome, "reason": reason, "proof": null, "fix": null, "remedy": "Install it.",
            "reproduction.outcome": attempt, "reproduction.notes": "1. Which version?",
        })
    };
    check(
        unproven("not-reproduced", "needs-info", "needs-info"),
        &["Questions for the reporter\n\n> 1. Which version?"],
        &[],
    );
    check(unproven("skipped", "needs-browser", "skipped"), &["**Skipped:**", "Install it."], &[]);
    check(
        json!({"outcome": "reproduced", "reason": "needs-model", "proof.fix": null, "fix": null, "diagnosis": null}),
        &["takes a model", "own frames, innermost first: `cart.py:2`", "with no model"],
        &[],
    );
    check(
        json!({"outcome": "failed", "reason": "budget-stopped", "proof.fix": null, "fix": null}),
        &["**Could not finish:**", "### Reproduction", "Likely cause"],
        &["Not reproduced"],
    );
    check(
        json!({"outcome": "reproduced", "reason": "needs-model", "reproduction.approach": "command"}),
        &["the given command fails here"],
        &["as reported", "own code"],
    );
    check(
        json!({"proof.fix.checks": [{"name": "build", "status": "already-failing"}]}),
        &["as they already did without the fix:** `build`"],
        &["Checks that pass"],
    );
    check(
        json!({"proof.before.timedOut": true, "proof.fix.checks": []}),
        &["**never ends**", "No checks ran"],
        &[],
    );
}

#[test]
fn a_bug_that_has_gone_is_shown_at_the_release_that_had_it() {
    let release = "3".repeat(40);
    let record = record(fixed_with(json!({
        "outcome": "not-reproduced", "reason": "already-fixed", "diagnosis": null, "fix": null,
        "proof.commit": release, "proof.fix": null, "verdict.verdict": "unclear",
        "history": {"range": {"after": release, "until": "4".repeat(40)}},
    })));
    let comment = linked(
        &record,
        &Attachments::new(),
        &Links { repository: Some("REPO".into()), artifacts: None },
    );
    for text in [
        "**Already fixed:**",
        &format!("{release}) it **fails**"),
        &format!("{BASE}), the commit that was investigated, it **passes**"),
        &format!("REPO/blob/{release}/cart.py#L2"),
        "It was fixed after [`3333333`]",
    ] {
        assert!(comment.contains(text), "expected {text:?} in:\n{comment}");
    }
    assert!(!comment.contains("Is it a bug?"));
}
