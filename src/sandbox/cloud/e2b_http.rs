//! HTTP retries and error handling shared by the E2B API and envd.

use std::time::Duration;

use backon::Retryable;
use reqwest::{RequestBuilder, Response, StatusCode};
use serde_json::Value;

use crate::error::format_root_cause;
use crate::http_retry::{RETRY_POLICY, parse_retry_after, select_retry_delay};

/// The statuses that prove that the server did not process a request.
pub(super) const REJECTION_STATUSES: &[u16] = &[429];

/// The statuses after which an idempotent request is retried. The server may have processed it.
pub(super) const TRANSIENT_STATUSES: &[u16] = &[429, 502, 503, 504];

pub(super) struct RequestError {
    pub status: Option<StatusCode>,
    /// The rest of a sentence that starts with "E2B".
    pub reason: String,
    retry_after: Option<Duration>,
}

/// Sends a `request` that is not idempotent. A status other than 2xx is an error.
pub(super) async fn send_request(request: RequestBuilder) -> Result<Response, RequestError> {
    send_with_retries(request, REJECTION_STATUSES).await
}

/// Sends `request`, and retries it while the response has one of `retryable_statuses`.
pub(super) async fn send_with_retries(
    request: RequestBuilder,
    retryable_statuses: &'static [u16],
) -> Result<Response, RequestError> {
    let is_retryable = |error: &RequestError| {
        error.status.is_some_and(|status| retryable_statuses.contains(&status.as_u16()))
    };
    let (client, request) = request.build_split();
    let request = request.map_err(convert_transport_error)?;
    (|| execute_request(&client, request.try_clone().expect("the body is not a stream")))
        .retry(RETRY_POLICY)
        .when(is_retryable)
        .adjust(|error, backoff| select_retry_delay(error.retry_after, backoff))
        .await
}

async fn execute_request(
    client: &reqwest::Client,
    request: reqwest::Request,
) -> Result<Response, RequestError> {
    let response = client.execute(request).await.map_err(convert_transport_error)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let retry_after = parse_retry_after(response.headers());
    let body: Value = response.json().await.unwrap_or_default();
    let message = body["message"].as_str().map(|text| format!(": {}", text.trim_end_matches('.')));
    Err(RequestError {
        status: Some(status),
        reason: format!("responded with {status}{}", message.unwrap_or_default()),
        retry_after,
    })
}

fn convert_transport_error(cause: reqwest::Error) -> RequestError {
    let reason = format!("is unreachable: {}", format_root_cause(&cause));
    RequestError { status: None, reason, retry_after: None }
}
