//! What the OpenAPI document says of each operation. Its schemas come from the handlers' types.

use std::mem;

use aide::axum::ApiRouter;
use aide::generate::{self, GenContext, in_context};
use aide::openapi::{OpenApi, Operation, SecurityScheme};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use aide::transform::TransformOperation as Op;
use aide::{OperationInput, OperationOutput};
use axum::extract::Query;
use axum::{Json, Router};
use reprobot_record::run::RunRecord;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, json_schema};

use super::request::RunRequest;
use super::{Health, RunInPath, RunList, RunsQuery};
use crate::refusal::Refusal;

/// The router that `routes` makes, and the document that describes it.
pub fn documented<S>(routes: impl FnOnce() -> ApiRouter<S>) -> (Router<S>, OpenApi)
where
    S: Clone + Send + Sync + 'static,
{
    // aide gathers schemas in a thread-local, as each route is added.
    generate::infer_responses(false);
    in_context(|context| context.schema = settings().for_serialize().into_generator());
    let bearer = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: None,
        extensions: Default::default(),
    };
    let mut document = OpenApi::default();
    let router = routes().finish_api_with(&mut document, |api| {
        api.title("reprobot").version(env!("CARGO_PKG_VERSION")).security_scheme("token", bearer)
    });
    (router, document)
}

pub fn create(op: Op) -> Op {
    op.id("createRun")
        .summary("Triage a report")
        .with(takes::<(CreateHeaders, Json<RunRequest>)>)
        .with(answers::<200, RunRecord>("The run succeeded"))
        .with(answers::<202, RunRecord>("The run is stored and under way"))
        .with(answers::<400, Refusal>("A field is not valid; no run was made"))
        .with(answers::<402, RunRecord>("A budget stopped the run"))
        .with(answers::<409, Refusal>("The idempotency key was used with another body"))
        .with(answers::<413, Refusal>("The body is too large"))
        .with(answers::<429, Refusal>("Too many runs are in flight"))
        .with(answers::<502, RunRecord>("The run failed"))
        .with(answers::<504, RunRecord>("The run timed out"))
        .with(needs_token_and_store)
}

pub fn list(op: Op) -> Op {
    op.id("listRuns")
        .summary("List runs, newest first")
        .with(takes::<Query<RunsQuery>>)
        .with(answers::<200, RunList>("A page of runs"))
        .with(answers::<400, Refusal>("A filter is not valid"))
        .with(needs_token_and_store)
}

pub fn show(op: Op) -> Op {
    op.id("getRun")
        .summary("Read a run")
        .with(answers::<200, RunRecord>("The run, in any state"))
        .with(answers::<404, Refusal>("There is no such run"))
        .with(needs_token_and_store)
}

pub fn cancel(op: Op) -> Op {
    op.id("cancelRun")
        .summary("Ask a run to stop")
        .with(answers::<202, RunRecord>("The run will end as failed, with the code `cancelled`"))
        .with(answers::<404, Refusal>("There is no such run"))
        .with(answers::<409, Refusal>("The run has already ended"))
        .with(needs_token_and_store)
}

pub fn metrics(op: Op) -> Op {
    op.id("getMetrics")
        .summary("Read metrics")
        .response_with::<200, String, _>(|response| response.description("Prometheus text"))
        .with(needs_token_and_store)
}

pub fn health(op: Op) -> Op {
    op.id("getHealth")
        .summary("Check that the server can write to its store")
        .with(answers::<200, Health>("The store takes writes"))
        .with(needs_store)
}

fn needs_token_and_store(op: Op) -> Op {
    op.security_requirement("token")
        .with(answers::<401, Refusal>("No valid token"))
        .with(needs_store)
}

fn needs_store(op: Op) -> Op {
    op.with(answers::<503, Refusal>("The store is down or full"))
}

fn answers<const STATUS: u16, T: JsonSchema>(description: &str) -> impl FnOnce(Op) -> Op {
    move |op| op.response_with::<STATUS, Json<T>, _>(|response| response.description(description))
}

/// aide has one schema generator, but a field that an answer always has is optional in a request.
fn takes<T: OperationInput>(op: Op) -> Op {
    let for_requests = settings().with(|it| it.inline_subschemas = true).into_generator();
    let for_answers = in_context(|context| mem::replace(&mut context.schema, for_requests));
    let op = op.input::<T>();
    in_context(|context| context.schema = for_answers);
    op
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into())
}

struct CreateHeaders;

impl OperationInput for CreateHeaders {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let header = |description| json_schema!({"type": "string", "description": description});
        let schema = json_schema!({"properties": {
            "Idempotency-Key": header("The same key and body answer with the same run."),
            "Prefer": header("`respond-async` answers as soon as the run is stored."),
        }});
        let parameters = parameters_from_schema(context, schema, ParamLocation::Header);
        add_parameters(context, operation, parameters);
    }
}

impl OperationInput for RunInPath {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let schema =
            json_schema!({"properties": {"runId": {"type": "string"}}, "required": ["runId"]});
        let parameters = parameters_from_schema(context, schema, ParamLocation::Path);
        add_parameters(context, operation, parameters);
    }
}

impl OperationOutput for Refusal {
    type Inner = Self;
}
