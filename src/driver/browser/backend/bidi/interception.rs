//! Request interception, authentication and the capture of bodies.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::json;

use super::commands::{
    AddDataCollector, AddIntercept, AddedCollector, AddedIntercept, ContinueRequest,
    ContinueWithAuth, FailRequest, GetData, ProvideResponse, RemoveDataCollector, RemoveIntercept,
};
use super::connection::{Call, Connection};
use super::events::NetworkParameters;
use super::values::{BytesValue, list_headers};
use crate::driver::browser::backend::{
    AuthChallenge, InterceptedRequest, Interception, NetworkConfig, PageEvent, PageListener,
    Pending, RequestResolution, ResponseInfo,
};

const SERVICE_WORKER_INTERCEPTION: &str =
    "a mock or an extra header for a request that a service worker handles";

const MAX_BODY_BYTES: u64 = 64 << 20;

/// Holds one test's intercept and body collector while it needs them.
pub struct Interceptor {
    connection: Arc<Connection>,
    user_context: String,
    state: Mutex<InterceptorState>,
    /// By request id. The browser reports no response for a mocked redirect.
    mocked_redirects: Arc<Mutex<HashMap<String, ResponseInfo>>>,
}

#[derive(Default)]
struct InterceptorState {
    intercept: Option<Call<AddedIntercept>>,
    collector: Option<Call<AddedCollector>>,
}

impl Interceptor {
    pub fn new(connection: &Arc<Connection>, user_context: &str) -> Self {
        Self {
            connection: connection.clone(),
            user_context: user_context.into(),
            state: Mutex::default(),
            mocked_redirects: Arc::default(),
        }
    }

    /// The browser applies each command before it reads the next, so none needs to be awaited.
    pub fn apply_config(&self, config: &NetworkConfig) {
        let (state, connection) = (&mut *self.state.lock(), self.connection.clone());
        let intercepts = config.interception != Interception::None;
        if intercepts {
            // An intercept for the current tabs would miss the first request of a pop-up.
            let command = AddIntercept { phases: ["beforeRequestSent"] };
            state.intercept.get_or_insert_with(|| connection.call(command));
        }
        let collects_bodies = intercepts || config.captures_bodies;
        if collects_bodies {
            state.collector.get_or_insert_with(|| {
                connection.call(AddDataCollector {
                    data_types: &["request", "response"],
                    max_encoded_data_size: MAX_BODY_BYTES,
                    user_contexts: [&self.user_context],
                })
            });
        }
        let intercept = state.intercept.take_if(|_| !intercepts);
        let collector = state.collector.take_if(|_| !collects_bodies);
        self.connection.run_in_background(async move {
            if let Some(call) = intercept
                && let Ok(AddedIntercept { intercept }) = call.await
            {
                connection.send(RemoveIntercept { intercept });
            }
            if let Some(call) = collector
                && let Ok(AddedCollector { collector }) = call.await
            {
                connection.send(RemoveDataCollector { collector });
            }
        });
    }

    pub fn take_mocked_redirect(&self, request_id: &str) -> Option<ResponseInfo> {
        self.mocked_redirects.lock().remove(request_id)
    }

    pub fn fetch_response_body(&self, request_id: &str) -> Pending<Vec<u8>> {
        (self.connection.send(GetData { request: request_id, data_type: "response" }))
            .and_then(|data| data.bytes.into_bytes())
    }

    /// Passes `request` to `listener`, after fetching its body if it has one.
    pub fn handle_blocked_request(
        &self,
        listener: &Arc<dyn PageListener>,
        request_id: String,
        mut request: InterceptedRequest,
        has_body: bool,
    ) {
        // Another test's intercept also blocks this test's requests.
        let is_intercepting = self.state.lock().intercept.is_some();
        if !is_intercepting {
            self.connection.send(ContinueRequest {
                request: &request_id,
                headers: None,
                body: None,
            });
            return;
        }
        let body = has_body
            .then(|| self.connection.call(GetData { request: &request_id, data_type: "request" }));
        // A delayed reply must not keep the connection open.
        let (connection, weak_listener) =
            (Arc::downgrade(&self.connection), Arc::downgrade(listener));
        let mocked_redirects = self.mocked_redirects.clone();
        let resolve = Box::new(move |resolution: RequestResolution| {
            let Some(connection) = connection.upgrade() else { return };
            let is_unchanged =
                matches!(resolution, RequestResolution::Continue { headers: None, body: None });
            if let RequestResolution::Fulfill {
                status: status @ 300..400,
                status_text,
                headers,
                ..
            } = &resolution
            {
                let response = ResponseInfo {
                    status: *status,
                    status_text: status_text.clone(),
                    headers: headers.clone(),
                    media_type: String::new(),
                };
                mocked_redirects.lock().insert(request_id.clone(), response);
            }
            let call = resolve_request(&connection, &request_id, resolution);
            connection.run_in_background(async move {
                // The browser reports such a request as blocked, but does not block it.
                let has_escaped = call.await.is_err_and(|message| message.ends_with("not found"));
                if has_escaped
                    && !is_unchanged
                    && let Some(listener) = weak_listener.upgrade()
                {
                    listener.on_event(PageEvent::UnsupportedInFirefox(SERVICE_WORKER_INTERCEPTION));
                }
            });
        });
        let Some(body) = body else { return listener.handle_request(request, resolve) };
        let listener = listener.clone();
        self.connection.run_in_background(async move {
            request.body = body.await.ok().map(|data| data.bytes.into_text());
            listener.handle_request(request, resolve);
        });
    }

    pub fn handle_auth_challenge(&self, listener: &dyn PageListener, event: NetworkParameters) {
        let request = &event.request.request;
        let credentials = listener.handle_auth_challenge(AuthChallenge {
            interception_id: format!("{request} {}", event.redirect_count),
            url: event.request.url,
            is_proxy: event.response.is_some_and(|response| response.status == 407),
        });
        let action = if credentials.is_some() { "provideCredentials" } else { "cancel" };
        let credentials = credentials.map(|found| {
            json!({ "type": "password", "username": found.username, "password": found.password })
        });
        self.connection.send(ContinueWithAuth { request, action, credentials });
    }
}

impl Drop for Interceptor {
    fn drop(&mut self) {
        self.apply_config(&NetworkConfig::default());
    }
}

fn resolve_request(
    connection: &Connection,
    request: &str,
    resolution: RequestResolution,
) -> Call<IgnoredAny> {
    match resolution {
        RequestResolution::Continue { headers, body } => {
            let (headers, body) =
                (headers.map(list_headers), body.as_deref().map(BytesValue::from_bytes));
            connection.call(ContinueRequest { request, headers, body })
        }
        RequestResolution::Fulfill { status, status_text, headers, body } => {
            connection.call(ProvideResponse {
                request,
                status_code: status,
                reason_phrase: &status_text,
                headers: list_headers(headers),
                body: BytesValue::from_bytes(&body),
            })
        }
        RequestResolution::Abort => connection.call(FailRequest { request }),
    }
}
