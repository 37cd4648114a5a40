//! What a run's page and its card say of each ending.

use jiff::Timestamp;
use reprobot_record::event::Event;
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Stage;
use serde_json::json;

use super::{fixed, running, store_of};
use crate::api::server::Server;
use crate::api::{answer, request, triaging};
use crate::service::browser::Browser;

#[tokio::test]
async fn each_ending_says_why_and_what_to_do_next() {
    let (_model, machine) = triaging([answer()], "");
    let store = store_of(&machine).await;
    let unproven = json!({"proof": null, "diagnosis": null, "verdict": null, "fix": null});
    let asking =
        json!({"outcome": "needs-info", "notes": "Tried", "questions": ["Which currency?"]});
    let intended = json!({
        "verdict": "intended-behavior", "matchesReport": true, "reasoning": "The manual says so",
        "citations": [{"path": "README", "quote": "Rounds down"}],
    });
    let refusals = json!([{"stage": "fix", "why": "The fix breaks test_tax."}]);
    let endings = [
        ("failed", vec![unproven.clone()]),
        (
            "asks",
            vec![
                unproven,
                json!({"outcome": "not-reproduced", "reason": "needs-info", "reproduction": asking}),
            ],
        ),
        (
            "intended",
            vec![
                json!({"outcome": "by-design", "reason": "intended-behavior", "verdict": intended, "fix": null}),
            ],
        ),
        (
            "refused",
            vec![json!({"outcome": "reproduced", "reason": "unproven", "refusals": refusals})],
        ),
    ];
    for ((id, changes), number) in endings.into_iter().zip(1..) {
        let mut findings = fixed();
        findings["proof"]["fix"] = json!(null);
        for change in changes {
            findings.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        }
        let mut record = running(id, number, findings);
        store.save(&record).await.unwrap();
        if id == "refused" {
            store.append(id, Event::Stage { stage: Stage::Fix });
        }
        let error = RunError::new(ErrorCode::SetupFailed, "npm found no lock file");
        record.end(if id == "failed" { Err(error) } else { Ok(()) }, Timestamp::now());
        store.save(&record).await.unwrap();
    }
    let server = Server::start(&machine).await;
    let browser = Browser::on(&server);

    let cards = [
        ("#maintainer", "The project's set-up failed."),
        ("#maintainer", "No fix held up when it was tested."),
        ("#reporter", "The report lacks something that a reproduction needs."),
        ("#aside", "the project says that it should."),
    ];
    for (column, why) in cards {
        assert!(browser.text(column).contains(why), "{}", browser.text("main"));
    }
    let pages = [
        ("failed", "npm found no lock file", "reprobot doctor"),
        ("asks", "Which currency?", "Ask the reporter"),
        ("intended", "Rounds down", "Close the issue"),
        ("refused", "The fix breaks test_tax.", "give a directive"),
    ];
    for (id, why, next) in pages {
        browser.open(&server, &format!("/runs/{id}"));
        let page = browser.text("main");
        assert!(page.contains(why) && browser.text("#next").contains(next), "{page}");
        assert!(id == "refused" || !page.contains("Proposed fix"), "{page}");
    }
    assert_eq!(
        browser.all(".stages span"),
        ["Done", "Done", "Done", "Done", "Not proven", "Not run"]
    );

    let dry = server.triage(&request(json!({"dryRun": true}))).await.json;
    for path in [format!("/runs/{}", dry["runId"].as_str().unwrap()), "/runs?issueNumber=7".into()]
    {
        browser.open(&server, &path);
        assert_eq!(browser.all(".badge"), ["Dry run"]);
    }
}
