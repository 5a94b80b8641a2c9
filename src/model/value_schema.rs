//! The `schema` of `extract`: the subset of JSON Schema that every provider supports.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};

/// Its JSON form is hashed into cache keys, so the serialized names must not change.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ValueSchema {
    #[serde(rename = "kind")]
    value_type: ValueType,
    #[serde(rename = "choices")]
    allowed_values: Option<Vec<Value>>,
    description: Option<String>,
    /// The inclusive minimum and maximum of a number, or of an array's length.
    bounds: (Option<f64>, Option<f64>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
enum ValueType {
    #[default]
    String,
    Number,
    Integer,
    Boolean,
    Array(Box<ValueSchema>),
    /// The name and schema of each property, and whether it is required.
    Object(Vec<(String, ValueSchema, bool)>),
}

/// A schema as the script wrote it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct RawSchema {
    r#type: Option<String>,
    r#enum: Option<Vec<Value>>,
    #[serde(alias = "title")]
    description: Option<String>,
    properties: Option<Map<String, Value>>,
    required: Option<Vec<String>>,
    additional_properties: bool,
    items: Option<Value>,
    #[serde(alias = "minItems")]
    minimum: Option<f64>,
    #[serde(alias = "maxItems")]
    maximum: Option<f64>,
}

impl ValueSchema {
    /// Parses a JSON schema, or its shorthand: a type name, `[item]`, or a map of properties.
    pub fn parse(schema: &Value) -> Result<Self> {
        Self::parse_raw(schema).map_err(|reason| {
            Error::script(format!("Option `schema` is invalid: {reason}.")).with_help(
                "Write a type such as \"number\", a map such as #{ total: \"number\" }, or a JSON schema.",
            )
        })
    }

