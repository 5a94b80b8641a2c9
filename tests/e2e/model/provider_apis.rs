//! Mocks of each provider's API: request validation, and the response format.

use axum::http::HeaderMap;
use base64::prelude::*;
use serde_json::{Value, json};

pub const API_KEY: &str = "key-for-this-server";

const VERDICT: &str =
    r#"{"holds": true, "evidence": [], "reasoning": "", "elements": [], "value": null}"#;

/// Returns the response body, or the provider's error message.
pub type ProviderApi = fn(path: &str, &HeaderMap, body: &Value) -> Result<Value, String>;

fn require(condition: bool, message: &str) -> Result<(), String> {
    condition.then_some(()).ok_or_else(|| message.into())
}

fn check_fields(object: &Value, allowed_fields: &str) -> Result<(), String> {
    let mut fields = object.as_object().ok_or("an object is missing")?.iter();
    let invalid = fields.find(|(field, value)| {
        value.is_null() || !allowed_fields.split(' ').any(|name| name == *field)
    });
    invalid.map_or(Ok(()), |(field, _)| Err(format!("Unknown parameter: '{field}'.")))
}

fn check_header(headers: &HeaderMap, name: &str, value: &str) -> Result<(), String> {
    require(
        headers.get(name).is_some_and(|actual| actual == value),
        &format!("invalid {name} header"),
    )
}

/// Providers downscale a larger image, and boxes then have another scale.
fn check_png(base64: Option<&str>) -> Result<(), String> {
    let bytes =
        BASE64_STANDARD.decode(base64.ok_or("no image")?).map_err(|cause| cause.to_string())?;
    let image =
        tdscript::internals::vision::decode_image(&bytes).map_err(|cause| cause.to_string())?;
    require(
        bytes.starts_with(b"\x89PNG")
            && image.width().max(image.height()) <= 1568
            && image.width().min(image.height()) <= 768,
        "invalid image",
    )
}

/// Allows only the keywords in use, and applies OpenAI's requirements for objects.
fn check_schema(schema: &Value) -> Result<(), String> {
    check_fields(
        schema,
        "type title description enum properties required additionalProperties items anyOf maxLength maxItems",
    )?;
    require(schema["type"].is_string() != schema["anyOf"].is_array(), "needs `type` or `anyOf`")?;
    let properties = schema["properties"].as_object();
    if let Some(properties) = properties {
        require(schema["additionalProperties"] == false, "additionalProperties must be false")?;
        require(
            schema["required"] == json!(properties.keys().collect::<Vec<_>>()),
            "all must be required",
        )?;
    }
    let alternatives = schema["anyOf"].as_array().into_iter().flatten();
    let property_schemas = properties.into_iter().flat_map(|properties| properties.values());
    property_schemas.chain(alternatives).chain(schema.get("items")).try_for_each(check_schema)
}

fn find_part<'a>(parts: &'a Value, pointer: &str) -> Option<&'a str> {
    parts.as_array()?.iter().find_map(|part| part.pointer(pointer)?.as_str())
}

fn count_unions(schema: &Value) -> usize {
    schema.to_string().matches("\"anyOf\"").count()
}

pub fn mock_openai(path: &str, headers: &HeaderMap, body: &Value) -> Result<Value, String> {
    mock_chat_completions(path, headers, body, "max_completion_tokens")
}

/// Also Together's API.
pub fn mock_mistral(path: &str, headers: &HeaderMap, body: &Value) -> Result<Value, String> {
    mock_chat_completions(path, headers, body, "max_tokens")
}

pub fn mock_xai(path: &str, headers: &HeaderMap, body: &Value) -> Result<Value, String> {
    let mut response = mock_openai(path, headers, body)?;
    response["usage"]["completion_tokens_details"] = json!({ "reasoning_tokens": 200 });
    response["usage"]["total_tokens"] = json!(277);
    Ok(response)
}

fn mock_chat_completions(
    path: &str,
    headers: &HeaderMap,
    body: &Value,
    max_tokens_field: &str,
) -> Result<Value, String> {
    require(path == "/v1/chat/completions", "invalid path")?;
    check_header(headers, "authorization", &format!("Bearer {API_KEY}"))?;
    check_fields(
        body,
        &format!(
            "model messages stream response_format {max_tokens_field} temperature top_p reasoning_effort"
        ),
    )?;
    let format = &body["response_format"];
    require(
        format["type"] == "json_schema" && format["json_schema"]["strict"] == true,
        "not strict",
    )?;
    require(format["json_schema"]["name"].is_string(), "the schema has no name")?;
    check_schema(&format["json_schema"]["schema"])?;
    let url = find_part(&body["messages"][1]["content"], "/image_url/url");
    check_png(url.and_then(|url| url.strip_prefix("data:image/png;base64,")))?;
    Ok(json!({
        "choices": [{ "message": { "role": "assistant", "content": VERDICT }, "finish_reason": "stop" }],
        "usage": { "prompt_tokens": 70, "completion_tokens": 7 },
    }))
}

