//! Model access. A [`Model`] turns a request into text. The `ModelRegistry` holds a run's models and
//! usage, and a `ModelClient` sends requests within the budget and validates the responses.

mod budget;
mod client;
pub(crate) mod context;
mod endpoint;
pub(crate) mod input;
mod interface;
pub(crate) mod prompts;
#[cfg_attr(not(feature = "providers"), path = "provider/disabled.rs")]
mod provider;
pub(crate) mod registry;
mod relevance;
mod response;
mod sampling_fallback;
#[cfg(test)]
mod tests;
mod tree_serializer;
pub(crate) mod value_schema;

pub(crate) use client::ModelClient;
pub(crate) use context::PromptContext;
pub(crate) use input::PromptInput;
pub use interface::{BoxFormat, Completion, Model, Part, Request, Sampling, error};
pub(crate) use prompts::{LocateResponse, PromptRunner, VerdictResponse};
pub(crate) use registry::ModelRegistry;
pub(crate) use value_schema::{ValueSchema, build_object_schema};
