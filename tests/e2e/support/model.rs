//! A scripted OpenAI-compatible server. It tests what is sent and how responses are used, never a
//! model's accuracy.

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::*;
use image::RgbImage;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Project, Server};

pub struct ScriptedModel {
    server: Server,
    requests: Arc<Mutex<Vec<ModelRequest>>>,
}

/// One request.
#[derive(Clone)]
pub struct ModelRequest {
    /// `locate`, `verdict`, `extract` or `plan`.
    pub schema: String,
    /// All the text of the user's message.
    pub text: String,
    pub body: Value,
}

impl ScriptedModel {
    /// `respond` returns the response's JSON, or a string that is sent verbatim.
    pub fn start(respond: impl FnMut(&ModelRequest) -> Value + Send + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, respond) = (requests.clone(), Arc::new(Mutex::new(respond)));
        let complete = move |Json(body): Json<Value>| async move {
            let request = ModelRequest::new(body);
            log.lock().push(request.clone());
            let content = match respond.lock()(&request) {
                Value::String(raw) => raw,
                response => response.to_string(),
            };
            Json(json!({
                "choices": [{ "message": { "role": "assistant", "content": content }, "finish_reason": "stop" }],
                "usage": { "prompt_tokens": 100, "completion_tokens": 10 },
            }))
        };
        let router = Router::new().route("/v1/chat/completions", post(complete));
        Self { server: Server::start(router.layer(DefaultBodyLimit::disable())), requests }
    }

    /// Returns `project`, configured to use this model.
    pub fn configure_project(&self, project: Project) -> Project {
        project.env("TD_MODEL", "openai/scripted").env("TD_API_ROOT", &self.get_api_root())
    }

    pub fn get_api_root(&self) -> String {
        self.server.get_url("/v1")
    }

    /// Returns the requests since the last call.
    pub fn take_requests(&self) -> Vec<ModelRequest> {
        std::mem::take(&mut self.requests.lock())
    }
}

impl ModelRequest {
    fn new(body: Value) -> Self {
        let schema = body["response_format"]["json_schema"]["name"].as_str().unwrap().to_owned();
        let text =
            list_parts(&body).filter_map(|part| part["text"].as_str().or(part.as_str())).collect();
        Self { schema, text, body }
    }

    /// The listed elements, each with its number: `(12, "button \"Sign in\" at 8,8,80,30")`.
    pub fn list_elements(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text.lines().filter_map(|line| {
            let (number, rest) = line.strip_prefix('[')?.split_once("] ")?;
            Some((number.parse().ok()?, rest))
        })
    }

    /// Returns the numbers of the elements whose lines contain `text`.
    pub fn find_element_numbers(&self, text: &str) -> Vec<usize> {
        self.list_elements()
            .filter(|(_, line)| line.contains(text))
            .map(|(number, _)| number)
            .collect()
    }

    /// Returns the number of the first element whose line contains `text`.
    pub fn find_element_number(&self, text: &str) -> Option<usize> {
        self.find_element_numbers(text).first().copied()
    }

    pub fn decode_images(&self) -> Vec<RgbImage> {
        let urls = list_parts(&self.body).filter_map(|part| part["image_url"]["url"].as_str());
        let bytes = urls.map(|url| BASE64_STANDARD.decode(url.split_once(',').unwrap().1).unwrap());
        bytes.map(|bytes| tdscript::internals::vision::decode_image(&bytes).unwrap()).collect()
    }
}

fn list_parts(body: &Value) -> impl Iterator<Item = &Value> {
    let content = &body["messages"].as_array().unwrap().last().unwrap()["content"];
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice).iter()
}
