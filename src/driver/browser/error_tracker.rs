//! Collects one test's uncaught exceptions and failed requests, each with the action that caused it.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use serde::Deserialize;

use super::backend::{
    FrameEvent, NetworkEvent, RequestInfo, SourceId, TabId, UncaughtException,
    describe_network_error,
};
use super::causes::{Cause, CauseTracker};
use crate::driver::{PageError, PageErrorKind};
use crate::tree::truncate_text;

/// Applies separately to the errors that actions caused and to the others.
const MAX_ERROR_COUNT: usize = 200;
const MAX_FAILED_FETCH_COUNT: usize = 100;
const MAX_MESSAGE_CHARS: usize = 500;

/// Exceptions that a healthy app raises. A failed `fetch` is classified by its request instead.
const HARMLESS_EXCEPTION_PREFIXES: [&str; 7] = [
    "AbortError",
    "Canceled",
    "ResizeObserver loop",
    "TypeError: Failed to fetch",
    "TypeError: network error",
    "TypeError: NetworkError when attempting to fetch",
    "TypeError: Error in input stream",
];

/// The page, the browser or the test ended the request.
const CANCELLATION_PREFIXES: [&str; 7] = [
    "net::ERR_ABORTED",
    "net::ERR_BLOCKED_BY",
    "net::ERR_CACHE_MISS",
    "net::ERR_INTERNET_DISCONNECTED",
    "NS_BINDING_ABORTED",
    "NS_ERROR_ABORT",
    "NS_ERROR_OFFLINE",
];

#[derive(Default)]
pub struct ErrorTracker {
    pub causes: CauseTracker,
    /// The requests in flight, by request id.
    requests: HashMap<String, TrackedRequest>,
    /// The latest failures that may explain a rejection.
    failed_fetches: VecDeque<FailedFetch>,
    /// With the exception's id, for a rejection that is handled later.
    errors: Vec<(PageError, Option<String>)>,
}

struct TrackedRequest {
    method: String,
    url: String,
    resource_type: String,
    tab_id: TabId,
    source_id: SourceId,
    cause: Cause,
    start_time: Instant,
    is_same_site: bool,
    is_simulated: bool,
    /// Whether the end of the test waits for its response.
    is_awaited: bool,
}

struct FailedFetch {
    url: String,
    cause: Instant,
    has_response: bool,
    /// Whether the failure is an app error itself.
    is_counted: bool,
}

/// The report of `injected/utility/late_effects.js`.
#[derive(Deserialize)]
struct RevertReport {
    serial: u32,
    revert_reason: String,
}

impl ErrorTracker {
    pub fn take_errors(&mut self) -> Vec<PageError> {
        self.errors.drain(..).map(|(error, _)| error).collect()
    }

    /// The URLs of the actions' requests that have no response yet: those of the action that began
    /// at `last_action_time`, and others that started after `min_start_time`.
    pub fn iter_pending_urls(
        &self,
        last_action_time: Instant,
        min_start_time: Instant,
    ) -> impl Iterator<Item = &str> {
        let is_pending = move |request: &&TrackedRequest| {
            request.is_awaited
                && (request.cause >= Some(last_action_time) || request.start_time >= min_start_time)
        };
        self.requests.values().filter(is_pending).map(|request| &*request.url)
    }

    pub fn abandon_pending_requests(&mut self) {
        self.requests.values_mut().for_each(|request| request.is_awaited = false);
    }

    /// Forgets the requests of a tab, frame or worker that is gone. The browser may not end them.
    pub fn remove_source(&mut self, source_id: &str) {
        self.requests
            .retain(|_, request| request.source_id != source_id && request.tab_id != source_id);
    }

    pub fn handle_frame_event(&mut self, tab_id: &str, frame_id: &str, event: &FrameEvent) {
        self.causes.handle_frame_event(tab_id, frame_id, event);
        if matches!(event, FrameEvent::NavigationCommitted { .. } | FrameEvent::Removed) {
            self.remove_source(frame_id);
        }
    }

