//! HTTP clients for model providers. Only this module uses genai, and [`connect`] is its only entry
//! point.

mod hosted;
mod ollama;
mod request_body;
mod request_error;

use std::sync::Arc;
use std::time::Duration;

use backon::Retryable;
use genai::adapter::AdapterKind;
use request_error::RequestError;

use super::endpoint::{Api, Endpoint};
use super::interface::{BoxFormat, Completion, Model, Request, error};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::http_retry::RETRY_POLICY;
use crate::runtime::Runtime;

struct HttpModel {
    endpoint: Endpoint,
    http_client: reqwest::Client,
    timeout: Duration,
    runtime: Runtime,
}

/// Creates the model for `endpoint`. `timeout` applies to each HTTP request.
pub fn connect(endpoint: Endpoint, timeout: Duration, runtime: Runtime) -> Result<Arc<dyn Model>> {
    // Following a redirect would send the API key to another URL.
    let mut builder =
        reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(timeout);
    if crate::runtime::is_loopback(&endpoint.root) {
        builder = builder.no_proxy();
    }
    let http_client = builder
        .build()
        .map_err(|cause| error(None, format!("Cannot create the HTTP client: {cause}.")))?;
    Ok(Arc::new(HttpModel { endpoint, http_client, timeout, runtime }))
}

impl HttpModel {
    async fn send_request(&self, request: &Request) -> Result<Completion, RequestError> {
        let Self { endpoint, http_client, .. } = self;
        let adapter = match endpoint.api {
            Api::OpenAi => AdapterKind::OpenAI,
            Api::Anthropic => AdapterKind::Anthropic,
            Api::Gemini => AdapterKind::Gemini,
            Api::Ollama => return ollama::send_request(endpoint, http_client, request).await,
        };
        hosted::send_request(adapter, endpoint, http_client, request).await
    }
}

impl Model for HttpModel {
    fn complete(&self, request: &Request, deadline: &Deadline) -> Result<Completion> {
        let send_with_retries = async {
            (|| self.send_request(request))
                .retry(RETRY_POLICY)
                .when(RequestError::is_retryable)
                .adjust(RequestError::get_retry_delay)
                .notify(|_, delay| tracing::debug!(?delay, "retrying a model request"))
                .await
        };
        self.runtime
            .block_on(deadline, send_with_retries)?
            .map_err(|cause| cause.into_error(&self.endpoint, self.timeout))
    }

    fn box_format(&self) -> BoxFormat {
        let name = self.endpoint.model.to_lowercase();
        if name.contains("gemini") || name.contains("gemma") {
            BoxFormat::ThousandthsTopFirst
        } else if name.contains("ui-tars-1.5") {
            BoxFormat::Pixels
        } else if ["qwen3", "glm", "ui-tars"].iter().any(|family| name.contains(family)) {
            BoxFormat::Thousandths
        } else {
            BoxFormat::Pixels
        }
    }
}
