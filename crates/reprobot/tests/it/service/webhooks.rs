//! Deliveries: which are taken, and where they lead.

use serde_json::json;

use super::deployment::{Deployment, SECRET, classified, deliver, settled, signed, silence};
use crate::api::server::{Server, eventually, send};
use crate::github::emulate::Emulate;
use crate::github::fake::{Fake, Request};
use crate::support::Ran;

#[tokio::test]
async fn emulates_own_webhooks_lead_to_a_pushed_fix_and_then_a_pull_request() {
    // emulate must know the address before the server starts, so it is one that no other test has.
    let address = format!("127.0.0.2:{}", rand::random_range(10_000..20_000));
    let emulate = Emulate::start(Some((&format!("http://{address}/webhooks/github"), SECRET)));
    let site = Deployment::new(&emulate.url, "");
    let server = Server::spawn(&mut site.command(&address)).await;
    settled(&server).await;

    let issue = site.open_issue();
    site.host.trigger(issue, "acme");
    site.reaches(issue, "awaiting-reporter").await;
    assert_eq!(site.host.origin.git(&["show", "bot/fix-1:src/total.sh"]), "echo $(($1 + $2))");
    assert!(site.host.pull_requests().is_empty());

    site.host.say(issue, "rita", "That fixes it, thanks");
    site.reaches(issue, "verified").await;
    let [run] = settled(&server).await.try_into().unwrap();
    let [pull_request] = site.host.pull_requests().try_into().unwrap();
    assert_eq!(
        (&run["result"]["outcome"], &pull_request["head"]["ref"]),
        (&json!("fixed"), &json!("bot/fix-1"))
    );
    assert_eq!(site.comments(issue).len(), 2);
    assert!(server.get("/").await.text.contains("is pull request #2"));
    assert!(server.get("/spend").await.text.contains("reply"));
}

#[tokio::test]
async fn only_a_signed_new_delivery_for_a_listed_repository_is_taken() {
    let fake = Fake::start();
    let site = Deployment::new(&fake.url, "");
    site.model.on("classify", [classified("question")]);
    let server = site.server().await;
    // Otherwise the server could find the label for itself.
    let is_the_search = |request: &Request| request.query.values().any(|it| it == "bot:repro");
    let has_searched = async || fake.world().requests.iter().any(is_the_search).then_some(());
    eventually("the search for missed labels", has_searched).await;
    let delivery = site.host.trigger(site.open_issue(), "mia");
    let body = delivery.payload.to_string();
    let sign = |secret, id, event| signed(&server, secret, id, event, body.clone());
    let mut elsewhere = delivery.clone();
    elsewhere.payload["repository"]["full_name"] = json!("acme/other");

    let statuses = [
        send(sign("another-secret", "1", "issues")).await,
        send(sign(SECRET, "1", "issues").body(format!("{body} "))).await,
        send(sign(SECRET, "", "issues")).await,
        send(signed(&server, SECRET, "1", "issues", "{".into())).await,
        send(signed(&server, SECRET, "1", "issues", " ".repeat(3_000_000))).await,
        send(sign(SECRET, "1", "ping")).await,
        deliver(&server, "1", &elsewhere).await,
    ];
    assert_eq!(statuses.map(|answer| answer.status), [401, 401, 400, 400, 413, 200, 200]);
    assert!(settled(&server).await.is_empty());

    let form =
        url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &body).finish();
    assert_eq!(send(signed(&server, SECRET, "1", "issues", form)).await.status, 202);
    assert_eq!(deliver(&server, "1", &delivery).await.json["status"], "already accepted");
    site.reaches(1, "skipped").await;
    assert_eq!((settled(&server).await.len(), site.comments(1).len()), (1, 1));
    assert!(!crate::api::database_bytes(&site.machine).contains("rita@example.test"));
}

#[tokio::test]
async fn a_label_added_while_no_server_listened_is_picked_up() {
    let site = Deployment::new(&Fake::start().url, "");
    site.model.on("classify", [classified("question")]);
    let labels = format!("/issues/{}/labels", site.open_issue());
    site.host.call("mia", "POST", &labels, json!({"labels": ["bot:repro"]}));
    let _server = site.server().await;
    site.reaches(1, "skipped").await;
}

#[test]
fn a_server_that_could_not_serve_its_repositories_does_not_start() {
    let site = Deployment::new(&Fake::start().url, "");
    for missing in ["REPROBOT_WEBHOOK_SECRET", "APP_PRIVATE_KEY"] {
        Ran::of(site.command("127.0.0.1:0").env(missing, "")).exits(2).says(missing);
    }
    for role in ["REPROBOT_TRIAGE_MODEL", "REPROBOT_FIX_MODEL"] {
        let keyless = Ran::of(site.command("127.0.0.1:0").env(role, "anthropic/claude-sonnet-5-5"));
        keyless.exits(2).says("ANTHROPIC_API_KEY");
    }
    site.machine.write("operator.toml", "[server]\nrepositories = ['cart']");
    Ran::of(&mut site.command("127.0.0.1:0")).exits(2).says("line 2: expected `owner/name`");
}

#[tokio::test]
async fn a_run_links_to_its_page_and_a_command_on_its_pull_request_stops_it() {
    let site = Deployment::new(&Fake::start().url, "url = 'https://bot.example.test'");
    site.model.on("classify", [silence()]);
    let server = site.server().await;
    deliver(&server, "1", &site.host.trigger(site.open_issue(), "mia")).await;
    site.is_called("classify", 1).await;
    let [run] = server.runs("").await.try_into().unwrap();
    let page = format!("(https://bot.example.test/runs/{})", run["runId"].as_str().unwrap());
    assert!(site.comments(1)[0].contains(&page));

    site.host.call("mia", "POST", "/pulls", json!({"head": "bot/fix-1", "base": "trunk"}));
    deliver(&server, "2", &site.host.say_on_pull(2, "mia", "@reprobot stop")).await;
    assert_eq!(settled(&server).await[0]["error"]["code"], "cancelled");
    assert!(site.host.labels(1).is_empty() && site.comments(1).is_empty());
    assert!(site.comments(2)[0].contains("Stopped"));
}