    pub fn handle_cause_report(&mut self, source_id: SourceId, is_main_frame: bool, json: &str) {
        let Ok(RevertReport { serial, revert_reason }) = serde_json::from_str(json) else {
            return self.causes.handle_report(source_id, is_main_frame, json);
        };
        let message = format!("After the action had ended, {revert_reason}.");
        let error = PageError {
            kind: PageErrorKind::RevertedInput,
            message: truncate_text(&message, MAX_MESSAGE_CHARS),
            stack: Vec::new(),
            url: None,
            action_time: self.causes.get_cause_by_serial(&source_id, serial),
        };
        self.add_error(error, None);
    }

    /// `is_simulated` is whether a mock or `set_offline` has determined the request's outcome so far.
    pub fn handle_network_event(
        &mut self,
        request_id: &str,
        event: &NetworkEvent,
        is_simulated: bool,
    ) {
        if let Some(request) = self.requests.get_mut(request_id) {
            request.is_simulated = is_simulated;
        }
        match event {
            NetworkEvent::Started { request, .. } => {
                self.start_request(request_id, request, is_simulated);
            }
            NetworkEvent::ResponseReceived(response) if response.status >= 400 => {
                let outcome = (response.status >= 500)
                    .then(|| format!("returned status {}", response.status));
                self.fail_request(request_id, outcome, true);
            }
            // The body may be a stream that never ends.
            NetworkEvent::ResponseReceived(_) => {
                let Some(request) = self.requests.get_mut(request_id) else { return };
                request.is_awaited = false;
                let cause = request.cause;
                self.mark_error_responses_handled(cause);
            }
            NetworkEvent::Failed { error } => {
                let is_canceled = error.is_empty()
                    || CANCELLATION_PREFIXES.iter().any(|prefix| error.starts_with(prefix));
                let outcome = (!is_canceled)
                    .then(|| format!("failed with {}", describe_network_error(error)));
                self.fail_request(request_id, outcome, false);
            }
            NetworkEvent::Finished { .. } => drop(self.requests.remove(request_id)),
            NetworkEvent::DataReceived { .. } => {}
        }
    }

    pub fn handle_exception(&mut self, exception: &UncaughtException) {
        let UncaughtException { id, source_id, description, script_url, is_rejection } = exception;
        let message = description.split("\n    at ").next().unwrap_or_default();
        let message = message.trim_start_matches("Uncaught ").trim_start_matches("(in promise) ");
        if HARMLESS_EXCEPTION_PREFIXES.iter().any(|prefix| message.starts_with(prefix)) {
            return;
        }
        let (kind, cause) = match is_rejection {
            true => (PageErrorKind::Rejection, self.causes.get_rejection_cause(source_id)),
            false => (PageErrorKind::Exception, self.causes.get_current_cause(source_id)),
        };
        let fetch = self.failed_fetches.iter().rfind(|fetch| {
            *is_rejection && Some(fetch.cause) == cause && fetch.can_explain(message)
        });
        // A pattern for one of the app's URLs must not hide the exceptions of a script there.
        let external_script_url = script_url.clone().filter(|url| !self.causes.is_app_url(url));
        let error = PageError {
            kind,
            message: truncate_text(message, MAX_MESSAGE_CHARS),
            stack: description
                .lines()
                .filter(|line| is_page_stack_frame(line))
                .map(Into::into)
                .collect(),
            url: fetch.map(|fetch| fetch.url.clone()).or(external_script_url),
            action_time: cause.filter(|_| fetch.is_none_or(|fetch| fetch.is_counted)),
        };
        self.add_error(error, Some(id.clone()));
    }

    /// The page attached a handler to a promise after its rejection was reported.
    pub fn revoke_exception(&mut self, exception_id: &str) {
        self.errors.retain(|(_, id)| id.as_deref() != Some(exception_id));
    }

