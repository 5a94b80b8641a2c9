//! Converts the headers and bodies of HTTP messages from options, and to script values.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::config::{Text, find_header_error};
use crate::error::{Error, Result};

/// Names are in lowercase.
pub type Headers = BTreeMap<String, String>;

/// Validates the `headers` option.
pub fn convert_headers(headers: &BTreeMap<String, Text>) -> Result<Headers> {
    let convert = |(name, Text(value)): (&String, &Text)| match find_header_error(name, value) {
        Some(reason) => Err(Error::script(format!("Option `headers` {reason}."))),
        None => Ok((name.to_lowercase(), value.clone())),
    };
    headers.iter().map(convert).collect()
}

/// Fails if two of `options`, each a key and whether it is set, are set.
pub fn reject_conflicts(options: &[(&str, bool)]) -> Result<()> {
    let keys: Vec<_> = options.iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key).collect();
    match keys[..] {
        [first, second, ..] => {
            Err(Error::script(format!("Pass `{first}` or `{second}`, not both.")))
        }
        _ => Ok(()),
    }
}

/// Returns `{ headers, body, json }`. `json` is null if the body is not JSON.
pub fn format_message(headers: &BTreeMap<String, String>, body: &[u8]) -> Value {
    let headers: Headers =
        headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone())).collect();
    let body = encoding_rs::UTF_8.decode(body).0;
    let json = serde_json::from_str::<Value>(&crate::text::quote_large_integers(&body)).ok();
    json!({ "headers": headers, "body": body, "json": json })
}

/// Returns `{ status, headers, body, json }`.
pub fn format_response(status: u16, headers: &BTreeMap<String, String>, body: &[u8]) -> Value {
    let mut response = format_message(headers, body);
    response["status"] = status.into();
    response
}
