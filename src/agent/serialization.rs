//! Generic operations on the JSON form of a recording and its parts.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Keys whose values are identifiers of the format, not text from the app or the user.
const IDENTIFIER_KEYS: [&str; 3] = ["do", "role", "state"];

/// Keys whose values are user data, in which [`IDENTIFIER_KEYS`] have no special meaning.
const USER_DATA_KEYS: [&str; 2] = ["args", "vars"];

/// Applies `transform` to every string in `part`, except the values of [`IDENTIFIER_KEYS`].
pub fn map_strings<T: Serialize + DeserializeOwned>(
    part: &T,
    transform: &dyn Fn(&str) -> String,
) -> T {
    let mut value = to_json(part);
    transform_strings(&mut value, transform, false);
    serde_json::from_value(value).expect("only string values have changed")
}

/// Applies `transform` to every string in a tool's `args`.
pub fn map_argument_strings(args: &Value, transform: &dyn Fn(&str) -> String) -> Value {
    let mut args = args.clone();
    transform_strings(&mut args, transform, true);
    args
}

fn transform_strings(value: &mut Value, transform: &dyn Fn(&str) -> String, is_user_data: bool) {
    match value {
        Value::String(text) => *text = transform(text),
        Value::Array(items) => {
            items.iter_mut().for_each(|item| transform_strings(item, transform, is_user_data));
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if is_user_data || !IDENTIFIER_KEYS.contains(&key.as_str()) {
                    let is_user_data = is_user_data || USER_DATA_KEYS.contains(&key.as_str());
                    transform_strings(field, transform, is_user_data);
                }
            }
        }
        _ => {}
    }
}

pub fn to_json(part: &impl Serialize) -> Value {
    serde_json::to_value(part).expect("a recording is serializable")
}

/// Iterates over every string value in `value`, recursively.
pub fn iter_strings(value: &Value) -> Box<dyn Iterator<Item = &str> + '_> {
    match value {
        Value::Array(items) => Box::new(items.iter().flat_map(iter_strings)),
        Value::Object(fields) => Box::new(fields.values().flat_map(iter_strings)),
        scalar => Box::new(scalar.as_str().into_iter()),
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
