//! Translates the network events of one test's frames.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::commands::GetStatus;
use super::connection::Connection;
use super::events::{NetworkParameters, RequestData, ResponseData};
use super::interception::Interceptor;
use super::values::{find_header, parse_headers};
use crate::driver::browser::backend::{
    Headers, InterceptedRequest, NetworkEvent, PageEvent, PageListener, RequestInfo, ResponseInfo,
};

/// The error of a request that the page or a navigation has canceled.
pub const CANCELLATION_ERROR: &str = "NS_BINDING_ABORTED";

pub struct NetworkTranslator {
    pub interceptor: Interceptor,
    connection: Arc<Connection>,
    listener: Arc<dyn PageListener>,
    /// The requests in flight, by request id.
    requests: Mutex<HashMap<String, RequestState>>,
}

struct RequestState {
    /// The URL of the current hop.
    url: String,
    redirect_count: u32,
    has_response: bool,
    /// A redirect or an authentication challenge, which is final only if no other hop follows.
    interim_response: Option<ResponseInfo>,
}

/// The frame that sends a request.
pub struct RequestSource {
    pub tab_id: String,
    pub frame_id: String,
    pub document_url: String,
}

impl NetworkTranslator {
    pub fn new(
        connection: &Arc<Connection>,
        user_context: &str,
        listener: Arc<dyn PageListener>,
    ) -> Arc<Self> {
        let interceptor = Interceptor::new(connection, user_context);
        Arc::new(Self {
            interceptor,
            connection: connection.clone(),
            listener,
            requests: Mutex::default(),
        })
    }

    pub fn handle_request(&self, source: RequestSource, event: NetworkParameters) {
        let NetworkParameters { is_blocked, navigation, redirect_count, mut request, .. } = event;
        let headers = parse_headers(std::mem::take(&mut request.headers));
        let resource_type = get_resource_type(&request, &headers, navigation.is_some());
        let RequestData { request: request_id, url, method, body_size, destination, .. } = request;
        let intercepted = is_blocked.then(|| InterceptedRequest {
            request_id: Some(request_id.clone()),
            frame_id: Some(source.frame_id.clone()),
            method: method.clone(),
            url: url.clone(),
            headers: headers
                .iter()
                .map(|(name, value)| (name.to_lowercase(), value.clone()))
                .collect(),
            body: None,
            is_document: navigation.is_some(),
        });
        let state = RequestState {
            url: url.clone(),
            redirect_count,
            has_response: false,
            interim_response: None,
        };
        let previous_hop = self.requests.lock().insert(request_id.clone(), state);
        // A request is sent again after an authentication challenge.
        if previous_hop.as_ref().is_none_or(|hop| hop.redirect_count != redirect_count) {
            let request = RequestInfo {
                tab_id: source.tab_id,
                source_id: source.frame_id,
                document_url: source.document_url,
                method,
                url,
                // The protocol has no initiator. The wait for the load covers the parser's scripts anyway.
                is_dynamic_script: destination.as_deref() == Some("script"),
                is_worker_script: destination.is_some_and(|name| name.ends_with("worker")),
                resource_type: resource_type.into(),
                headers,
                body: None,
            };
            let mocked_redirect = self.interceptor.take_mocked_redirect(&request_id);
            let redirect_response =
                previous_hop.and_then(|hop| hop.interim_response.or(mocked_redirect));
            self.emit_event(&request_id, NetworkEvent::Started { request, redirect_response });
        }
        if let Some(request) = intercepted {
            self.interceptor.handle_blocked_request(
                &self.listener,
                request_id,
                request,
                body_size > Some(0),
            );
        }
    }

    /// Reports a script's request that the browser has refused, without an event, because of its port.
    pub fn report_blocked_port(&self, source: RequestSource, method: String, url: String) {
        let build_request = || RequestData {
            request: format!("blocked {url}"),
            url: url.clone(),
            method: method.clone(),
            headers: Vec::new(),
            body_size: None,
            destination: None,
            initiator_type: Some("fetch".into()),
        };
        let event = NetworkParameters {
            is_blocked: false,
            navigation: None,
            redirect_count: 0,
            request: build_request(),
            response: None,
            error_text: None,
        };
        self.handle_request(source, event);
        self.handle_failure(&build_request(), "NS_ERROR_PORT_ACCESS_NOT_ALLOWED".into());
    }

    /// The event may describe an earlier hop, whose site's credentials the challenger must not get.
    pub fn handle_auth_challenge(&self, mut event: NetworkParameters) {
        let requests = self.requests.lock();
        let hop =
            requests.get(&event.request.request).map(|hop| (hop.url.clone(), hop.redirect_count));
        drop(requests);
        (event.request.url, event.redirect_count) = hop.unwrap_or_default();
        self.interceptor.handle_auth_challenge(&*self.listener, event);
    }

