use reprobot_record::findings::{FIX_PATCH, REPRO_PATCH};
use reprobot_record::render::Links;
use reprobot_record::run::{Mode, RunRecord};
use serde_json::json;

use super::*;
use crate::issue::{Marker, State, Work};

#[test]
fn the_longest_texts_still_fit_a_comment() {
    let long = "<".repeat(30_000);
    let ran = json!({"exitCode": 1, "timedOut": false, "durationMs": 1, "output": long});
    let findings = json!({
        "outcome": "reproduced", "reason": "unclear-verdict", "baseCommit": "1".repeat(40), "directive": long,
        "reproduction": {"outcome": "reproduced", "notes": long, "command": long, "symptom": long},
        "proof": {"commit": "1".repeat(40), "runs": 3, "failures": 3, "before": ran, "withoutSource": ran},
        "diagnosis": {"rootCause": long, "proposedFix": long, "confidence": "high", "fixApproach": "mechanical"},
        "verdict": {"verdict": "unclear", "matchesReport": true, "reasoning": long},
        "history": {}, "frames": [], "pictures": [], "refusals": [], "blockedHosts": [],
    });
    let mut record =
        RunRecord::accepted("run".into(), Mode::Investigate, jiff::Timestamp::UNIX_EPOCH);
    record.result = Some(serde_json::from_value(findings).unwrap());
    let work = Work { directive: Some(long.clone().into()), ..Work::default() }.for_marker();
    let (commit, title) = ("1".repeat(40), commit_message(&long, 1).0);
    let trial = Some(Trial { command: "pip install".into(), is_ready: true });
    let pushed =
        Pushed { commit, title, change: Some(Change::Diff(long.clone())), trial, moved_on: None };
    let audience =
        Audience { issue: &Issue::default(), mention: "@reprobot".into(), repository: "" };
    let comment = audience.run(&RunReport {
        key: "key",
        work: &work,
        state: State::AwaitingReporter,
        watch: None,
        record: &record,
        attachments: &[REPRO_PATCH, FIX_PATCH]
            .map(|name| (name.into(), long.clone().into()))
            .into(),
        links: Links::default(),
        delivery: Some(Delivery::Pushed(pushed)),
    });
    let comment = Marker::Started { work, watch: None, workflow_run: None }.on(&comment);
    assert!(comment.len() < 65_536, "{}", comment.len());
    assert!(comment.contains("### Reproduction") && comment.contains("too long for a comment"));
}

#[test]
fn the_body_goes_into_the_template_where_it_asks_for_a_description() {
    let (commit, confirmation_url, proof) = ("c0ffee", "", "PROOF");
    let pull = PullRequest {
        issue: 7,
        commit,
        confirmed_by: "rita",
        confirmation: "Yes",
        confirmation_url,
        proof,
    };
    let within = |template| pull.body_within(template).unwrap().replace(&pull.body(), "BODY");
    assert_eq!(
        within("<!--\r\n# What to do\r\n-->\r\n## Summary\r\n## Checklist\r\n- [ ] Tests"),
        "<!--\n# What to do\n-->\n## Summary\n\nBODY\n\n## Checklist\n- [ ] Tests"
    );
    assert_eq!(within("- [ ] Signed"), "BODY\n\n- [ ] Signed");
    assert!(!within("For example: Fixes #123").contains("Fixes #123"));
}