    fn parse_raw(schema: &Value) -> Result<Self, String> {
        let is_json_schema = |map: &Map<_, _>| {
            ["type", "enum", "properties"].iter().any(|key| map.contains_key(*key))
        };
        let raw = match schema {
            Value::String(name) => RawSchema { r#type: Some(name.clone()), ..RawSchema::default() },
            Value::Array(item) if item.len() == 1 => {
                RawSchema { items: item.first().cloned(), ..RawSchema::default() }
            }
            Value::Object(map) if is_json_schema(map) => {
                RawSchema::deserialize(schema).map_err(|cause| cause.to_string())?
            }
            Value::Object(map) => {
                RawSchema { properties: Some(map.clone()), ..RawSchema::default() }
            }
            other => {
                return Err(format!(
                    "expected a type name, a map or an array of one item, but got {other}"
                ));
            }
        };
        if raw.additional_properties {
            return Err("an object must list all its properties".into());
        }
        let value_type = match (raw.r#type.as_deref(), raw.properties, raw.items) {
            (Some("string") | None, None, None) => ValueType::String,
            (Some("number"), None, None) => ValueType::Number,
            (Some("integer"), None, None) => ValueType::Integer,
            (Some("boolean"), None, None) => ValueType::Boolean,
            (Some("array") | None, None, item) => ValueType::Array(Box::new(
                item.map_or_else(|| Ok(Self::default()), |item| Self::parse_raw(&item))?,
            )),
            (Some("object") | None, Some(properties), None) => {
                let parse_property = |(name, schema): (String, Value)| {
                    let required = raw.required.as_ref().is_none_or(|names| names.contains(&name));
                    Ok((name, Self::parse_raw(&schema)?, required))
                };
                ValueType::Object(
                    properties.into_iter().map(parse_property).collect::<Result<_, String>>()?,
                )
            }
            _ => {
                return Err(format!(
                    "expected a string, number, integer, boolean, array, or object with properties, but got {schema}"
                ));
            }
        };
        let RawSchema { r#enum: allowed_values, description, minimum, maximum, .. } = raw;
        Ok(Self { value_type, allowed_values, description, bounds: (minimum, maximum) })
    }

    /// Whether the type is a string, a number or a boolean.
    pub fn is_scalar(&self) -> bool {
        !matches!(self.value_type, ValueType::Array(_) | ValueType::Object(_))
    }

    /// Parses `text` if it is unambiguous. `1,234` is not, because its value depends on the locale.
    pub fn parse_text(&self, text: &str) -> Option<Value> {
        let value = match self.value_type {
            ValueType::String => text.into(),
            ValueType::Number => extract_plain_number(text)?.parse::<f64>().ok()?.into(),
            ValueType::Integer => extract_plain_number(text)?.parse::<i64>().ok()?.into(),
            _ => return None,
        };
        self.validate(&value, "").ok().map(|()| value)
    }

    /// Returns the JSON schema to send, which also allows null. It omits the bounds, because some
    /// providers reject them; [`validate`](Self::validate) enforces them.
    pub(super) fn to_nullable_schema(&self) -> Value {
        json!({ "anyOf": [self.to_json_schema(), { "type": "null" }] })
    }

    fn to_json_schema(&self) -> Value {
        let mut schema = match &self.value_type {
            ValueType::Array(item) => json!({ "type": "array", "items": item.to_json_schema() }),
            ValueType::Object(properties) => {
                let schemas = properties.iter().map(|(name, schema, required)| {
                    (
                        name.clone(),
                        if *required {
                            schema.to_json_schema()
                        } else {
                            schema.to_nullable_schema()
                        },
                    )
                });
                build_object_schema(Value::Object(schemas.collect()))
            }
            _ => json!({ "type": self.get_type_name() }),
        };
        if let Some(allowed_values) = &self.allowed_values {
            schema["enum"] = json!(allowed_values);
        }
        if let Some(description) = &self.description {
            schema["description"] = json!(description);
        }
        schema
    }

    fn get_type_name(&self) -> &'static str {
        match self.value_type {
            ValueType::String => "string",
            ValueType::Number => "number",
            ValueType::Integer => "integer",
            ValueType::Boolean => "boolean",
            ValueType::Array(_) => "array",
            ValueType::Object(_) => "object",
        }
    }

    /// `path` names `value` in the error.
    pub(super) fn validate(&self, value: &Value, path: &str) -> Result<(), String> {
        match (&self.value_type, value) {
            (ValueType::String, Value::String(_))
            | (ValueType::Boolean, Value::Bool(_))
            | (ValueType::Number, Value::Number(_)) => {}
            (ValueType::Integer, Value::Number(number)) if !number.is_f64() => {}
            (ValueType::Array(item), Value::Array(values)) => {
                (values.iter().enumerate()).try_for_each(|(index, value)| {
                    item.validate(value, &format!("{path}[{index}]"))
                })?;
            }
            (ValueType::Object(properties), Value::Object(_)) => {
                for (name, schema, required) in properties {
                    if *required || !value[name].is_null() {
                        schema.validate(&value[name], &format!("{path}.{name}"))?;
                    }
                }
            }
            _ => return Err(format!("`{path}` must be of type {}", self.get_type_name())),
        }
        let size = value.as_f64().or(value.as_array().map(|values| values.len() as f64));
        let (minimum, maximum) =
            (self.bounds.0.unwrap_or(f64::MIN), self.bounds.1.unwrap_or(f64::MAX));
        if size.is_some_and(|size| size < minimum || size > maximum) {
            let expected = match size < Some(minimum) {
                true => format!("at least {minimum}"),
                false => format!("at most {maximum}"),
            };
            let subject = if value.is_array() { "the length of " } else { "" };
            return Err(format!("{subject}`{path}` must be {expected}"));
        }
        match &self.allowed_values {
            Some(allowed_values) if !allowed_values.contains(value) => {
                Err(format!("`{path}` must be one of {}", json!(allowed_values)))
            }
            _ => Ok(()),
        }
    }
}

/// Builds a strict object schema, as OpenAI requires: all `properties` are required, and no others
/// are allowed.
pub fn build_object_schema(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|map| map.keys()).collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

/// Returns the number in `12`, `-3.5` or `$12.50`. Returns `None` if a unit, brackets or exactly three
/// decimals make `text` ambiguous.
fn extract_plain_number(text: &str) -> Option<&str> {
    let number = text
        .trim_matches(|character: char| character.is_whitespace() || "$€£¥".contains(character));
    let digits = number.strip_prefix('-').unwrap_or(number);
    let (integer_part, decimals) = digits.split_once('.').unwrap_or((digits, ""));
    let is_plain =
        integer_part.chars().chain(decimals.chars()).all(|character| character.is_ascii_digit());
    (is_plain && decimals.len() != 3).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_schema(raw: Value) -> ValueSchema {
        ValueSchema::parse(&raw).unwrap()
    }

    #[test]
    fn shorthand_equals_its_json_schema() {
        let json_schema = json!({ "type": "array", "items": { "type": "object", "properties": { "n": { "type": "integer" } } } });
        assert_eq!(parse_schema(json!([{ "n": "integer" }])), parse_schema(json_schema));
    }

    #[test]
    fn validation_error_includes_the_path() {
        let rows = parse_schema(json!([{ "n": { "type": "integer", "minimum": 1 } }]));
        assert_eq!(rows.validate(&json!([{ "n": 1 }]), "value"), Ok(()));
        assert_eq!(
            rows.validate(&json!([{ "n": "1" }]), "v").unwrap_err(),
            "`v[0].n` must be of type integer"
        );
        assert!(rows.validate(&json!([{ "n": 0 }]), "value").is_err());
        assert!(rows.validate(&json!([{}]), "value").is_err());
    }

    #[test]
    fn unsupported_keyword_is_rejected() {
        let error = ValueSchema::parse(&json!({ "type": "string", "pattern": "^a" })).unwrap_err();
        assert!(error.message().contains("pattern"));
        assert!(ValueSchema::parse(&json!("money")).is_err());
    }

    #[test]
    fn only_unambiguous_numbers_are_parsed_locally() {
        let number = parse_schema(json!("number"));
        assert_eq!(number.parse_text("$12.50"), Some(json!(12.5)));
        assert_eq!(number.parse_text("-3 €"), Some(json!(-3.0)));
        for ambiguous in ["1,234", "1.234", "(12)", "3k", "2 of 5", "", "NaN"] {
            assert_eq!(number.parse_text(ambiguous), None, "{ambiguous}");
        }
    }
}