    fn start_request(&mut self, request_id: &str, request: &RequestInfo, is_simulated: bool) {
        let RequestInfo { method, url, resource_type, tab_id, source_id, .. } = request;
        let previous_hop = self.requests.remove(request_id);
        // A failed preflight also fails its request.
        if !url.starts_with("http") || url.ends_with("/favicon.ico") || resource_type == "preflight"
        {
            return;
        }
        let is_document = resource_type == "document";
        let is_main_document = is_document && source_id == tab_id;
        if is_main_document && self.causes.is_opening {
            self.causes.add_app_site(url);
        }
        let script = self.causes.take_request_cause(source_id, url);
        let cause = match previous_hop {
            Some(previous_hop) => previous_hop.cause,
            None if is_main_document => Some(Instant::now()),
            None if is_document => self.causes.get_navigation_cause(source_id),
            None => script.cause,
        };
        let is_same_site = self.causes.is_app_url(url);
        let request = TrackedRequest {
            method: method.clone(),
            url: url.clone(),
            resource_type: resource_type.clone(),
            tab_id: tab_id.clone(),
            source_id: source_id.clone(),
            cause,
            start_time: Instant::now(),
            is_same_site,
            is_simulated,
            is_awaited: cause.is_some()
                && is_same_site
                // A request of a load may be a long poll. The wait for a ready page covers it.
                && (is_document || !script.is_load)
                && resource_type != "eventsource"
                && !request.is_worker_script,
        };
        self.requests.insert(request_id.into(), request);
    }

    /// `outcome` completes the error's message. It is `None` for a 4xx status or a cancellation.
    fn fail_request(&mut self, request_id: &str, outcome: Option<String>, has_response: bool) {
        let Some(request) = self.requests.remove(request_id) else { return };
        let TrackedRequest { method, url, resource_type, cause, .. } = request;
        let is_main_document = resource_type == "document" && request.source_id == request.tab_id;
        let is_reported_by_open = is_main_document && self.causes.is_opening && !has_response;
        let outcome = outcome.filter(|_| !request.is_simulated && !is_reported_by_open);
        // An `EventSource` reconnects after a network error.
        let is_counted = request.is_same_site && (has_response || resource_type != "eventsource");
        if let Some(cause) = cause
            && matches!(&*resource_type, "fetch" | "xhr")
        {
            if self.failed_fetches.len() == MAX_FAILED_FETCH_COUNT {
                self.failed_fetches.pop_front();
            }
            let is_counted = is_counted && outcome.is_some();
            self.failed_fetches.push_back(FailedFetch {
                url: url.clone(),
                cause,
                has_response,
                is_counted,
            });
        }
        let Some(outcome) = outcome else { return };
        let error = PageError {
            kind: if is_main_document { PageErrorKind::Document } else { PageErrorKind::Request },
            message: format!("{method} {url} {outcome}"),
            stack: Vec::new(),
            url: Some(url),
            action_time: cause.filter(|_| is_counted),
        };
        self.add_error(error, None);
    }

    /// After a later request of the action has succeeded, its code is past the error responses, so
    /// they no longer explain a `TypeError`.
    fn mark_error_responses_handled(&mut self, cause: Cause) {
        let fetches = self.failed_fetches.iter_mut().filter(|fetch| Some(fetch.cause) == cause);
        fetches.for_each(|fetch| fetch.has_response = false);
    }

    fn add_error(&mut self, error: PageError, exception_id: Option<String>) {
        let mut similar_errors = self
            .errors
            .iter()
            .map(|(other, _)| other)
            .filter(|other| other.action_time.is_some() == error.action_time.is_some());
        // A rejection is never merged, because each may be revoked separately.
        let is_duplicate =
            |other: &PageError| error.kind != PageErrorKind::Rejection && *other == error;
        if similar_errors.clone().count() < MAX_ERROR_COUNT && !similar_errors.any(is_duplicate) {
            self.errors.push((error, exception_id));
        }
    }
}

impl FailedFetch {
    /// Whether this failure can cause a rejection with `message`. Code may fail on an error
    /// response's body with a `TypeError`, but no request causes a `ReferenceError`.
    fn can_explain(&self, message: &str) -> bool {
        !message.starts_with("ReferenceError")
            && (self.has_response || !message.starts_with("TypeError"))
    }
}

/// The frames of the injected scripts have no URL.
fn is_page_stack_frame(line: &str) -> bool {
    line.starts_with("    at ") && line.contains("://")
}
