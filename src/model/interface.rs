//! The public interface between the interpreter and a model.

use std::sync::Arc;

use serde_json::Value;

use crate::config::AiOptions;
pub use crate::config::BoxFormat;
use crate::deadline::Deadline;
use crate::error::{Error, ErrorKind, Result};

/// A language model. Implement it and pass it to `Runner::model` to use a custom model.
pub trait Model: Send + Sync {
    /// Blocks until the model responds or `deadline` expires. Build failures with [`error`].
    fn complete(&self, request: &Request, deadline: &Deadline) -> Result<Completion>;

    /// The bounding box format that the model was trained on.
    fn box_format(&self) -> BoxFormat {
        BoxFormat::Pixels
    }
}

/// One request to a [`Model`]. Its text has placeholders instead of secrets.
#[derive(Debug, Clone)]
pub struct Request {
    /// `locate`, `verdict`, `extract` or `plan`.
    pub name: &'static str,
    /// The JSON schema of the response.
    pub schema: Value,
    /// The system prompt.
    pub instructions: String,
    /// The content of the single user message.
    pub parts: Vec<Part>,
    pub sampling: Sampling,
}

/// A part of a user message.
#[derive(Debug, Clone)]
pub enum Part {
    Text(String),
    Png(Arc<[u8]>),
}

/// Sampling parameters. Only those that are set are sent, because some models reject them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub top_k: Option<u32>,
    /// The reasoning effort, from 1 to 100.
    pub effort: Option<u32>,
    /// Requests a temperature of 0 if `temperature` is `None` and the model accepts one.
    pub repeatable: bool,
}

/// The response of a [`Model`].
#[derive(Debug, Clone, Default)]
pub struct Completion {
    pub text: String,
    /// The stop reason or the refusal text, if the model did not finish normally.
    pub stopped_early: Option<String>,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Sampling {
    /// Merges the `ai` options of a call and of its test. Those of `call` take precedence.
    pub fn from_options(call: &AiOptions, test: &AiOptions) -> Self {
        Self {
            temperature: call.temperature.or(test.temperature),
            top_p: call.top.p.or(test.top.p).map(|top_p| top_p.0),
            top_k: call.top.k.or(test.top.k),
            ..Self::default()
        }
    }
}

/// Builds a `ModelError`. `status` is the HTTP status code, if there is one.
pub fn error(status: Option<u16>, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Model { status }, message)
}
