//! The JSON encoding that both protocols share.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::bytes::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::error::{Error, Result};

pub trait Command: Serialize {
    const METHOD: &'static str;
    type Output: DeserializeOwned + 'static;
}

/// Declares `"module.method" => Parameters { .. } -> Output;`. A field marked `?` is an `Option`,
/// which is omitted when it is `None`.
macro_rules! commands {
    ($($method:literal => $name:ident $(<$lifetime:lifetime>)?
        { $($field:ident: $type:ty),* $(; $($optional:ident?: $optional_type:ty),*)? }
        -> $output:ty;)*) => {$(
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name $(<$lifetime>)? {
            $(pub $field: $type,)*
            $($(
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )*)?
        }

        impl $(<$lifetime>)? Command for $name $(<$lifetime>)? {
            const METHOD: &'static str = $method;
            type Output = $output;
        }
    )*};
}
pub(super) use commands;

/// Declares structs that are deserialized from camelCase JSON.
macro_rules! payloads {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* pub $field: $type,)* }
    )*};
}
pub(super) use payloads;

/// Returns `None` if `params` do not match `T`.
pub fn parse_event<T: DeserializeOwned>(method: &str, params: &RawValue) -> Option<T> {
    let log_error = |error: &serde_json::Error| {
        let column = error.column();
        tracing::debug!(method, column, "ignored an event with unexpected parameters");
    };
    serde_json::from_str(params.get()).inspect_err(log_error).ok()
}

/// Page text may contain an unpaired UTF-16 surrogate, which a Rust string cannot represent.
pub fn replace_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
            .expect("the pattern is valid")
    });
    if !json.windows(3).any(|window| window == br"\ud") {
        return json.into();
    }
    ESCAPES.replace_all(json, |escape: &Captures| match escape.get(1) {
        Some(_) => br"\ufffd".to_vec(),
        None => escape[0].to_vec(),
    })
}

pub fn decode_base64(data: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(data).map_err(|cause| {
        Error::infrastructure(format!("The browser sent invalid base64 data: {cause}."))
    })
}
