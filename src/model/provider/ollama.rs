//! Ollama's native API. genai's adapter for it sends no schema, `top_k` or context size.

use base64::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::request_body::{MAX_OUTPUT_TOKENS, build_response_schema, remove_null_fields};
use super::request_error::RequestError;
use crate::model::endpoint::Endpoint;
use crate::model::interface::{Completion, Part, Request};

/// Fits the largest element list and a screenshot. With the default of 4,096, Ollama silently
/// truncates the start of a prompt.
const CONTEXT_TOKENS: u32 = 32_768;

#[derive(Deserialize)]
struct Response {
    message: Message,
    done_reason: Option<String>,
    #[serde(default)]
    prompt_eval_count: u64,
    #[serde(default)]
    eval_count: u64,
}

#[derive(Deserialize)]
struct Message {
    content: String,
}

pub async fn send_request(
    endpoint: &Endpoint,
    http_client: &reqwest::Client,
    request: &Request,
) -> Result<Completion, RequestError> {
    let body = remove_null_fields(json!({
        "model": endpoint.model,
        "stream": false,
        "format": build_response_schema(request, endpoint),
        "think": request.sampling.effort.map(|effort| effort > 33),
        "messages": build_messages(request),
        "options": remove_null_fields(json!({
            "num_ctx": CONTEXT_TOKENS,
            "num_predict": MAX_OUTPUT_TOKENS,
            "temperature": request.sampling.temperature,
            "top_p": request.sampling.top_p,
            "top_k": request.sampling.top_k,
        })),
    }));
    let mut http_request = http_client.post(format!("{}api/chat", endpoint.root)).json(&body);
    if let Some(key) = &endpoint.key {
        http_request = http_request.bearer_auth(key);
    }
    let response = http_request.send().await.map_err(RequestError::Transport)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = response.text().await.map_err(RequestError::Transport)?;
    if !status.is_success() {
        return Err(RequestError::from_status(status, &headers, body));
    }
    let response: Response = serde_json::from_str(&body).map_err(|cause| {
        RequestError::InvalidResponse(format!("returned no completion: {cause}"))
    })?;
    Ok(Completion {
        text: response.message.content,
        stopped_early: response.done_reason.filter(|reason| reason != "stop"),
        input_tokens: response.prompt_eval_count,
        output_tokens: response.eval_count,
    })
}

/// Starts another user message at each image after the first, because mllama models, such as
/// llama3.2-vision, reject a message with several.
fn build_messages(request: &Request) -> Vec<Value> {
    let mut messages = vec![json!({ "role": "system", "content": request.instructions })];
    let (mut texts, mut image) = (Vec::new(), None);
    for part in &request.parts {
        match part {
            Part::Text(text) => texts.push(text.as_str()),
            Part::Png(png) => {
                if let previous_image @ Some(_) = image.replace(BASE64_STANDARD.encode(png)) {
                    messages.push(build_user_message(std::mem::take(&mut texts), previous_image));
                }
            }
        }
    }
    messages.push(build_user_message(texts, image));
    messages
}

fn build_user_message(texts: Vec<&str>, image: Option<String>) -> Value {
    json!({ "role": "user", "content": texts.join("\n"), "images": image.as_slice() })
}
