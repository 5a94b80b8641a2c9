//! JavaScript values, bytes and headers, as BiDi commands and events both represent them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::driver::browser::backend::wire::{decode_base64, payloads};
use crate::driver::browser::backend::{Evaluation, Headers, NodeReference};
use crate::error::Result;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "lowercase")]
pub enum BytesValue {
    String(String),
    Base64(String),
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    name: String,
    value: BytesValue,
}

payloads! {
    EvaluationResult { #[serde(default)] result: Value, exception_details: Option<ExceptionDetails> }
    ExceptionDetails { text: String }
    RemoteNode { shared_id: NodeReference }
}

impl BytesValue {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::Base64(BASE64_STANDARD.encode(bytes))
    }

    pub fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::String(text) => Ok(text.into_bytes()),
            Self::Base64(data) => decode_base64(&data),
        }
    }

    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.into_bytes().unwrap_or_default()).into()
    }
}

impl From<EvaluationResult> for Evaluation {
    fn from(EvaluationResult { mut result, exception_details }: EvaluationResult) -> Self {
        match (exception_details, result["type"] == "string", result["value"].take()) {
            (Some(details), ..) => Self::Threw(details.text),
            (None, true, Value::String(text)) => Self::Returned(Some(text)),
            (None, ..) => Self::Returned(None),
        }
    }
}

/// The values of a repeated header are joined with line breaks.
pub fn parse_headers(list: Vec<Header>) -> Headers {
    let mut headers = Headers::new();
    for Header { name, value } in list {
        let text = value.into_text();
        headers
            .entry(name)
            .and_modify(|joined| *joined = format!("{joined}\n{text}"))
            .or_insert(text);
    }
    headers
}

pub fn list_headers(headers: Headers) -> Vec<Header> {
    let to_header = |(name, value): (String, String)| Header {
        name,
        value: BytesValue::String(value.trim().into()),
    };
    headers.into_iter().map(to_header).collect()
}

pub fn find_header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}