fn check_claude_sampling(body: &Value) -> Result<(), String> {
    let [temperature, top_p, top_k] =
        ["temperature", "top_p", "top_k"].map(|field| body[field].as_f64());
    require(
        temperature.is_none() || top_p.is_none(),
        "`temperature` and `top_p` cannot both be specified for this model. Please use only one.",
    )?;
    if body.get("thinking").is_some() {
        require(
            temperature.is_none_or(|temperature| temperature == 1.0),
            "`temperature` may only be set to 1 when thinking is enabled.",
        )?;
        require(
            top_p.is_none_or(|top_p| top_p >= 0.95),
            "`top_p` must be greater than or equal to 0.95 or unset when thinking is enabled.",
        )?;
        require(top_k.is_none(), "`top_k` must be unset when thinking is enabled.")?;
    }
    Ok(())
}

pub fn mock_anthropic(path: &str, headers: &HeaderMap, body: &Value) -> Result<Value, String> {
    require(path == "/v1/messages", "invalid path")?;
    check_header(headers, "x-api-key", API_KEY)?;
    check_header(headers, "anthropic-version", "2023-06-01")?;
    check_fields(
        body,
        "model messages system stream max_tokens output_config temperature top_p top_k thinking",
    )?;
    require(body["max_tokens"].is_u64(), "max_tokens: Field required")?;
    require(body["messages"][0]["role"] == "user", "the system prompt is no message")?;
    check_claude_sampling(body)?;
    if let Some(format) = body.pointer("/output_config/format") {
        require(format["type"] == "json_schema", "invalid format")?;
        check_schema(&format["schema"])?;
        require(
            count_unions(&format["schema"]) <= 16,
            "Schemas contains too many parameters with union types (limit: 16 parameters with unions).",
        )?;
    }
    require(
        find_part(&body["messages"][0]["content"], "/source/media_type") == Some("image/png"),
        "invalid media type",
    )?;
    check_png(find_part(&body["messages"][0]["content"], "/source/data"))?;
    Ok(json!({
        "content": [{ "type": "text", "text": VERDICT }],
        "stop_reason": "end_turn",
        "usage": { "input_tokens": 70, "output_tokens": 7 },
    }))
}

pub fn mock_gemini(path: &str, headers: &HeaderMap, body: &Value) -> Result<Value, String> {
    require(
        path.starts_with("/v1beta/models/") && path.ends_with(":generateContent"),
        "invalid path",
    )?;
    check_header(headers, "x-goog-api-key", API_KEY)
        .map_err(|_| "API key not valid. Please pass a valid API key.")?;
    check_fields(body, "contents systemInstruction generationConfig")?;
    let config = &body["generationConfig"];
    check_fields(
        config,
        "responseMimeType responseJsonSchema maxOutputTokens temperature topP topK thinkingConfig",
    )?;
    require(config["responseMimeType"] == "application/json", "a schema needs its MIME type")?;
    check_schema(&config["responseJsonSchema"])?;
    let parts = &body["contents"][0]["parts"];
    check_png(find_part(parts, "/inline_data/data").or(find_part(parts, "/inlineData/data")))?;
    Ok(json!({
        "candidates": [{ "content": { "role": "model", "parts": [{ "text": VERDICT }] }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": 70, "candidatesTokenCount": 7, "totalTokenCount": 77 },
    }))
}

pub fn mock_ollama(path: &str, _: &HeaderMap, body: &Value) -> Result<Value, String> {
    require(path == "/api/chat", "invalid path")?;
    check_fields(body, "model messages stream format options think")?;
    check_fields(&body["options"], "num_ctx num_predict temperature top_p top_k")?;
    require(body["stream"] == false, "it streams by default")?;
    require(body["options"]["num_ctx"].as_u64() > Some(16_000), "the prompt would be cut")?;
    require(body["messages"][1]["content"].is_string(), "content must be a string")?;
    if body["model"] == "llama3.2-vision" {
        require(body["think"] != true, "\"llama3.2-vision\" does not support thinking")?;
        let mut messages = body["messages"].as_array().into_iter().flatten();
        require(
            messages.all(|message| message["images"].get(1).is_none()),
            "this model only supports one image while more than one image requested",
        )?;
    }
    check_schema(&body["format"])?;
    check_png(body["messages"][1]["images"][0].as_str())?;
    Ok(json!({
        "message": { "role": "assistant", "content": VERDICT },
        "done_reason": "stop",
        "prompt_eval_count": 70,
        "eval_count": 7,
    }))
}
