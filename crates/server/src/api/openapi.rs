//! The OpenAPI document. Its schemas come from the types that the handlers read and write.

use reprobot_record::run::RunRecord;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::request::RunRequest;
use super::{CANCEL, Health, RUN, RUNS, RunList, RunsQuery};
use crate::refusal::Refusal;

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut answers = settings.clone().for_serialize().into_generator();
    let content = |schema| json!({"application/json": {"schema": schema}});
    let record = content(answers.subschema_for::<RunRecord>());
    let list = content(answers.subschema_for::<RunList>());
    let health = content(answers.subschema_for::<Health>());
    let refusal = content(answers.subschema_for::<Refusal>());
    let mut requests = settings.with(|settings| settings.inline_subschemas = true).into_generator();
    let request = content(requests.subschema_for::<RunRequest>());
    let filters = parameters(requests.subschema_for::<RunsQuery>().to_value());

    let responses = |listed: &[(u16, &str, &Value)]| {
        let any = [(401, "No valid token", &refusal), (503, "The store is down or full", &refusal)];
        let all = listed.iter().chain(&any).map(|(status, description, content)| {
            (status.to_string(), json!({"description": description, "content": content}))
        });
        all.collect::<Map<_, _>>()
    };
    let header = |name, description| json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}});
    let run_id =
        json!([{"name": "runId", "in": "path", "required": true, "schema": {"type": "string"}}]);
    let no_such_run = (404, "There is no such run", &refusal);

    let create = json!({
        "operationId": "createRun",
        "summary": "Triage a report",
        "parameters": [
            header("Idempotency-Key", "The same key and body answer with the same run."),
            header("Prefer", "`respond-async` answers as soon as the run is stored."),
        ],
        "requestBody": {"required": true, "content": request},
        "responses": responses(&[
            (200, "The run succeeded", &record),
            (202, "The run is stored and under way", &record),
            (400, "A field is not valid; no run was made", &refusal),
            (402, "A budget stopped the run", &record),
            (409, "The idempotency key was used with another body", &refusal),
            (413, "The body is too large", &refusal),
            (429, "Too many runs are in flight", &refusal),
            (502, "The run failed", &record),
            (504, "The run timed out", &record),
        ]),
    });
    let list = json!({
        "operationId": "listRuns",
        "summary": "List runs, newest first",
        "parameters": filters,
        "responses": responses(&[(200, "A page of runs", &list), (400, "A filter is not valid", &refusal)]),
    });
    let show = json!({
        "operationId": "getRun",
        "summary": "Read a run",
        "parameters": run_id,
        "responses": responses(&[(200, "The run, in any state", &record), no_such_run]),
    });
    let cancel = json!({
        "operationId": "cancelRun",
        "summary": "Ask a run to stop",
        "parameters": run_id,
        "responses": responses(&[
            (202, "The run will end as failed, with the code `cancelled`", &record),
            no_such_run,
            (409, "The run has already ended", &refusal),
        ]),
    });
    let metrics = json!({
        "operationId": "getMetrics",
        "summary": "Read metrics",
        "responses": responses(&[(200, "Prometheus text", &json!({"text/plain": {}}))]),
    });
    let mut health = json!({
        "operationId": "getHealth",
        "summary": "Check that the server can reach its store",
        "security": [],
        "responses": responses(&[(200, "It can", &health)]),
    });
    health["responses"].as_object_mut().map(|responses| responses.remove("401"));

    json!({
        "openapi": "3.1.0",
        "info": {"title": "reprobot", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": {
            RUNS: {"post": create, "get": list},
            RUN: {"get": show},
            CANCEL: {"post": cancel},
            "/metrics": {"get": metrics},
            "/healthz": {"get": health},
        },
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": answers.take_definitions(true),
        },
    })
}

/// A query parameter for each property. One is left out, never null.
fn parameters(mut object: Value) -> Vec<Value> {
    let properties = object["properties"].as_object_mut().into_iter().flatten();
    let parameter = |(name, schema): (&String, &mut Value)| {
        schema["type"] = schema["type"][0].take();
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        json!({"name": name, "in": "query", "schema": schema})
    };
    properties.map(parameter).collect()
}
