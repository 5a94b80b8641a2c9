//! Conversions between script values and JSON, and size limits for values.

use rhai::{Array, Blob, Dynamic, FnPtr, ImmutableString, Map};
use serde_json::Value;

use crate::commands::Element;
use crate::error::{Error, Result};

pub const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 256;

pub fn from_json(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into)
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(from_json).collect::<Array>().into(),
        Value::Object(map) => {
            map.iter().map(|(key, value)| (key.into(), from_json(value))).collect::<Map>().into()
        }
    }
}

/// Rhai's serializer writes an element as its type name, which would make all elements equal.
pub fn to_json(value: &Dynamic) -> Result<Value> {
    if let Some(items) = value.read_lock::<Array>() {
        return items.iter().map(to_json).collect();
    }
    if let Some(map) = value.read_lock::<Map>() {
        return map.iter().map(|(key, value)| Ok((key.to_string(), to_json(value)?))).collect();
    }
    if let Ok(number) = value.as_float() {
        // `2.0` becomes `2`, as in JavaScript.
        let integer = (number as i64 as f64 == number).then(|| (number as i64).into());
        let json = integer.or_else(|| serde_json::Number::from_f64(number)).map(Value::Number);
        return json.ok_or_else(|| Error::script(format!("{number} is not a finite number.")));
    }
    if value.is_string() || value.is_char() {
        return Ok(value.flatten_clone().to_string().into());
    }
    let scalar = value.as_unit().map(|()| Value::Null);
    let scalar = scalar.or(value.as_bool().map(Into::into)).or(value.as_int().map(Into::into));
    scalar.map_err(|_| {
        let error = Error::script(format!(
            "Expected a JSON-serializable value, not {}.",
            describe_type(value)
        ));
        match value.is::<Element>() {
            true => error.with_help("Read the element with `.text()` or `.value()`."),
            false => error,
        }
    })
}

/// Returns the type of `value` for an error message, such as "a number".
pub fn describe_type(value: &Dynamic) -> &'static str {
    let types = [
        (value.is_unit(), "`()`"),
        (value.is_bool(), "a bool"),
        (value.is_int() || value.is_float(), "a number"),
        (value.is_string(), "a string"),
        (value.is_char(), "a character"),
        (value.is_array(), "an array"),
        (value.is_map(), "a map"),
        (value.is::<FnPtr>(), "a function"),
        (value.is::<Element>(), "an element"),
    ];
    types.into_iter().find(|(matches, _)| *matches).map_or("a value of this type", |(_, name)| name)
}

/// Checks the total size and the nesting depth of `value`, recursively.
pub fn check_deep_size(value: &Dynamic) -> Result<()> {
    accumulate_size(value, 0, &mut 0)
}

/// Returns the size of `value` in bytes. Counting stops once it exceeds `MAX_BYTES`.
pub fn measure_size(value: &Dynamic) -> usize {
    let mut total_bytes = 0;
    accumulate_size(value, 0, &mut total_bytes).map_or(MAX_BYTES, |()| total_bytes)
}

/// Checks the size of `value` without its nested values, in constant time.
pub fn check_shallow_size(value: &Dynamic) -> Result<()> {
    if get_shallow_size(value) > MAX_BYTES { Err(build_size_error()) } else { Ok(()) }
}

pub fn build_size_error() -> Error {
    Error::script("A value exceeds the size limit of 64 MiB.")
}

fn accumulate_size(value: &Dynamic, depth: usize, total_bytes: &mut usize) -> Result<()> {
    *total_bytes += get_shallow_size(value);
    if *total_bytes > MAX_BYTES {
        Err(build_size_error())
    } else if depth > MAX_DEPTH {
        Err(Error::script(format!("A value's nesting depth exceeds the limit of {MAX_DEPTH}.")))
    } else if let Some(items) = value.read_lock::<Array>() {
        items.iter().try_for_each(|item| accumulate_size(item, depth + 1, total_bytes))
    } else if let Some(map) = value.read_lock::<Map>() {
        *total_bytes += map.keys().map(|key| key.len()).sum::<usize>();
        map.values().try_for_each(|item| accumulate_size(item, depth + 1, total_bytes))
    } else {
        Ok(())
    }
}

fn get_shallow_size(value: &Dynamic) -> usize {
    if value.is_string() {
        value.read_lock::<ImmutableString>().map_or(0, |text| text.len())
    } else if value.is_array() {
        value.read_lock::<Array>().map_or(0, |items| items.len() * size_of::<Dynamic>())
    } else if value.is_map() {
        value.read_lock::<Map>().map_or(0, |map| map.len() * size_of::<Dynamic>())
    } else {
        value.read_lock::<Blob>().map_or(0, |blob| blob.len())
    }
}
