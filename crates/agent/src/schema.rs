//! JSON schemas in the small subset that every API takes: no references, unions or formats.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// The description of `T`, and its schema without it.
pub(crate) fn of<T: JsonSchema>() -> (String, Value) {
    let settings = SchemaSettings::default()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(simplify));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    let description = schema.remove("description").unwrap_or_default();
    schema.ensure_object().entry("properties").or_insert(json!({}));
    (description.as_str().unwrap_or_default().to_owned(), schema.into())
}

fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    // An optional field is one that is not required, so it need not be nullable too.
    if let Some(Value::Array(choices)) = schema.shift_remove("anyOf")
        && let Some(Value::Object(present)) =
            choices.into_iter().find(|choice| choice["type"] != "null")
    {
        for (key, value) in present {
            schema.entry(key).or_insert(value);
        }
    }
    if let Some(kind) = schema.get_mut("type").filter(|kind| kind.is_array()) {
        *kind = kind[0].take();
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    schema.retain(|key, _| !["title", "format", "default", "minimum"].contains(&key.as_str()));
}

#[cfg(test)]
mod tests {
    use reprobot_record::claims::{Classification, Diagnosis, Fix, Reproduction, Review};
    use reprobot_record::triage::Triage;

    use super::*;

    #[test]
    fn every_submission_keeps_to_the_common_subset() {
        let all = [
            of::<Classification>(),
            of::<Reproduction>(),
            of::<Diagnosis>(),
            of::<Review>(),
            of::<Fix>(),
            of::<Triage>(),
        ];
        for (description, schema) in all {
            assert!(!description.is_empty());
            let text = schema.to_string();
            for word in ["\"$", "Of\":", "\"format\"", "\"title\"", "null", "\"type\":["] {
                assert!(!text.contains(word), "{word} in {text}");
            }
        }
    }

    #[test]
    fn an_optional_field_keeps_its_type_and_is_not_required() {
        let (_, schema) = of::<Reproduction>();
        assert_eq!(schema["required"], json!(["outcome", "notes"]));
        assert_eq!(schema["properties"]["timeoutSeconds"]["type"], "integer");
        assert_eq!(schema["properties"]["command"]["type"], "string");
        assert_eq!(
            schema["properties"]["approach"]["enum"],
            json!(["failing-test", "script", "command", "browser"])
        );
    }
}
