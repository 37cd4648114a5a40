//! Things that we did not write agree: an emulator, GitHub's API description, and real payloads.

use std::fs;
use std::process::Command;

use reprobot_github::Event;
use reprobot_github::issue::Source;
use reprobot_record::report::Report;
use serde_json::{Map, Value, json};

use super::emulate::{Emulate, peer};
use super::fake::Request;
use super::host::PEOPLE;
use super::life_cycle::{daily, whole_life};
use super::scene::Scene;
use crate::support::{Machine, Model, Ran};

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(peer(path)).unwrap()).unwrap()
}

#[test]
fn the_life_cycle_passes_against_emulate() {
    let model = Model::start();
    let machine = Machine::with_model(&model, "");
    let emulate = Emulate::start(None);
    whole_life(&Scene::at(&emulate.url, machine, model));
}

#[test]
fn every_request_conforms_to_githubs_description() {
    let (mut scene, fake) = Scene::new();
    whole_life(&scene);
    // The requests that this life did not need.
    scene.token_of = Some("github-actions[bot]");
    let another = scene.host.open_issue("Another", "");
    scene.machine.write(
        "operator.toml",
        scene.machine.read("operator.toml") + "[new_issues]\nper_day = 9\nper_author = 9",
    );
    let in_run = |event| {
        let mut plan = scene.command("plan", &event);
        Ran::of(plan.env("GITHUB_RUN_ID", "77").env("GITHUB_TOKEN", "token-of-job")).exits(0)
    };
    in_run(scene.host.opened(another));
    scene.handles(&daily());
    in_run(scene.host.say(another, "mia", "@reprobot stop"));
    in_run(scene.host.say(another, "mia", "@reprobot investigate"));
    in_run(scene.host.close(another));
    scene.host.review(2, "mia", "Too late", ("cart.py", "Hm"));
    in_run(scene.host.say_on_pull(2, "mia", "@reprobot status"));

    let mut requests = fake.world().requests.clone();
    requests.retain(|request| !PEOPLE.contains(&request.user.as_str()));
    let mint = requests.iter().find(|request| request.path.ends_with("access_tokens")).unwrap();
    let permissions = json!({"issues": "write", "contents": "write", "pull_requests": "write"});
    assert_eq!(mint.body, json!({"repositories": ["cart"], "permissions": permissions}));

    let api = read("openapi-24.0.0.json");
    let mut schemas = Map::new();
    let mut data = Map::new();
    for request in &requests {
        let (id, schema) = schema_of(&api, request);
        let typed = |text: &String| text.parse::<u64>().map_or(json!(text), |number| json!(number));
        let query =
            Map::from_iter(request.query.iter().map(|(name, text)| (name.clone(), typed(text))));
        let sent = data.entry(id).or_insert(json!([])).as_array_mut().unwrap();
        sent.push(json!({"query": query, "body": request.body}));
        schemas.insert(id.into(), json!({"items": schema}));
    }
    assert_eq!(schemas.len(), 23, "{:#?}", schemas.keys().collect::<Vec<_>>());

    let permissions = &api["components"]["schemas"]["app-permissions"];
    let schema =
        json!({"properties": schemas, "components": {"schemas": {"app-permissions": permissions}}});
    let mut ajv = Command::new(peer("node_modules/.bin/ajv"));
    ajv.args(["validate", "--strict=false", "-s"])
        .arg(scene.machine.write("schema.json", schema.to_string()));
    Ran::of(ajv.arg("-d").arg(scene.machine.write("requests.json", json!(data).to_string())))
        .exits(0);
}

/// The operation that a request calls, and a schema that allows only what that operation names.
fn schema_of<'a>(api: &'a Value, request: &Request) -> (&'a str, Value) {
    let parts: Vec<&str> = request.path.split('/').collect();
    let fits = |template: &str| {
        template.split('/').count() == parts.len()
            && template
                .split('/')
                .zip(&parts)
                .all(|(want, part)| want == *part || want.starts_with('{'))
    };
    let method = request.method.as_str().to_lowercase();
    let paths = api["paths"].as_object().unwrap().iter();
    let paths = paths.filter(|(template, item)| fits(template) && item[&method].is_object());
    let (_, item) = paths
        .min_by_key(|(template, _)| template.matches('{').count())
        .unwrap_or_else(|| panic!("{request:?}"));
    let operation = &item[&method];
    assert_ne!(operation["deprecated"], true, "{request:?}");

    let parameters = operation["parameters"].as_array().into_iter().flatten();
    let parameters = parameters
        .map(|it| it["$ref"].as_str().map_or(it, |path| api.pointer(&path[1..]).unwrap()));
    let query = parameters.filter(|it| it["in"] == "query");
    let query =
        Map::from_iter(query.map(|it| (it["name"].as_str().unwrap().into(), it["schema"].clone())));
    let mut body = operation["requestBody"]["content"]["application/json"]["schema"].clone();
    if body.is_null() {
        body = json!({"type": "null"});
    } else if let Some(forms) = body.get("oneOf") {
        body = json!({"anyOf": forms});
    } else {
        body["additionalProperties"] = json!(false);
    }
    let query = json!({"properties": query, "additionalProperties": false});
    (
        operation["operationId"].as_str().unwrap(),
        json!({"properties": {"query": query, "body": body}}),
    )
}

#[test]
fn real_payloads_are_understood() {
    let (mut understood, mut renamed) = (Vec::new(), Vec::new());
    for kind in read("node_modules/@octokit/webhooks-examples/api.github.com/index.json")
        .as_array()
        .unwrap()
    {
        let name = kind["name"].as_str().unwrap();
        for payload in kind["examples"].as_array().unwrap() {
            understood.extend(Event::parse(name, payload));
            let mut payload = payload.clone();
            if matches!(name, "issues" | "issue_comment") {
                let report = Report::parse(payload.to_string().as_bytes()).unwrap();
                assert_eq!(json!(report.title), payload["issue"]["title"]);
                assert_eq!(json!(report.number), payload["issue"]["number"]);
                assert_eq!(report.comments.len(), usize::from(name == "issue_comment"));
            }
            if matches!(name, "pull_request" | "pull_request_review") {
                payload["pull_request"]["head"]["ref"] = json!("bot/fix-7");
                renamed.extend(Event::parse(name, &payload));
            }
            if name == "issues" && payload["action"] == "labeled" {
                payload["label"]["name"] = json!("bot:repro");
                let event = Event::parse(name, &payload);
                assert!(
                    matches!(event, Some(Event::Labelled { issue: 1, ref by, .. }) if by == "Codertocat"),
                    "{event:?}"
                );
            }
        }
    }
    // The examples have no trigger label, no closed issue and no pull request from a fix branch.
    let comment = Event::Commented { issue: 1, by: "Codertocat".into(), comment: 492_700_400 };
    understood.dedup();
    assert_eq!(understood, [comment, Event::Opened { issue: 1 }]);
    renamed.dedup();
    let review = Source::Review { review: 237_895_671 };
    assert!(renamed.contains(&Event::OnPull { issue: 7, pull: 2, source: review }), "{renamed:?}");
    assert!(renamed.contains(&Event::PullClosed { issue: 7, pull: 2 }), "{renamed:?}");
    assert!(renamed.contains(&Event::PullReopened { issue: 7, pull: 2 }), "{renamed:?}");
}
