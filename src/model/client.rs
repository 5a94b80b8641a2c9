//! The only path from a request to a model. It redacts secrets, enforces the budget, reports usage
//! and validates the response.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::budget::Budget;
use super::interface::{BoxFormat, Completion, Model, Part, Request, error};
use super::response::{check_size, parse_completion};
use super::sampling_fallback::SamplingFallbacks;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::event::{Emitter, ModelCall, StepEvent};
use crate::tree::truncate_text;

/// A model, and the sampling parameters that it has rejected during this run.
pub(super) struct ModelHandle {
    name: String,
    model: Arc<dyn Model>,
    sampling_fallbacks: SamplingFallbacks,
}

impl ModelHandle {
    pub fn new(name: &str, model: Arc<dyn Model>) -> Self {
        Self { name: name.into(), model, sampling_fallbacks: SamplingFallbacks::default() }
    }
}

/// A model with one test's budget, deadline and event emitter.
#[derive(Clone)]
pub struct ModelClient {
    handle: Arc<ModelHandle>,
    budget: Budget,
    emitter: Emitter,
    deadline: Deadline,
    box_format: BoxFormat,
    agent_run_id: Option<String>,
    call_count: Cell<u32>,
}

impl ModelClient {
    /// `box_format` overrides the model's own.
    pub(super) fn new(
        handle: Arc<ModelHandle>,
        budget: Budget,
        emitter: Emitter,
        deadline: Deadline,
        box_format: Option<BoxFormat>,
    ) -> Self {
        let box_format = box_format.unwrap_or_else(|| handle.model.box_format());
        Self {
            handle,
            budget,
            emitter,
            deadline,
            box_format,
            agent_run_id: None,
            call_count: Cell::new(0),
        }
    }

    /// Sets the `agent_run_id` that the results report for each call.
    #[must_use]
    pub fn with_agent_run_id(self, agent_run_id: Option<String>) -> Self {
        Self { agent_run_id, ..self }
    }

    pub fn box_format(&self) -> BoxFormat {
        self.box_format
    }

    /// The number of requests that this client has sent.
    pub fn call_count(&self) -> u32 {
        self.call_count.get()
    }

    /// Sends `request`, and passes the response's JSON to `parse`. Secrets in it are still placeholders.
    /// If `parse` fails, the request is retried once with the error appended.
    pub fn send_request<T>(
        &self,
        mut request: Request,
        parse: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<T> {
        // Some servers ignore the request's schema field.
        request.instructions +=
            &format!("\n\nReply with one JSON object that fits this schema:\n{}", request.schema);
        let parse_response = |completion: &Completion| parse(&parse_completion(completion)?);
        let reason = match parse_response(&self.send_with_supported_sampling(&request)?) {
            Ok(response) => return Ok(response),
            Err(reason) => reason,
        };
        request
            .parts
            .push(Part::Text(format!("Your last reply was unusable: {reason}. Try again.")));
        let completion = self.send_with_supported_sampling(&request)?;
        parse_response(&completion).map_err(|reason| {
            let name = &self.handle.name;
            let excerpt: String = truncate_text(&self.redact_secrets(&completion.text), 300)
                .chars()
                .take(600)
                .collect();
            let message = format!(
                "{name} returned an invalid response twice: {reason}. Last response: {excerpt:?}"
            );
            error(None, message).with_help("Use a model that supports images and JSON schemas.")
        })
    }

    /// Redacts and sends `request`. Retries without each sampling parameter that the model rejects.
    fn send_with_supported_sampling(&self, request: &Request) -> Result<Completion> {
        let ModelHandle { sampling_fallbacks, name, .. } = &*self.handle;
        let mut request = request.clone();
        for part in &mut request.parts {
            if let Part::Text(text) = part {
                *text = self.redact_secrets(text);
            }
        }
        request.instructions = self.redact_secrets(&request.instructions);
        let requested = request.sampling;
        loop {
            request.sampling = sampling_fallbacks.resolve_sampling(requested);
            let result = self.send_and_record_usage(&request);
            let Err(cause) = &result else { return result };
            let Some(parameter) =
                sampling_fallbacks.omit_rejected_parameter(requested, request.sampling, cause)
            else {
                return result;
            };
            if let Some(option) = parameter.get_option_name() {
                let reason = cause.message();
                self.emitter
                    .emit_notice(format!("{name} rejects `{option}`, so it is omitted. {reason}"));
            }
        }
    }

    fn send_and_record_usage(&self, request: &Request) -> Result<Completion> {
        self.deadline.check()?;
        self.budget.reserve_call()?;
        self.call_count.set(self.call_count.get() + 1);
        let start_time = Instant::now();
        let result = self.handle.model.complete(request, &self.deadline);
        let (input_tokens, output_tokens) = result
            .as_ref()
            .map_or((0, 0), |completion| (completion.input_tokens, completion.output_tokens));
        self.budget.record_tokens(input_tokens.saturating_add(output_tokens));
        tracing::debug!(
            model = self.handle.name,
            schema = request.name,
            input_tokens,
            output_tokens,
            is_ok = result.is_ok(),
            "model call finished"
        );
        self.emitter.emit(StepEvent::ModelCall(ModelCall {
            model: self.handle.name.clone(),
            schema: request.name.into(),
            input_tokens,
            output_tokens,
            duration_ms: start_time.elapsed().as_millis() as u64,
            agent_run_id: self.agent_run_id.clone(),
        }));
        result.and_then(check_size)
    }

    fn redact_secrets(&self, text: &str) -> String {
        self.emitter.secrets().insert_placeholders(text)
    }
}
