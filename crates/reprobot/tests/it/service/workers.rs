//! Jobs: resumed, limited, cancelled and retried.

use reqwest::Method;
use serde_json::{Value, json};

use super::deployment::{Deployment, classified, deliver, fix, settled, silence};
use crate::api::RUNS;
use crate::api::server::{Server, eventually, send};
use crate::github::fake::{Fake, Fault};
use crate::support::Reply;

async fn cancel(server: &Server, run: &Value) {
    let path = format!("{RUNS}/{}/cancel", run["runId"].as_str().unwrap());
    assert_eq!(send(server.request(Method::POST, &path)).await.status, 202);
}

#[tokio::test]
async fn an_investigation_resumes_after_a_kill_and_a_restart_without_paying_twice() {
    let site = Deployment::new(&Fake::start().url, "");
    site.model.on("fix", [silence(), silence()].into_iter().chain(fix()));
    let killed = site.server().await;
    deliver(&killed, "1", &site.host.trigger(site.open_issue(), "mia")).await;
    site.is_called("fix", 1).await;
    let is_saved =
        async || killed.runs("").await.pop().filter(|run| run["result"]["verdict"].is_object());
    let before = eventually("the verdict to be stored", is_saved).await;
    let calls = || ["classify", "reproduce", "diagnose", "verify"].map(|stage| site.calls(stage));
    let paid_for = calls();
    drop(killed);
    site.host.push(&[("README", "The branch moves on meanwhile")]);

    let mut stopped = site.server().await;
    site.is_called("fix", 2).await;
    assert_eq!(stopped.stop().await, Some(0));

    let server = site.server().await;
    site.reaches(1, "awaiting-reporter").await;
    let [run] = settled(&server).await.try_into().unwrap();
    assert_eq!(calls(), paid_for);
    assert_eq!((&run["runId"], &run["accounting"]["totalTokens"]), (&before["runId"], &json!(770)));
    assert_eq!(run["result"]["baseCommit"], before["result"]["baseCommit"]);
    assert_eq!(site.comments(1).len(), 1);
}

#[tokio::test]
async fn runs_wait_their_turn_replies_do_not_and_either_kind_of_run_can_be_cancelled() {
    let site = Deployment::new(&Fake::start().url, "investigations = 1");
    site.model.on("classify", [classified("question"), silence()]);
    let server = site.server().await;
    let [answered, running, waiting] = [(); 3].map(|()| site.open_issue());
    deliver(&server, "1", &site.host.trigger(answered, "mia")).await;
    site.reaches(answered, "skipped").await;
    deliver(&server, "2", &site.host.trigger(running, "mia")).await;
    site.is_called("classify", 2).await;
    deliver(&server, "3", &site.host.trigger(waiting, "mia")).await;
    let queued =
        eventually("a queued run", async || server.runs("state=accepted").await.pop()).await;

    deliver(&server, "4", &site.host.say(answered, "mia", "@reprobot this is as designed")).await;
    site.reaches(answered, "by-design").await;

    cancel(&server, &queued).await;
    site.reaches(waiting, "failed").await;
    let [live] = server.runs("state=running").await.try_into().unwrap();
    cancel(&server, &live).await;
    site.reaches(running, "failed").await;
    for run in [queued, live] {
        assert_eq!(server.stored(&run).await["error"]["code"], "cancelled");
    }
    assert_eq!(site.calls("classify"), 2);
}

#[tokio::test]
async fn a_step_that_fails_halfway_is_tried_again_from_its_stored_plan() {
    let fake = Fake::start();
    let site = Deployment::new(&fake.url, "");
    site.model.on("classify", [classified("question")]);
    let server = site.server().await;
    settled(&server).await;
    let delivery = site.host.trigger(site.open_issue(), "mia");
    // By then the trigger is gone, so a new decision would be to do nothing.
    let fault =
        Fault { method: Method::POST, on: "/issues/1/labels", status: 422, ..Fault::default() };
    fake.world().faults.push(fault);
    deliver(&server, "1", &delivery).await;
    site.reaches(1, "skipped").await;
    assert!(server.log().contains("will try again"));
}

#[tokio::test]
async fn a_project_file_that_does_not_parse_is_reported_on_the_issue() {
    let site = Deployment::new(&Fake::start().url, "");
    site.host.push(&[(".reprobot/project.toml", "setpu = 'make'")]);
    let server = site.server().await;
    deliver(&server, "1", &site.host.trigger(site.open_issue(), "mia")).await;
    site.reaches(1, "failed").await;
    assert!(site.comments(1)[0].contains("setpu"), "{:?}", site.comments(1));
    assert_eq!(settled(&server).await[0]["state"], "failed");
}

#[tokio::test]
async fn closing_an_issue_stops_its_run() {
    let site = Deployment::new(&Fake::start().url, "");
    site.model.on("classify", [silence()]);
    let server = site.server().await;
    deliver(&server, "1", &site.host.trigger(site.open_issue(), "mia")).await;
    site.is_called("classify", 1).await;
    deliver(&server, "2", &site.host.close(1)).await;
    assert_eq!(settled(&server).await[0]["error"]["code"], "cancelled");
    assert!(site.host.labels(1).is_empty() && site.comments(1).is_empty());
    assert!(!server.get("/").await.text.contains("The total is wrong"));
}

#[tokio::test]
async fn what_an_interrupted_stage_cost_still_counts_for_its_run() {
    let site = Deployment::new(&Fake::start().url, "");
    site.model.on("fix", [Reply::bash("true"), silence()].into_iter().chain(fix()));
    let killed = site.server().await;
    deliver(&killed, "1", &site.host.trigger(site.open_issue(), "mia")).await;
    site.is_called("fix", 2).await;
    let tokens = |run: &Value| run["accounting"]["totalTokens"].as_u64();
    let is_stored = async || killed.runs("").await.pop().filter(|run| tokens(run) == Some(660));
    eventually("the sixth call to be on the record", is_stored).await;
    drop(killed);

    assert_eq!(tokens(&settled(&site.server().await).await[0]), Some(880));
}

fn take_label_off(site: &Deployment, issue: u64) {
    let path = format!("/issues/{issue}/labels/triage%2Freproducing");
    site.host.call("mia", "DELETE", &path, Value::Null);
}

#[tokio::test]
async fn a_new_request_replaces_a_live_run_and_a_withdrawn_one_costs_nothing() {
    let site = Deployment::new(&Fake::start().url, "investigations = 1");
    site.model.on("classify", [silence(), classified("question")]);
    let server = site.server().await;
    let [restarted, withdrawn] = [(); 2].map(|()| site.open_issue());
    deliver(&server, "1", &site.host.trigger(restarted, "mia")).await;
    site.is_called("classify", 1).await;
    deliver(&server, "2", &site.host.trigger(withdrawn, "mia")).await;
    eventually("a queued run", async || server.runs("state=accepted").await.pop()).await;

    take_label_off(&site, withdrawn);
    take_label_off(&site, restarted);
    deliver(&server, "3", &site.host.trigger(restarted, "mia")).await;
    site.reaches(restarted, "skipped").await;
    let runs = settled(&server).await;
    let errors: Vec<_> = runs.iter().map(|run| run["error"]["code"].as_str()).collect();
    assert_eq!(errors, [None, Some("cancelled"), Some("cancelled")]);
    assert_eq!((site.comments(restarted).len(), site.comments(withdrawn).len()), (1, 0));
    assert_eq!(site.calls("classify"), 2);
}
