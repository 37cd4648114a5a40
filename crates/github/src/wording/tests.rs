use reprobot_record::findings::{FIX_PATCH, REPRO_PATCH};
use reprobot_record::render::Links;
use reprobot_record::run::{Mode, RunRecord};
use serde_json::json;

use super::*;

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
    let comment = Audience { issue: 1, reporter: "reporter", mention: "@reprobot", log: None }.run(
        &RunReport {
            key: "key",
            record: &record,
            attachments: &[REPRO_PATCH, FIX_PATCH]
                .map(|name| (name.into(), long.clone().into()))
                .into(),
            links: Links::default(),
            delivery: None,
        },
    );
    assert!(comment.len() < 65_536, "{}", comment.len());
    assert!(comment.contains("### Reproduction") && comment.contains("too long for a comment"));
}
