//! Request interception, authentication and network emulation for one CDP session.

use std::num::NonZeroU32;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::commands::{
    AuthChallengeResponse, ContinueRequest, ContinueWithAuth, DisableFetch,
    EmulateNetworkConditions, EnableFetch, EnableNetwork, Evaluate, FailRequest, FulfillRequest,
    NameValue, RequestPattern, SetIgnoreCertificateErrors,
};
use super::connection::Connection;
use super::events::{AuthRequired, RequestPaused};
use crate::driver::browser::backend::{
    AuthChallenge, Headers, InterceptedRequest, Interception, NetworkConfig, PageListener, Pending,
    RequestResolution,
};
use crate::url_pattern::build_url_regex;

/// The resource types of the requests that can have a body.
const UPLOAD_TYPES: [&str; 4] = ["Document", "Fetch", "Ping", "XHR"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    /// A tab or an out-of-process frame.
    Document,
    /// Its requests are intercepted and throttled in its document's session.
    DedicatedWorker,
    /// Its requests are not reported.
    ServiceWorker,
}

/// Sends the commands that change a session from `previous` to `config`. A new session has no `previous`.
pub fn apply_config(
    connection: &Connection,
    session_id: &str,
    kind: TargetKind,
    previous: Option<&NetworkConfig>,
    config: &NetworkConfig,
) -> Vec<Pending<()>> {
    let (is_new, default_config) = (previous.is_none(), NetworkConfig::default());
    let previous = previous.unwrap_or(&default_config);
    let changes_conditions =
        (previous.is_offline, &previous.throttling) != (config.is_offline, &config.throttling);
    let mut commands = Vec::new();
    let enables_network = match kind {
        TargetKind::ServiceWorker => changes_conditions,
        _ => is_new || previous.captures_bodies != config.captures_bodies,
    };
    if enables_network {
        commands
            .push(connection.send(session_id, EnableNetwork::with_bodies(config.captures_bodies)));
    }
    if kind != TargetKind::DedicatedWorker {
        if changes_conditions {
            commands.push(connection.send(session_id, build_conditions(config)));
        }
        if previous.ignores_https_errors != config.ignores_https_errors {
            let command = SetIgnoreCertificateErrors { ignore: config.ignores_https_errors };
            commands.push(connection.send(session_id, command));
        }
        match config.interception {
            unchanged if unchanged == previous.interception => {}
            Interception::None => commands.push(connection.send(session_id, DisableFetch {})),
            interception => {
                let patterns = UPLOAD_TYPES.map(|resource_type| RequestPattern { resource_type });
                let command = EnableFetch {
                    handle_auth_requests: interception == Interception::AllWithAuth,
                    patterns: (interception == Interception::Uploads).then_some(&patterns[..]),
                };
                commands.push(connection.send(session_id, command));
            }
        }
    }
    let mut commands: Vec<_> = commands.into_iter().map(|pending| pending.map(drop)).collect();
    if kind == TargetKind::ServiceWorker && previous.mocked_routes != config.mocked_routes {
        let routes = config.mocked_routes.iter();
        let routes: Vec<_> =
            routes.map(|route| (&route.method, build_url_regex(&route.pattern))).collect();
        let command = Evaluate {
            expression: &format!("tdscriptMockedUrls = {}", json!(routes)),
            await_promise: false,
            user_gesture: false,
            unique_context_id: None,
        };
        commands.push(connection.send(session_id, command).map(drop));
    }
    commands
}

pub fn handle_paused_request(
    connection: &Arc<Connection>,
    session_id: &str,
    listener: &dyn PageListener,
    paused: RequestPaused,
) {
    let RequestPaused { request_id, network_id, request, resource_type, frame_id } = paused;
    let headers = request.headers.into_iter().map(|(name, value)| (name.to_lowercase(), value));
    let request = InterceptedRequest {
        request_id: network_id,
        frame_id,
        method: request.method,
        url: request.url,
        headers: headers.collect(),
        body: request.post_data,
        is_document: resource_type == "Document",
    };
    // A delayed reply must not keep the connection open.
    let (connection, session_id) = (Arc::downgrade(connection), session_id.to_owned());
    let resolve = move |resolution| {
        if let Some(connection) = connection.upgrade() {
            resolve_request(&connection, &session_id, &request_id, resolution);
        }
    };
    listener.handle_request(request, Box::new(resolve));
}

pub fn handle_auth_challenge(
    connection: &Connection,
    session_id: &str,
    listener: &dyn PageListener,
    AuthRequired { request_id, request, auth_challenge }: AuthRequired,
) {
    let credentials = listener.handle_auth_challenge(AuthChallenge {
        interception_id: request_id.clone(),
        url: request.url,
        is_proxy: auth_challenge.source.as_deref() == Some("Proxy"),
    });
    let auth_challenge_response = match credentials {
        Some(found) => AuthChallengeResponse::ProvideCredentials {
            username: found.username,
            password: found.password,
        },
        None => AuthChallengeResponse::CancelAuth,
    };
    connection
        .send(session_id, ContinueWithAuth { request_id: &request_id, auth_challenge_response });
}

fn resolve_request(
    connection: &Connection,
    session_id: &str,
    request_id: &str,
    resolution: RequestResolution,
) {
    match resolution {
        RequestResolution::Continue { headers, body } => {
            let headers = headers.as_ref().map(list_headers);
            let post_data = body.map(|body| BASE64_STANDARD.encode(body));
            connection.send(session_id, ContinueRequest { request_id, headers, post_data })
        }
        RequestResolution::Fulfill { status, status_text, headers, body } => {
            let command = FulfillRequest {
                request_id,
                response_code: status,
                response_phrase: &status_text,
                response_headers: list_headers(&headers),
                body: BASE64_STANDARD.encode(body),
            };
            connection.send(session_id, command)
        }
        RequestResolution::Abort => {
            connection.send(session_id, FailRequest { request_id, error_reason: "Failed" })
        }
    };
}

fn list_headers(headers: &Headers) -> Vec<NameValue<'_>> {
    headers.iter().map(|(name, value)| NameValue { name, value }).collect()
}

fn build_conditions(config: &NetworkConfig) -> EmulateNetworkConditions {
    let throttling = config.throttling.clone().unwrap_or_default();
    // In bytes per second, with -1 for no limit.
    let to_throughput =
        |kbps: Option<NonZeroU32>| kbps.map_or(-1.0, |kbps| f64::from(kbps.get()) * 125.0);
    EmulateNetworkConditions {
        offline: config.is_offline,
        latency: throttling.latency.as_secs_f64() * 1000.0,
        download_throughput: to_throughput(throttling.download_kbps),
        upload_throughput: to_throughput(throttling.upload_kbps),
    }
}
