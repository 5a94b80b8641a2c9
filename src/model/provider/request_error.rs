//! The ways in which an HTTP request to a provider fails, and their retry policy.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::error::Error;
use crate::http_retry::{parse_retry_after, select_retry_delay};
use crate::model::endpoint::Endpoint;
use crate::model::interface::error;
use crate::tree::truncate_text;

/// Parts of Anthropic's errors for a valid schema that exceeds its limits, such as 16 nullable values.
const SCHEMA_LIMIT_MESSAGES: [&str; 3] =
    ["too many parameters with union types", "grammar is too large", "Schema is too complex"];

#[derive(Debug)]
pub enum RequestError {
    /// The response has a status other than 2xx.
    Status {
        status: StatusCode,
        body: String,
        retry_after: Option<Duration>,
    },
    Transport(reqwest::Error),
    /// The text completes "The server at ORIGIN ...".
    InvalidResponse(String),
}

impl RequestError {
    pub fn from_status(status: StatusCode, headers: &HeaderMap, body: String) -> Self {
        let retry_after = parse_retry_after(headers).or_else(|| parse_retry_info(&body));
        Self::Status { status, body, retry_after }
    }

    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Status { status, body, .. } => {
                (matches!(status.as_u16(), 408 | 409 | 429) || status.is_server_error())
                    && !body.contains("insufficient_quota")
            }
            Self::Transport(cause) => !cause.is_timeout() && !cause.is_builder(),
            Self::InvalidResponse(_) => false,
        }
    }

    /// Returns the delay before the next attempt, or `None` to stop. `backoff` is the default delay,
    /// and is `None` after the last retry.
    pub fn get_retry_delay(&self, backoff: Option<Duration>) -> Option<Duration> {
        match self {
            Self::Status { retry_after, .. } => select_retry_delay(*retry_after, backoff),
            _ => backoff,
        }
    }

    pub fn exceeds_schema_limits(&self) -> bool {
        matches!(self, Self::Status { status: StatusCode::BAD_REQUEST, body, .. }
            if SCHEMA_LIMIT_MESSAGES.iter().any(|message| body.contains(message)))
    }

    /// `timeout` is the value of `model_timeout`.
    pub fn into_error(self, endpoint: &Endpoint, timeout: Duration) -> Error {
        let origin = endpoint.root.origin().ascii_serialization();
        match self {
            Self::Status { status, body, .. } => {
                let code = status.as_u16();
                // Gemini and xAI respond to an invalid key with 400.
                let is_key_rejected =
                    matches!(code, 401 | 403) || (code == 400 && body.contains("API key"));
                let help = match code {
                    _ if is_key_rejected => format!("Check the key in {}.", endpoint.key_variable),
                    300..=399 | 404 => "Check `model` and `api_root`.".into(),
                    429 => {
                        "The rate limit or the quota is exceeded. Wait, or reduce `workers`.".into()
                    }
                    500.. => "The server is down or overloaded. Try again later.".into(),
                    _ => "Check that the model supports images, JSON schemas and the `ai` options."
                        .into(),
                };
                let message = extract_error_message(status, &body);
                error(Some(code), format!("{message} (HTTP {code} from {origin})")).with_help(help)
            }
            Self::Transport(cause) if cause.is_timeout() => {
                let timeout_ms = timeout.as_millis();
                error(None, format!("The model at {origin} timed out after {timeout_ms} ms."))
                    .with_help("Increase `model_timeout` if the model needs more time.")
            }
            Self::Transport(cause) => {
                let cause = crate::error::format_root_cause(&cause);
                error(None, format!("Cannot reach the model at {origin}: {cause}."))
                    .with_help("Check `api_root`, and that the server is running.")
            }
            Self::InvalidResponse(reason) => {
                error(None, format!("The server at {origin} {reason}."))
                    .with_help("Check that `api_root` is the URL of a model API.")
            }
        }
    }
}

/// Returns the delay in Gemini's error `body`, such as `"retryDelay": "45s"`. It sends no header.
fn parse_retry_info(body: &str) -> Option<Duration> {
    let json: Value = serde_json::from_str(body).ok()?;
    let details = json.get(0).unwrap_or(&json)["error"]["details"].as_array()?;
    let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

/// Providers nest the message differently, and Gemini sometimes wraps it in an array.
fn extract_error_message(status: StatusCode, body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let pointers = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    let message =
        pointers.iter().find_map(|pointer| json.pointer(pointer)?.as_str()).unwrap_or(body);
    match message.trim() {
        "" => status.canonical_reason().unwrap_or("Request failed").into(),
        message => truncate_text(message, 400).chars().take(2000).collect(),
    }
}
