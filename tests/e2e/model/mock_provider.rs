//! A provider on loopback, and a client that sends prompts to it.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use image::RgbImage;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tdscript::error::{Error, Result};
use tdscript::event::{Emitter, StepEvent};
use tdscript::geometry::Size;
use tdscript::internals::config::ModelOptions;
use tdscript::internals::model::{ModelRegistry, PromptContext, PromptInput, PromptRunner};
use tdscript::internals::secret::Secrets;
use tdscript::model::{BoxFormat, Sampling};
use tdscript::tree::Tree;
use tdscript::{Cancel, Deadline};

use super::provider_apis::{API_KEY, ProviderApi};
use crate::support::Server;

pub struct MockProvider {
    pub server: Server,
    /// Each request's headers and body.
    pub requests: Arc<Mutex<Vec<(HeaderMap, Value)>>>,
    pub events: Arc<Mutex<Vec<StepEvent>>>,
    pub cancel: Cancel,
    pub timeout: Duration,
    pub api_key: &'static str,
    pub box_format: Option<BoxFormat>,
    pub viewport: Size,
}

impl MockProvider {
    /// `respond` gets the zero-based request index. With `None`, the server never responds.
    pub fn new(
        respond: impl Fn(usize, &str, &HeaderMap, &Value) -> Option<Response>
        + Clone
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let server = Server::start(Router::new().fallback(
            move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
                let body = serde_json::from_slice(&body).unwrap();
                let response = respond(log.lock().len(), uri.path(), &headers, &body);
                log.lock().push((headers, body));
                match response {
                    Some(response) => response,
                    None => std::future::pending().await,
                }
            },
        ));
        Self {
            server,
            requests,
            events: Arc::default(),
            cancel: Cancel::new(),
            timeout: Duration::from_secs(60),
            api_key: API_KEY,
            box_format: None,
            viewport: Size { width: 1600, height: 8 },
        }
    }

    pub fn with_api(api: ProviderApi) -> Self {
        Self::new(move |_, path, headers, body| Some(build_response(api(path, headers, body))))
    }

    pub fn run_prompt<T>(
        &self,
        model: &str,
        sampling: Sampling,
        prompt: impl FnOnce(PromptRunner) -> Result<T>,
    ) -> Result<T> {
        let variables = [("TD_API_KEY", self.api_key), ("OPENAI_API_KEY", "key-for-openai-alone")];
        let environment =
            variables.map(|(name, value)| (name.into(), value.into())).into_iter().collect();
        let (secrets, events) = (Secrets::default(), self.events.clone());
        let models =
            ModelRegistry::default().with_api_keys(&environment, &Default::default(), &secrets);
        let options = ModelOptions {
            api_root: self.server.get_url("").parse().ok(),
            model_timeout: self.timeout,
            box_format: self.box_format,
            ..ModelOptions::default()
        };
        let emitter = Emitter::new(secrets.clone(), move |event| events.lock().push(event));
        let deadline = Deadline::new(Duration::MAX, self.cancel.clone());
        let client = models.create_client(Some(model), &options, &emitter, &deadline)?.unwrap();
        let tree = Tree::new(Vec::new(), self.viewport)?;
        let frame = RgbImage::new(self.viewport.width, self.viewport.height);
        let view = PromptInput {
            tree: &tree,
            frame: &frame,
            within: None,
            ignore: &[],
            zoom: None,
            query: "",
            include_url: false,
            secrets: &secrets,
        };
        prompt(PromptRunner {
            client: &client,
            context: &PromptContext::new(&view, client.box_format())?,
            sampling,
        })
    }

    pub fn request_verdict(&self, model: &str, sampling: Sampling) -> Result<bool> {
        self.run_prompt(model, sampling, |runner| {
            Ok(runner.evaluate_assertion("it is dark")?.is_true)
        })
    }

    #[track_caller]
    pub fn assert_model_error(&self, expected_text: &str, expected_request_count: usize) -> Error {
        let error = self.request_verdict("openai/m", Sampling::default()).unwrap_err();
        assert!(error.name() == "ModelError" && error.message().contains(expected_text), "{error}");
        assert_eq!(self.requests.lock().len(), expected_request_count, "{error}");
        error
    }

    pub fn get_last_body(&self) -> Value {
        self.requests.lock().last().unwrap().1.clone()
    }
}

pub fn build_response(result: Result<Value, String>) -> Response {
    result.map_or_else(
        |message| build_error_response(400, &message),
        |body| Json(body).into_response(),
    )
}

pub fn build_error_response(status: u16, message: &str) -> Response {
    let status = StatusCode::from_u16(status).unwrap();
    (status, [("retry-after-ms", "1")], Json(json!({ "error": { "message": message } })))
        .into_response()
}