    pub fn handle_response(&self, request: &mut RequestData, response: ResponseData) {
        let ResponseData { status, status_text, headers, mime_type, .. } = response;
        let media_type = mime_type.split(';').next().unwrap_or_default().into();
        let response =
            ResponseInfo { status, status_text, headers: parse_headers(headers), media_type };
        let is_redirect = matches!(status, 301..=303 | 307 | 308)
            && find_header(&response.headers, "location").is_some();
        if is_blocked_by_cors(request, &response.headers) {
            return self.handle_failure(request, "a CORS error".into());
        }
        let mut requests = self.requests.lock();
        let Some(state) = requests.get_mut(&request.request) else { return };
        if std::mem::replace(&mut state.has_response, true) {
            return;
        }
        if is_redirect || matches!(status, 401 | 407) {
            state.interim_response = Some(response);
        } else {
            drop(requests);
            self.emit_response(request, response);
        }
    }

    pub fn handle_completion(self: &Arc<Self>, mut request: RequestData, response: ResponseData) {
        let byte_count = response.content.size.unwrap_or_default();
        self.handle_response(&mut request, response);
        let is_interim = |state: &RequestState| state.interim_response.is_some();
        if !self.requests.lock().get(&request.request).is_some_and(is_interim) {
            return self.finish_request(&request, byte_count);
        }
        // The next hop, if there is one, is reported before the response to any later command.
        let (barrier, translator) = (self.connection.call(GetStatus {}), self.clone());
        self.connection.run_in_background(async move {
            let _ = barrier.await;
            if translator.requests.lock().get(&request.request).is_some_and(is_interim) {
                translator.finish_request(&request, byte_count);
            }
        });
    }

    pub fn handle_failure(&self, request: &RequestData, error: String) {
        let Some(state) = self.requests.lock().remove(&request.request) else { return };
        if let Some(response) = state.interim_response.filter(|response| response.status >= 400) {
            self.emit_response(request, response);
        } else if error != CANCELLATION_ERROR {
            self.listener.on_event(PageEvent::ResourceLoadFailed {
                url: request.url.clone(),
                reason: error.clone(),
            });
        }
        self.emit_event(&request.request, NetworkEvent::Failed { error });
    }

    fn finish_request(&self, request: &RequestData, byte_count: u64) {
        let Some(state) = self.requests.lock().remove(&request.request) else { return };
        if let Some(response) = state.interim_response {
            self.emit_response(request, response);
        }
        let fetch_body = &|| self.interceptor.fetch_response_body(&request.request);
        self.emit_event(&request.request, NetworkEvent::DataReceived { byte_count });
        self.emit_event(&request.request, NetworkEvent::Finished { fetch_body });
    }

    fn emit_response(&self, request: &RequestData, response: ResponseInfo) {
        let ResponseInfo { status, status_text, .. } = &response;
        if *status >= 400 {
            let reason = format!("the server responded with a status of {status} ({status_text})");
            self.listener
                .on_event(PageEvent::ResourceLoadFailed { url: request.url.clone(), reason });
        }
        self.emit_event(&request.request, NetworkEvent::ResponseReceived(response));
    }

    fn emit_event(&self, request_id: &str, event: NetworkEvent) {
        self.listener.on_event(PageEvent::Network { request_id: request_id.into(), event });
    }
}

/// Firefox reports such a response as received, although the page gets a network error.
fn is_blocked_by_cors(request: &mut RequestData, response_headers: &Headers) -> bool {
    let headers = parse_headers(std::mem::take(&mut request.headers));
    let is_cross_origin = find_header(&headers, "sec-fetch-mode") == Some("cors")
        && find_header(&headers, "sec-fetch-site").is_some_and(|site| site != "same-origin");
    let allowed_origin = find_header(response_headers, "access-control-allow-origin");
    let is_rejected = |origin| allowed_origin != Some("*") && allowed_origin != Some(origin);
    is_cross_origin && find_header(&headers, "origin").is_some_and(is_rejected)
}

fn get_resource_type(
    request: &RequestData,
    headers: &Headers,
    is_navigation: bool,
) -> &'static str {
    let destination = request.destination.as_deref().unwrap_or_default();
    match (destination, request.initiator_type.as_deref().unwrap_or_default()) {
        _ if is_navigation => "document",
        _ if find_header(headers, "access-control-request-method").is_some() => "preflight",
        ("style", _) => "stylesheet",
        ("script" | "worker" | "sharedworker" | "serviceworker", _) => "script",
        ("image", _) => "image",
        ("font", _) => "font",
        ("audio" | "video", _) => "media",
        (_, "fetch") => "fetch",
        (_, "xmlhttprequest") => "xhr",
        (_, "beacon" | "ping") => "ping",
        _ if find_header(headers, "accept") == Some("text/event-stream") => "eventsource",
        _ => "other",
    }
}
