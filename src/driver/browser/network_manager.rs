//! One test's requests: those in flight, their mocks, their options and their recording.
//!
//! The injected scripts track `fetch` and XHR. This tracks what they cannot observe: modules that
//! `import()` loads, such as a lazy route, and any request that could outlive its test.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use url::Url;

use super::backend::{
    AuthChallenge, InterceptedRequest, Interception, NetworkConfig, NetworkEvent,
    RequestResolution, RequestResolver,
};
use super::imports::ImportTracker;
use super::long_polls::LongPollTracker;
use super::mock_responses::STATUS_TEXT;
use super::mocks::MockRegistry;
use super::network_recorder::NetworkRecorder;
use crate::config::{Credentials, NetworkPolicy};
use crate::confinement::Confinement;
use crate::driver::NavigationFilter;

const HTTPS_POLICY_HEADERS: [&str; 5] =
    ["strict-transport-security", "alt-svc", "nel", "report-to", "secure-session-registration"];

#[derive(Default)]
pub struct NetworkManager {
    in_flight_ids: HashSet<String>,
    pub imports: ImportTracker,
    /// Incremented whenever a request event changes `imports`.
    generation: u64,
    pub long_polls: LongPollTracker,
    pub mocks: MockRegistry,
    pub navigation_filter: Option<NavigationFilter>,
    pub policy: Arc<NetworkPolicy>,
    pub confinement: Confinement,
    /// Whether requests are checked against `confinement`. Only a `file:` page can request a file.
    pub checks_file_requests: bool,
    pub is_offline: bool,
    /// Records for a trace. It stays set after the recorder is dropped.
    pub trace_recorder: Option<Weak<NetworkRecorder>>,
    /// Records for `wait_for_request` and `get_requests`.
    pub request_log: Option<Arc<NetworkRecorder>>,
    /// A challenge that is repeated means that its credentials are wrong.
    answered_challenges: HashSet<(String, bool)>,
    /// The browser caches a server's credentials for the whole context.
    has_sent_credentials: bool,
    /// The browser remembers an origin's `Accept-CH` header for the whole context.
    has_client_hints: bool,
    has_https_policy: bool,
    is_unloading: bool,
    has_sent_request_on_unload: bool,
}

/// What a request loads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequestTarget {
    Tab,
    /// A tab that has no document yet.
    NewPopup,
    Other,
}

impl NetworkManager {
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// What the browser must do for the current state.
    pub fn build_config(&self) -> NetworkConfig {
        let (options, mocked_routes) = (&self.policy.options, self.mocks.list_active_routes());
        let handles_auth =
            options.http_credentials.is_some() || options.proxy.get_credentials().is_some();
        let changes_requests = !mocked_routes.is_empty()
            || !options.extra_headers.0.is_empty()
            || self.checks_file_requests
            || self.navigation_filter.is_some();
        let interception = if handles_auth {
            Interception::AllWithAuth
        } else if changes_requests {
            Interception::All
        } else if self.request_log.is_some() {
            Interception::Uploads
        } else {
            Interception::None
        };
        NetworkConfig {
            interception,
            mocked_routes,
            captures_bodies: self.trace_recorder.is_some() || self.request_log.is_some(),
            ignores_https_errors: options.ignore_https_errors,
            is_offline: self.is_offline,
            throttling: options.network_throttling.clone(),
        }
    }

    /// Wraps `resolve` for a request that goes to the server: it blocks a navigation that the filter
    /// rejects, and otherwise adds the extra headers.
    pub fn wrap_resolver(
        &self,
        request: &InterceptedRequest,
        target: RequestTarget,
        resolve: RequestResolver,
    ) -> RequestResolver {
        let Ok(url) = Url::parse(&request.url) else { return resolve };
        if url.scheme() == "file"
            && let Err(error) = self.confinement.check_url(&url)
        {
            let denial = RequestResolution::Fulfill {
                status: 403,
                status_text: STATUS_TEXT.into(),
                headers: [("content-type".into(), "text/plain".into())].into(),
                body: error.message().as_bytes().into(),
            };
            return Box::new(move |_| resolve(denial));
        }
        let filter = self.navigation_filter.clone().filter(|_| target != RequestTarget::Other);
        let (extra_headers, own_headers) =
            (self.policy.get_extra_headers(&url), request.headers.clone());
        Box::new(move |resolution| {
            resolve(match resolution {
                // Status 204 keeps the current document. A new pop-up has none, so it gets an empty one.
                RequestResolution::Continue { .. }
                    if filter.is_some_and(|filter| !filter(&url)) =>
                {
                    RequestResolution::Fulfill {
                        status: if target == RequestTarget::NewPopup { 200 } else { 204 },
                        status_text: STATUS_TEXT.into(),
                        headers: [("content-type".into(), "text/html".into())].into(),
                        body: Arc::default(),
                    }
                }
                RequestResolution::Continue { headers, body } if !extra_headers.is_empty() => {
                    // The request's own header takes precedence.
                    let headers = extra_headers.into_iter().chain(headers.unwrap_or(own_headers));
                    RequestResolution::Continue { headers: Some(headers.collect()), body }
                }
                resolution => resolution,
            })
        })
    }

