//! JavaScript values and exceptions, as CDP commands and events both represent them.

use serde::Deserialize;
use serde_json::Value;

use crate::driver::browser::backend::{Evaluation, ObjectHandle};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteObject {
    r#type: String,
    /// Set for a primitive.
    value: Option<Value>,
    subtype: Option<String>,
    description: Option<String>,
    /// Set for an object that is an argument of a console call.
    preview: Option<ObjectPreview>,
    /// Set for an object.
    pub object_id: Option<ObjectHandle>,
}

/// The first properties of an object.
#[derive(Deserialize)]
struct ObjectPreview {
    properties: Vec<PropertyPreview>,
    overflow: bool,
}

#[derive(Deserialize)]
struct PropertyPreview {
    name: String,
    value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionDetails {
    pub exception_id: i64,
    pub execution_context_id: Option<i64>,
    pub url: Option<String>,
    text: String,
    exception: Option<RemoteObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvaluationResult {
    pub result: RemoteObject,
    pub exception_details: Option<ExceptionDetails>,
}

impl RemoteObject {
    /// The text for an argument of a console call.
    pub fn into_display_text(self) -> String {
        match self.value {
            Some(Value::String(text)) => text,
            Some(value) => value.to_string(),
            None => match (self.preview, self.subtype.as_deref()) {
                (Some(preview), Some("array")) => format!("[{}]", preview.format_properties(false)),
                (Some(preview), None) => format!("{{{}}}", preview.format_properties(true)),
                _ => self.description.or(self.subtype).unwrap_or(self.r#type),
            },
        }
    }

    pub fn into_string(self) -> Option<String> {
        match self.value? {
            Value::String(text) => Some(text),
            _ => None,
        }
    }
}

impl ObjectPreview {
    fn format_properties(self, includes_names: bool) -> String {
        const ELLIPSIS: &str = "…";
        let format_property = |PropertyPreview { name, value }| {
            // The browser abbreviates a long string, which could leave part of a secret.
            let value = value.filter(|value| !value.contains(ELLIPSIS)).unwrap_or(ELLIPSIS.into());
            if includes_names { format!("{name}: {value}") } else { value }
        };
        let properties = self.properties.into_iter().map(format_property);
        properties.chain(self.overflow.then(|| ELLIPSIS.into())).collect::<Vec<_>>().join(", ")
    }
}

impl ExceptionDetails {
    pub fn is_rejection(&self) -> bool {
        self.text.starts_with("Uncaught (in promise)")
    }

    pub fn into_description(self) -> String {
        let describe =
            |mut exception: RemoteObject| exception.description.take().or(exception.into_string());
        self.exception.and_then(describe).unwrap_or(self.text)
    }
}

impl From<EvaluationResult> for Evaluation {
    fn from(evaluation: EvaluationResult) -> Self {
        match evaluation.exception_details {
            Some(details) => Self::Threw(details.into_description()),
            None => Self::Returned(evaluation.result.into_string()),
        }
    }
}
