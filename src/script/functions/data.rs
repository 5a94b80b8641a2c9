use base64::prelude::{BASE64_STANDARD, Engine};
use rhai::Dynamic;
use serde_json::Value;

use super::call::{Call, CallResult, to_script_value};
use super::declaration::Function;
use crate::commands;
use crate::error::{Error, Result};
use crate::files;
use crate::script::context::ExecutionMode;
use crate::script::{Capability, values};
use crate::text::quote_large_integers;

pub const FUNCTIONS: &[Function] = &[
    Function::pure(
        "secret(name: String) -> String",
        "A variable from the environment or `.env`. It is an ordinary string in the script, and `****` in all output.",
        get_secret,
    ),
    Function::pure(
        "env(name: String, fallback?: Dynamic) -> Dynamic",
        "A variable from the environment or `.env`, else `fallback` or `()`.",
        get_variable,
    ),
    Function::pure(
        "read_text(path: String) -> String",
        "A file's text. The path is relative to the calling file.",
        |call| Ok(read_file(call)?.into()),
    )
    .with_capability(Capability::Files),
    Function::pure("read_json(path: String) -> Dynamic", "A JSON file as maps and arrays.", read_json)
        .with_capability(Capability::Files),
    Function::pure(
        "read_csv(path: String) -> [Map]",
        "A CSV file as an array of maps of strings, keyed by its first row. The delimiter is a comma, a semicolon or a tab.",
        |call| to_script_value(commands::parse_csv(&call.get_string(0)?, &read_file(call)?)?),
    )
    .with_capability(Capability::Files),
    Function::pure("encode_base64(text: String) -> String", "The standard Base64 of the text's UTF-8 bytes.", |call| {
        Ok(BASE64_STANDARD.encode(call.get_string(0)?).into())
    }),
    Function::pure("decode_base64(text: String) -> String", "The text that standard or URL-safe Base64 encodes.", decode_base64),
    Function::command(
        "generate_totp(secret: String, offset?: Number) -> String",
        "The one-time code for a Base32 key or an `otpauth://` URL, now or `offset` milliseconds from now.",
        generate_totp,
    ),
    Function::pure("random_id() -> String", "Ten random hexadecimal digits.", |call| {
        call.script.record_nondeterministic_call();
        Ok(commands::generate_random_id()?.into())
    }),
    Function::pure(
        "format_date(format: String, days?: int) -> String",
        "The date and time in the `timezone`, `days` from now, in a `strftime` format.",
        format_date,
    ),
];

fn get_secret(call: &Call) -> CallResult {
    let name = call.get_string(0)?;
    match call.script.project.environment.get(&name).filter(|value| !value.is_empty()) {
        Some(value) => {
            call.script.emitter.secrets().add(&name, value);
            Ok(value.into())
        }
        None if call.script.mode == (ExecutionMode::List { allow_missing_secrets: true }) => {
            Ok(name.into())
        }
        None => Err(Error::script(format!("The secret {name} is not set."))
            .with_help(format!("Set it in the environment, or write `{name}='...'` in .env."))
            .into()),
    }
}

fn get_variable(call: &Call) -> CallResult {
    let value = call.script.project.environment.get(&call.get_string(0)?);
    Ok(value.map_or(call.get_argument(1), Into::into))
}

fn read_json(call: &Call) -> CallResult {
    let path = call.get_string(0)?;
    let json: Value = serde_json::from_str(&quote_large_integers(&read_file(call)?))
        .map_err(|cause| Error::script(format!("{path} is not valid JSON: {cause}.")))?;
    Ok(values::from_json(&json))
}

fn generate_totp(call: &Call) -> CallResult {
    let offset_ms = if call.get_argument(1).is_unit() { 0.0 } else { call.get_number(1)? };
    let unix_seconds = (jiff::Timestamp::now().as_millisecond() as f64 + offset_ms) / 1000.0;
    Ok(commands::generate_totp(&call.get_string(0)?, unix_seconds as u64)?.into())
}

fn decode_base64(call: &Call) -> CallResult {
    let text = call.get_string(0)?;
    match commands::decode_base64(&text, call.script.emitter.secrets()) {
        // `text` may be the placeholder of a secret that is not set.
        Err(_) if call.script.mode == (ExecutionMode::List { allow_missing_secrets: true }) => {
            Ok(text.into())
        }
        result => Ok(result?.into()),
    }
}

fn format_date(call: &Call) -> CallResult {
    call.script.record_nondeterministic_call();
    let format = call.get_string(0)?;
    let day_offset = match call.get_argument(1).is_unit() {
        true => 0,
        false => call.convert_argument(1, "an integer", Dynamic::try_cast)?,
    };
    call.run_command(|_, context| commands::format_date(context, &format, day_offset))
}

fn read_file(call: &Call) -> Result<String> {
    let path = call.resolve_path(&call.get_string(0)?)?;
    call.script.record_top_level_effect(|effects| effects.record_file_read(&path));
    files::read_text(&path, values::MAX_BYTES as u64)
}
