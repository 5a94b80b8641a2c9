//! The parts of a request body that all providers share.

use serde_json::Value;

use crate::model::endpoint::Endpoint;
use crate::model::interface::Request;

/// Stops a runaway generation. A hosted request that sets `effort` uses the provider's limit instead.
pub const MAX_OUTPUT_TOKENS: u32 = 8192;

/// Size limits for self-hosted models, as (JSON pointer, keyword, limit). Without them a small model
/// repeats itself up to the token limit. Some hosted APIs reject these keywords.
const SCHEMA_LIMITS: [(&str, &str, u32); 3] = [
    ("/properties/reasoning", "maxLength", 400),
    ("/properties/evidence", "maxItems", 64),
    ("/properties/box/anyOf/0", "maxItems", 4),
];

/// Returns the schema of `request` as it is sent to `endpoint`.
pub fn build_response_schema(request: &Request, endpoint: &Endpoint) -> Value {
    let mut schema = request.schema.clone();
    let mut set_keyword = |pointer: &str, keyword: &str, value: Value| {
        if let Some(subschema) = schema.pointer_mut(pointer).and_then(Value::as_object_mut) {
            subschema.insert(keyword.into(), value);
        }
    };
    // Only OpenAI's API has a field for the schema's name.
    set_keyword("", "title", request.name.into());
    if endpoint.is_self_hosted {
        for (pointer, keyword, limit) in SCHEMA_LIMITS {
            set_keyword(pointer, keyword, limit.into());
        }
    }
    schema
}

pub fn remove_null_fields(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
