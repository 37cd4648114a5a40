//! Reading and growing JSON whose shape a server chose. `value[key] = ...` panics on a wrong shape.

use serde_json::{Map, Value};

/// The fields that a stream sends piece by piece. It sends any other whole, perhaps repeatedly.
const PIECEMEAL: [&str; 10] = [
    "arguments",
    "content",
    "partial_json",
    "reasoning",
    "reasoning_content",
    "reasoning_text",
    "refusal",
    "summary",
    "text",
    "thinking",
];

pub(super) trait Json {
    /// Empty unless this is a string.
    fn text(&self) -> &str;
    /// Empty unless this is an array.
    fn items(&self) -> &[Value];
    /// Makes this an array, if it is none.
    fn items_mut(&mut self) -> &mut Vec<Value>;
    /// Makes this an object with that field, if it is none.
    fn field(&mut self, key: &str) -> &mut Value;
    /// Takes a field out, and leaves the others in their order. Null if there is none.
    fn remove(&mut self, key: &str) -> Value;
    /// Adds the next piece of a streamed value.
    fn grow(&mut self, piece: Value);
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self) -> &mut Vec<Value> {
        if !self.is_array() {
            *self = Value::Array(Vec::new());
        }
        self.as_array_mut().expect("just made an array")
    }

    fn field(&mut self, key: &str) -> &mut Value {
        if !self.is_object() {
            *self = Value::Object(Map::new());
        }
        &mut self[key]
    }

    fn remove(&mut self, key: &str) -> Value {
        self.as_object_mut().and_then(|fields| fields.shift_remove(key)).unwrap_or_default()
    }

    fn grow(&mut self, piece: Value) {
        let Value::Object(fields) = piece else { return };
        for (key, piece) in fields.into_iter().filter(|(_, piece)| !piece.is_null()) {
            match (self.field(&key), piece) {
                (Value::String(text), Value::String(more))
                    if more.is_empty() || PIECEMEAL.contains(&key.as_str()) =>
                {
                    text.push_str(&more);
                }
                (Value::Array(items), Value::Array(more)) => items.extend(more),
                (object @ Value::Object(_), more @ Value::Object(_)) => object.grow(more),
                (old, new) => *old = new,
            }
        }
    }
}

/// The `text` of those parts whose `type` is `kind`.
pub(super) fn texts<'a>(parts: &'a [Value], kind: &str) -> impl Iterator<Item = &'a str> {
    parts.iter().filter(move |part| part["type"] == kind).map(|part| part["text"].text())
}
