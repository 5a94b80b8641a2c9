//! The parameters of request interception and of network emulation.

use std::sync::Arc;

use super::types::{FrameId, Headers};
use crate::config::{CERTIFICATE_HINT, Throttling};

/// Parts of the names of certificate errors, in Chromium and in Firefox.
const CERTIFICATE_ERROR_MARKERS: [&str; 4] =
    ["net::ERR_CERT", "MOZILLA_PKIX_ERROR", "SEC_ERROR", "SSL_ERROR_BAD_CERT"];

/// The network behavior of one test's tabs and workers. The default is that of a new tab.
#[derive(Clone, Default, PartialEq)]
pub struct NetworkConfig {
    pub interception: Interception,
    /// A service worker does not respond to a request that matches one of these.
    pub mocked_routes: Vec<MockedRoute>,
    /// Whether the browser buffers request and response bodies.
    pub captures_bodies: bool,
    pub ignores_https_errors: bool,
    pub is_offline: bool,
    pub throttling: Option<Throttling>,
}

/// Which requests go to `PageListener::handle_request`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Interception {
    #[default]
    None,
    /// At least those that can have a body.
    Uploads,
    All,
    /// Each challenge also goes to `PageListener::handle_auth_challenge`.
    AllWithAuth,
}

#[derive(Clone, PartialEq)]
pub struct MockedRoute {
    pub method: Option<String>,
    pub pattern: String,
}

pub struct InterceptedRequest {
    /// The id in the request's network events, if it has any.
    pub request_id: Option<String>,
    pub frame_id: Option<FrameId>,
    pub method: String,
    pub url: String,
    /// Names are in lowercase.
    pub headers: Headers,
    pub body: Option<String>,
    pub is_document: bool,
}

pub enum RequestResolution {
    /// Sends the request. `headers` and `body` replace its own; the headers do not apply to a
    /// redirect's next hop.
    Continue {
        headers: Option<Headers>,
        body: Option<Arc<[u8]>>,
    },
    Fulfill {
        status: u16,
        status_text: String,
        headers: Headers,
        body: Arc<[u8]>,
    },
    /// Fails the request with a network error.
    Abort,
}

/// Resumes an intercepted request. It may be called on any thread.
pub type RequestResolver = Box<dyn FnOnce(RequestResolution) + Send>;

/// A server or a proxy has asked for credentials.
pub struct AuthChallenge {
    /// The same for each attempt of one request.
    pub interception_id: String,
    pub url: String,
    pub is_proxy: bool,
}

/// Returns the browser's network `error`, with the option that avoids it if there is one.
pub fn describe_network_error(error: &str) -> String {
    let is_certificate_error =
        CERTIFICATE_ERROR_MARKERS.iter().any(|marker| error.contains(marker));
    let hint = if is_certificate_error { CERTIFICATE_HINT } else { "" };
    format!("{error}{hint}")
}