    pub fn answer_challenge(&mut self, challenge: AuthChallenge) -> Option<Credentials> {
        let AuthChallenge { interception_id, url, is_proxy } = challenge;
        let credentials = match is_proxy {
            true => self.policy.options.proxy.get_credentials()?,
            false => self.policy.get_credentials(&Url::parse(&url).ok()?)?,
        };
        // A proxy's credentials may stay, because a tab is reused only with the same `proxy`.
        self.has_sent_credentials |= !is_proxy;
        self.answered_challenges.insert((interception_id, is_proxy)).then_some(credentials)
    }

    /// Whether the test has caused `event`, with a mock or by going offline.
    pub fn is_simulated(&self, request_id: &str, event: &NetworkEvent) -> bool {
        self.mocks.is_mocked(request_id)
            || self.is_offline && matches!(event, NetworkEvent::Failed { .. })
    }

    /// Marks the end of the test. A later request prevents the reuse of its tab.
    pub fn begin_unload(&mut self) {
        self.is_unloading = true;
    }

    /// Why the tab cannot be reused, if the reason is network state.
    pub fn find_reuse_blocker(&self) -> Option<&'static str> {
        let blockers = [
            (self.has_sent_credentials, "the browser has cached HTTP credentials"),
            (self.has_client_hints, "a response requested client hints"),
            (self.has_sent_request_on_unload, "the page sent a request while unloading"),
            (self.trace_recorder.is_some(), "response bodies were captured for a trace"),
            (!self.in_flight_ids.is_empty(), "a request is in flight"),
        ];
        blockers.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
    }

    /// Whether a response has set a policy for its host that the protocol cannot clear, such as HSTS.
    pub fn has_https_policy(&self) -> bool {
        self.has_https_policy
    }

    pub fn reset(&mut self) {
        *self = Self { generation: self.generation, ..Self::default() };
    }

    pub fn handle_web_socket(&mut self, url: &str) {
        self.has_sent_credentials |= has_credentials(url);
    }

    /// `is_top_frame` tests whether a frame id is that of the current tab's main frame.
    pub fn handle_event(
        &mut self,
        request_id: String,
        event: NetworkEvent,
        is_top_frame: impl Fn(&str) -> bool,
    ) {
        if let NetworkEvent::ResponseReceived(response)
        | NetworkEvent::Started { redirect_response: Some(response), .. } = &event
        {
            for name in response.headers.keys().map(|name| name.to_ascii_lowercase()) {
                self.has_client_hints |= name == "accept-ch";
                self.has_https_policy |= HTTPS_POLICY_HEADERS.contains(&name.as_str());
            }
        }
        self.long_polls.handle_event(&request_id, &event, &is_top_frame);
        let has_imports_changed = match &event {
            NetworkEvent::Started { request, .. } => {
                self.has_sent_request_on_unload |= self.is_unloading;
                self.has_sent_credentials |= has_credentials(&request.url);
                self.in_flight_ids.insert(request_id.clone());
                is_top_frame(&request.source_id) && self.imports.track_request(&request_id, request)
            }
            NetworkEvent::Finished { .. } | NetworkEvent::Failed { .. } => {
                self.in_flight_ids.remove(&request_id);
                self.imports.finish_request(&request_id)
            }
            // A body that the page never reads does not finish. Its headers have had their effect, and
            // unloading the page cancels the rest.
            NetworkEvent::ResponseReceived(_) => {
                self.in_flight_ids.remove(&request_id);
                false
            }
            NetworkEvent::DataReceived { .. } => false,
        };
        self.generation += u64::from(has_imports_changed);
        let trace_recorder = self.trace_recorder.as_ref().and_then(Weak::upgrade);
        for recorder in trace_recorder.iter().chain(&self.request_log) {
            recorder.record_event(&request_id, &event);
        }
    }
}

fn has_credentials(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| !url.username().is_empty() || url.password().is_some())
}
