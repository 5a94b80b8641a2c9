//! OpenAI, Anthropic, Gemini and OpenAI-compatible servers, through genai.

use base64::prelude::*;
use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatResponse, ContentPart, JsonSpec, ReasoningEffort,
    StopReason,
};
use genai::resolver::AuthData;
use genai::{ModelIden, ServiceTarget, webc};
use serde_json::{Value, json};

use super::request_body::{MAX_OUTPUT_TOKENS, build_response_schema, remove_null_fields};
use super::request_error::RequestError;
use crate::model::endpoint::Endpoint;
use crate::model::interface::{Completion, Part, Request};

pub async fn send_request(
    adapter: AdapterKind,
    endpoint: &Endpoint,
    http_client: &reqwest::Client,
    request: &Request,
) -> Result<Completion, RequestError> {
    let target = ServiceTarget {
        endpoint: genai::resolver::Endpoint::from_owned(endpoint.root.to_string()),
        // genai requires a key. A server without authentication ignores this value.
        auth: AuthData::from_single(endpoint.key.as_deref().unwrap_or("none")),
        model: ModelIden::new(adapter, endpoint.model.as_str()),
    };
    let parts = request.parts.iter().map(|part| match part {
        Part::Text(text) => ContentPart::from_text(format!("{}\n", text.trim_end())),
        Part::Png(png) => {
            ContentPart::from_binary_base64("image/png", BASE64_STANDARD.encode(png), None)
        }
    });
    let chat_request = ChatRequest::new(vec![ChatMessage::user(parts.collect::<Vec<_>>())])
        .with_system(&request.instructions);
    let client = genai::Client::builder()
        .with_reqwest(http_client.clone())
        .build()
        .map_err(convert_error)?;
    let mut options = build_options(adapter, endpoint, request);
    loop {
        let response = client.exec_chat(target.clone(), chat_request.clone(), Some(&options)).await;
        match response.map(convert_response).or_else(convert_blocked_prompt) {
            // The instructions also contain the schema, and the client validates the response.
            Err(error) if error.exceeds_schema_limits() && options.response_format.is_some() => {
                options.response_format = None;
            }
            result => return result,
        }
    }
}

fn build_options(adapter: AdapterKind, endpoint: &Endpoint, request: &Request) -> ChatOptions {
    let sampling = request.sampling;
    let max_tokens = sampling.effort.is_none().then_some(MAX_OUTPUT_TOKENS);
    let top_k = sampling.top_k.filter(|top_k| *top_k > 0);
    let schema = build_response_schema(request, endpoint);
    let mut options = ChatOptions {
        temperature: sampling.temperature,
        top_p: sampling.top_p,
        reasoning_effort: sampling.effort.map(|effort| match effort {
            ..=33 => ReasoningEffort::Low,
            34..=66 => ReasoningEffort::Medium,
            _ => ReasoningEffort::High,
        }),
        capture_raw_body: Some(true),
        ..ChatOptions::default().with_response_format(JsonSpec::new(request.name, schema.clone()))
    };
    let extra_body = match adapter {
        AdapterKind::OpenAI => {
            // Without an effort, genai parses one from a name such as `qwen-vl-max`, and truncates
            // the name.
            options.reasoning_effort.get_or_insert(ReasoningEffort::Budget(0));
            json!({ endpoint.max_tokens_field: max_tokens, "top_k": top_k })
        }
        // `extra_body` replaces the whole `generationConfig`, so every field is repeated.
        AdapterKind::Gemini if top_k.is_some() => {
            let effort = options.reasoning_effort.as_ref();
            let config = json!({
                "responseMimeType": "application/json",
                "responseJsonSchema": schema,
                "maxOutputTokens": max_tokens,
                "temperature": sampling.temperature,
                "topP": sampling.top_p,
                "topK": top_k,
                "thinkingConfig": effort.map(|effort| build_thinking_config(&endpoint.model, effort)),
            });
            json!({ "generationConfig": remove_null_fields(config) })
        }
        _ => {
            options.max_tokens = max_tokens;
            json!({ "top_k": top_k })
        }
    };
    options.extra_body = Some(remove_null_fields(extra_body));
    options
}

/// Returns Gemini's `thinkingConfig`, with the values that genai sends without `extra_body`.
fn build_thinking_config(model: &str, effort: &ReasoningEffort) -> Value {
    let (level, budget) = match effort {
        ReasoningEffort::Low => ("LOW", 1000),
        ReasoningEffort::Medium => ("MEDIUM", 8000),
        _ => ("HIGH", 24_000),
    };
    if model.contains("gemini-3") || model.contains("gemma-4") {
        json!({ "thinkingLevel": level })
    } else {
        json!({ "thinkingBudget": budget })
    }
}

fn convert_response(response: ChatResponse) -> Completion {
    let to_token_count =
        |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).unwrap_or(0);
    let body = response.captured_raw_body.as_ref();
    let refusal_pointers = ["/choices/0/message/refusal", "/error/message"];
    let refusal = refusal_pointers.iter().find_map(|pointer| body?.pointer(pointer)?.as_str());
    let stop_reason = response
        .stop_reason
        .as_ref()
        .filter(|stop_reason| !matches!(stop_reason, StopReason::Completed(_)));
    let input_tokens = to_token_count(response.usage.prompt_tokens);
    // xAI counts reasoning tokens only in the total.
    let non_input_tokens = to_token_count(response.usage.total_tokens).saturating_sub(input_tokens);
    Completion {
        text: response.texts().concat(),
        stopped_early: refusal.or(stop_reason.map(StopReason::raw)).map(Into::into),
        input_tokens,
        output_tokens: to_token_count(response.usage.completion_tokens).max(non_input_tokens),
    }
}

/// Gemini's response to a blocked prompt has no candidates, so genai reports it as an `error`.
fn convert_blocked_prompt(error: genai::Error) -> Result<Completion, RequestError> {
    if let genai::Error::ChatResponseGeneration { response_body, .. } = &error
        && let Some(reason) = response_body["promptFeedback"]["blockReason"].as_str()
    {
        return Ok(Completion {
            stopped_early: Some(format!("the prompt was blocked: {reason}")),
            input_tokens: response_body["usageMetadata"]["promptTokenCount"].as_u64().unwrap_or(0),
            ..Completion::default()
        });
    }
    Err(convert_error(error))
}

fn convert_error(error: genai::Error) -> RequestError {
    match error {
        genai::Error::WebModelCall { webc_error, .. } => match webc_error {
            webc::Error::ResponseFailedStatus { status, body, headers } => {
                RequestError::from_status(status, &headers, body)
            }
            webc::Error::Reqwest(cause) => RequestError::Transport(cause),
            webc::Error::ResponseFailedNotJson { content_type, .. }
                if content_type.contains("event-stream") =>
            {
                RequestError::InvalidResponse(
                    "streamed its response to a non-streaming request".into(),
                )
            }
            webc::Error::ResponseFailedNotJson { content_type, .. } => {
                RequestError::InvalidResponse(format!("responded with {content_type:?}, not JSON"))
            }
            _ => RequestError::InvalidResponse("responded with malformed JSON".into()),
        },
        // This variant's own message contains the whole request, including the screenshot.
        genai::Error::ChatResponseGeneration { cause, .. } => RequestError::InvalidResponse(
            format!("returned no completion: {}", crate::tree::truncate_text(&cause, 400)),
        ),
        other => RequestError::InvalidResponse(format!("could not be queried: {other}")),
    }
}
