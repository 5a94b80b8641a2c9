//! Records a test's requests and responses, for its trace or for its own checks.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::backend::{InterceptedRequest, NetworkEvent, Pending, RequestInfo, ResponseInfo};
use super::mock_responses::remove_schedule;
use crate::deadline::Deadline;
use crate::driver::{HttpMessage, LoggedRequest, NetworkEntry, NetworkRecording, RequestFilter};
use crate::error::{Error, Result};

const MAX_ENTRY_COUNT: usize = 20_000;
const MAX_BODY_BYTES: u64 = 8 << 20;
const MAX_TOTAL_BODY_BYTES: u64 = 128 << 20;

/// The resource types whose responses are the app's data, as opposed to its assets.
const DATA_TYPES: [&str; 4] = ["document", "eventsource", "fetch", "xhr"];

pub struct NetworkRecorder {
    /// Whether it also records preflights, and the bodies of assets.
    is_for_trace: bool,
    recorded: Mutex<RecordedRequests>,
}

#[derive(Default)]
struct RecordedRequests {
    requests: Vec<RecordedRequest>,
    /// The indices of in-flight requests, by request id.
    in_flight_indices: HashMap<String, usize>,
    /// By request id and URL. A request's own events omit a body that is a Blob or a stream.
    intercepted_bodies: HashMap<(String, String), String>,
    total_body_bytes: u64,
    has_overflowed: bool,
}

struct RecordedRequest {
    request: LoggedRequest,
    body_bytes: u64,
    body: Option<Pending<Vec<u8>>>,
}

impl NetworkRecorder {
    pub fn for_trace() -> Arc<Self> {
        Arc::new(Self { is_for_trace: true, recorded: Mutex::default() })
    }

    pub fn for_request_log() -> Arc<Self> {
        Arc::new(Self { is_for_trace: false, recorded: Mutex::default() })
    }

    pub fn record_event(&self, request_id: &str, event: &NetworkEvent) {
        let mut recorded = self.recorded.lock();
        recorded.update_request(request_id, event, self.is_for_trace);
        if let NetworkEvent::Started { request, .. } = event
            && !request.url.starts_with("data:")
            && (self.is_for_trace || request.resource_type != "preflight")
        {
            recorded.add_request(request_id, request);
        }
    }

    /// May be called before or after the request's first event.
    pub fn record_request_body(&self, request: &InterceptedRequest) {
        if let (Some(id), Some(body)) = (&request.request_id, &request.body) {
            self.recorded
                .lock()
                .intercepted_bodies
                .insert((id.clone(), request.url.clone()), body.clone());
        }
    }

    pub fn has_request(&self, filter: RequestFilter) -> bool {
        self.recorded.lock().requests.iter().any(|recorded| filter(&recorded.request))
    }

    /// Fails if the log is incomplete, so that a missing request is never taken for an absent one.
    pub fn get_requests(
        &self,
        filter: RequestFilter,
        deadline: &Deadline,
    ) -> Result<Vec<LoggedRequest>> {
        if self.recorded.lock().has_overflowed {
            let message =
                format!("The request log exceeds its limit of {MAX_ENTRY_COUNT} requests.");
            return Err(Error::app(message));
        }
        Ok(self.collect_requests(filter, deadline))
    }

    fn collect_requests(&self, filter: RequestFilter, deadline: &Deadline) -> Vec<LoggedRequest> {
        let matches: Vec<_> = (self.recorded.lock().requests.iter_mut().enumerate())
            .filter(|(_, recorded)| filter(&recorded.request))
            .map(|(index, recorded)| (index, recorded.request.clone(), recorded.body.take()))
            .collect();
        let mut requests = Vec::new();
        for (index, mut request, pending_body) in matches {
            // The transport thread needs the lock to deliver the body.
            if let Some(Ok(body)) = pending_body.map(|pending| pending.wait(deadline)) {
                let body = remove_schedule(body);
                self.recorded.lock().requests[index].request.entry.response.body = body.clone();
                request.entry.response.body = body;
            }
            requests.push(request);
        }
        requests
    }
}

impl RecordedRequests {
    fn add_request(&mut self, request_id: &str, request: &RequestInfo) {
        self.has_overflowed |= self.requests.len() >= MAX_ENTRY_COUNT;
        if self.has_overflowed {
            return;
        }
        let entry = NetworkEntry {
            started: Timestamp::now(),
            method: request.method.clone(),
            url: request.url.clone(),
            resource_type: request.resource_type.clone(),
            request: HttpMessage {
                media_type: request.headers.get("Content-Type").cloned().unwrap_or_default(),
                headers: request.headers.clone(),
                body: request.body.clone().unwrap_or_default().into(),
            },
            ..NetworkEntry::default()
        };
        let request = LoggedRequest { entry, start_time: Instant::now(), is_finished: false };
        self.in_flight_indices.insert(request_id.into(), self.requests.len());
        self.requests.push(RecordedRequest { request, body_bytes: 0, body: None });
    }

    fn update_request(&mut self, request_id: &str, event: &NetworkEvent, records_assets: bool) {
        let Some(&index) = self.in_flight_indices.get(request_id) else { return };
        let RecordedRequest { request, body_bytes, body } = &mut self.requests[index];
        let entry = &mut request.entry;
        if let Some(body) = self.intercepted_bodies.remove(&(request_id.into(), entry.url.clone()))
        {
            entry.request.body = body.into();
        }
        entry.duration_ms = request.start_time.elapsed().as_secs_f64() * 1000.0;
        match event {
            NetworkEvent::ResponseReceived(response) => return set_response(entry, response),
            NetworkEvent::DataReceived { byte_count } => return *body_bytes += byte_count,
            // The next hop of a redirect ends this one.
            NetworkEvent::Started { redirect_response, .. } => {
                redirect_response.iter().for_each(|response| set_response(entry, response));
            }
            NetworkEvent::Failed { error } => entry.failure = Some(error.clone()),
            NetworkEvent::Finished { fetch_body } => {
                if (records_assets || DATA_TYPES.contains(&&*entry.resource_type))
                    && *body_bytes <= MAX_BODY_BYTES
                    && self.total_body_bytes < MAX_TOTAL_BODY_BYTES
                {
                    self.total_body_bytes += *body_bytes;
                    // Requested now, because the browser discards the body when the page navigates.
                    *body = Some(fetch_body());
                }
            }
        }
        request.is_finished = true;
        self.in_flight_indices.remove(request_id);
    }
}

fn set_response(entry: &mut NetworkEntry, response: &ResponseInfo) {
    let ResponseInfo { status, status_text, headers, media_type } = response;
    (entry.status, entry.status_text) = (Some(*status), status_text.clone());
    (entry.response.headers, entry.response.media_type) = (headers.clone(), media_type.clone());
}

impl NetworkRecording for Arc<NetworkRecorder> {
    fn finish(self: Box<Self>, deadline: &Deadline) -> Vec<NetworkEntry> {
        let requests = self.collect_requests(&|_| true, deadline);
        requests.into_iter().map(|request| request.entry).collect()
    }
}
