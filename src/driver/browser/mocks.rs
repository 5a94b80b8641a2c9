//! One test's mocks, and the routing of intercepted requests through them.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use parking_lot::Mutex;

use super::backend::{InterceptedRequest, MockedRoute, RequestResolution, RequestResolver};
use super::mock_responses::{build_preflight_response, build_response, get_preflight_method};
use crate::driver::{HttpMessage, Mock, MockOutcome, MockReply, MockSource, NetworkEntry};
use crate::url_pattern::matches_url;

const UNCHANGED_REQUEST: RequestResolution =
    RequestResolution::Continue { headers: None, body: None };

/// Has its own lock, because a handler replies on the test's thread. Clones share the mocks.
#[derive(Clone, Default)]
pub struct MockRegistry(Arc<Mutex<RegistryState>>);

#[derive(Default)]
struct RegistryState {
    /// Later mocks take precedence. A removed mock stays, so that indices are stable.
    mocks: Vec<RegisteredMock>,
    mocked_request_ids: HashSet<String>,
    /// Dropping one cancels a delayed reply.
    delay_guards: Vec<Sender<()>>,
}

struct RegisteredMock {
    mock: Mock,
    /// `None` is unlimited.
    remaining_count: Option<u32>,
    has_matched: bool,
}

impl RegisteredMock {
    fn is_active(&self) -> bool {
        self.remaining_count != Some(0)
    }

    fn matches_request(&self, method: &str, url: &str) -> bool {
        self.is_active()
            && self.mock.method.as_ref().is_none_or(|expected| expected == method)
            && matches_url(&self.mock.pattern, url)
    }
}

impl MockRegistry {
    pub fn add_mock(&self, mock: Mock) {
        let remaining_count = mock.times.map(u32::from);
        self.0.lock().mocks.push(RegisteredMock { mock, remaining_count, has_matched: false });
    }

    /// Returns whether a mock with `pattern` was ever added.
    pub fn remove_mocks(&self, pattern: &str) -> bool {
        let mut is_found = false;
        for entry in self.0.lock().mocks.iter_mut().filter(|entry| entry.mock.pattern == pattern) {
            (entry.remaining_count, is_found) = (Some(0), true);
        }
        is_found
    }

    pub fn list_active_routes(&self) -> Vec<MockedRoute> {
        let state = self.0.lock();
        let mocks = state.mocks.iter().filter(|entry| entry.is_active()).map(|entry| &entry.mock);
        mocks
            .map(|mock| MockedRoute { method: mock.method.clone(), pattern: mock.pattern.clone() })
            .collect()
    }

    pub fn list_unmatched_patterns(&self) -> Vec<String> {
        let state = self.0.lock();
        let unmatched = state.mocks.iter().filter(|entry| !entry.has_matched);
        unmatched.map(|entry| entry.mock.pattern.clone()).collect()
    }

    /// Whether a mock has fulfilled or aborted the request.
    pub fn is_mocked(&self, request_id: &str) -> bool {
        self.0.lock().mocked_request_ids.contains(request_id)
    }

    /// Offers `request` to the matching mocks, from the last one. `resolve` may run later.
    pub fn route_request(&self, request: InterceptedRequest, resolve: RequestResolver) {
        self.route_before_index(usize::MAX, request, resolve);
    }

    fn route_before_index(
        &self,
        end_index: usize,
        request: InterceptedRequest,
        resolve: RequestResolver,
    ) {
        let is_preflight = get_preflight_method(&request).is_some();
        match self.select_mock(end_index, &request) {
            None => resolve(UNCHANGED_REQUEST),
            Some((
                _,
                MockSource::Fixed(MockReply { outcome: MockOutcome::Passthrough { .. }, .. }),
            )) if is_preflight => resolve(UNCHANGED_REQUEST),
            Some(_) if is_preflight => resolve(build_preflight_response(&request)),
            Some((_, MockSource::Fixed(reply))) => self.send_reply(&request, reply, resolve),
            Some((index, MockSource::Handler(handler))) => {
                let (registry, entry) = (self.clone(), build_entry(&request));
                let on_reply = move |reply: Option<MockReply>| match reply {
                    Some(reply) => registry.send_reply(&request, reply, resolve),
                    None => registry.route_before_index(index, request, resolve),
                };
                handler(entry, Box::new(on_reply));
            }
        }
    }

    /// Returns the last matching mock before `end_index`. A mock that it overrides has matched too.
    /// A preflight matches as its request does, and does not count toward `times`.
    fn select_mock(
        &self,
        end_index: usize,
        request: &InterceptedRequest,
    ) -> Option<(usize, MockSource)> {
        let preflight_method = get_preflight_method(request);
        let method = preflight_method.unwrap_or(&request.method);
        let (mut state, mut last_match) = (self.0.lock(), None);
        for (index, entry) in state.mocks.iter_mut().enumerate().take(end_index) {
            if entry.matches_request(method, &request.url) {
                entry.has_matched = true;
                last_match = Some((index, entry));
            }
        }
        let (index, entry) = last_match?;
        if let (Some(count), None) = (&mut entry.remaining_count, preflight_method) {
            *count -= 1;
        }
        Some((index, entry.mock.source.clone()))
    }

    fn send_reply(&self, request: &InterceptedRequest, reply: MockReply, resolve: RequestResolver) {
        let resolution = match reply.outcome {
            MockOutcome::Respond { status, headers, body } => {
                build_response(request, status, headers, body)
            }
            MockOutcome::Abort => RequestResolution::Abort,
            MockOutcome::Passthrough { headers, body } => RequestResolution::Continue {
                headers: (!headers.is_empty())
                    .then(|| request.headers.clone().into_iter().chain(headers).collect()),
                body,
            },
        };
        if !matches!(resolution, RequestResolution::Continue { .. }) {
            self.0.lock().mocked_request_ids.extend(request.request_id.clone());
        }
        self.run_after(reply.delay, move || resolve(resolution));
    }

    /// `task` is dropped if the test ends before `delay`.
    fn run_after(&self, delay: Duration, task: impl FnOnce() + Send + 'static) {
        if delay.is_zero() {
            return task();
        }
        let (guard, receiver) = channel();
        self.0.lock().delay_guards.push(guard);
        std::thread::spawn(move || {
            if receiver.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                task();
            }
        });
    }
}

fn build_entry(request: &InterceptedRequest) -> NetworkEntry {
    NetworkEntry {
        method: request.method.clone(),
        url: request.url.clone(),
        request: HttpMessage {
            headers: request.headers.clone(),
            body: request.body.clone().unwrap_or_default().into(),
            ..HttpMessage::default()
        },
        ..NetworkEntry::default()
    }
}
