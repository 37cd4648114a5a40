//! What a model can call.

use reprobot_models::{Image, Tool};
use reprobot_record::run::RunError;
use reprobot_record::stage::Submission;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::schema;

pub trait Toolbox: Send {
    fn specs(&self) -> Vec<ToolSpec>;

    /// Runs one of the tools in `specs`. A failure that the model can act on is output; an error
    /// ends the run.
    fn call(
        &mut self,
        name: &str,
        args: Value,
    ) -> impl Future<Output = Result<ToolOutput, RunError>> + Send;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolOutput {
    pub text: String,
    pub image: Option<Image>,
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        Self { text, image: None }
    }
}

pub struct NoTools;

impl Toolbox for NoTools {
    fn specs(&self) -> Vec<ToolSpec> {
        Vec::new()
    }

    async fn call(&mut self, name: &str, _args: Value) -> Result<ToolOutput, RunError> {
        Ok(format!("There is no tool `{name}`.").into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec(pub(crate) Tool);

impl ToolSpec {
    /// The model reads the doc comments of `Args` and of its fields.
    pub fn of<Args: JsonSchema>(name: &'static str) -> Self {
        let (description, schema) = schema::of::<Args>();
        Self(Tool { name, description, schema })
    }

    pub fn submit<T: Submission>() -> Self {
        Self::of::<T>(T::STAGE.submit_tool())
    }
}

/// Reads a tool's arguments. The error is for the model, and names the field.
pub fn parse_args<Args: DeserializeOwned>(mut args: Value) -> Result<Args, String> {
    if args.is_null() {
        args = json!({});
    }
    drop_nulls(&mut args);
    serde_path_to_error::deserialize(args).map_err(|error| format!("Invalid arguments: {error}."))
}

/// Models write `null` for a field that they mean to leave out.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use reprobot_record::claims::{Diagnosis, Reproduction};

    use super::*;

    #[test]
    fn null_leaves_out_an_optional_field() {
        let args = json!({"outcome": "skipped", "notes": "", "files": null, "hangs": null, "command": null});
        let claim: Reproduction = parse_args(args).unwrap();
        assert!(claim.files.is_empty() && !claim.hangs && claim.command.is_none());
    }

    #[test]
    fn a_fault_names_its_field() {
        let fault = parse_args::<Diagnosis>(json!({"locations": [{"path": "a", "line": "x"}]}))
            .unwrap_err();
        assert!(fault.contains("locations[0].line"), "{fault}");
        let fault = parse_args::<Diagnosis>(Value::Null).unwrap_err();
        assert!(fault.contains("missing field `rootCause`"), "{fault}");
    }
}
