//! Recognizes long polls, so that only the first page that sends one delays an action for it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::backend::NetworkEvent;

/// The longest time for which each endpoint, a URL without its query, has left a request without a
/// response. The tests of one browser share it.
pub type HoldDurations = Arc<Mutex<HashMap<String, Duration>>>;

/// Observes the `GET` requests of the top document's scripts.
#[derive(Default)]
pub struct LongPollTracker {
    hold_durations: HoldDurations,
    /// The endpoint and the start time of each request without a response, by request id.
    pending_requests: HashMap<String, (String, Instant)>,
    answered_endpoints: HashSet<String>,
    /// The endpoints of the requests that ended without a response.
    held_endpoints: HashSet<String>,
}

impl LongPollTracker {
    pub fn new(hold_durations: HoldDurations) -> Self {
        Self { hold_durations, ..Self::default() }
    }

    /// The endpoints that have held a request for at least `min_duration`.
    pub fn list_endpoints(&self, min_duration: Duration) -> Vec<String> {
        let durations = self.hold_durations.lock();
        let long_polls = durations.iter().filter(|(_, duration)| **duration >= min_duration);
        long_polls.map(|(endpoint, _)| endpoint.clone()).collect()
    }

    pub fn handle_event(
        &mut self,
        request_id: &str,
        event: &NetworkEvent,
        is_top_frame: impl Fn(&str) -> bool,
    ) {
        match event {
            NetworkEvent::Started { request, .. }
                if request.method == "GET"
                    && matches!(&*request.resource_type, "fetch" | "xhr")
                    && is_top_frame(&request.source_id) =>
            {
                let endpoint = request.url.split(['?', '#']).next().unwrap_or_default();
                self.pending_requests.insert(request_id.into(), (endpoint.into(), Instant::now()));
            }
            NetworkEvent::ResponseReceived(_) => {
                let request = self.pending_requests.remove(request_id);
                self.answered_endpoints.extend(request.map(|(endpoint, _)| endpoint));
            }
            NetworkEvent::Failed { .. } => {
                if let Some(request) = self.pending_requests.remove(request_id) {
                    self.record_hold(request);
                }
            }
            _ => {}
        }
    }

    /// An endpoint that has answered all requests of the document was only slow before.
    pub fn finish_document(&mut self) {
        for request in std::mem::take(&mut self.pending_requests).into_values() {
            self.record_hold(request);
        }
        for endpoint in self.answered_endpoints.difference(&self.held_endpoints) {
            self.hold_durations.lock().remove(endpoint);
        }
        self.answered_endpoints.clear();
        self.held_endpoints.clear();
    }

    fn record_hold(&mut self, (endpoint, start_time): (String, Instant)) {
        let mut durations = self.hold_durations.lock();
        let duration = durations.entry(endpoint.clone()).or_default();
        *duration = start_time.elapsed().max(*duration);
        self.held_endpoints.insert(endpoint);
    }
}
