//! Things that we did not write agree: an emulator, GitHub's API description, and real payloads.

use std::fs;
use std::process::Command;

use reprobot_github::Event;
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
    // The requests that this life did not need: who a token is, and when a run began.
    scene.token_of = Some("github-actions[bot]");
    scene.plan(&scene.host.trigger(scene.host.open_issue("Another", ""), "mia"));
    scene.handles(&daily());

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
    assert_eq!(schemas.len(), 17, "{:#?}", schemas.keys().collect::<Vec<_>>());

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
    let mut understood = Vec::new();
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
    // The examples have no trigger label and no closed issue, so only new comments concern the bot.
    let comment = Event::Commented { issue: 1, by: "Codertocat".into(), comment: 492_700_400 };
    assert_eq!(understood, vec![comment; 5]);
}
